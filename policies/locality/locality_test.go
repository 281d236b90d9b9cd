package locality_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/locality"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/simtest"
)

func TestConforms(t *testing.T) {
	simtest.Conform(t, func() sim.Policy { return locality.New(locality.Options{Spread: true}) }, nil)
}

func TestRandomJobsWithData(t *testing.T) {
	for seed := range uint64(100) {
		c := simtest.Random(seed)
		for i := range c.Jobs {
			c.Jobs[i].Training = &models.Training{Task: models.Task{DataSet: fmt.Sprint(i % 5), Input: models.Bytes(1+i%5*20) * models.GiB}}
		}
		outcomes, err := c.Replay(sim.Config{Policy: locality.New(locality.Options{Memory: true, Affinity: true})})
		require.NoError(t, err, "seed %d", seed)
		require.NoError(t, c.Verify(outcomes), "seed %d", seed)
	}
}

func TestEachCriterionByHand(t *testing.T) {
	c := simtest.Case{Cluster: models.Grid(3, 2)}
	c.Cluster.Nodes[2].GPUs = []models.GPUGroup{{Type: models.GPUPreset("a100-sxm"), Count: 2}}
	for i, job := range []struct {
		set     string
		gib     models.Bytes
		minutes time.Duration
	}{{"stays", 1, 60}, {"fills", 1, 2}, {"small", 1, 1}, {"small", 1, 1}, {"large", 40, 1}} {
		c.Jobs = append(c.Jobs, models.Job{
			ID: fmt.Sprint(i), Submit: models.Time(max(i-2, 0)) * models.Time(10*time.Minute), Duration: job.minutes * time.Minute,
			Request:  models.Request{Resources: models.Resources{GPUs: models.GPU}},
			Training: &models.Training{Task: models.Task{DataSet: job.set, Input: job.gib * models.GiB}},
		})
	}
	for options, want := range map[locality.Options][]int{
		{}:               {0, 0, 1, 0, 0},
		{Affinity: true}: {0, 0, 1, 1, 0},
		{Memory: true}:   {0, 0, 1, 0, 2},
		{Spread: true}:   {0, 1, 2, 1, 1},
	} {
		outcomes, err := c.Replay(sim.Config{Policy: locality.New(options)})
		require.NoError(t, err)
		var got []int
		for _, o := range outcomes {
			got = append(got, o.Periods[0].Allocation[0].Node)
		}
		assert.Equal(t, want, got, "%+v", options)
	}
}
