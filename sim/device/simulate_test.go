package device_test

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/device"
)

// scripted is OneEach with a step replaced.
type scripted struct{ plan, dispatch func(*device.Run) }

func (s scripted) Plan(r *device.Run)     { s.plan(r) }
func (s scripted) Dispatch(r *device.Run) { s.dispatch(r) }

func under(c *models.Cluster, s scripted) device.Config {
	if s.plan == nil {
		s.plan = OneEach{}.Plan
	}
	if s.dispatch == nil {
		s.dispatch = OneEach{}.Dispatch
	}
	return device.Config{Cluster: c, BalancerName: "mine", Balancer: func() device.Balancer { return s }}
}

func withLogin(c *models.Cluster) *models.Cluster {
	c.Nodes = append(c.Nodes, models.Node{Name: "login"})
	return c
}

func TestTimesByHand(t *testing.T) {
	// 16 GPUs get 1.2 GB each, and compute on it for 0.1 s. A copy of the state takes 0.01 s on a link of its own.
	job := device.Job{Receiver: 2, Task: device.Task{Iterations: 3, Input: 19.2e9, FlopsPerByte: 775, Kernels: 2, State: 120e6}}
	config := under(withLogin(models.Grid(2, 8)), scripted{})
	result, err := device.Simulate(t.Context(), config, job)
	require.NoError(t, err)
	state := 2 * (2*0.12/6.36 + 2*0.01) // to two nodes in turn, then two GPUs on each switch; and back
	assert.InDelta(t, state+0.1, result.Jobs[0].Last.Seconds(), 1e-4)
	// Two GPUs' messages arrive 0.189 s apart, so their copies do not meet.
	assert.InDelta(t, state+19.2/6.36+0.1+0.1, result.Jobs[0].First.Seconds(), 1e-4)
	assert.Equal(t, device.Totals{HostToGPU: 19.2e9 + 3*16*120e6, GPUToHost: 3 * 16 * 120e6, Network: 19.2e9 + 3*4*120e6}, result.Totals)
	assert.Equal(t, models.Bytes(1.32e9), result.GPUs[15].PeakMemory)
	assert.InDelta(t, 0.3, result.GPUs[15].Busy.Seconds(), 1e-6)

	job.Staged, job.GPUs = true, []device.Place{{Node: 1, Index: 0}, {Node: 1, Index: 1}}
	pace, err := device.Measure(t.Context(), config, job)
	require.NoError(t, err)
	assert.InDelta(t, 19.2/12, (pace.First - pace.Steady).Seconds(), 1e-4, "no network, and one switch for both")
}

func TestBoundByHand(t *testing.T) {
	const gib = float64(models.GiB)
	task := device.Task{Iterations: 100, Input: 48 * models.GiB, FlopsPerByte: 200, Kernels: 3}
	beyond, light, stateful := task, task, task
	beyond.Input, light.FlopsPerByte, stateful.Input, stateful.State = 256*models.GiB, 1, models.GiB, models.GiB
	for name, c := range map[string]struct {
		job          device.Job
		first, later float64
	}{
		"four switches, then arithmetic": {device.Job{Task: task}, 48 * gib / 48e9, 48 * gib * 200 / 8 / 9.3e12},
		"memory bandwidth":               {device.Job{Task: light, Skew: 1}, 48 * gib / 48e9, 48 * gib / 8 / 732e9},
		"half comes again":               {device.Job{Task: beyond}, 256 * gib / 48e9, 128 * gib / 48e9},
		"one GPU on each switch":         {device.Job{Task: stateful}, 2*gib/12e9 + gib/48e9, 2*gib/12e9 + gib*200/4/9.3e12},
		"the receiver's adapter":         {device.Job{Task: task, Receiver: 48}, 48 * gib / 6.36e9, 48 * gib * 200 / 384 / 9.3e12},
	} {
		b, err := device.LowerBound(device.Config{Cluster: withLogin(models.Preset("cnic-p100"))}, c.job)
		require.NoError(t, err)
		assert.InEpsilon(t, c.first, b.Jobs[0].First.Seconds(), 0.002, name)
		assert.InEpsilon(t, c.later, b.Jobs[0].Later.Seconds(), 0.002, name)
		assert.InEpsilon(t, c.first+99*c.later, b.Makespan.Seconds(), 0.002, name)
	}
}

// Small tasks under balancers that act at random come close to the bound, and try its terms for launches and state.
func TestRandomActsNeverBeatTheBound(t *testing.T) {
	closest := math.Inf(1)
	for seed := range uint64(1500) {
		r := rng.Stream(seed, "acts")
		types := models.GPUTypes()
		c := withLogin(models.Grid(1+r.IntN(2), 6))
		c.Nodes[0].GPUs = []models.GPUGroup{{Type: &types[r.IntN(len(types))], Count: 1 + r.IntN(3)}, {Type: &types[r.IntN(len(types))], Count: r.IntN(3)}}
		job := device.Job{Receiver: r.IntN(len(c.Nodes)), Skew: float64(r.IntN(3)), Staged: r.IntN(4) == 0, Task: device.Task{
			Iterations: 1 + r.IntN(6), Input: 1 << (6 + r.IntN(24)), FlopsPerByte: float64(r.IntN(3) << r.IntN(12)), Kernels: 1 + r.IntN(4),
			State: models.Bytes(r.IntN(2) << r.IntN(26)), Pageable: r.IntN(8) == 0,
		}}
		pieces, shift := 1+r.IntN(6), r.IntN(2)*r.IntN(2)
		var used []int
		config := under(c, scripted{func(run *device.Run) {
			if run.Iteration() == 0 {
				run.Cut(pieces)
				used = r.Perm(len(run.GPUs()))[:1+r.IntN(min(len(run.GPUs()), pieces))]
				for _, g := range used {
					run.Reserve(g, run.Available(g))
				}
			}
		}, func(run *device.Run) {
			for p := 0; p < pieces && len(run.Ended()) == 0; p++ {
				run.Issue(device.DepthFirst, device.SubTask{GPU: used[(p+shift*run.Iteration())%len(used)], Stream: r.IntN(9), Pieces: []int{p}})
			}
		}})
		result, err := device.Simulate(t.Context(), config, job)
		require.NoError(t, err, "seed %d", seed)
		bound, err := device.LowerBound(config, job)
		require.NoError(t, err)
		require.GreaterOrEqual(t, time.Duration(result.Jobs[0].End), bound.Makespan, "seed %d", seed)
		closest = min(closest, result.Jobs[0].End.Seconds()/bound.Makespan.Seconds())
	}
	assert.Less(t, closest, 1.001)
}

