package sim_test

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
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/policies/classic"
	"dryrack.example/dryrack/policies/place"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/simtest"
)

// scripted gives each job, by its id, the same legs in every period.
type scripted map[string][]sim.Leg

func (scripted) Refusal(*models.Job) string                     { return "" }
func (s scripted) Legs(legs []sim.Leg, at *sim.Stint) []sim.Leg { return append(legs, s[at.Job.ID]...) }
func (scripted) Speed(*sim.Stint) float64                       { return 0 }

type schedule func(c *sim.Cluster)

func (s schedule) Schedule(c *sim.Cluster) { s(c) }

func moment(seconds float64) models.Time { return models.Time(seconds * 1e9) }

func gpuJob(id string, submit, duration float64, gpus models.GPUs) models.Job {
	return models.Job{ID: id, Submit: moment(submit), Duration: time.Duration(moment(duration)), Request: models.Request{Resources: models.Resources{GPUs: gpus}}}
}

func paced(t *testing.T, policy sim.Policy, pace sim.Pace, jobs ...models.Job) []sim.Outcome {
	t.Helper()
	outcomes, err := simtest.Case{Cluster: models.Grid(2, 4), Jobs: jobs}.Replay(sim.Config{Policy: policy, Placement: place.Consolidate{}, Pace: pace})
	require.NoError(t, err)
	return outcomes
}

func TestJobsShareALinkMaxMin(t *testing.T) {
	uses := func(amount float64) []sim.Leg { return []sim.Leg{{Rate: 1, Storage: []sim.Use{{Amount: amount}}}} }
	// The light job gets its 2. The others get 4 each of the 8 that they want, and 5 once it has gone.
	got := paced(t, classic.FCFS{}, sim.Pace{Capacities: []float64{10}, Pacer: scripted{"light": uses(2), "a": uses(8), "b": uses(8)}},
		gpuJob("light", 0, 100, models.GPU), gpuJob("a", 0, 100, models.GPU), gpuJob("b", 0, 200, models.GPU))
	assert.Equal(t, []models.Time{moment(100), moment(180), moment(280)}, []models.Time{got[0].End, got[1].End, got[2].End})
	assert.InDelta(t, 80, got[1].Costs[sim.SharedStorage], 1e-6)
	assert.InDelta(t, 100, got[1].Costs[sim.Computing], 1e-6)
}

func TestAnOutageOfAResourceStallsItsJobs(t *testing.T) {
	got := paced(t, classic.FCFS{}, sim.Pace{
		Capacities: []float64{10}, Changes: []sim.CapacityChange{{At: moment(10)}, {At: moment(500), Capacity: 10}},
		Pacer: scripted{"a": {{Time: 5 * time.Second}, {Rate: 0.5, Storage: []sim.Use{{Amount: 1}}}}},
	}, gpuJob("a", 0, 100, models.GPU))
	assert.Equal(t, moment(5+200+490), got[0].End)
}

func TestOnlyAGivenLimitKillsASlowedJob(t *testing.T) {
	for _, name := range []string{"fcfs", "easy", "conservative", "slurm"} {
		given, assumed := gpuJob("given", 0, 600, 4*models.GPU), gpuJob("assumed", 0, 600, 4*models.GPU)
		given.Limit, assumed.Limit, assumed.LimitAssumed = 10*time.Minute, 10*time.Minute, true
		policy, _, err := policies.New(name, policies.Builtin())
		require.NoError(t, err)
		got := paced(t, policy, sim.Pace{Pacer: scripted{"given": {{Rate: 0.2}}, "assumed": {{Rate: 0.2}}}}, given, assumed, gpuJob("next", 1, 10, 8*models.GPU))
		assert.Equal(t, []sim.State{sim.Timeout, sim.Completed, sim.Completed}, []sim.State{got[0].State, got[1].State, got[2].State}, name)
		assert.Equal(t, 3000*time.Second, got[1].End.Sub(got[1].Periods[0].Start), name)
	}
}

func failing(list ...sim.Failure) func() sim.Failure {
	return func() (f sim.Failure) {
		if len(list) == 0 {
			return sim.Failure{At: models.Never}
		}
		f, list = list[0], list[1:]
		return f
	}
}

