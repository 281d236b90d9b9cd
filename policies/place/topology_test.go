package place_test

import (
	"math/bits"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/classic"
	"dryrack.example/dryrack/policies/place"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/simtest"
)

// searched checks each of Topology's choices against a search of every set of leaves.
type searched struct {
	place.Topology
	t       *testing.T
	several *int
}

const nodesPerLeaf = 2

func (s *searched) Place(a sim.Allocation, d *sim.Demand, free *sim.Pool) sim.Allocation {
	a = s.Topology.Place(a, d, free)
	var used uint
	for _, share := range a {
		used |= 1 << (share.Node / nodesPerLeaf)
	}
	if part := d.Parts()[0]; len(d.Parts()) == 1 {
		for leaves := range uint(1) << ((free.Len() + 1) / nodesPerLeaf) {
			holding := 0
			for node := range free.Len() {
				if leaves>>(node/nodesPerLeaf)&1 != 0 && free.Holds(node, d, part.Each) {
					holding++
				}
			}
			require.False(s.t, holding >= part.Nodes && bits.OnesCount(leaves) < bits.OnesCount(used), "leaves %b would do, and it took %b", leaves, used)
		}
		*s.several += min(part.Nodes-1, 1)
	}
	return a
}

func TestTopologyTakesTheFewestLeaves(t *testing.T) {
	several := 0
	for seed := range uint64(150) {
		c := simtest.Random(seed)
		if len(c.Cluster.Nodes) > 12 {
			continue
		}
		c.Cluster.Network = models.NetworkPreset("fdr")
		c.Cluster.Network.NodesPerLeaf = nodesPerLeaf
		outcomes, err := c.Replay(sim.Config{Policy: &classic.EASY{}, Placement: &searched{t: t, several: &several}})
		require.NoError(t, err, "seed %d", seed)
		require.NoError(t, c.Verify(outcomes), "seed %d", seed)
	}
	assert.Greater(t, several, 200)
}
