package policies

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"dryrack.example/dryrack/policies/locality"
	"dryrack.example/dryrack/policies/place"
	"dryrack.example/dryrack/sim"
)

// hardwareAware returns the policies that go by the cluster's hardware and data.
func hardwareAware() []Entry {
	return []Entry{{
		Name: "locality", Summary: "the patent's control node: EASY's order, on nodes chosen by GPU memory, cached data and load",
		Keys: []string{"memory", "affinity", "spread"}, OwnPlacement: true, New: newLocality,
	}}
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

func setSwitch(to *bool, owner, key, value string) error {
	on, known := map[string]bool{"true": true, "on": true, "yes": true, "1": true, "false": false, "off": false, "no": false, "0": false}[strings.ToLower(value)]
	if !known || to == nil {
		return fmt.Errorf("%s parameter %s: %q is neither true nor false", owner, key, value)
	}
	*to = on
	return nil
}

// hardwarePlacements returns the placements that go by the cluster's fabric.
func hardwarePlacements() []namedPlacement {
	return []namedPlacement{{"topology", func() sim.Placement { return &place.Topology{} }}}
}

type namedPlacement struct {
	name   string
	create func() sim.Placement
}
