package slurm

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/simtest"
)

// job is submitted at that second, and runs to its limit.
func job(id string, submit, gpus, minutes int) models.Job {
	j := models.Job{ID: id, Submit: models.Time(submit) * models.Time(time.Second), Limit: time.Duration(minutes) * time.Minute}
	j.GPUs, j.Duration = models.GPUs(gpus)*models.GPU, j.Limit
	return j
}

// firstPlan returns the second for which backfill first plans the last job. The run's epoch is 200 s past a multiple of 300.
func firstPlan(t *testing.T, c simtest.Case, parameters map[string]string) (planned float64) {
	replay(t, c, parameters, false, sim.Observer{Reserved: func(_ models.Time, j *models.Job, start models.Time, _ []int) {
		if planned == 0 && j == &c.Jobs[len(c.Jobs)-1] {
			planned = start.Seconds()
		}
	}})
	return planned
}

func TestAReservationsEndIsRoundedUpFrom2411(t *testing.T) {
	c := simtest.Case{Cluster: models.Grid(1, 8), Jobs: []models.Job{job("a", 100, 8, 10), job("b", 100, 8, 7), job("c", 100, 8, 7)}}
	for version, want := range map[string]float64{"24.05": 1000, "24.11": 1300} {
		assert.InDelta(t, want, firstPlan(t, c, map[string]string{"bf_resolution": "300", "version": version}), 0, version)
	}
}

func TestAStartGoesByItsOwnNodesAfter2505(t *testing.T) {
	c := simtest.Case{Cluster: models.Grid(2, 8), Jobs: []models.Job{job("x", 0, 4, 10), job("y", 0, 4, 60), job("z", 0, 8, 70), job("w", 0, 8, 5)}}
	for version, want := range map[string]float64{"24.11": 4200, "25.11": 3600} {
		assert.InDelta(t, want, firstPlan(t, c, map[string]string{"version": version}), 0, version)
	}
}

func TestMultifactorIsTheDefaultFrom2311(t *testing.T) {
	c := simtest.Case{Cluster: models.Grid(2, 8), Jobs: []models.Job{job("a", 0, 16, 10), job("small", 10, 8, 10), job("large", 20, 16, 10)}}
	c.Cluster.Site = &models.Site{Settings: []models.Setting{{Name: "PriorityWeightJobSize", Value: "1000"}}}
	for version, largeFirst := range map[string]bool{"23.02": false, "23.11": true} {
		got := replay(t, c, map[string]string{"version": version}, false, sim.Observer{})
		assert.Equal(t, largeFirst, got[2].End < got[1].End, version)
	}
}

func tiers(mode models.PreemptMode) *models.Cluster {
	c := models.Grid(1, 8)
	c.IgnoreCPUs, c.Site = false, &models.Site{Settings: []models.Setting{{Name: "PreemptType", Value: "partition_prio"}}}
	c.Partitions = []models.Partition{
		{Name: "low", Nodes: []int{0}, PartitionRules: models.PartitionRules{PreemptMode: mode}},
		{Name: "high", Nodes: []int{0}, PartitionRules: models.PartitionRules{Tier: 2}},
	}
	return c
}

func TestRequeueDelay(t *testing.T) {
	c := simtest.Case{Cluster: tiers(models.PreemptRequeue), Jobs: []models.Job{job("victim", 0, 8, 30), job("urgent", 100, 8, 1)}}
	c.Jobs[1].Partition = "high"
	// It is eligible a second after the delay, and starts in the next periodic pass.
	for delay, want := range map[string]float64{"120": 240, "600": 720} {
		got := replay(t, c, map[string]string{"requeue_delay": delay, "phase": "0"}, false, sim.Observer{})
		assert.InDelta(t, want, got[0].Periods[1].Start.Seconds(), 0)
	}
}

func TestASuspendedJobKeepsItsCPUsFromItsPeers(t *testing.T) {
	c := simtest.Case{Cluster: tiers(models.PreemptSuspend), Jobs: []models.Job{job("victim", 0, 0, 15), job("urgent", 300, 0, 5), job("peer", 400, 0, 1)}}
	c.Jobs[0].CPUs, c.Jobs[1].CPUs, c.Jobs[2].CPUs, c.Jobs[1].Partition = 24*models.CPU, 12*models.CPU, models.CPU, "high"
	got := replay(t, c, nil, false, sim.Observer{})
	assert.Equal(t, "1200 s", got[0].End.String())
	assert.GreaterOrEqual(t, got[2].Periods[0].Start, got[0].End)
}

func TestCausesOfWaiting(t *testing.T) {
	c := simtest.Case{Cluster: models.Grid(2, 8), Jobs: []models.Job{job("a", 0, 8, 10), job("wide", 10, 16, 5), job("long", 20, 8, 60), job("short", 40, 8, 2)}}
	for kind, want := range map[string]string{
		"backfill": "[{Resources 7m0s} {Reservation 7m30s} {SchedulerCycle 10s}] [{SchedulerCycle 20s}]",
		"builtin":  "[{Resources 5m0s} {Priority 9m40s}] [{Resources 5m0s} {Priority 9m20s}]",
	} {
		got := replay(t, c, map[string]string{"SchedulerType": kind, "phase": "0"}, false, sim.Observer{})
		assert.Equal(t, want, fmt.Sprint(got[2].Waits, got[3].Waits), kind)
	}
}
