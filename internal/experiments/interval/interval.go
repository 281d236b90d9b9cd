// Package interval puts 95% intervals on the figures of repeated runs, and on their paired differences.
package interval

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/metric"
)

// Rule says what a figure is, and how its runs came about. A run in which it is NaN is left out.
//
// Independent runs give an interval for their mean, which more runs narrow. Resampled ones all come from one
// trace, and more of them say no more about the traces that there might have been. So the first run, of the trace as
// recorded, is the estimate, and the others' scatter is its error: a bootstrap. That is taken on the
// logarithm where it can be, since a queue's errors are factors.
type Rule struct {
	// Periods is the number of weeks or days among which the runs were resampled, or 0 if they are independent.
	Periods int
	// Share says that the figure is at most 1. It is never below Least.
	Share bool
	Least float64
	// Better is -1 if less is better, 1 if more is, and 0 if neither.
	Better int
	// Together is the number of intervals that must all hold at once (Bonferroni), or 0.
	Together int
}

// For returns the rule for a number of the summary.
func For(m metric.Metric, periods int) Rule {
	r := Rule{Periods: periods, Share: m.IsShare(), Better: m.Better()}
	if strings.HasSuffix(m.Key, "_bounded_slowdown") {
		r.Least = 1
	}
	return r
}

const miss = 0.05

func (r Rule) resampled() bool { return r.Periods > 0 }

func (r Rule) quantile(freedom int) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: float64(freedom)}.Quantile(1 - miss/2/float64(max(r.Together, 1)))
}

// spread returns the centre of values, and half the width of its interval.
func (r Rule) spread(values []float64) (centre, half float64) {
	n := len(values)
	switch {
	case n == 0:
		return math.NaN(), math.NaN()
	case n == 1 || r.resampled() && n == 2:
		return values[0], math.NaN()
	case slices.Min(values) == slices.Max(values):
		return values[0], 0
	case !r.resampled():
		mean, deviation := stat.MeanStdDev(values, nil)
		return mean, r.quantile(n-1) * deviation / math.Sqrt(float64(n))
	}
	// The scatter is known no better than the periods show it, and drawing from so few understates it.
	return values[0], r.quantile(min(n-2, r.Periods-1)) * stat.StdDev(values[1:], nil) * math.Sqrt(float64(r.Periods)/float64(r.Periods-1))
}

// spreadOfChange is spread for values whose sign is the finding. If the resampled runs
// lean the other way than the recorded one, that distance is part of the error.
func (r Rule) spreadOfChange(values []float64) (centre, half float64) {
	if centre, half = r.spread(values); r.resampled() && len(values) > 1 {
		if others := stat.Mean(values[1:], nil); centre != 0 && centre*others <= 0 {
			half = max(half, math.Abs(centre-others)*r.quantile(max(len(values)-2, 1)))
		}
	}
	return centre, half
}

// known returns the runs in which both figures are.
func (r Rule) known(a, b []float64) (x, y []float64) {
	for i := range a {
		if results.Figure(a[i]).Known() && results.Figure(b[i]).Known() {
			x, y = append(x, a[i]), append(y, b[i])
		} else if i == 0 && r.resampled() {
			break
		}
	}
	return x, y
}

func (r Rule) byFactors(values []float64) bool {
	return r.resampled() && len(values) > 0 && slices.Min(values) > 0
}

// factors returns the interval of positive values, by the spread of their logarithms.
func factors(values []float64, spread func([]float64) (_, _ float64)) (centre, low, high float64) {
	logs := make([]float64, len(values))
	for i, v := range values {
		logs[i] = math.Log(v)
	}
	_, half := spread(logs)
	return values[0], values[0] * math.Exp(-half), values[0] * math.Exp(half)
}

func estimate(mean, low, high float64) findings.Estimate {
	return findings.Estimate{Mean: results.Figure(mean), Low: results.Figure(low), High: results.Figure(high)}
}

