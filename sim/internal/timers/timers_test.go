package timers

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
)

func TestAgreesWithASortedList(t *testing.T) {
	type item struct {
		at    models.Time
		owner int
	}
	var heap Heap[int]
	var list []item
	all, r := make([]Timer[int], 60), rng.Stream(1, "timers")
	for range 20_000 {
		i := r.IntN(len(all))
		switch op := r.IntN(5); {
		case op == 0 && len(list) > 0:
			require.Equal(t, list[0], item{heap.Next(), heap.Pop()})
			list = list[1:]
		case op == 1:
			heap.Cancel(&all[i])
			list = slices.DeleteFunc(list, func(x item) bool { return x.owner == i })
		default:
			all[i].Owner = i
			at := models.Time(r.IntN(20))
			heap.Set(&all[i], at)
			list = append(slices.DeleteFunc(list, func(x item) bool { return x.owner == i }), item{at, i})
			slices.SortStableFunc(list, func(a, b item) int { return cmp.Compare(a.at, b.at) })
		}
	}
}
