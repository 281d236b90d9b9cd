package policies_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/policies/place"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/simtest"
)

func create(t testing.TB, spec string) sim.Policy {
	policy, _, err := policies.New(spec, policies.Builtin())
	require.NoError(t, err)
	return policy
}

// Short rounds and low thresholds, so that the small cases see many.
var specs = []string{
	"fcfs:queues=partition", "sjf", "srsf", "tiresias:thresholds=500/3000", "gittins:thresholds=2000,interval=1m",
	"qssf", "themis", "gavel", "pollux", "drf",
}

func TestConformance(t *testing.T) {
	for _, spec := range specs {
		t.Run(spec, func(t *testing.T) {
			simtest.Conform(t, func() sim.Policy { return create(t, spec) }, place.Consolidate{})
		})
	}
}

// Elastic jobs, restarts that are longer than a round, jobs of two partitions and the other placements are not in the suite.
func TestEveryJobEnds(t *testing.T) {
	for _, spec := range append(specs, "gavel:types=blind", "drf:blocked=stop,by=account", "srsf:by=time", "tiresias:promote=4") {
		for seed := range uint64(12) {
			c, r := simtest.Eventful(seed), rng.Stream(seed, "elastic")
			for i := range c.Jobs {
				j := &c.Jobs[i]
				if j.Limit = 0; r.IntN(2) == 0 && j.GPUs.Fraction() == 0 {
					j.Training = &models.Training{MinGPUs: r.IntN(3), MaxGPUs: 2 + r.IntN(40), Weight: float64(r.IntN(3))}
				}
				if r.IntN(8) == 0 {
					j.Partition = "p1,p2"
				}
			}
			placement, err := policies.NewPlacement([]string{"fgd", "spread", "first-fit"}[seed%3])
			require.NoError(t, err)
			outcomes, err := c.Replay(sim.Config{Policy: create(t, spec), Placement: placement, Pace: sim.Pace{RestartCost: time.Duration(seed%2) * 11 * time.Minute}})
			require.NoError(t, err, "%s, seed %d", spec, seed)
			for _, o := range outcomes {
				waitsForAnother := o.Job.Options != nil && o.Job.Options.Dependency != ""
				require.True(t, o.State.Ended() || waitsForAnother, "%s, seed %d: job %s is %s", spec, seed, o.Job.ID, o.State)
			}
		}
	}
}

// job takes seconds.
func job(user string, submit, gpus, run int) models.Job {
	j := models.Job{User: user, Submit: models.Time(submit) * models.Time(time.Second), Duration: time.Duration(run) * time.Second}
	j.GPUs = models.GPUs(gpus) * models.GPU
	return j
}

// timeline returns each job's periods, as "start-end", with "xN" for a size that it did not ask for.
func timeline(t *testing.T, config sim.Config, cluster *models.Cluster, jobs ...models.Job) (lines []string) {
	for i := range jobs {
		jobs[i].ID = fmt.Sprint(i)
	}
	config.Placement = place.Consolidate{}
	outcomes, err := simtest.Case{Cluster: cluster, Jobs: jobs}.Replay(config)
	require.NoError(t, err)
	for _, o := range outcomes {
		line := ""
		for _, p := range o.Periods {
			if line += fmt.Sprintf(" %g-%g", p.Start.Seconds(), p.End.Seconds()); p.Allocation.GPUs() != o.Job.GPUs {
				line += fmt.Sprintf("x%d", p.Allocation.GPUs().Whole())
			}
		}
		lines = append(lines, line[1:])
	}
	return lines
}

func TestCasesWorkedByHand(t *testing.T) {
	type jobs = []models.Job
	for _, c := range []struct {
		spec string
		gpus int
		jobs jobs
		want []string
	}{
		// The 2-GPU job is shorter than the last, and blocks it although a GPU is free.
		{"sjf", 2, jobs{job("", 0, 1, 10), job("", 1, 2, 5), job("", 1, 1, 6)}, []string{"0-10", "10-15", "15-21"}},
		// The example of Gu et al.: services of 4, 8 and 12.
		{"srsf", 2, jobs{job("", 0, 2, 2), job("", 0, 1, 8), job("", 0, 2, 6)}, []string{"0-2", "2-10", "10-16"}},
		{"srsf:by=time", 2, jobs{job("", 0, 2, 2), job("", 0, 1, 8), job("", 0, 2, 6)}, []string{"0-2", "8-16", "2-8"}},
		// The first has had 10 GPU-seconds at 5, and the second at 15, when it goes behind the first.
		{"tiresias:thresholds=10", 2, jobs{job("", 0, 2, 20), job("", 1, 1, 12)}, []string{"0-5 15-30", "5-15 30-32"}},
		// The first ran for 5 s, so is promoted after waiting 5 s, and then goes before the job that comes at 11.
		{"tiresias:thresholds=5,promote=1", 1, jobs{job("", 0, 1, 8), job("", 1, 1, 4), job("", 8, 1, 4), job("", 11, 1, 1)}, []string{"0-5 13-16", "5-9", "9-13", "16-17"}},
		{"tiresias:preset=pollux", 1, jobs{job("", 10, 1, 5), job("", 20, 1, 5)}, []string{"60-65", "120-125"}},
		// With 3 s of service the first may end in 1 s more (index 1/2), but with 5 s it must be long (1/95); a new job's is 1/8.
		{"gittins:thresholds=none,samples=4/100", 1, jobs{job("", 0, 1, 100), job("", 3, 1, 4), job("", 5, 1, 4)}, []string{"0-5 13-108", "5-9", "9-13"}},
		// At 12, a's jobs are known to take 10 s and b's 1 s. The true times are the other way round.
		{"qssf", 1, jobs{job("a", 0, 1, 10), job("b", 0, 1, 1), job("c", 11, 1, 5), job("a", 12, 1, 1), job("b", 12, 1, 9)}, []string{"0-10", "10-11", "11-16", "25-26", "16-25"}},
		// At 10, missing a lease gives the long job a rho of 110/(100*1.9) and the short one 24/(5*2). It keeps its lease until then.
		{"themis:lease=10", 1, jobs{job("", 0, 1, 100), job("", 1, 1, 5)}, []string{"0-10 15-105", "10-15"}},
		// Each is owed half of the time. When they are level, the one that runs stays.
		{"gavel:round=10", 1, jobs{job("", 0, 1, 25), job("", 0, 1, 25)}, []string{"0-10 30-45", "10-30 45-50"}},
		// User a holds half of the GPUs after one job, so b's two go before its second.
		{"drf", 4, jobs{job("a", 0, 2, 10), job("a", 0, 2, 10), job("b", 0, 1, 10), job("b", 0, 1, 10)}, []string{"0-10", "10-20", "0-10", "0-10"}},
		{"drf", 2, jobs{job("a", 0, 1, 10), job("b", 1, 2, 10), job("a", 1, 1, 5)}, []string{"0-10", "10-20", "1-6"}},
		{"drf:blocked=stop", 2, jobs{job("a", 0, 1, 10), job("b", 1, 2, 10), job("a", 1, 1, 5)}, []string{"0-10", "10-20", "20-25"}},
	} {
		assert.Equal(t, c.want, timeline(t, sim.Config{Policy: create(t, c.spec)}, models.Grid(1, c.gpus), c.jobs...), c.spec)
	}
}

