package gavel

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize/convex/lp"

	"dryrack.example/dryrack/internal/rng"
)

// simplex is solve's naive twin. Its variables are the shares, the objective and a slack for each constraint.
func simplex(t *testing.T, rows []*row, capacity []float64) float64 {
	k := len(capacity)
	least, constraints := len(rows)*k, 2*len(rows)+k
	a, b := mat.NewDense(constraints, least+1+constraints, nil), make([]float64, constraints)
	var slacks []int
	for i := range constraints {
		a.Set(i, least+1+i, 1)
		slacks = append(slacks, least+1+i)
	}
	copy(b[2*len(rows):], capacity)
	for m, r := range rows {
		a.Set(2*m, least, 1)
		b[2*m+1] = 1
		for j := range k {
			a.Set(2*m, m*k+j, -r.worth[j])
			a.Set(2*m+1, m*k+j, 1)
			a.Set(2*len(rows)+j, m*k+j, r.load)
		}
	}
	c := make([]float64, least+1+constraints)
	c[least] = -1
	best, _, err := lp.Simplex(c, a, b, 1e-10, slacks)
	require.NoError(t, err)
	return -best
}

func TestSolveAgainstASimplex(t *testing.T) {
	for seed := range uint64(200) {
		r := rng.Stream(seed, "programme")
		capacity := make([]float64, 1+r.IntN(4))
		for j := range capacity {
			capacity[j] = float64(1 + r.IntN(60))
		}
		var rows []*row
		for range 1 + r.IntN(8) {
			size := float64(int(1) << r.IntN(4))
			next := &row{load: size * math.Ceil(math.Pow(1000, r.Float64()*r.Float64())), worth: make([]float64, len(capacity))}
			for j := range capacity {
				next.worth[j] = size * (0.1 + r.Float64()) * float64(r.IntN(4))
			}
			next.worth[r.IntN(len(capacity))] = size
			rows = append(rows, next)
		}
		got := solve(rows, capacity)
		require.InEpsilon(t, simplex(t, rows, capacity), got, 2*tolerance, "seed %d", seed)
		used := make([]float64, len(capacity))
		for _, row := range rows {
			sum := 0.0
			for j, share := range row.share {
				sum, used[j] = sum+share, used[j]+row.load*share
				assert.True(t, share >= 0 && used[j] <= capacity[j] && sum <= 1, "seed %d", seed)
			}
			assert.GreaterOrEqual(t, dot(row.worth, row.share), got)
		}
	}
}
