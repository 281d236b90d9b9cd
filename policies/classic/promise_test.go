package classic_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/classic"
	"dryrack.example/dryrack/policies/place"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/simtest"
)

func TestNoJobStartsLaterThanItWasPromised(t *testing.T) {
	promises := 0
	for seed := range uint64(300) {
		for _, policy := range []sim.Policy{&classic.EASY{}, &classic.Conservative{}} {
			promised := map[*models.Job]models.Time{}
			outcomes, err := simtest.Random(seed).Replay(sim.Config{Policy: policy, Placement: placements[seed%3], Observer: sim.Observer{
				Reserved: func(_ models.Time, j *models.Job, start models.Time, _ []int) {
					if earlier, ok := promised[j]; ok {
						require.LessOrEqual(t, start, earlier, "seed %d, %T, job %s", seed, policy, j.ID)
					}
					promised[j] = start
				},
			}})
			require.NoError(t, err)
			for _, o := range outcomes {
				if start, ok := promised[o.Job]; ok {
					require.LessOrEqual(t, o.Periods[0].Start, start, "seed %d, %T, job %s", seed, policy, o.Job.ID)
					promises++
				}
			}
		}
	}
	require.Greater(t, promises, 1000)
}

// Nodes of one GPU are as interchangeable as a pool's processors, so EASY must not tie the head to particular ones.
func TestEASYOnEqualNodesIsEASYOnACount(t *testing.T) {
	for seed := range uint64(200) {
		nodes := simtest.Case{Cluster: models.Grid(16, 1), Jobs: simtest.Random(seed).Jobs}
		pool := simtest.Case{Cluster: models.ProcessorPool(16), Jobs: slices.Clone(nodes.Jobs)}
		for i := range nodes.Jobs {
			size := 1 + nodes.Jobs[i].GPUs.Whole()%16
			nodes.Jobs[i].Request = models.Request{Resources: models.Resources{GPUs: models.GPUs(size) * models.GPU}}
			pool.Jobs[i].Request = models.Request{Resources: models.Resources{CPUs: models.CPUs(size) * models.CPU}}
		}
		want, err := pool.Replay(sim.Config{Policy: &classic.EASY{}, Placement: place.Consolidate{}})
		require.NoError(t, err)
		got, err := nodes.Replay(sim.Config{Policy: &classic.EASY{}, Placement: placements[seed%3]})
		require.NoError(t, err)
		for i := range want {
			require.Equal(t, want[i].Periods[0].Start, got[i].Periods[0].Start, "seed %d, job %d", seed, i+1)
		}
	}
}