func TestAFailedJobReturnsToItsCheckpoint(t *testing.T) {
	got := paced(t, classic.FCFS{}, sim.Pace{
		Checkpoint: 100 * time.Second, Recovery: 30 * time.Second, Failures: failing(sim.Failure{At: moment(250), Repair: 1000 * time.Second}),
	}, gpuJob("wide", 0, 400, 8*models.GPU))
	assert.Equal(t, moment(1250+30+200), got[0].End)
	assert.InDeltaSlice(t, []float64{400, 30, 50}, []float64{got[0].Costs[sim.Computing], got[0].Costs[sim.Restart], got[0].Costs[sim.Lost]}, 1e-6)
	assert.InDelta(t, 400, got[0].GPUCosts[sim.Lost], 1e-6)
}

func TestAFailedGPUStopsOnlyItsJob(t *testing.T) {
	got := paced(t, classic.FCFS{}, sim.Pace{Failures: failing(sim.Failure{At: moment(50), GPU: 3, Repair: time.Hour})},
		gpuJob("a", 0, 100, 2*models.GPU), gpuJob("b", 0, 100, 2*models.GPU))
	assert.Equal(t, []models.Time{moment(100), moment(150)}, []models.Time{got[0].End, got[1].End})
	assert.Equal(t, 1, got[1].Periods[1].Allocation[0].Node)
}

func TestEndlessFailuresEndTheJobAndTheRun(t *testing.T) {
	now := models.Time(0)
	got := paced(t, classic.FCFS{}, sim.Pace{Failures: func() sim.Failure {
		now += moment(50)
		return sim.Failure{At: now, Repair: time.Second}
	}}, gpuJob("doomed", 0, 100, 8*models.GPU))
	assert.Equal(t, sim.NodeFailed, got[0].State)
}

func TestResizingCostsARestart(t *testing.T) {
	job := gpuJob("a", 0, 1000, 2*models.GPU)
	job.Training = &models.Training{MinGPUs: 1, MaxGPUs: 8}
	got := paced(t, schedule(func(c *sim.Cluster) {
		if j := c.Head(); j != nil {
			c.TryStart(j)
			c.WakeAt(moment(200))
		} else if c.Now() == moment(200) {
			j := c.Running()[0]
			require.Nil(t, c.Sized(j, 9))
			require.Equal(t, 200*time.Second, j.Done())
			all := c.Place(c.Sized(j, 8), c.Empty())
			require.InDelta(t, 4, c.Speed(j, all), 0)
			c.Resize(j, all)
			c.Resize(j, all)
		}
	}), sim.Pace{RestartCost: 30 * time.Second}, job)
	assert.Equal(t, moment(200+30+200), got[0].End)
	assert.InDelta(t, 8*30, got[0].GPUCosts[sim.Restart], 1e-6)
}

func TestAPolicyThatOnlyRestartsIsStopped(t *testing.T) {
	_, err := simtest.Case{Cluster: models.Grid(1, 1), Jobs: []models.Job{gpuJob("a", 0, 100, models.GPU)}}.Replay(sim.Config{
		Placement: place.Consolidate{}, Pace: sim.Pace{RestartCost: time.Minute},
		Policy: schedule(func(c *sim.Cluster) {
			for _, j := range c.Running() {
				c.Preempt(j)
			}
			c.TryStart(c.Head())
			c.WakeAt(c.Now().Add(time.Second))
		}),
	})
	assert.ErrorContains(t, err, "before it got any work done")
}

func TestJobsOnOneGPUSlowEachOther(t *testing.T) {
	got := paced(t, classic.FCFS{}, sim.Pace{Crowding: func(*models.Job, *models.GPUType) float64 { return 1 }}, gpuJob("a", 0, 100, 500), gpuJob("b", 0, 200, 250))
	assert.Equal(t, moment(125), got[0].End)
	assert.InDelta(t, 125+200-125/1.5, time.Duration(got[1].End).Seconds(), 1e-3)
}

