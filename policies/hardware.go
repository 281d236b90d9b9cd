package policies

import "dryrack.example/dryrack/sim"

// hardwareAware returns the policies that go by the cluster's hardware and data.
func hardwareAware() []Entry { return nil }

// hardwarePlacements returns the placements that go by the cluster's fabric.
func hardwarePlacements() []namedPlacement { return nil }

type namedPlacement struct {
	name   string
	create func() sim.Placement
}
