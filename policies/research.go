package policies

import (
	"time"

	"dryrack.example/dryrack/policies/drf"
	"dryrack.example/dryrack/policies/gavel"
	"dryrack.example/dryrack/policies/helios"
	"dryrack.example/dryrack/policies/pollux"
	"dryrack.example/dryrack/policies/themis"
	"dryrack.example/dryrack/policies/tiresias"
	"dryrack.example/dryrack/sim"
)

// research returns the policies of docs/research.md.
func research() []Entry {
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