func TestSkewHasItsMeanAndDeviation(t *testing.T) {
	for _, skew := range []float64{0.01, 0.3, 2, device.MaxSkew} {
		var sum, squares float64
		config := under(models.Grid(1, 1), scripted{func(r *device.Run) {
			r.Cut(1024)
			r.Reserve(0, r.Available(0))
		}, func(r *device.Run) {
			for p := 0; p < 1024 && len(r.Ended()) == 0; p++ {
				r.Issue(device.DepthFirst, device.SubTask{Stream: 1, Pieces: []int{p}})
			}
			for _, e := range r.Ended() {
				sum, squares = sum+e.Time.Seconds(), squares+math.Pow(e.Time.Seconds()-1, 2)
			}
		}})
		_, err := device.Simulate(t.Context(), config, device.Job{Skew: skew, Task: device.Task{Iterations: 1, Input: 1024e6, FlopsPerByte: 9.3e6, Kernels: 1}})
		require.NoError(t, err)
		assert.InEpsilon(t, 1, sum/1024, 1e-6)
		assert.InEpsilon(t, skew, math.Sqrt(squares/1024), 1e-3)
	}
}

func TestWrongActs(t *testing.T) {
	issue := func(gpu int, pieces ...int) func(*device.Run) {
		return func(r *device.Run) { r.Issue(device.DepthFirst, device.SubTask{GPU: gpu, Stream: 1, Pieces: pieces}) }
	}
	then := func(a, b func(*device.Run)) func(*device.Run) { return func(r *device.Run) { a(r); b(r) } }
	reserve := func(bytes models.Bytes) func(*device.Run) {
		return then(OneEach{}.Plan, func(r *device.Run) { r.Reserve(0, bytes) })
	}
	swap := func(r *device.Run) {
		if len(r.Ended()) == 0 {
			then(issue(0, r.Iteration()), issue(1, 1-r.Iteration()))(r)
		}
	}
	for want, s := range map[string]scripted{
		"issued piece 0 twice":                        {dispatch: issue(0, 0, 0)},
		"left 2 of 2 pieces unissued":                 {dispatch: func(*device.Run) {}},
		"named GPU 2, and there are 2":                {dispatch: issue(2, 0)},
		"named piece -1":                              {dispatch: issue(0, -1)},
		"issued a sub-task of 0 pieces":               {dispatch: issue(0)},
		"evicted piece 0, which":                      {dispatch: then(issue(0, 0), func(r *device.Run) { r.Evict(0) })},
		"reserved memory during an iteration":         {dispatch: func(r *device.Run) { r.Reserve(0, 1) }},
		"issued piece 1 to GPU 0 of n01, away from":   {dispatch: swap},
		"issued a sub-task that needs at least 1000":  {plan: reserve(1009)},
		"issued a sub-task to GPU 0 of n01, where it": {plan: reserve(0)},
		"reserved 9 bytes on GPU 0 of n01":            {plan: reserve(9)},
		"reserved 18253611008 bytes":                  {plan: reserve(17 * models.GiB)},
		"issued a sub-task before the state":          {plan: then(OneEach{}.Plan, issue(0, 0))},
		"cut the input a second time":                 {plan: then(OneEach{}.Plan, OneEach{}.Plan)},
		"cut the input into 1001 pieces":              {plan: func(r *device.Run) { r.Cut(1001) }},
		"began an iteration without cutting":          {plan: func(r *device.Run) { r.Reserve(0, 10) }},
		"reserved no memory":                          {plan: func(*device.Run) {}},
		"panicked: oops":                              {plan: func(*device.Run) { panic("oops") }},
	} {
		job := device.Job{Name: "t", Task: device.Task{Iterations: 2, Input: 1000, Kernels: 1, State: 10, Carried: 1}}
		_, err := device.Simulate(t.Context(), under(models.Grid(1, 2), s), job)
		assert.ErrorContains(t, err, "balancer mine "+want)
		assert.ErrorContains(t, err, `task "t": at `)
	}
}

func TestEndlessRunsEnd(t *testing.T) {
	job := device.Job{Task: device.Task{Iterations: math.MaxInt32, Input: models.GiB, FlopsPerByte: 1e6, Kernels: 1}}
	_, err := device.Simulate(t.Context(), under(models.Grid(1, 1), scripted{}), job)
	assert.ErrorContains(t, err, "292 years")
	ctx, cancel := context.WithCancel(t.Context())
	job.FlopsPerByte = 1
	_, err = device.Simulate(ctx, under(models.Grid(1, 1), scripted{plan: func(r *device.Run) {
		if cancel(); r.Iteration() == 0 {
			OneEach{}.Plan(r)
		}
	}}), job)
	assert.ErrorIs(t, err, context.Canceled)
}
