package sim_test

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/classic"
	"dryrack.example/dryrack/policies/place"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/simtest"
)

type policyFunc func(c *sim.Cluster)

func (f policyFunc) Schedule(c *sim.Cluster) { f(c) }

func at(seconds int) models.Time { return models.Time(seconds) * models.Time(time.Second) }

func job(id string, submit, seconds int, gpus float64) models.Job {
	j := models.Job{ID: id, Submit: at(submit), Duration: time.Duration(seconds) * time.Second}
	j.GPUs = models.GPUs(gpus * 1000)
	return j
}

func with(j models.Job, change func(j *models.Job)) models.Job {
	change(&j)
	return j
}

// story replays jobs and tells what became of each.
func story(t *testing.T, cluster *models.Cluster, policy sim.Policy, jobs ...models.Job) (lines []string) {
	outcomes, err := simtest.Case{Cluster: cluster, Jobs: jobs}.Replay(sim.Config{Policy: policy, Placement: place.Consolidate{}})
	require.NoError(t, err)
	for _, o := range outcomes {
		line := o.Job.ID + " " + o.State.String()
		for _, p := range o.Periods {
			line += fmt.Sprintf(" %g-%g%v", p.Start.Seconds(), p.End.Seconds(), p.Allocation.AppendNodes(nil))
		}
		for _, w := range o.Waits {
			line += fmt.Sprintf(" %s=%g", w.Reason, w.Time.Seconds())
		}
		if o.Refusal != "" {
			line += ": " + o.Refusal
		}
		lines = append(lines, line)
	}
	return lines
}

func TestReasonsForWaiting(t *testing.T) {
	assert.Equal(t, []string{
		"a COMPLETED 0-100[0]", "b COMPLETED 0-200[1]", "c COMPLETED 0-50[0]",
		"wide COMPLETED 100-110[0] Resources=40 Fragmentation=50",
		"small COMPLETED 100-110[0] Priority=80",
	}, story(t, models.Grid(2, 8), classic.FCFS{},
		job("a", 0, 100, 5), job("b", 0, 200, 5), job("c", 0, 50, 3), job("wide", 10, 10, 6), job("small", 20, 10, 1)))
}

func TestFractionsShareOneGPUAndNeverTwo(t *testing.T) {
	assert.Equal(t, []string{
		"a COMPLETED 0-100[0]", "b COMPLETED 0-200[0]", "c COMPLETED 0-300[0]", "d COMPLETED 100-110[0] Fragmentation=100",
	}, story(t, models.Grid(1, 2), classic.FCFS{}, job("a", 0, 100, 0.6), job("b", 0, 200, 0.6), job("c", 0, 300, 0.2), job("d", 0, 10, 0.5)))
}

func TestCPUsAndMemoryLimitOnlyWhereCounted(t *testing.T) {
	jobs := []models.Job{
		with(job("cpus", 0, 100, 1), func(j *models.Job) { j.CPUs = 22 * models.CPU }),
		with(job("memory", 0, 100, 1), func(j *models.Job) { j.Memory = 250 * models.GiB }),
		job("plain", 0, 10, 1),
	}
	assert.Equal(t, []string{"cpus COMPLETED 0-100[0]", "memory COMPLETED 0-100[1]", "plain COMPLETED 0-10[2]"},
		story(t, models.Preset("cnic-p100"), classic.FCFS{}, jobs...))
	assert.Equal(t, []string{"cpus COMPLETED 0-100[0]", "memory COMPLETED 0-100[0]", "plain COMPLETED 0-10[0]"},
		story(t, models.Grid(48, 8), classic.FCFS{}, jobs...))
}

func TestTypes(t *testing.T) {
	c, types := models.Grid(2, 4), models.GPUTypes()
	c.Nodes[1].GPUs = []models.GPUGroup{{Type: &types[1], Count: 2}, {Type: &types[3], Count: 2}}
	typed := func(id string, gpus float64, name string) models.Job {
		return with(job(id, 0, 10, gpus), func(j *models.Job) { j.GPUType = name })
	}
	assert.Equal(t, []string{"a COMPLETED 0-10[1]", "b COMPLETED 0-10[1]", "c COMPLETED 10-20[1] Resources=10"},
		story(t, c, classic.FCFS{}, typed("a", 2, "V100"), typed("b", 2, "k80|p100-pcie"), typed("c", 1, "v100-pcie")))
}

