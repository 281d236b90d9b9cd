package place_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/classic"
	"dryrack.example/dryrack/policies/place"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/simtest"
)

func TestChoicesByHand(t *testing.T) {
	c := simtest.Case{Cluster: models.Grid(4, 8)}
	for i, gpus := range []models.GPUs{4, 6, 2, 12} {
		c.Jobs = append(c.Jobs, models.Job{ID: fmt.Sprint(i), Duration: time.Hour, Request: models.Request{Resources: models.Resources{GPUs: gpus * models.GPU}}})
	}
	for placement, want := range map[sim.Placement]string{
		place.Consolidate{}: "[0:4] [1:6] [1:2] [0:4 2:8] ",
		place.FirstFit{}:    "[0:4] [1:6] [0:2] [2:8 3:4] ",
		place.Spread{}:      "[0:1 1:1 2:1 3:1] [0:2 1:2 2:1 3:1] [2:1 3:1] [0:3 1:3 2:3 3:3] ",
	} {
		outcomes, err := c.Replay(sim.Config{Policy: classic.FCFS{}, Placement: placement})
		require.NoError(t, err)
		got := ""
		for _, o := range outcomes {
			var shares []string
			for _, s := range o.Periods[0].Allocation {
				shares = append(shares, fmt.Sprint(s.Node, ":", s.GPUs.Whole()))
			}
			got += fmt.Sprint(shares, " ")
		}
		assert.Equal(t, want, got, "%T", placement)
	}
}

// naive takes one node at a time: the one with the least key.
type naive struct{ sign int }

func (n naive) best(d *sim.Demand, free *sim.Pool, need models.Resources, allowed func(node int) bool) int {
	key := func(node int) int {
		idle := 0
		for group := range hardware.Nodes[node].GPUs {
			whole, _ := free.FreeGPUs(node, group, nil)
			idle += whole
		}
		switch {
		case need.GPUs == 0:
			return n.sign * int(free.Free(node).CPUs)
		case need.GPUs >= models.GPU && n.sign > 0:
			return idle
		}
		return n.sign * int(free.Free(node).GPUs)
	}
	var nodes []int
	for node := range free.Len() {
		if allowed(node) && free.Holds(node, d, need) {
			nodes = append(nodes, node)
		}
	}
	if nodes == nil {
		return -1
	}
	return slices.MinFunc(nodes, func(a, b int) int { return cmp.Compare(key(a), key(b)) })
}

var hardware *models.Cluster

func (n naive) Place(a sim.Allocation, d *sim.Demand, free *sim.Pool) sim.Allocation {
	for _, part := range d.Parts() {
		for range part.Nodes {
			a = free.Claim(a, n.best(d, free, part.Each, func(node int) bool { return !a.Has(node) }), d, part.Each)
		}
	}
	return a
}

// checkedSpread checks each of Spread's choices against what the name promises.
type checkedSpread struct {
	place.Spread
	t *testing.T
}

func (s checkedSpread) Place(a sim.Allocation, d *sim.Demand, free *sim.Pool) sim.Allocation {
	a = s.Spread.Place(a, d, free)
	if !d.Scattered() {
		require.Equal(s.t, naive{-1}.Place(nil, d, free), a)
		return a
	}
	units, unit := d.Units()
	var want sim.Allocation
	for range units {
		node := naive{-1}.best(d, free, unit, func(node int) bool { return !want.Has(node) })
		if node < 0 {
			break
		}
		want = append(want, sim.Share{Node: node})
	}
	require.Equal(s.t, want.AppendNodes(nil), a.AppendNodes(nil))
	return a
}

func TestAgreeWithNaiveTwins(t *testing.T) {
	for seed := range uint64(300) {
		c := simtest.Random(seed)
		hardware = c.Cluster
		for placement, twin := range map[sim.Placement]sim.Placement{
			place.Consolidate{}: naive{+1}, place.FirstFit{}: naive{0}, place.Spread{}: checkedSpread{t: t},
		} {
			want, err := c.Replay(sim.Config{Policy: &classic.EASY{}, Placement: twin})
			require.NoError(t, err)
			got, err := c.Replay(sim.Config{Policy: &classic.EASY{}, Placement: placement})
			require.NoError(t, err)
			require.NoError(t, simtest.Same(want, got), "seed %d, %T", seed, placement)
		}
	}
}