// Estimate returns the figure with its interval.
func (r Rule) Estimate(runs []float64) findings.Estimate {
	runs, _ = r.known(runs, runs)
	centre, half := r.spread(runs)
	low, high := centre-half, centre+half
	if r.byFactors(runs) {
		centre, low, high = factors(runs, r.spread)
	} else if !r.resampled() && !r.Share && half > 0 && slices.Min(runs) >= 0 {
		// A few runs mostly miss the long tail of a queue's waits, and Student's interval then ends too low. So it is
		// taken as a factor, and widened by the second term of Cox's interval for a log-normal mean.
		tail := r.quantile(len(runs)-1) * math.Log1p(stat.Variance(runs, nil)/(centre*centre)) / math.Sqrt(2*float64(len(runs)-1))
		factor := math.Exp(math.Hypot(half/centre, tail))
		low, high = centre/factor, centre*factor
	}
	if r.Share {
		high = min(high, max(centre, 1))
	}
	return estimate(centre, max(low, min(centre, r.Least)), high)
}

// Change sets other against base, run by run.
func (r Rule) Change(base, other []float64) findings.Change {
	const rounding = 1e-9 // equal sums differ in their last digits if they are added in another order
	base, other = r.known(base, other)
	c := findings.Change{Pairs: len(base)}
	differences, ratios := make([]float64, len(base)), make([]float64, len(base))
	for i := range base {
		switch {
		case math.Abs(other[i]-base[i]) <= rounding*math.Abs(base[i]):
			other[i] = base[i]
		case other[i] < base[i]:
			c.Lower++
		default:
			c.Higher++
		}
		differences[i], ratios[i] = other[i]-base[i], other[i]/base[i]
	}
	centre, half := r.spreadOfChange(differences)
	c.Difference = estimate(centre, centre-half, centre+half)
	switch {
	case r.byFactors(base) && r.byFactors(other):
		ratio, low, high := factors(ratios, r.spreadOfChange)
		_, least, most := factors(base, r.spread)
		c.Relative = estimate(ratio-1, low-1, high-1)
		// The extremes of the two intervals, which is on the safe side and excludes 0 just when the ratio's excludes 1.
		low, high = min((low-1)*least, (low-1)*most), max((high-1)*least, (high-1)*most)
		// A figure that is nearly 0 in some runs makes the factors meaningless. The differences' own interval then serves, with the same verdict.
		if far := 20 * max(slices.Max(base), slices.Max(other)); max(-low, high) > far {
			low, high = sameSide(centre-half, low), sameSide(centre+half, high)
		}
		c.Difference = estimate(centre, low, high)
	case r.resampled() && len(base) > 0:
		c.Relative = estimate(centre/base[0], max((centre-half)/base[0], -1), (centre+half)/base[0])
	default:
		c.Relative = r.fieller(base, differences)
	}
	c.Verdict = r.verdict(c)
	return c
}

// sameSide returns end if it is on the same side of 0 as verdict, and else the nearest number to 0 that does not turn the verdict.
func sameSide(end, verdict float64) float64 {
	if end*verdict > 0 {
		return end
	}
	return math.Copysign(min(math.Abs(verdict), math.Abs(end)/1000), verdict)
}

// fieller returns the interval for the mean difference over the mean of base. It excludes 0 just when
// the difference's does, and has no ends if base is not clearly above 0.
func (r Rule) fieller(base, differences []float64) findings.Estimate {
	b, d := stat.Mean(base, nil), stat.Mean(differences, nil)
	if len(base) < 2 {
		return estimate(d/b, math.NaN(), math.NaN())
	}
	k := math.Pow(r.quantile(len(base)-1), 2) / float64(len(base))
	square, linear := b*b-k*stat.Variance(base, nil), b*d-k*stat.Covariance(base, differences, nil)
	if square <= 0 {
		return estimate(d/b, math.NaN(), math.NaN())
	}
	root := math.Sqrt(max(linear*linear-square*(d*d-k*stat.Variance(differences, nil)), 0))
	return estimate(d/b, max(min((linear-root)/square, d/b), -1), max((linear+root)/square, d/b))
}

func (r Rule) verdict(c findings.Change) string {
	var sign int
	switch {
	case c.Pairs > 0 && c.Lower+c.Higher == 0:
		return findings.Same
	case c.Difference.Low > 0:
		sign = 1
	case c.Difference.High < 0:
		sign = -1
	default:
		return findings.Unclear
	}
	switch {
	case r.Better == sign:
		return findings.Better
	case r.Better != 0:
		return findings.Worse
	case sign > 0:
		return findings.Higher
	}
	return findings.Lower
}
