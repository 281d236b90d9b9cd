package tiresias_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/place"
	"dryrack.example/dryrack/policies/tiresias"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/simtest"
)

// naive keeps one list of all jobs, sorts it by queue and hands out counted GPUs afresh at every event.
type naive struct {
	jobs  []*sim.Job
	queue map[*sim.Job]int
}

func (n *naive) Schedule(c *sim.Cluster) {
	until := func(j *sim.Job) time.Duration {
		if n.queue[j] == 2 {
			return 1e6 * time.Hour
		}
		gpus := time.Duration(j.Demand().Total().GPUs.Whole())
		return ([]time.Duration{100, 1000}[n.queue[j]]*time.Second+gpus-1)/gpus - j.Ran()
	}
	n.jobs = append(slices.DeleteFunc(n.jobs, func(j *sim.Job) bool { return j.State().Ended() }), c.Arrived()...)
	for _, j := range c.Running() {
		if until(j) <= 0 {
			n.queue[j]++
			n.jobs = append(slices.DeleteFunc(n.jobs, func(o *sim.Job) bool { return o == j }), j)
		}
	}
	slices.SortStableFunc(n.jobs, func(a, b *sim.Job) int { return cmp.Compare(n.queue[a], n.queue[b]) })
	var kept, skipped []*sim.Job
	left := c.Hardware().Resources().GPUs
	for _, j := range n.jobs {
		if need := j.Demand().Total().GPUs; need <= left {
			kept, left = append(kept, j), left-need
		} else if skipped = append(skipped, j); j.State() == sim.Running {
			c.Preempt(j)
		}
	}
	for _, j := range kept {
		if j.State() == sim.Pending {
			c.TryStart(j)
		}
		if n.queue[j] < 2 {
			c.WakeAt(c.Now().Add(until(j)))
		}
	}
	n.jobs = slices.Concat(kept, skipped)
}

func TestAgainstANaivePass(t *testing.T) {
	for seed := range uint64(100) {
		c := simtest.Random(seed)
		c.Cluster = models.Grid(1, 12)
		for i := range c.Jobs {
			c.Jobs[i].Request = models.Request{Resources: models.Resources{GPUs: models.GPUs(1+c.Jobs[i].GPUs.Whole()%12) * models.GPU}}
		}
		policy, err := tiresias.New(map[string]string{"thresholds": "100/1000"})
		require.NoError(t, err)
		got, err := c.Replay(sim.Config{Policy: policy, Placement: place.Consolidate{}})
		require.NoError(t, err)
		want, err := c.Replay(sim.Config{Policy: &naive{queue: map[*sim.Job]int{}}, Placement: place.Consolidate{}})
		require.NoError(t, err)
		require.NoError(t, simtest.Same(want, got), "seed %d", seed)
	}
}
