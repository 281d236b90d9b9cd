package slurm

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/simtest"
)

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomSite adds priorities, limits, preemption, reservations and switches to an eventful case.
func randomSite(seed uint64) simtest.Case {
	c, r := simtest.Eventful(seed), rng.Stream(seed, "site")
	site, nodes := &models.Site{}, len(c.Cluster.Nodes)
	c.Cluster.Site = site
	for _, choices := range [][]string{
		{"version", "22.05", "24.11", "25.11"}, {"PriorityType", "basic", "multifactor", "multifactor"}, {"AccountingStorageEnforce", "", "limits"},
		{"PriorityWeightAge", "0", "1000"}, {"PriorityWeightFairshare", "0", "5000"}, {"PriorityWeightQOS", "0", "300"}, {"PriorityWeightJobSize", "0", "700"},
		{"PriorityMaxAge", "60"}, {"PriorityFlags", "", "NO_FAIR_TREE"},
		{"PreemptType", "none", "qos", "partition_prio"}, {"PreemptMode", "requeue", "cancel", "suspend"}, {"PreemptExemptTime", "0", "0", "2"},
	} {
		site.Settings = append(site.Settings, models.Setting{Name: choices[0], Value: oneOf(r, choices[1:]...)})
	}
	site.QOS = []models.QOS{
		{Name: "normal", UsageFactor: 1, Limits: []models.Limit{{Scope: models.PerUser, Of: models.RunningJobs, Amount: 3}}},
		{Name: "low", UsageFactor: 1, GraceTime: oneOf(r, 0, time.Minute), NoReserve: r.IntN(3) == 0, Limits: []models.Limit{{Of: models.TRESNode, Amount: 4}}},
		{Name: "high", Priority: 9, UsageFactor: 2, Preempts: []string{"low", "normal"}},
	}
	for i := range c.Cluster.Partitions {
		c.Cluster.Partitions[i].Tier, c.Cluster.Partitions[i].LeastLoaded = r.IntN(3), r.IntN(6) == 0
	}
	if nodes >= 4 && r.IntN(3) == 0 {
		site.Switches = []models.Switch{{}, {}, {Children: []int{0, 1}}}[:2+r.IntN(2)]
		for node := range nodes {
			site.Switches[2*node/nodes].Nodes = append(site.Switches[2*node/nodes].Nodes, node)
		}
	}
	if start := models.Time(r.IntN(60)) * models.Time(time.Minute); r.IntN(2) == 0 {
		site.Reservations = []models.Reservation{{Name: "r", Start: start, End: start.Add(20 * time.Minute), Nodes: []int{0, nodes - 1}}}
	}
	for i := range c.Jobs {
		j := &c.Jobs[i]
		if j.Options == nil {
			j.Options = &models.Options{}
		}
		switch j.Options.QOS = oneOf(r, "", "", "low", "high"); r.IntN(15) {
		case 0:
			j.Options.Reservation = "r"
		case 1:
			j.Options.MinLimit = j.Limit / 2
		case 2, 3:
			j.Partition = "p1,p2"
		}
	}
	return c
}

func replay(t *testing.T, c simtest.Case, parameters map[string]string, thorough bool, observer sim.Observer) []sim.Outcome {
	policy, err := New(parameters)
	require.NoError(t, err)
	policy.thorough = thorough
	outcomes, err := c.Replay(sim.Config{Policy: policy, Epoch: 1_700_000_000, Observer: observer})
	require.NoError(t, err)
	return outcomes
}

// The twin knows only the basic rules. With all of them, the policy must decide as it does with every shortcut off.
func TestShortcutsChangeNothingOnASite(t *testing.T) {
	t.Parallel()
	preempted := 0
	for seed := range uint64(400) {
		c, parameters := randomSite(seed), randomParameters(seed)
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			want := replay(t, c, parameters, true, sim.Observer{Noted: func(_ models.Time, _ *models.Job, n sim.Note) {
				if n.Kind == sim.NoteStopped && n.Other != nil {
					preempted++
				}
			}})
			got := replay(t, c, parameters, false, sim.Observer{})
			require.NoError(t, simtest.Same(want, got))
			require.NoError(t, c.Verify(got))
			keepsRules(t, c.Cluster.Site, got)
		})
	}
	require.Greater(t, preempted, 100)
}

func keepsRules(t *testing.T, site *models.Site, outcomes []sim.Outcome) {
	limited := slices.Contains(site.Settings, models.Setting{Name: "AccountingStorageEnforce", Value: "limits"})
	suspends := slices.Contains(site.Settings, models.Setting{Name: "PreemptMode", Value: "suspend"})
	for _, o := range outcomes {
		for k, p := range o.Periods {
			if k > 0 && suspends { // a job that resumes is not scheduled anew
				continue
			}
			same := 0
			for _, other := range outcomes {
				if other.Job.User == o.Job.User && other.Job.Options.QOS == "" &&
					slices.ContainsFunc(other.Periods, func(q sim.Period) bool { return q.Start <= p.Start && p.Start < q.End }) {
					same++
				}
			}
			require.False(t, limited && !suspends && same > 3, "job %s makes %d of its user's", o.Job.ID, same)
			for _, r := range site.Reservations {
				within := r.Start <= p.Start && p.Start < r.End
				if o.Job.Options.Reservation == "r" {
					require.True(t, within, "job %s starts outside its reservation", o.Job.ID)
				} else if slices.ContainsFunc(r.Nodes, p.Allocation.Has) && p.Start < r.End {
					require.LessOrEqual(t, p.End, r.Start.Add(5*time.Minute), "job %s runs into the reservation", o.Job.ID)
				}
			}
		}
	}
}

// Some shortcuts come into play only with hundreds of nodes and a deep queue.
func TestShortcutsChangeNothingOnALargeCluster(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		c, r := simtest.Case{Cluster: models.Grid(200, 8)}, rng.Stream(seed, "large")
		for i := range 900 {
			j := models.Job{ID: fmt.Sprint(i), Submit: models.Time(i) * models.Time(time.Second), Duration: time.Duration(60+r.IntN(1500)) * time.Second}
			j.GPUs, j.Limit = oneOf[models.GPUs](r, 1, 2, 4, 8, 8, 8, 16, 32, 200)*models.GPU, j.Duration*time.Duration(1+r.IntN(6))
			c.Jobs = append(c.Jobs, j)
		}
		parameters := map[string]string{"phase": "7", "version": oneOf(r, "22.05", "25.11"), "bf_interval": "120", "bf_max_job_test": "150"}
		require.NoError(t, simtest.Same(replay(t, c, parameters, true, sim.Observer{}), replay(t, c, parameters, false, sim.Observer{})), "seed %d", seed)
	}
}
