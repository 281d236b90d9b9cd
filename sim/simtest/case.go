package simtest

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// Case is a cluster and its jobs, in order of submission and with distinct ids.
type Case struct {
	Cluster *models.Cluster
	Jobs    []models.Job
}

// Replay runs the case under config, whose cluster and Done it sets. It returns the outcomes in the order of the jobs.
func (c Case) Replay(config sim.Config) ([]sim.Outcome, error) {
	index := make(map[*models.Job]int, len(c.Jobs))
	for i := range c.Jobs {
		index[&c.Jobs[i]] = i
	}
	outcomes := make([]sim.Outcome, len(c.Jobs))
	config.Cluster = c.Cluster
	config.Observer.Done = func(o *sim.Outcome) error {
		kept := &outcomes[index[o.Job]]
		if kept.Job != nil {
			return fmt.Errorf("job %s was reported twice", o.Job.ID)
		}
		*kept = *o
		kept.Waits, kept.Periods = slices.Clone(o.Waits), slices.Clone(o.Periods)
		for i := range kept.Periods {
			kept.Periods[i].Allocation = slices.Clone(o.Periods[i].Allocation)
		}
		return nil
	}
	return outcomes, sim.Run(context.Background(), config, &listed{c.Jobs})
}

type listed struct{ jobs []models.Job }

func (l *listed) Next() (*models.Job, error) {
	if len(l.jobs) == 0 {
		return nil, io.EOF
	}
	j := &l.jobs[0]
	l.jobs = l.jobs[1:]
	return j, nil
}

// Random returns a small, crowded case. Over many seeds they cover unequal nodes, GPU types, fractions,
// partitions, jobs without GPUs, jobs that cannot fit, ties in time, and limits that are loose, tight or absent.
func Random(seed uint64) Case {
	r := rng.Stream(seed, "test case")
	odd := r.IntN(3) > 0
	c := Case{Cluster: randomCluster(r, odd)}
	grain := pick(r, time.Second, 10*time.Second, time.Minute, 1500*time.Millisecond)
	var now models.Time
	for i := range 10 + r.IntN(70) {
		now = now.Add(time.Duration(r.IntN(4)*r.IntN(8)) * grain)
		j := models.Job{
			ID: fmt.Sprint(i + 1), User: pick(r, "u1", "u2", "u3"), Account: pick(r, "a1", "a2"),
			Request: randomRequest(r, c.Cluster, odd), Submit: now, Duration: time.Duration(1+r.IntN(10)*r.IntN(25)) * grain,
		}
		j.Limit = j.Duration * pick[time.Duration](r, 1, 1, 2, 3, 10, 40)
		if odd && r.IntN(8) == 0 {
			j.Limit, j.Linger = pick(r, 0, j.Duration/2), pick(r, 0, 7*time.Second, time.Hour)
		}
		c.Jobs = append(c.Jobs, j)
	}
	return c
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomCluster(r *rand.Rand, odd bool) *models.Cluster {
	c, types := models.Grid(pick(r, 1, 2, 3, 4, 5, 6, 9, 9, 70), pick(r, 2, 4, 8, 8, 40)), models.GPUTypes()
	c.IgnoreCPUs, c.IgnoreMemory = r.IntN(4) == 0, r.IntN(2) == 0
	if !odd {
		return c
	}
	for i := range c.Nodes {
		n := &c.Nodes[i]
		switch r.IntN(8) {
		case 0:
			n.GPUs = []models.GPUGroup{{Type: &types[0], Count: 2}, {Type: &types[1], Count: 2}}
		case 1:
			n.GPUs, n.CPUs = []models.GPUGroup{{Type: &types[0], Count: 4}}, 16*models.CPU
		case 2:
			n.GPUs = nil
		case 3:
			n.Weight = r.IntN(3)
		}
	}
	if c.MatchShares(); r.IntN(3) == 0 {
		all := make([]int, len(c.Nodes))
		for i := range all {
			all[i] = i
		}
		c.Partitions = []models.Partition{{Name: "p1", Nodes: all[:1+r.IntN(len(all))]}, {Name: "p2", Nodes: all[r.IntN(len(all)):]}}
	}
	return c
}

func randomRequest(r *rand.Rand, c *models.Cluster, odd bool) (q models.Request) {
	all := max(c.Resources().GPUs.Whole(), 1)
	q.GPUs = models.GPUs(pick(r, 1, 1, 2, 4, 8, 1+r.IntN(all), 1+r.IntN(1+all/3))) * models.GPU
	if !odd {
		return q
	}
	switch r.IntN(12) {
	case 0, 1:
		q.GPUs = pick[models.GPUs](r, 250, 300, 500, 700, 1500)
	case 2:
		q.GPUs, q.CPUs = 0, models.CPUs(1+r.IntN(40))*models.CPU
	case 3:
		q.CPUs = models.CPUs(1+r.IntN(48)) * models.CPU / 2
	case 4:
		q.Memory = models.Bytes(1+r.IntN(300)) * models.GiB
	}
	if r.IntN(6) == 0 {
		q.Nodes = 1 + r.IntN(3)
	}
	if r.IntN(6) == 0 {
		q.GPUType = pick(r, "k80", "p100-pcie", "k80|p100-pcie", "h100-sxm")
	}
	q.Partition = pick(r, "", "p1", "p2")
	return q
}
