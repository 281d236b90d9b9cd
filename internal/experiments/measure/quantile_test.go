package measure

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/rng"
)

func TestQuantilesAgreeWithSorting(t *testing.T) {
	r := rng.Stream(1, "quantiles")
	for range 2000 {
		values, distinct := make([]float64, 1+r.IntN(400)), 1+r.IntN(1+r.IntN(300))
		for i := range values {
			values[i] = float64(r.IntN(distinct) * r.IntN(3))
		}
		sorted := slices.Sorted(slices.Values(values))
		want := func(q float64) float64 {
			rank, fraction := math.Modf(q * float64(len(sorted)-1))
			return sorted[int(rank)]*(1-fraction) + sorted[min(int(rank)+1, len(sorted)-1)]*fraction
		}
		got := spreadOf(values)
		require.InDeltaSlice(t, []float64{want(0.5), want(0.95), want(0.99), want(1)},
			[]float64{float64(got.median), float64(got.p95), float64(got.p99), float64(got.most)}, 1e-9)
	}
}
