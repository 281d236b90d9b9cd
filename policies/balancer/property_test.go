package balancer_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/balancer"
	"dryrack.example/dryrack/sim/device"
)

// watched calls a function after each of a balancer's calls.
type watched struct {
	device.Balancer
	after func(r *device.Run, planned bool)
}

func (w watched) Plan(r *device.Run)     { w.Balancer.Plan(r); w.after(r, true) }
func (w watched) Dispatch(r *device.Run) { w.Balancer.Dispatch(r); w.after(r, false) }

// audit keeps its own books of one job, from the sub-tasks that end.
type audit struct {
	ran   map[[2]int]int
	bytes models.Bytes
	work  float64
}

// oddCase has every feature of a task, several tasks, small GPUs, and any mechanisms off.
func oddCase(seed uint64) (device.Config, []device.Job) {
	r := rng.Stream(seed, "odd")
	c, _ := randomCase(seed, true, 2)
	for _, g := range c.Nodes[0].GPUs {
		g.Type.Memory, g.Type.WorkQueues, g.Type.CopyEngines = oneOf(r, g.Type.Memory, models.GiB), oneOf(r, 1, 8, 32), oneOf(r, 1, 2)
	}
	on := func() bool { return r.IntN(5) > 0 }
	o := balancer.Options{Spread: on(), Split: on(), Affinity: on(), Learn: on(), Reorder: on(), Free: on(), Cache: on(), Streams: oneOf(r, 0, 0, 1, 2, 20)}
	jobs := make([]device.Job, oneOf(r, 1, 1, 2, 4))
	for i := range jobs {
		input := models.Bytes(oneOf(r, between(r, 1, 1e6), between(r, 1e8, 4e10), between(r, 1e8, 4e10)))
		jobs[i] = device.Job{Receiver: r.IntN(len(c.Nodes)), Skew: oneOf(r, 0, 0.3, 5), Arrival: models.Time(between(r, 1, 1e10)), Staged: !on(), Task: device.Task{
			Iterations: 1 + r.IntN(5), Input: input, FlopsPerByte: oneOf(r, 0, between(r, 1, 1e4)), Kernels: 1 + r.IntN(3),
			Intermediate: oneOf(r, 0, 0.5, between(r, 0.01, 4)), Carried: oneOf(r, 0, 0, between(r, 0.01, 2)), State: oneOf[models.Bytes](r, 0, 1e6, 3e8),
			Multiprocessors: oneOf(r, 0, 0, 5), Record: input / models.Bytes(oneOf(r, 400, 401, 1000)), Pageable: !on(),
		}}
		for range r.IntN(2) * r.IntN(6) {
			jobs[i].GPUs = append(jobs[i].GPUs, device.Place{Node: r.IntN(len(c.Nodes) - 1), Index: r.IntN(2)})
		}
	}
	return config(c, oneOf(r, balancer.Locality, balancer.Locality, balancer.Even, balancer.GPUState), o), jobs
}

func TestMemoryHoldsAndEachPieceRunsOnce(t *testing.T) {
	full := 0
	for seed := *first; seed < *first+3**tasks; seed++ {
		config, jobs := oddCase(seed)
		inner, audits, held := config.Balancer, []*audit{}, map[device.Place]map[*audit]models.Bytes{}
		config.InFull = math.MaxInt
		config.Balancer = func() device.Balancer {
			a := &audit{ran: map[[2]int]int{}}
			audits = append(audits, a)
			return watched{inner(), func(r *device.Run, _ bool) {
				task := r.Task()
				for _, e := range r.Ended() {
					g := r.GPUs()[e.GPU]
					var bytes models.Bytes
					for _, p := range e.Pieces {
						a.ran[[2]int{r.Iteration(), p}]++
						bytes += r.Size(p)
					}
					a.bytes, a.work = a.bytes+bytes, a.work+e.Time.Seconds()*g.Speed/float64(g.Lanes)
					if held[g.Place] == nil {
						held[g.Place] = map[*audit]models.Bytes{}
					}
					held[g.Place][a] = max(held[g.Place][a], task.State+models.Bytes(float64(bytes)*(1+task.Intermediate+task.Carried)))
				}
			}}
		}
		result, err := device.Simulate(t.Context(), config, jobs...)
		require.NoError(t, err, "seed %d", seed)
		bound, err := device.LowerBound(config, jobs...)
		require.NoError(t, err)
		order := slices.SortedStableFunc(slices.Values(jobs), func(a, b device.Job) int { return int(a.Arrival - b.Arrival) })
		for i, a := range audits {
			require.Equal(t, order[i].Input*models.Bytes(order[i].Iterations), a.bytes, "seed %d", seed)
			for key, times := range a.ran {
				if times != 1 {
					t.Fatalf("seed %d: %v ran %d times", seed, key, times)
				}
			}
			if a.bytes > 1e8 { // kernel times are whole nanoseconds
				require.InEpsilon(t, float64(a.bytes), a.work, 0.02, "seed %d: work is not conserved", seed)
			}
		}
		end := slices.MaxFunc(result.Jobs, func(a, b device.Outcome) int { return int(a.End - b.End) }).End
		require.GreaterOrEqual(t, end.Sub(order[0].Arrival), bound.Makespan, "seed %d", seed)
		for _, g := range result.GPUs {
			require.LessOrEqual(t, g.PeakMemory, g.Type.Memory, "seed %d", seed)
			for _, bytes := range held[g.Place] {
				require.LessOrEqual(t, bytes, g.PeakMemory, "seed %d: the peak misses a sub-task", seed)
			}
			if g.PeakMemory > g.Type.Memory*99/100 {
				full++
			}
		}
	}
	assert.Greater(t, full, 20, "memory was seldom short, so little was tested")
}

