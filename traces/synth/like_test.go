package synth_test

import (
	"errors"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/traces/synth"
)

// shape is what a user would check of a workload.
type shape struct{ jobs, load, days, small, short, afternoon, weekend, series float64 }

func shapeOf(t *testing.T, source sim.Source, gpus float64) (s shape) {
	var first, last *models.Job
	count := func(share *float64, when bool) {
		if when {
			*share++
		}
	}
	for {
		j, err := source.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		require.NoError(t, err)
		if first == nil {
			first, last = j, j
		}
		require.GreaterOrEqual(t, j.Submit, last.Submit)
		hours := int(time.Duration(j.Submit).Hours())
		count(&s.small, j.GPUs == models.GPU)
		count(&s.short, j.Duration < 20*time.Minute)
		count(&s.afternoon, hours%24 >= 12 && hours%24 < 18)
		count(&s.weekend, hours/24%7 >= 5)
		count(&s.series, j.User == last.User)
		s.jobs, s.load, last = s.jobs+1, s.load+j.GPUs.Float()*j.Duration.Seconds(), j
	}
	span := last.Submit.Sub(first.Submit).Seconds()
	return shape{s.jobs, s.load / span / gpus, span / 86400, s.small / s.jobs, s.short / s.jobs, s.afternoon / s.jobs, s.weekend / s.jobs, s.series / s.jobs}
}

func TestLikeKeepsTheShapeAtAnyLengthAndLoad(t *testing.T) {
	cluster := models.Grid(32, 8)
	original, err := synth.New(cluster, synth.Options{Days: 21, Load: 0.7}, 1)
	require.NoError(t, err)
	like := func(o synth.Options, seed uint64) (shape, *synth.Likeness) {
		w, err := synth.Like(original.Jobs(), 0, cluster, o, seed)
		require.NoError(t, err)
		return shapeOf(t, w.Jobs(), 256), w.Likeness
	}
	want := shapeOf(t, original.Jobs(), 256)
	for options, size := range map[synth.Options][2]float64{{}: {21, 0.7}, {Days: 42, Load: 1.3}: {42, 1.3}, {Days: 14, Load: 0.3}: {14, 0.3}} {
		got, likeness := like(options, 2)
		assert.InDeltaSlice(t, size[:], []float64{got.days, got.load}, 0.001)
		assert.InDeltaSlice(t, []float64{want.small, want.short, want.afternoon, want.weekend, want.series},
			[]float64{got.small, got.short, got.afternoon, got.weekend, got.series}, 0.04, options)
		assert.GreaterOrEqual(t, likeness.SizeDistance+1e-9, max(got.small-want.small, want.small-got.small), "the stated distance bounds any share")
		assert.Less(t, likeness.RunTimeDistance, 0.04)
	}
	got, _ := like(synth.Options{Jobs: 500, Load: 2}, 2)
	other, _ := like(synth.Options{Jobs: 500, Load: 2}, 3)
	assert.InDeltaSlice(t, []float64{500, 2}, []float64{got.jobs, got.load}, 0.001)
	assert.NotEqual(t, got, other)
	got, likeness := like(synth.Options{Jobs: 500, Days: 5, Load: 1}, 2)
	assert.InDeltaSlice(t, []float64{500, 5, 1}, []float64{got.jobs, got.days, got.load}, 0.001)
	assert.Greater(t, likeness.RunTimeDistance, 0.3, "scaled run times are not the trace's")

	small, err := synth.Like(original.Jobs(), 0, models.Grid(1, 8), synth.Options{Jobs: 10}, 1)
	require.NoError(t, err)
	assert.Positive(t, small.Likeness.TooLarge)
	_, err = synth.Like(original.Jobs(), 0, models.ProcessorPool(8), synth.Options{}, 1)
	assert.ErrorContains(t, err, "has none")
}
