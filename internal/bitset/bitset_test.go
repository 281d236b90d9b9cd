package bitset

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/rng"
)

func TestAgreesWithBooleans(t *testing.T) {
	r := rng.Stream(1, "bitset")
	for _, n := range []int{1, 63, 64, 65, 128, 200} {
		for density := range 9 {
			set, plain, count := New(n), make([]bool, n+1), 0
			for i := range n {
				plain[i] = r.IntN(8) < density
				if set.Put(i, plain[i]); plain[i] {
					count++
				}
			}
			require.Equal(t, count, set.Count())
			require.Equal(t, count, set.CountBoth(Full(n)))
			for i := range n + 1 {
				next := slices.Index(plain[i:], true)
				if next >= 0 {
					next += i
				}
				require.Equal(t, next, set.Next(i))
				require.Equal(t, i+slices.Index(plain[i:], false), set.NextGap(i))
			}
		}
	}
}
