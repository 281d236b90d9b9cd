package sim

import (
	"cmp"
	"slices"

	"dryrack.example/dryrack/models"
)

// Historian is a Policy that wants to know what ran before Config.From, as fair-share does.
type Historian interface {
	// Recall is called, in order of time, as such a job starts and as it ends. The job has no allocation yet.
	Recall(c *Cluster, j *Job)
}

// relive takes a job through what it did before the run began. It holds nothing meanwhile.
func (c *Cluster) relive(j *Job, past *models.Past) {
	end := past.Start.Add(j.length())
	switch {
	case c.now < past.Start:
		c.releases.Set(&j.release, past.Start)
		return
	case !j.ghost:
		j.ghost, j.begun, j.state, j.start = true, true, Running, c.now
		c.stirred = c.kin.started(j, c.now, c.stirred)
		if o := j.Options(); o.Throttle > 0 {
			c.kin.admit(j, o)
		}
		if end <= c.config.From {
			c.releases.Set(&j.release, max(end, c.now))
		}
	case c.now >= end:
		c.unhold(j)
		j.state = stateOf(j.spec.Fate.Ending, Completed)
		c.conclude(j, c.now, false, "")
	default:
		return
	}
	if h, ok := c.config.Policy.(Historian); ok {
		h.Recall(c, j)
	}
}

// open begins the run at Config.From: what was running is placed, and the policy learns of all that waits.
func (c *Cluster) open() {
	c.opened, c.upset = true, true
	jobs := slices.AppendSeq(slices.Clone(c.held), c.queue.walk)
	slices.SortFunc(jobs, func(a, b *Job) int { return cmp.Compare(a.index, b.index) })
	c.submitted, c.withdrawn, c.arrived = c.submitted[:0], c.withdrawn[:0], slices.AppendSeq(c.arrived[:0], c.queue.walk)
	var homeless []*Job
	for _, j := range jobs {
		j.wait.reading, j.wait.totals, j.wait.booked = *j.demand.reading(c.now), totals{}, 0
		j.wait.book(BeforeRun, c.now.Sub(j.Submit()))
		if j.extra == nil || !j.ghost {
			c.submitted = append(c.submitted, j)
			if j.watched && j.extra != nil && j.held {
				c.tellReason(j)
			}
			continue
		}
		c.unhold(j)
		j.wait.totals[BeforeRun], j.wait.booked = 0, j.wait.booked&^(1<<BeforeRun)
		j.wait.book(BeforeRun, j.start.Sub(j.Submit()))
		if nodes := j.spec.Fate.Past.Nodes; nodes == nil || !c.settleOn(j, nodes) {
			homeless = append(homeless, j)
		}
	}
	for _, j := range homeless {
		if !c.settleOn(j, nil) {
			j.state = Rejected
			c.conclude(j, c.now, false, "it was running when the run began, and the cluster has no room for it beside the others")
			if h, ok := c.config.Policy.(Historian); ok {
				h.Recall(c, j)
			}
		}
	}
}

// settleOn starts the ghost j on all those nodes, or with nil on the first that hold it. Outages do not stand in its way.
func (c *Cluster) settleOn(j *Job, nodes []int) bool {
	free := c.free.Clone()
	for node := range free.nodes {
		free.setClosed(node, false)
	}
	anywhere := *j.demand
	if nodes != nil {
		anywhere.nodes = nil // a partition may have lost the node since
	}
	a := spreadOver(free, &anywhere, nodes)
	if a == nil {
		return false
	}
	j.allocation, j.ghost = a, false
	j.allocation.sortByNode()
	c.free.apply(j.allocation, -1)
	c.moves.forget()
	c.changed(j.allocation)
	c.run(j, j.start)
	return true
}

// spreadOver gives d its parts on the nodes, or else as many units on each as it has room for. It returns nil if neither fits.
func spreadOver(free *Pool, d *Demand, nodes []int) (a Allocation) {
	exact := nodes != nil
	for node := 0; !exact && node < free.Len(); node++ {
		nodes = append(nodes, node)
	}
	count, wanted := 0, 0
	for _, part := range d.parts {
		wanted += part.Nodes
		for _, node := range nodes {
			if count < wanted && !a.Has(node) && free.Holds(node, d, part.Each) {
				a, count = free.Claim(a, node, d, part.Each), count+1
			}
		}
	}
	if count == wanted && (!exact || count == len(nodes)) {
		return a
	}
	if !exact && !d.scattered {
		return nil
	}
	a, left := nil, d.units
	for i, node := range nodes {
		take := min(free.Room(node, d), left)
		if exact { // leave a unit for each later node
			take = min(take, max(left-(len(nodes)-1-i), 1))
		}
		if take > 0 {
			a, left = free.Claim(a, node, d, d.unit.Times(take)), left-take
		}
	}
	if left > 0 {
		return nil
	}
	return a
}
