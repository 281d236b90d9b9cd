package fit

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/models/perf"
)

// world returns the runs of a made-up system, which follow the simple model and not our equation.
// Its GPU and half its models are not presets, and may be ten times slower or faster than them.
func world(r *rand.Rand, noise float64) (rows []Row) {
	around := func(value, spread float64) float64 { return value * math.Exp(spread*r.NormFloat64()) }
	speed, straggle, inside, between := around(1, 1.2), around(0.02, 0.4), around(6e9, 0.5), around(2e9, 0.7)
	for _, m := range []struct {
		name           string
		gradient, rate float64
	}{{"resnet50", 102e6, 200}, {"vgg16", 553e6, 140}, {"new-small", around(50e6, 1), around(500, 1)}, {"new-large", around(500e6, 1), around(30, 1)}} {
		alone := 32 / around(m.rate*speed, 0.3)
		for gpus := 1; gpus <= 64; gpus *= 2 {
			row := Row{System: "made-up", GPU: "X1", Model: m.name, Batch: 32, GPUs: gpus, Nodes: (gpus + 3) / 4}
			seconds := simpleModel(row, alone, []float64{math.Log(straggle), math.Log(m.gradient / inside), math.Log(m.gradient / min(inside, between))})
			row.Rate = around(float64(32*gpus)/seconds, noise)
			rows = append(rows, row)
		}
	}
	return rows
}

func TestLearnsSystemsThatAreNew(t *testing.T) {
	for _, noise := range []float64{0.005, 0.06} {
		var s score
		for seed := range uint64(25) {
			var known, hidden []Row
			for i, row := range world(rand.New(rand.NewPCG(seed, 2)), noise) {
				if row.GPUs == 2<<((int(seed)+i/7)%6) {
					hidden = append(hidden, row)
				} else {
					known = append(known, row)
				}
			}
			f, err := New(known, perf.Builtin())
			require.NoError(t, err, seed)
			for _, row := range hidden {
				got, err := f.Predict(row)
				require.NoError(t, err, seed)
				s.add(got, row.Rate)
			}
		}
		t.Logf("noise %g: %v", noise, &s)
		assert.Less(t, s.mean(), 5+100*noise)
		assert.GreaterOrEqual(t, s.coverage(), 80.0)
	}
}

func predict(t *testing.T, rows []Row, r Row) perf.Rate {
	f, err := New(rows, perf.Builtin())
	require.NoError(t, err)
	got, err := f.Predict(r)
	require.NoError(t, err)
	return got
}

func lab(gpus int, rate float64) Row {
	return Row{System: "lab", GPU: "Tesla V100-SXM2-32GB", Model: "ResNet-50", Link: "nvlink2", Batch: 64, GPUs: gpus, Nodes: (gpus + 7) / 8, Rate: rate}
}

func TestOneRowIsEnough(t *testing.T) {
	for _, rate := range []float64{0.01, 35, 350, 3500} {
		rows := []Row{lab(1, rate)}
		assert.InEpsilon(t, rate, predict(t, rows, lab(1, 0)).Mid, 0.002)
		eight, many := predict(t, rows, lab(8, 0)), predict(t, rows, lab(512, 0))
		assert.InDelta(t, 0.9, eight.Mid/8/rate, 0.1)
		assert.Greater(t, many.High/many.Low, eight.High/eight.Low, "doubt grows with the distance")
	}
	assert.InEpsilon(t, 3500/7.6, predict(t, []Row{lab(8, 3500)}, lab(1, 0)).Mid, 0.15, "with no one-GPU row")
}

func TestOneWrongRowIsNamedAndDoesNotDragTheRest(t *testing.T) {
	rows := []Row{lab(1, 350), lab(2, 680), lab(3, 1010), lab(4, 134), lab(6, 2000), lab(8, 2650)}
	assert.InEpsilon(t, 1340, predict(t, rows, lab(4, 0)).Mid, 0.03)
	f, err := New(rows, perf.Builtin())
	require.NoError(t, err)
	assert.Equal(t, []int{3}, f.Misses())
}

func TestWildRowsGiveNumbersOrErrors(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 3))
		rows := make([]Row, 1+r.IntN(12))
		for i := range rows {
			gpus := 1 << r.IntN(20)
			rows[i] = Row{
				System: fmt.Sprint(r.IntN(2)), GPU: []string{"k80", "H100", "x"}[r.IntN(3)], Model: []string{"vgg16", "gpt2-xl", "y"}[r.IntN(3)],
				Sync: []string{"nccl", "ps-cpu"}[r.IntN(2)], Real: r.IntN(2) == 0, Batch: 1 << r.IntN(20), GPUs: gpus, Nodes: 1 + r.IntN(gpus), Rate: math.Pow(10, 15*r.Float64()-3),
			}
		}
		got := predict(t, rows, rows[0])
		assert.True(t, 0 < got.Low && got.Low <= got.Mid && got.Mid <= got.High && !math.IsInf(got.High, 0), "seed %d: %v", seed, got)
	}
}

func TestRefusesWhatNothingIsKnownOf(t *testing.T) {
	f, err := New([]Row{lab(1, 350)}, perf.Builtin())
	require.NoError(t, err)
	_, err = f.Predict(Row{GPU: "k80", Model: "resnet5", Batch: 1, GPUs: 1, Nodes: 1})
	assert.ErrorContains(t, err, `unknown model "resnet5" (did you mean "resnet50"?)`)
	_, err = f.Predict(Row{GPU: "GA100x-RTX A1000", Model: "vgg16", Batch: 1, GPUs: 1, Nodes: 1})
	assert.ErrorContains(t, err, "unknown gpu")
	_, err = New([]Row{lab(1, math.NaN())}, perf.Builtin())
	assert.ErrorContains(t, err, "must be above 0")
}