func TestDRFOnThePapersExample(t *testing.T) {
	cluster := &models.Cluster{Nodes: []models.Node{{Name: "n", CPUs: 9 * models.CPU, Memory: 18 * models.GiB}}}
	var jobs []models.Job
	for i := range 8 {
		j := job("a", 0, 0, 10)
		if j.CPUs, j.Memory = models.CPU, 4*models.GiB; i >= 4 {
			j.User, j.CPUs, j.Memory = "b", 3*models.CPU, models.GiB
		}
		jobs = append(jobs, j)
	}
	want := []string{"0-10", "0-10", "0-10", "10-20", "0-10", "0-10", "10-20", "10-20"}
	assert.Equal(t, want, timeline(t, sim.Config{Policy: create(t, "drf")}, cluster, jobs...))
}

func TestPolluxDoublesAJobAndTakesBackForAnother(t *testing.T) {
	first, second := job("", 0, 1, 1020), job("", 190, 2, 100)
	first.Training = &models.Training{MinGPUs: 1, MaxGPUs: 4}
	// By 240 it has done 60 + 120 + 480, by 360 another 240, and the last 120 take 30 s.
	want := []string{"0-60 60-120x2 120-240x4 240-360x2 360-390x4", "240-340"}
	assert.Equal(t, want, timeline(t, sim.Config{Policy: create(t, "pollux")}, models.Grid(1, 4), first, second))
}

// speeds makes the jobs of user "fast" four times as fast on the first node, and the others twice.
type speeds struct{}

func (speeds) Refusal(*models.Job) string { return "" }

func (s speeds) Legs(legs []sim.Leg, on *sim.Stint) []sim.Leg {
	return append(legs, sim.Leg{Rate: s.Speed(on)})
}

func (speeds) Speed(s *sim.Stint) float64 {
	if s.Allocation[0].Node > 0 {
		return 1
	}
	return map[string]float64{"fast": 4, "slow": 2}[s.Job.User]
}

// Three jobs share a fast GPU and a slow one. Blind, each has a third of both. Aware, the first job has only the fast one,
// for a share x that makes all three equally well off: 4x/2.5 = (2(1-x) + 1)/2/1.5, which is 15/34.
func TestGavelGivesTheFastGPUToWhoGainsMost(t *testing.T) {
	cluster := models.Grid(2, 1)
	cluster.Nodes[1].GPUs = []models.GPUGroup{{Type: models.GPUPreset("k80"), Count: 1}}
	for spec, want := range map[string][2]float64{"gavel": {15. / 34, 0}, "gavel:types=blind": {1. / 3, 1. / 3}} {
		jobs := []models.Job{job("fast", 0, 1, 1e6), job("slow", 0, 1, 1e7), job("slow", 0, 1, 1e7)}
		for i := range jobs {
			jobs[i].Training = &models.Training{}
		}
		outcomes, err := simtest.Case{Cluster: cluster, Jobs: jobs}.Replay(sim.Config{Policy: create(t, spec), Placement: place.Consolidate{}, Pace: sim.Pace{Pacer: speeds{}}})
		require.NoError(t, err)
		var on [2]float64
		for _, p := range outcomes[0].Periods {
			on[p.Allocation[0].Node] += p.End.Sub(p.Start).Seconds() / outcomes[0].End.Seconds()
		}
		assert.InDeltaSlice(t, want[:], on[:], 0.01, spec)
	}
}

func TestBadParameters(t *testing.T) {
	for spec, want := range map[string]string{
		"tiresias:thresholds=9/3":     "must rise",
		"tiresias:thresholds=NaN":     "numbers above 0",
		"tiresias:preset=papr":        `did you mean "paper"`,
		"gavel:round=0":               "must be from 1s",
		"qssf:history=2":              "from 0 to 1",
		"fcfs:queues=several":         "partition",
		"themis:lease=soon":           `lease: "soon"`,
		"gittins:samples=1/0,promote": "promote",
	} {
		_, _, err := policies.New(spec, policies.Builtin())
		assert.ErrorContains(t, err, want, spec)
	}
}