// Whatever a balancer can see, and whatever it does, must be the same under any costs until a sub-task has ended.
func TestCostsCannotBeSeen(t *testing.T) {
	transcript := func(skew float64, seed uint64) (before, after []string) {
		c := config(cluster(1, "k80", "p100-pcie", "p100-pcie"), balancer.Locality, balancer.Defaults())
		inner, ended := c.Balancer, false
		c.Seed, c.Balancer = seed, func() device.Balancer {
			return watched{inner(), func(r *device.Run, _ bool) {
				seen := fmt.Sprint(r.Task(), r.Iteration(), r.Elapsed(), r.Links(), r.Latency(), r.Staged())
				for i, g := range r.GPUs() {
					seen += fmt.Sprint(g.Place, g.Speed, g.Lanes, g.CopyRate, r.Others(i), r.Available(i), r.Used(i))
				}
				if ended = ended || len(r.Ended()) > 0; ended {
					after = append(after, fmt.Sprint(r.Used(0)))
					return
				}
				for p := range 2048 {
					seen += fmt.Sprint(r.Size(p), r.Holder(p), r.Kept(p), r.Near(p, 0), r.Needs(p, 0))
				}
				before = append(before, seen)
			}}
		}
		simulate(t, c, device.Job{Skew: skew, Task: device.Task{Iterations: 2, Input: 8 * models.GiB, FlopsPerByte: 2000, Kernels: 2}})
		return before, after
	}
	before, after := transcript(0, 1)
	require.Len(t, before, 2)
	for seed := range uint64(3) {
		otherBefore, otherAfter := transcript(3, seed)
		assert.Equal(t, before, otherBefore)
		assert.NotEqual(t, after, otherAfter, "it does act on what it then learns")
	}
}

func TestCountingRepeatsAgreesWithSimulatingThem(t *testing.T) {
	repeated, estimated := 0, 0
	for seed := range uint64(40) {
		config, jobs := oddCase(seed)
		jobs = jobs[:min(len(jobs), 2)]
		for i := range jobs {
			jobs[i].Iterations, jobs[i].Multiprocessors, jobs[i].Record = 45, 0, jobs[i].Input/400
			jobs[i].Arrival += models.Time(time.Duration(i) * 10 * time.Second)
		}
		quick := simulate(t, config, jobs...)
		config.InFull = math.MaxInt
		whole := simulate(t, config, jobs...)
		exact := true
		for i := range jobs {
			o := &quick.Jobs[i]
			repeated, estimated, exact, o.Repeated = repeated+o.Repeated, estimated+o.Estimated, exact && o.Estimated == 0, 0
			require.InEpsilon(t, whole.Jobs[i].End.Seconds(), o.End.Seconds(), 0.01, "seed %d", seed)
		}
		if quick.Operations = whole.Operations; exact {
			require.Equal(t, whole, quick, "seed %d", seed)
		}
	}
	assert.Greater(t, repeated, 500)
	t.Log(repeated, "iterations repeated,", estimated, "estimated")
}
