package measure

import (
	"math"
	"slices"

	"dryrack.example/dryrack/experiments/results"
)

type spread struct{ mean, median, p95, p99, most results.Figure }

// spreadOf describes values, which it reorders. Quantiles are interpolated, as NumPy's are by default.
func spreadOf(values []float64) spread {
	if len(values) == 0 {
		nothing := results.Figure(math.NaN())
		return spread{nothing, nothing, nothing, nothing, nothing}
	}
	sum := 0.0
	for _, v := range values {
		sum += v
	}
	placed := 0 // no value before this index exceeds any from it on
	quantile := func(q float64) results.Figure {
		rank, fraction := math.Modf(q * float64(len(values)-1))
		k := int(rank)
		selectNth(values[placed:], k-placed)
		if placed = k; fraction == 0 {
			return results.Figure(values[k])
		}
		return results.Figure(values[k] + fraction*(slices.Min(values[k+1:])-values[k]))
	}
	return spread{results.Figure(sum / float64(len(values))), quantile(0.5), quantile(0.95), quantile(0.99), quantile(1)}
}

// selectNth puts the k-th smallest value at index k, with none larger before it and none smaller after.
// It takes linear time, where sorting for three quantiles would not.
func selectNth(v []float64, k int) {
	for rounds := 0; len(v) > 12 && rounds < 64; rounds++ {
		a, b, c := v[0], v[len(v)/2], v[len(v)-1]
		pivot := max(min(a, b), min(max(a, b), c))
		below := partition(v, pivot)
		if k < below {
			v = v[:below]
			continue
		}
		if below == 0 { // many jobs wait exactly 0, so equal values must leave together
			if below = partition(v, math.Nextafter(pivot, math.Inf(1))); k < below {
				return
			}
		}
		v, k = v[below:], k-below
	}
	slices.Sort(v)
}

// partition moves the values below pivot to the front and counts them, without a branch to mispredict.
func partition(v []float64, pivot float64) (below int) {
	for i, x := range v {
		v[i], v[below] = v[below], x
		var step int
		if x < pivot {
			step = 1
		}
		below += step
	}
	return below
}
