package policies

import (
	"strings"

	"dryrack.example/dryrack/policies/place"
	"dryrack.example/dryrack/sim"
)

type namedPlacement struct {
	name   string
	create func() sim.Placement
}

func placements() []namedPlacement {
	return []namedPlacement{
		{"consolidate", func() sim.Placement { return place.Consolidate{} }},
		{"first-fit", func() sim.Placement { return place.FirstFit{} }},
		{"spread", func() sim.Placement { return place.Spread{} }},
		{"fgd", func() sim.Placement { return &place.FGD{} }},
		{"topology", func() sim.Placement { return &place.Topology{} }},
	}
}

// Placements returns the names of the placements, the default first.
func Placements() (names []string) {
	for _, p := range placements() {
		names = append(names, p.name)
	}
	return names
}

// NewPlacement returns the placement with that name, for one run.
func NewPlacement(name string) (sim.Placement, error) {
	for _, p := range placements() {
		if strings.EqualFold(p.name, name) {
			return p.create(), nil
		}
	}
	return nil, unknown("placement", name, Placements())
}
