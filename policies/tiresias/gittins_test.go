package tiresias

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/rng"
)

func TestIndexByHand(t *testing.T) {
	table := newTable([]float64{12, 4, 8})
	assert.Equal(t, 1./8, table.index(0))
	assert.Equal(t, 1./3, table.index(3), "one of three ends within 1")
	assert.Zero(t, table.index(12))
}

func TestIndexAgainstItsFormula(t *testing.T) {
	for seed := range uint64(100) {
		r := rng.Stream(seed, "samples")
		samples := make([]float64, 1+r.IntN(40))
		for i := range samples {
			samples[i] = math.Ceil(math.Exp(6 * r.Float64()))
		}
		table := newTable(samples)
		for attained := 0.0; attained < 500; attained += 0.5 * float64(1+r.IntN(20)) {
			want := 0.0
			for _, until := range samples {
				var ended, spent float64
				for _, s := range samples {
					if s > attained && until > attained {
						if spent += min(s, until) - attained; s <= until {
							ended++
						}
					}
				}
				want = max(want, ended/max(spent, 1e-9))
			}
			require.InDelta(t, want, table.index(attained), 1e-9, "seed %d at %g", seed, attained)
		}
	}
}
