package balancer_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/policies/balancer"
	"dryrack.example/dryrack/sim/device"
)

var (
	tasks = flag.Uint64("tasks", 50, "the number of random tasks of each kind")
	first = flag.Uint64("first", 0, "the seed of the first random task")
	nodes = flag.Int("nodes", 2, "the most nodes that a random task has")
)

// With -v it prints the distributions that docs/balancer.md gives.
func TestTargetsOnRandomTasks(t *testing.T) {
	for _, kind := range []struct {
		name       string
		mixed      bool
		iterations []int
		most       float64
	}{{"equal", false, nil, 1.10}, {"mixed", true, nil, 1.20}, {"short-equal", false, []int{1, 1, 2, 5, 20}, 0}, {"short-mixed", true, []int{1, 1, 2, 5, 20}, 0}} {
		t.Run(kind.name, func(t *testing.T) {
			t.Parallel()
			var overBound, overBaseline []float64
			for seed := *first; seed < *first+*tasks; seed++ {
				c, job := randomCase(seed, kind.mixed, *nodes)
				if kind.iterations != nil {
					job.Iterations = kind.iterations[seed%5]
				}
				o := balancer.Defaults()
				bound, err := device.LowerBound(config(c, nil, o), job)
				require.NoError(t, err)
				ours := makespan(t, config(c, balancer.Locality, o), job)
				baseline := min(makespan(t, config(c, balancer.Even, o), job), makespan(t, config(c, balancer.GPUState, o), job))
				overBound, overBaseline = append(overBound, ours/bound.Makespan.Seconds()), append(overBaseline, ours/baseline)
				what := fmt.Sprintf("seed %d: %.3f of the bound, %.3f of a baseline: %s, received by %d, skew %.2f, %v",
					seed, ours/bound.Makespan.Seconds(), ours/baseline, c.Name, job.Receiver, job.Skew, job.Task)
				assert.GreaterOrEqual(t, min(ours, baseline), bound.Makespan.Seconds(), what)
				if ours > 1.02*baseline || kind.most > 0 && ours > kind.most*bound.Makespan.Seconds() {
					t.Error(what)
				}
			}
			t.Log("over the bound:", spread(overBound), "\nover the better baseline:", spread(overBaseline))
		})
	}
}

func spread(values []float64) string {
	slices.Sort(values)
	at := func(share float64) float64 { return values[int(share*float64(len(values)-1))] }
	return fmt.Sprintf("least %.3f, median %.3f, p90 %.3f, p99 %.3f, worst %.3f", at(0), at(0.5), at(0.9), at(0.99), at(1))
}