func TestJobsThatCanNeverFitAreRejectedAndBlockNobody(t *testing.T) {
	assert.Equal(t, []string{
		"huge REJECTED: it needs 385 GPUs and the cluster has 384 GPUs",
		`typed REJECTED: the cluster has no GPU of type "h100"`,
		"fat REJECTED: it needs 1 GPU, 25 CPUs, 32 GiB on one node, which no node of the cluster has",
		"dense REJECTED: it needs 1 node with 16 GPUs, 48 CPUs, 512 GiB each, which the cluster does not have",
		"fine COMPLETED 0-10[0 1]",
	}, story(t, models.Preset("cnic-p100"), classic.FCFS{},
		job("huge", 0, 10, 385),
		with(job("typed", 0, 10, 1), func(j *models.Job) { j.GPUType = "h100" }),
		with(job("fat", 0, 10, 1), func(j *models.Job) { j.CPUs = 25 * models.CPU }),
		with(job("dense", 0, 10, 16), func(j *models.Job) { j.Nodes = 1 }),
		job("fine", 0, 10, 12)))
}

// srsf is the check of Gu et al.'s baseline: smallest remaining service first, with preemption.
type srsf struct{}

func (srsf) Oracle() {}

func (srsf) Schedule(c *sim.Cluster) {
	jobs := slices.AppendSeq(c.Running(), c.Pending())
	service := func(j *sim.Job) float64 { return j.Remaining().Seconds() * j.Demand().Total().GPUs.Float() }
	slices.SortStableFunc(jobs, func(a, b *sim.Job) int { return cmp.Compare(service(a), service(b)) })
	for _, j := range jobs {
		if j.State() == sim.Running && len(c.Arrived()) > 0 {
			c.Preempt(j)
		}
	}
	for _, j := range jobs {
		if j.State() == sim.Pending {
			c.TryStart(j)
		}
	}
}

func TestPreemptionKeepsProgressAndCountsTowardsTheLimit(t *testing.T) {
	assert.Equal(t, []string{"a COMPLETED 0-2[0]", "b COMPLETED 2-10[0] Resources=2", "c COMPLETED 10-16[0] Resources=10"},
		story(t, models.Grid(1, 2), srsf{}, job("a", 0, 2, 2), job("b", 0, 8, 1), job("c", 0, 6, 2)))
	long := with(job("long", 0, 100, 2), func(j *models.Job) { j.Limit = time.Minute })
	assert.Equal(t, []string{"long TIMEOUT 0-10[0] 15-65[0] Resources=5", "short COMPLETED 10-15[0]"},
		story(t, models.Grid(1, 2), srsf{}, long, job("short", 10, 5, 1)))
	simtest.Conform(t, func() sim.Policy { return srsf{} }, place.FirstFit{})
}

func TestAJobThatEndsExactlyAtItsLimitCompletes(t *testing.T) {
	assert.Equal(t, []string{"a COMPLETED 0-60[0]"},
		story(t, models.Grid(1, 1), classic.FCFS{}, with(job("a", 0, 60, 1), func(j *models.Job) { j.Limit = time.Minute })))
}

func TestOneCallForEachInstantWithEndsFirst(t *testing.T) {
	var calls []string
	story(t, models.Grid(1, 1), policyFunc(func(c *sim.Cluster) {
		calls = append(calls, fmt.Sprint(c.Now(), len(c.Ended()), len(c.Arrived()), c.Free().Total().GPUs))
		if c.Now() == 0 {
			c.WakeAt(at(10))
			c.WakeAt(at(15))
			c.WakeAt(at(99))
		}
		classic.FCFS{}.Schedule(c)
	}), job("a", 0, 10, 1), job("b", 10, 5, 1), job("c", 10, 5, 1))
	assert.Equal(t, []string{"0 s 0 1 1 GPU", "10 s 1 2 1 GPU", "15 s 1 0 1 GPU", "20 s 1 0 1 GPU"}, calls)
}

