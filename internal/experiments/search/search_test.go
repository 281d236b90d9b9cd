package search_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/search"
	"dryrack.example/dryrack/internal/rng"
)

func TestLeastAgainstTryingEverySize(t *testing.T) {
	for seed := range uint64(3000) {
		r := rng.Stream(seed, "search")
		low := 1 + r.IntN(50)
		high, edge, bumpy := low+r.IntN(1000), r.IntN(600), seed%2 == 1
		enough := make([]bool, high+1)
		for n := range enough {
			enough[n] = n >= edge != (bumpy && n > edge-6 && n < edge+6 && r.IntN(3) == 0)
		}
		asked := map[int]bool{}
		s := search.Search{Low: low, High: high, Enough: func(n int) (bool, error) {
			require.True(t, n >= low && n <= high && !asked[n], "seed %d asks for %d", seed, n)
			asked[n] = true
			return enough[n], nil
		}}
		if seed%4 < 2 {
			s.Guess = func() int { return r.IntN(edge + 10) }
		}
		size, found, err := s.Least()
		require.NoError(t, err)
		for n := range asked {
			require.False(t, enough[n] && (!found || n < size), "seed %d passes over %d", seed, n)
		}
		if found {
			require.True(t, enough[size] && (size == low || asked[size-1]), "seed %d", seed)
		}
		if !bumpy {
			require.Equal(t, edge <= high, found, "seed %d", seed)
			require.True(t, !found || size == max(low, edge), "seed %d", seed)
			require.LessOrEqual(t, len(asked), search.Budget, "seed %d", seed)
		}
	}
}

func TestLeastLooksPastABump(t *testing.T) {
	s := search.Search{Low: 1, High: 64, Enough: func(n int) (bool, error) { return n >= 33 && n != 64 || n == 30, nil }}
	size, _, err := s.Least()
	require.NoError(t, err)
	require.Equal(t, 30, size)
}