func TestNodesKeepTheLatestDataSets(t *testing.T) {
	var jobs []models.Job
	for i, name := range []string{"a", "b", "a", "c"} {
		j := gpuJob(fmt.Sprint(i), float64(10*i), 5, 8*models.GPU)
		j.Training = &models.Training{Task: models.Task{DataSet: name, Input: 160 * models.GiB}}
		jobs = append(jobs, j)
	}
	var held []models.Bytes
	paced(t, schedule(func(c *sim.Cluster) {
		classic.FCFS{}.Schedule(c)
		held = []models.Bytes{c.Cached(1, "a"), c.Cached(1, "b"), c.Cached(1, "c")}
	}), sim.Pace{}, jobs...)
	assert.Equal(t, []models.Bytes{80 * models.GiB, 32 * models.GiB, 80 * models.GiB}, held, "of 192 GiB")
}

// fairRates is progressive filling, from nothing.
func fairRates(capacities []float64, flows [][]sim.Use) []float64 {
	left, speeds, open := slices.Clone(capacities), make([]float64, len(flows)), map[int]float64{}
	for i, uses := range flows {
		if speeds[i] = 1; len(uses) > 0 {
			speeds[i], open[i] = 0, slices.MaxFunc(uses, func(a, b sim.Use) int { return int(math.Copysign(1, a.Amount-b.Amount)) }).Amount
		}
	}
	for len(open) > 0 {
		rise, weights := math.Inf(1), make([]float64, len(left))
		for i, most := range open {
			rise = min(rise, (1-speeds[i])*most)
			for _, u := range flows[i] {
				weights[u.Resource] += u.Amount / most
			}
		}
		for r, weight := range weights {
			if weight > 0 {
				rise = min(rise, left[r]/weight)
			}
		}
		for r, weight := range weights {
			left[r] -= rise * weight
		}
		for i, most := range open {
			if speeds[i] += rise / most; speeds[i] > 1-1e-12 || slices.ContainsFunc(flows[i], func(u sim.Use) bool { return left[u.Resource] < 1e-12 }) {
				delete(open, i)
			}
		}
	}
	return speeds
}

// integrate replays the periods that the engine reported, solving all flows anew at each change. It returns each job's work and each resource's bytes.
func integrate(capacities []float64, script scripted, outcomes []sim.Outcome) (work, bytes []float64) {
	work, bytes = make([]float64, len(outcomes)), make([]float64, len(capacities))
	inLeg, leg := make([]float64, len(outcomes)), make([]int, len(outcomes))
	for now := 0.0; ; {
		next, running, flows := math.Inf(1), []int{}, [][]sim.Use{}
		for i, o := range outcomes {
			for _, p := range o.Periods {
				if start, end := time.Duration(p.Start).Seconds(), time.Duration(p.End).Seconds(); start > now {
					next = min(next, start)
				} else if l := script[o.Job.ID][leg[i]]; end > now {
					next, running, flows = min(next, end), append(running, i), append(flows, l.Network, l.Storage)
				}
			}
		}
		if math.IsInf(next, 1) {
			return work, bytes
		}
		speeds := fairRates(capacities, flows)
		for k, i := range running {
			if legs := script[outcomes[i].Job.ID]; leg[i]+1 < len(legs) {
				next = min(next, now+(legs[leg[i]].Time.Seconds()-inLeg[i])/min(speeds[2*k], speeds[2*k+1]))
			}
		}
		for k, i := range running {
			legs, alone := script[outcomes[i].Job.ID], (next-now)*min(speeds[2*k], speeds[2*k+1])
			work[i] += alone * legs[leg[i]].Rate
			for _, u := range slices.Concat(flows[2*k], flows[2*k+1]) {
				bytes[u.Resource] += alone * u.Amount
			}
			if inLeg[i] += alone; leg[i]+1 < len(legs) && inLeg[i] > legs[leg[i]].Time.Seconds()-1e-9 {
				leg[i], inLeg[i] = leg[i]+1, 0
			}
		}
		now = next
	}
}

func randomScript(seed uint64, jobs []models.Job) (capacities []float64, script scripted) {
	r := rng.Stream(seed, "legs")
	capacities, script = []float64{3 + 10*r.Float64(), 3 + 10*r.Float64(), 3 + 10*r.Float64(), 20}, scripted{}
	uses := func() (list []sim.Use) {
		for _, resource := range r.Perm(len(capacities))[:r.IntN(3)] {
			list = append(list, sim.Use{Resource: resource, Amount: 0.1 + 3*r.Float64()})
		}
		return list
	}
	for _, j := range jobs {
		for k := r.IntN(3); k >= 0; k-- {
			leg := sim.Leg{Time: time.Duration(1+r.IntN(40)) * time.Second, Rate: 0.3 + r.Float64(), Network: uses(), Storage: uses()}
			if k == 2 {
				leg.Rate = 0
			}
			script[j.ID] = append(script[j.ID], leg)
		}
	}
	return capacities, script
}

