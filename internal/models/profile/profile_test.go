package profile

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/models"
)

func TestDescribeGavel(t *testing.T) {
	training, run, err := Describe("ResNet-50 (batch size 64)", 0, 1, 4395)
	require.NoError(t, err)
	assert.Equal(t, &models.Training{Model: "gavel/resnet-50", Batch: 64, Steps: 4395}, training)
	assert.InEpsilon(t, 1000, run.Seconds(), 0.05, "a V100 was measured at 4.395 steps a second")

	j, _ := For(training, 1)
	on := func(gpu string) float64 { return j.Speed(0, Place{models.GPUPreset(gpu), 1, 1}) }
	assert.Equal(t, 1.0, on("v100-sxm2"))
	assert.InEpsilon(t, 0.619/4.395, on("k80"), 0.05)
	assert.Greater(t, on("h100-sxm"), on("a100-sxm"))
	assert.False(t, Measured(models.GPUPreset("a100-sxm")))
}

func TestDescribePollux(t *testing.T) {
	training, run, err := Describe("cifar10", 2048, 6, 0)
	require.NoError(t, err)
	assert.Equal(t, &models.Training{Model: "pollux/cifar10", Batch: 342, MinGPUs: 1, MaxGPUs: 64}, training)

	j, _ := For(training, 6)
	var done time.Duration
	for want := range stageEnds {
		stage, end := j.Stage(done)
		require.Equal(t, want, stage)
		assert.Equal(t, 1.0, j.Speed(stage, Place{nil, 6, 2}))
		assert.Greater(t, j.TunedSpeed(stage, Place{nil, 6, 2}), 0.99)
		assert.Less(t, j.Speed(stage, Place{nil, 1, 1}), 0.5)
		assert.Less(t, end, run)
		done = end
	}
	assert.Zero(t, done, "the last stage has no end")
}

func TestEveryProfileHasATime(t *testing.T) {
	for _, name := range Names() {
		for _, gpus := range []int{1, 3, 1024} {
			_, run, err := Describe(name, 0, gpus, 1000)
			require.NoError(t, err)
			assert.Greater(t, run, time.Millisecond, name)
		}
	}
}

func TestDescribeRefuses(t *testing.T) {
	refused := func(want, name string, batch, gpus int, steps float64) {
		_, _, err := Describe(name, batch, gpus, steps)
		assert.ErrorContains(t, err, want)
	}
	refused(`did you mean "cifar10"`, "cifar1O", 128, 1, 0)
	refused("at least one GPU", "bert", 12, 0, 0)
	refused("want more than 0", "A3C", 0, 1, math.NaN())
	refused("100 years", "A3C", 0, 1, 1e30)
}
