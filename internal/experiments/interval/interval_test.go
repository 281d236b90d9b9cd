package interval_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/interval"
	"dryrack.example/dryrack/internal/rng"
)

// meanWaits returns the mean waits of the same jobs in two M/M/1 queues, by Lindley's recursion from their steady states.
func meanWaits(r *rand.Rand, loads [2]float64) (means [2]float64) {
	const jobs = 400
	var wait [2]float64
	for i, load := range loads {
		if r.Float64() < load {
			wait[i] = r.ExpFloat64() * load / (1 - load)
		}
	}
	for range jobs {
		work, gap := r.ExpFloat64(), r.ExpFloat64()
		for i, load := range loads {
			means[i], wait[i] = means[i]+wait[i]/jobs, max(0, wait[i]+load*work-gap)
		}
	}
	return means
}

func TestIntervalsCoverAKnownQueue(t *testing.T) {
	const repeats, seeds = 1000, 10
	loads, r := [2]float64{0.6, 0.5}, rng.Stream(1, "coverage")
	slow, fast := 0.6*0.6/0.4, 0.5*0.5/0.5
	covered := map[string]float64{}
	for range repeats {
		var a, b, again []float64
		for range seeds {
			means := meanWaits(r, loads)
			a, b, again = append(a, means[0]), append(b, means[1]), append(again, meanWaits(r, loads)[0])
		}
		change := interval.Rule{Better: -1}.Change(a, b)
		for name, c := range map[string]struct {
			findings.Estimate
			truth float64
		}{
			"mean": {interval.Rule{}.Estimate(a), slow}, "difference": {change.Difference, fast - slow}, "relative": {change.Relative, fast/slow - 1},
			"no difference": {interval.Rule{}.Change(a, again).Difference, 0},
		} {
			if float64(c.Low) <= c.truth && c.truth <= float64(c.High) {
				covered[name] += 1.0 / repeats
			}
		}
	}
	assert.Len(t, covered, 4)
	for name, share := range covered {
		t.Logf("%s: %.1f%%", name, 100*share)
		assert.InDelta(t, 0.95, share, 0.03, name)
	}
}

func TestVerdicts(t *testing.T) {
	base, nan := []float64{10, 20, 30, 40}, math.NaN()
	for _, c := range []struct {
		rule  interval.Rule
		other []float64
		want  string
	}{
		{interval.Rule{Better: -1}, []float64{9, 19.1, 28.9, 39}, findings.Better}, // clear only because it is paired
		{interval.Rule{Better: 1}, []float64{9, 19.1, 28.9, 39}, findings.Worse},
		{interval.Rule{}, []float64{9, 19.1, 28.9, nan}, findings.Lower},
		{interval.Rule{Better: -1}, []float64{9, 22, 28, 40}, findings.Unclear},
		{interval.Rule{Better: -1}, []float64{10, 20 + 1e-12, 30, 40}, findings.Same},
		{interval.Rule{Better: -1}, []float64{1, nan, nan, nan}, findings.Unclear},
		{interval.Rule{Better: -1}, []float64{8, 17, 28, 37}, findings.Better},
		{interval.Rule{Better: -1, Together: 200}, []float64{8, 17, 28, 37}, findings.Unclear},
		{interval.Rule{Better: -1, Periods: 8}, []float64{1, 2.1, 2.9, 4}, findings.Better},
		{interval.Rule{Better: -1, Periods: 8}, []float64{9, 22, 28, 40}, findings.Unclear},
		{interval.Rule{Better: -1, Periods: 8}, []float64{5, 22, 33, 44}, findings.Unclear}, // only as recorded
	} {
		assert.Equal(t, c.want, c.rule.Change(base, c.other).Verdict, "%+v", c)
	}
}

func TestMoreResamplesDoNotNarrowAnInterval(t *testing.T) {
	runs := []float64{100}
	for range 500 {
		runs = append(runs, 100*math.Exp(0.1), 100*math.Exp(-0.1))
	}
	e := interval.Rule{Periods: 5000}.Estimate(runs)
	assert.InDelta(t, 100, float64(e.Mean), 0)
	assert.InDelta(t, 100*math.Exp(0.196), float64(e.High), 0.1)
}

func TestAFigureNearZeroInSomeRunsGivesASaneInterval(t *testing.T) {
	c := interval.Rule{Periods: 4, Better: -1, Together: 40}.Change([]float64{13000, 2, 40000, 900, 30}, []float64{52000, 9000, 5, 30000, 100})
	assert.Equal(t, findings.Unclear, c.Verdict)
	assert.Less(t, float64(c.Difference.High), 1e6)
	assert.Greater(t, float64(c.Difference.Low), -1e6)
}
