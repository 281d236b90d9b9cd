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
// Sorting instead would take a fifth of a whole EASY run.
func selectNth(v []float64, k int) {
	for rounds := 0; len(v) > 12 && rounds < 64; rounds++ {
		a, b, c := v[0], v[len(v)/2], v[len(v)-1]
		pivot := max(min(a, b), min(max(a, b), c))
		i, j := 0, len(v)-1
		for i <= j {
			for v[i] < pivot {
				i++
			}
			for v[j] > pivot {
				j--
			}
			if i <= j {
				v[i], v[j] = v[j], v[i]
				i, j = i+1, j-1
			}
		}
		switch {
		case k <= j:
			v = v[:j+1]
		case k >= i:
			v, k = v[i:], k-i
		default:
			return
		}
	}
	slices.Sort(v)
}
