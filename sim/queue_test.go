package sim

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
)

func TestQueueAgreesWithASortedList(t *testing.T) {
	for _, o := range []order{nil, func(a, b *Job) int { return cmp.Compare(a.spec.Duration, b.spec.Duration) }} {
		var q queue
		var list []*Job
		r := rng.Stream(1, "queue")
		for i := range 12_000 {
			if growing := i/4000%2 == 0; len(list) == 0 || growing == (r.IntN(4) > 0) {
				j := &Job{index: i, turn: i, life: &life{}, spec: &models.Job{Duration: time.Duration(r.IntN(50)), Limit: time.Duration(1 + r.IntN(5000))}}
				q.insert(j, o)
				at := slices.IndexFunc(list, func(k *Job) bool { return o.before(j, k) })
				if at < 0 {
					at = len(list)
				}
				list = slices.Insert(list, at, j)
			} else {
				at := r.IntN(len(list))
				q.remove(list[at])
				list = slices.Delete(list, at, at+1)
			}
			var after, want *Job
			from, limit := r.IntN(len(list)+1), time.Duration(r.IntN(20))
			if from > 0 {
				after = list[from-1]
			}
			if at := slices.IndexFunc(list[from:], func(j *Job) bool { return j.Limit() <= limit }); at >= 0 {
				want = list[from+at]
			}
			require.Same(t, want, q.next(after, limit, o))
			require.True(t, i%16 != 0 || slices.Equal(list, slices.Collect(q.walk)))
		}
	}
}