func TestWorkAndBytesAreConserved(t *testing.T) {
	t.Parallel()
	slowed := 0
	for seed := range uint64(60) {
		c := simtest.Random(seed)
		capacities, script := randomScript(seed, c.Jobs)
		carried, loads, since := make([]float64, len(capacities)), make([]float64, len(capacities)), models.Time(0)
		outcomes, err := c.Replay(sim.Config{
			Policy: &classic.EASY{}, Placement: place.Consolidate{}, Pace: sim.Pace{Pacer: script, Capacities: capacities},
			Observer: sim.Observer{Loaded: func(now models.Time, resource int, load float64) {
				for r := 0; now > since && r < len(loads); r++ {
					require.LessOrEqual(t, loads[r], capacities[r]*(1+1e-6), "seed %d", seed)
					carried[r] += loads[r] * now.Sub(since).Seconds()
				}
				loads[resource], since = load, now
			}},
		})
		require.NoError(t, err)
		work, bytes := integrate(capacities, script, outcomes)
		require.InDeltaSlice(t, bytes, carried, 0.5, "seed %d", seed)
		for i, o := range outcomes {
			if o.State == sim.Completed {
				require.InDelta(t, o.Job.Duration.Seconds(), work[i], 0.02, "seed %d, job %s", seed, o.Job.ID)
			}
			if o.Costs != nil && o.Costs[sim.SharedNetwork]+o.Costs[sim.SharedStorage] > 1 {
				slowed++
			}
		}
	}
	assert.Greater(t, slowed, 200)
}

// With everything on at once, under each policy, every job ends and every second that it held has a cause.
func TestEverySecondHasACause(t *testing.T) {
	t.Parallel()
	lost := 0.0
	for seed := range uint64(80) {
		c, r, now := simtest.Random(seed), rng.Stream(seed, "failures"), models.Time(0)
		for i := range c.Jobs {
			c.Jobs[i].LimitAssumed = i%2 == 0 && c.Jobs[i].Limit >= c.Jobs[i].Duration
		}
		capacities, script := randomScript(seed, c.Jobs)
		policy, _, err := policies.New([]string{"fcfs", "easy", "conservative", "slurm"}[seed%4], policies.Builtin())
		require.NoError(t, err)
		outcomes, err := c.Replay(sim.Config{Policy: policy, Placement: place.Consolidate{}, Pace: sim.Pace{
			Pacer: script, Capacities: capacities, Checkpoint: 20 * time.Second, Recovery: 5 * time.Second, Crowding: func(*models.Job, *models.GPUType) float64 { return 0.5 },
			Failures: func() sim.Failure {
				now += moment(float64(1 + r.IntN(2000)))
				return sim.Failure{At: now, Node: r.IntN(len(c.Cluster.Nodes)), GPU: r.IntN(3), Repair: time.Minute}
			},
		}})
		require.NoError(t, err, "seed %d", seed)
		for _, o := range outcomes {
			require.True(t, o.State.Ended(), "seed %d, job %s", seed, o.Job.ID)
			require.False(t, o.Job.LimitAssumed && o.State == sim.Timeout && o.Costs != nil, "seed %d, job %s", seed, o.Job.ID)
			var held, gpuHeld float64
			for _, p := range o.Periods {
				held, gpuHeld = held+p.End.Sub(p.Start).Seconds(), gpuHeld+p.End.Sub(p.Start).Seconds()*p.Allocation.GPUs().Float()
			}
			for cause := range o.Costs {
				held, gpuHeld = held-o.Costs[cause], gpuHeld-o.GPUCosts[cause]
			}
			if o.Costs != nil {
				require.InDeltaSlice(t, []float64{0, 0}, []float64{held, gpuHeld}, 1e-3, "seed %d, job %s", seed, o.Job.ID)
				lost += o.Costs[sim.Lost]
			}
		}
	}
	assert.Greater(t, lost, 100.0)
}
