package policies

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/policies/balancer"
	"dryrack.example/dryrack/sim/device"
)

// BalancerEntry makes a balancer known by a name.
type BalancerEntry struct {
	// Name is what --balancer takes, and Summary its line in dryrack balance --help.
	Name    string
	Summary string
	// Keys are the parameters that the balancer takes; others are refused.
	Keys []string
	// New checks the parameters, and returns what makes a balancer for each job.
	New func(parameters map[string]string) (func() device.Balancer, error)
	// Note is shown with its results.
	Note string
}

// patentNote says where locality comes from.
const patentNote = "locality simulates the method of patent CN112612613B (Hunan University); this project grants no licence to it. " +
	"Steps 1 to 6 are the patent's. Steps 7 to 14 are our reconstruction from its abstract."

// Balancers returns dryrack's own balancers, the default first.
func Balancers() []BalancerEntry {
	feeding, baseline := []string{"split", "reorder", "free", "cache", "streams"}, balancer.Defaults()
	baseline.Reorder = false
	return []BalancerEntry{
		{
			Name: "locality", Summary: "the patent's: sub-tasks go by data, memory, streams and learnt speed", Note: patentNote,
			Keys: append([]string{"spread", "affinity", "learn"}, feeding...), New: withOptions("locality", balancer.Locality, balancer.Defaults()),
		},
		{Name: "gpu-state", Summary: "the whole task goes to the least busy GPU", Keys: feeding, New: withOptions("gpu-state", balancer.GPUState, baseline)},
		{Name: "even", Summary: "a fixed equal split over the GPUs", Keys: feeding, New: withOptions("even", balancer.Even, baseline)},
	}
}

func withOptions(name string, kind func(balancer.Options) device.Balancer, defaults balancer.Options) func(map[string]string) (func() device.Balancer, error) {
	return func(parameters map[string]string) (func() device.Balancer, error) {
		o := defaults
		switches := map[string]*bool{
			"spread": &o.Spread, "split": &o.Split, "affinity": &o.Affinity, "learn": &o.Learn, "reorder": &o.Reorder, "free": &o.Free, "cache": &o.Cache,
		}
		for _, key := range slices.Sorted(maps.Keys(parameters)) {
			value := parameters[key]
			if key == "streams" {
				streams, err := quantity.Count(value, 1, device.MaxStreams)
				if err != nil {
					return nil, fmt.Errorf("%s parameter streams: %q %w", name, value, err)
				}
				o.Streams = int(streams)
				continue
			}
			if err := setSwitch(switches[key], name, key, value); err != nil {
				return nil, err
			}
		}
		return func() device.Balancer { return kind(o) }, nil
	}
}

// NewBalancer returns what makes the balancer that spec names, as NAME or NAME:key=value,... from the table.
func NewBalancer(spec string, table []BalancerEntry) (func() device.Balancer, BalancerEntry, error) {
	name, list, _ := strings.Cut(spec, ":")
	var names []string
	for _, entry := range table {
		if !strings.EqualFold(entry.Name, strings.TrimSpace(name)) {
			names = append(names, entry.Name)
			continue
		}
		parameters, err := (&Entry{Name: entry.Name, Keys: entry.Keys}).parse(list)
		if err != nil {
			return nil, entry, err
		}
		maker, err := entry.New(parameters)
		return maker, entry, err
	}
	return nil, BalancerEntry{}, suggest.Unknown("balancer", name, names)
}
