// Package experiments runs a scenario from Go, as dryrack run does, and reads a stored run.
// A run is a pure function of its scenario, so many can go side by side.
package experiments

import (
	"context"
	"slices"
	"strconv"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/clusters"
	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies"
)

// Scenario is all that decides a run's results. The zero value is that of dryrack run without arguments.
type Scenario struct {
	// File is the path of a scenario's YAML, or of an earlier run's manifest.json. The other fields override it where they are set.
	File string
	// Trace, Cluster, Policy, Placement and Seed mean what the flags of those names do.
	Trace, Cluster, Policy, Placement string
	Seed                              uint64
	// Changes are made last. Each is KEY=VALUE, with any key that a sweep can vary, as in "generate.load=0.8" or "time_limits=exact".
	Changes []string
}

// Options say how a scenario is run.
type Options struct {
	// Folder, if set, gets the run's files: all of them, or none if the run fails.
	Folder string
	// Policies and Balancers are known beside the built-in ones, and take the place of any of the same name.
	Policies  []policies.Entry
	Balancers []policies.BalancerEntry
	// AllowExec lets the policy be a command, as in "exec:python3 policy.py".
	AllowExec bool
}

// Result is what a run found.
type Result struct {
	results.Summary
	// Notes say what was skipped or ignored in the inputs. Show them with the figures.
	Notes []string `json:"notes"`
}

// Run simulates the scenario.
func Run(ctx context.Context, s Scenario, o Options) (*Result, error) {
	resolved, err := s.resolve()
	if err != nil {
		return nil, err
	}
	resolved.AllowExec, resolved.Balancers = o.AllowExec, slices.Concat(o.Balancers, policies.Balancers())
	e, err := experiment.Prepare(resolved, slices.Concat(o.Policies, policies.Builtin()))
	if err != nil {
		return nil, err
	}
	defer e.Close()
	summary, err := e.Run(ctx, experiment.Output{Folder: o.Folder})
	if err != nil {
		return nil, err
	}
	return &Result{*summary, e.Notes}, nil
}

func (s Scenario) resolve() (to scenario.Scenario, err error) {
	if to.Seed = scenario.DefaultSeed; s.File != "" {
		if to, err = scenario.Load(s.File); err != nil {
			return to, err
		}
	}
	var changes []string
	for _, field := range [][2]string{{"trace", s.Trace}, {"cluster", s.Cluster}, {"policy", s.Policy}, {"placement", s.Placement}} {
		if field[1] != "" {
			changes = append(changes, "{"+field[0]+": "+strconv.Quote(field[1])+"}")
		}
	}
	if s.Seed != 0 {
		to.Seed = s.Seed
	}
	for _, change := range append(changes, s.Changes...) {
		if to, err = to.With(change); err != nil {
			break
		}
	}
	return to, err
}

// ReadRun returns the result that a run stored in folder.
func ReadRun(folder string) (*Result, error) {
	summary, notes, err := experiment.ReadRun(folder)
	if err != nil {
		return nil, err
	}
	return &Result{*summary, notes}, nil
}

// LoadCluster returns the cluster that --cluster would name, for use with packages sim, simtest and device.
func LoadCluster(spec string) (*models.Cluster, error) {
	cluster, _, err := clusters.Load(spec)
	return cluster, err
}
