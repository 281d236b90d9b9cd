package policies

import (
	"dryrack.example/dryrack/policies/pipe"
	"dryrack.example/dryrack/sim"
)

// external returns the policies that run in another process.
func external() []Entry {
	return []Entry{{
		Name: "exec", Summary: "a program of your own, as in 'exec:python3 policy.py'; see dryrack new policy", RunsCommand: true,
		New: func(parameters map[string]string) (sim.Policy, error) { return pipe.New(parameters["command"]) },
	}}
}
