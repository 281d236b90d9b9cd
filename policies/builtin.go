package policies

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/policies/classic"
	"dryrack.example/dryrack/policies/drf"
	"dryrack.example/dryrack/policies/gavel"
	"dryrack.example/dryrack/policies/helios"
	"dryrack.example/dryrack/policies/internal/param"
	"dryrack.example/dryrack/policies/locality"
	"dryrack.example/dryrack/policies/pipe"
	"dryrack.example/dryrack/policies/pollux"
	"dryrack.example/dryrack/policies/slurm"
	"dryrack.example/dryrack/policies/themis"
	"dryrack.example/dryrack/policies/tiresias"
	"dryrack.example/dryrack/sim"
)

// Builtin returns dryrack's own policies, the default first.
func Builtin() []Entry {
	return slices.Concat([]Entry{
		{
			Name: "slurm", Summary: "Slurm's main scheduler, backfill, priorities, limits and preemption",
			AnyKeys: true, OwnPlacement: true, WholeNodes: true,
			New: func(parameters map[string]string) (sim.Policy, error) { return slurm.New(parameters) },
		},
		{
			Name: "fcfs", Forgets: true, Summary: "first come, first served; a blocked job blocks all behind it", IgnoresLimits: true,
			Keys: []string{"queues"}, New: newFCFS,
		},
		{
			Name: "easy", Forgets: true, Summary: "backfill that never delays the first waiting job",
			New: func(map[string]string) (sim.Policy, error) { return &classic.EASY{}, nil },
		},
		{
			Name: "conservative", Forgets: true, Summary: "backfill that never delays any earlier job",
			Keys: []string{"depth"}, New: newConservative,
			IfSlow: "conservative backfill replans every waiting job at each end; conservative:depth=100 bounds that",
		},
		{
			Name: "locality", Summary: "the patent's control node: EASY's order, on nodes chosen by GPU memory, cached data and load",
			Keys: []string{"memory", "affinity", "spread"}, OwnPlacement: true, New: newLocality,
		},
	}, fromPapers(), []Entry{{
		Name: "exec", Summary: "a program of your own, as in 'exec:python3 policy.py'; see dryrack new policy", RunsCommand: true,
		New: func(parameters map[string]string) (sim.Policy, error) { return pipe.New(parameters["command"]) },
	}})
}

// fromPapers returns the policies of docs/research.md.
func fromPapers() []Entry {
	entries := []Entry{
		{
			Name: "sjf", Summary: "shortest job first, by true run time (an oracle)",
			New: func(map[string]string) (sim.Policy, error) { return helios.SJF(), nil },
		},
		{Name: "srsf", Summary: "the least remaining GPU time first, with preemption (an oracle)", Keys: []string{"by"}, New: tiresias.SRSF},
		{
			Name: "tiresias", Summary: "the least attained GPU time first, in a few queues, with preemption",
			Keys: []string{"preset", "thresholds", "promote", "interval"}, New: tiresias.New,
		},
		{
			Name: "gittins", Summary: "tiresias, with each queue in order of the chance to end soon",
			Keys: []string{"preset", "thresholds", "promote", "interval", "samples"}, New: tiresias.Gittins,
		},
		{Name: "qssf", Summary: "the least predicted GPU time first", Keys: []string{"history"}, New: helios.QSSF},
		{Name: "themis", Summary: "leases for the worst finish-time fairness first (an oracle)", Keys: []string{"lease"}, New: themis.New},
		{Name: "gavel", Summary: "max-min fair shares of time on each GPU type", Keys: []string{"types", "round", "resolve"}, New: gavel.New},
		{
			Name: "pollux", Summary: "resizes elastic jobs, and their batches, for the best goodput",
			Keys: []string{"interval"}, New: pollux.New, RestartCost: 30 * time.Second,
		},
		{Name: "drf", Summary: "the user with the least dominant share first", Keys: []string{"by", "blocked"}, New: drf.New},
	}
	for i := range entries {
		entries[i].IgnoresLimits = true
	}
	return entries
}

func newFCFS(parameters map[string]string) (sim.Policy, error) {
	r := param.Reader{Policy: "fcfs", Values: parameters}
	if r.Choice("queues", "one", "partition") == "partition" {
		return helios.FIFO(), nil
	}
	return classic.FCFS{}, r.Err
}

func newConservative(parameters map[string]string) (sim.Policy, error) {
	value, given := parameters["depth"]
	if !given {
		return &classic.Conservative{}, nil
	}
	depth, err := quantity.Count(value, 1, math.MaxInt32)
	if err != nil {
		return nil, fmt.Errorf("conservative parameter depth: %q %w", value, err)
	}
	return &classic.Conservative{Depth: int(depth)}, nil
}

func newLocality(parameters map[string]string) (sim.Policy, error) {
	o := locality.Options{Memory: true, Affinity: true}
	switches := map[string]*bool{"memory": &o.Memory, "affinity": &o.Affinity, "spread": &o.Spread}
	for _, key := range slices.Sorted(maps.Keys(parameters)) {
		if err := setSwitch(switches[key], "locality", key, parameters[key]); err != nil {
			return nil, err
		}
	}
	return locality.New(o), nil
}
