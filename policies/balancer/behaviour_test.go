package balancer_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/balancer"
	"dryrack.example/dryrack/sim/device"
)

func TestInputBeyondMemoryDoesNotThrash(t *testing.T) {
	const gib = float64(models.GiB)
	job := device.Job{Task: device.Task{Iterations: 101, Input: 20 * models.GiB, FlopsPerByte: 10, Kernels: 3, Intermediate: 2}}
	o := balancer.Defaults()
	again := func() float64 {
		return float64(simulate(t, config(cluster(1, "p100-pcie"), balancer.Locality, o), job).HostToGPU-job.Input) / 100 / gib
	}
	assert.InDelta(t, 4.05, again(), 0.05, "only what does not fit in 16 GiB")
	o.Cache = false
	assert.Equal(t, 20.0, again())
}

func TestEachNodeGetsOnlyItsShare(t *testing.T) {
	job := device.Job{Receiver: 4, Task: device.Task{Iterations: 50, Input: 32 * models.GiB, FlopsPerByte: 5000, Kernels: 3}}
	result := simulate(t, config(cluster(4, "p100-pcie", "p100-pcie"), balancer.Locality, balancer.Defaults()), job)
	assert.Equal(t, device.Totals{HostToGPU: job.Input, Network: job.Input}, result.Totals)
	assert.Equal(t, 8, result.Jobs[0].GPUs)
}

func TestGPUStateTakesTheLeastBusyGPU(t *testing.T) {
	job := device.Job{Task: device.Task{Iterations: 5, Input: models.GiB, FlopsPerByte: 500, Kernels: 1}}
	c := config(cluster(1, "k80", "v100-pcie"), balancer.GPUState, balancer.Defaults())
	assert.Zero(t, simulate(t, c, job).GPUs[0].Busy, "the faster of two idle ones")
	two := simulate(t, c, job, job)
	assert.InEpsilon(t, 14.1/4.37, two.GPUs[0].Busy.Seconds()/two.GPUs[1].Busy.Seconds(), 1e-3)
}

func TestAnAllocationAcrossNodes(t *testing.T) {
	c := config(cluster(3, "p100-pcie", "p100-pcie", "p100-pcie"), balancer.Locality, balancer.Defaults())
	job := device.Job{Skew: 0.3, Task: device.Task{Iterations: 200, Input: 24 * models.GiB, FlopsPerByte: 500, Kernels: 3, State: models.MiB}}
	job.GPUs = []device.Place{{Node: 0, Index: 1}, {Node: 1, Index: 0}, {Node: 1, Index: 2}, {Node: 2, Index: 1}}
	var firsts []time.Duration
	for _, job.Staged = range []bool{false, true} {
		pace, err := device.Measure(t.Context(), c, job)
		require.NoError(t, err)
		bound, err := device.LowerBound(c, job)
		require.NoError(t, err)
		total := pace.First + pace.Settling + 199*pace.Steady
		assert.Equal(t, models.Time(total), simulate(t, c, job).Jobs[0].End)
		assert.InDelta(t, 1.025, total.Seconds()/bound.Makespan.Seconds(), 0.025)
		firsts = append(firsts, pace.First)
	}
	assert.Greater(t, firsts[0], 2*firsts[1])
}

// BenchmarkMeasure is the cost of one task shape on 8 GPUs.
func BenchmarkMeasure(b *testing.B) {
	c := config(models.Grid(1, 8), balancer.Locality, balancer.Defaults())
	for name, input := range map[string]models.Bytes{"cached": 48 * models.GiB, "beyond-memory": 160 * models.GiB} {
		b.Run(name, func(b *testing.B) {
			job := device.Job{Skew: 0.3, Task: device.Task{Iterations: 1e6, Input: input, FlopsPerByte: 200, Kernels: 3, Intermediate: 0.5, State: models.MiB}}
			for b.Loop() {
				_, err := device.Measure(b.Context(), c, job)
				require.NoError(b, err)
			}
		})
	}
}