func TestJobsLeftWaitingAreUnfinishedOrAnError(t *testing.T) {
	limited := policyFunc(func(c *sim.Cluster) { c.Wait(c.Head(), sim.Limit) })
	assert.Equal(t, []string{"a PENDING Limit=5", "b PENDING"}, story(t, models.Grid(1, 1), limited, job("a", 0, 1, 1), job("b", 5, 1, 1)))
	for _, policy := range []policyFunc{func(*sim.Cluster) {}, func(c *sim.Cluster) { c.WakeAt(c.Now().Add(time.Second)) }} {
		_, err := simtest.Case{Cluster: models.Grid(1, 1), Jobs: []models.Job{job("a", 0, 1, 1)}}.Replay(sim.Config{Policy: policy, PolicyName: "lazy"})
		assert.ErrorContains(t, err, `never starts job "a"`)
	}
}

func TestAPolicyThatHangsEndsTheRun(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	_, err := simtest.Case{Cluster: models.Grid(1, 1), Jobs: []models.Job{job("a", 7, 1, 1)}}.Replay(sim.Config{
		Policy: policyFunc(func(*sim.Cluster) { <-release }), PolicyName: "stuck", Timeout: 20 * time.Millisecond,
	})
	assert.ErrorContains(t, err, "policy stuck, at 7 s: it hangs")
	assert.ErrorContains(t, err, "engine_test.go")
}

func TestWrongActsNameThePolicyTheJobAndTheTime(t *testing.T) {
	share := func(node int, gpus models.GPUs) sim.Share {
		return sim.Share{Node: node, Resources: models.Resources{GPUs: gpus}}
	}
	start := func(shares ...sim.Share) policyFunc { return func(c *sim.Cluster) { c.Start(c.Head(), shares) } }
	for want, policy := range map[string]policyFunc{
		`job "a": given 1 GPU, but it needs 2 GPUs`:         start(share(0, 1000)),
		`job "a": given 3 GPUs on node n01, which does not`: start(share(0, 3000)),
		`job "a": given node number 7 of 2`:                 start(share(7, 2000)),
		`job "a": given its GPUs in 2 fractions`:            start(share(0, 1000), share(1, 500), share(1, 500)),
		`job "a": given a negative amount`:                  start(share(0, -1000)),
		`job "a": started on no node`:                       start(),
		`job "a": preempted while PENDING`:                  func(c *sim.Cluster) { c.Preempt(c.Head()) },
		`job "a": started while RUNNING`:                    func(c *sim.Cluster) { j := c.Head(); c.TryStart(j); c.TryStart(j) },
		`job "a": asked for its true run time`:              func(c *sim.Cluster) { c.Head().Remaining() },
		`job "a": given a reservation in the past`:          func(c *sim.Cluster) { c.Reserve(c.Head(), 0, nil) },
		`asked to be woken at 5 s`:                          func(c *sim.Cluster) { c.WakeAt(c.Now()) },
		`returned while still walking the queue`:            func(c *sim.Cluster) { next, stop := iter.Pull(c.Pending()); t.Cleanup(stop); next() },
		`changed the cluster's own pool`:                    func(c *sim.Cluster) { c.Free().Give(nil) },
	} {
		_, err := simtest.Case{Cluster: models.Grid(2, 2), Jobs: []models.Job{job("a", 5, 1, 2)}}.
			Replay(sim.Config{Policy: policy, PolicyName: "mine", Placement: place.FirstFit{}})
		assert.ErrorContains(t, err, "policy mine, at 5 s: "+want)
	}
}

func TestBadJobsAreRefused(t *testing.T) {
	for want, jobs := range map[string][]models.Job{
		"sort the jobs": {job("a", 5, 1, 1), job("b", 4, 1, 1)}, "negative": {job("a", -1, 1, 1)}, "beyond": {job("a", 0, 1, 1e12)},
	} {
		_, err := simtest.Case{Cluster: models.Grid(1, 1), Jobs: jobs}.Replay(sim.Config{Policy: classic.FCFS{}, Placement: place.FirstFit{}})
		assert.ErrorContains(t, err, want)
	}
}

type endless struct{ made, done, mostLive int }

func (e *endless) Next() (*models.Job, error) {
	e.made++
	e.mostLive = max(e.mostLive, e.made-e.done)
	return new(job("j", e.made, 3, 1)), nil
}

func TestJobsStreamInAndOutUntilCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	source := &endless{}
	err := sim.Run(ctx, sim.Config{
		Cluster: models.Grid(1, 8), Policy: classic.FCFS{}, Placement: place.FirstFit{},
		Observer: sim.Observer{Done: func(*sim.Outcome) error {
			if source.done++; source.done == 10_000 {
				cancel()
			}
			return nil
		}},
	}, source)
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, 4, source.mostLive)
}
