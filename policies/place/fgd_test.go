package place

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/classic"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/simtest"
)

func TestFragmentationByHand(t *testing.T) {
	node := nodeState{groups: []groupState{{accepts: 7, idle: 1, used: []models.GPUs{500, 750}}}}
	shapes := []shape{{shapeKey: shapeKey{gpus: 300}, jobs: 2}, {shapeKey: shapeKey{gpus: 1000}, jobs: 1}, {shapeKey: shapeKey{gpus: 2000}, jobs: 1}}
	assert.EqualValues(t, 4*750, node.unusable(shapes))
}

// The GPUs have 0.5 and 0.6 left. A job of 0.2 fits the first more tightly, and would leave too little there for the common 0.4.
func TestFGDKeepsRoomForTheTypicalJob(t *testing.T) {
	c := simtest.Case{Cluster: models.Grid(1, 2)}
	for i, gpus := range []models.GPUs{500, 600, 400, 400, 400, 400} {
		c.Jobs = append(c.Jobs, models.Job{ID: fmt.Sprint(i), Duration: time.Hour, Request: models.Request{Resources: models.Resources{GPUs: gpus}}})
	}
	fgd := &FGD{}
	_, err := c.Replay(sim.Config{Placement: fgd, Policy: policyFunc(func(c *sim.Cluster) {
		pool, small := c.Empty(), models.Resources{GPUs: 200}
		pool.Take(sim.Allocation{{Resources: models.Resources{GPUs: 500}}, {Slot: 1, Resources: models.Resources{GPUs: 400}}})
		assert.Equal(t, 0, pool.Claim(nil, 0, c.Head().Demand(), small)[0].Slot)
		assert.Equal(t, 1, fgd.best(0, c.Head().Demand(), small, pool).slot)
	})})
	require.ErrorContains(t, err, "never starts", "the policy only asks")
}

type policyFunc func(*sim.Cluster)

func (f policyFunc) Schedule(c *sim.Cluster) { f(c) }

// forgetful is the naive twin: it remembers no move from one placement to the next.
type forgetful struct{ FGD }

func (f *forgetful) Place(a sim.Allocation, d *sim.Demand, free *sim.Pool) sim.Allocation {
	clear(f.known)
	return f.FGD.Place(a, d, free)
}

func TestFGDConforms(t *testing.T) {
	for seed := range uint64(60) {
		c := simtest.Eventful(seed)
		got, err := c.Replay(sim.Config{Policy: &classic.EASY{}, Placement: &FGD{}})
		require.NoError(t, err)
		require.NoError(t, c.Verify(got), "seed %d", seed)
		recorded := sim.Observer{Reserved: func(models.Time, *models.Job, models.Time, []int) {}}
		want, err := c.Replay(sim.Config{Policy: &classic.EASY{}, Placement: &forgetful{}, Observer: recorded})
		require.NoError(t, err)
		require.NoError(t, simtest.Same(want, got), "seed %d", seed)
	}
}
