package sim

import (
	"cmp"
	"slices"

	"dryrack.example/dryrack/models"
)

// outages holds the beginnings and ends of outages still to come. They may overlap.
type outages struct {
	edges []outageEdge
	depth []int // by node
}

type outageEdge struct {
	at     models.Time
	change int
	*models.Outage
}

func newOutages(cluster *models.Cluster) (o outages) {
	for i := range cluster.Outages {
		if out := &cluster.Outages[i]; out.From < out.To {
			o.edges = append(o.edges, outageEdge{out.From, +1, out}, outageEdge{out.To, -1, out})
		}
	}
	slices.SortStableFunc(o.edges, func(a, b outageEdge) int { return cmp.Compare(a.at, b.at) })
	o.depth = make([]int, len(cluster.Nodes))
	return o
}

func (o *outages) next() models.Time {
	if len(o.edges) == 0 {
		return models.Never
	}
	return o.edges[0].at
}

// Up reports whether node can take jobs.
func (p *Pool) Up(node int) bool { return !p.nodes[node].closed }

func (c *Cluster) applyOutages() {
	o := &c.outages
	for ; o.next() == c.now; o.edges = o.edges[1:] {
		e := o.edges[0]
		for _, node := range e.Nodes {
			c.changeDepth(node, e.change)
		}
		if e.change > 0 && e.Kills {
			for _, j := range c.runningOn(e.Nodes...) {
				c.evict(j)
			}
		}
	}
}

// changeDepth counts one more reason for node to be down, or one fewer.
func (c *Cluster) changeDepth(node, change int) {
	c.outages.depth[node] += change
	if up := c.outages.depth[node] == 0; up != c.free.Up(node) {
		if c.free.setClosed(node, !up); c.observer.NodeSwitched != nil {
			c.observer.NodeSwitched(c.now, node, up)
		}
	}
	if c.gained = append(c.gained, node); c.observer.NodeChanged != nil {
		c.observer.NodeChanged(c.now, node, c.free)
	}
	c.moves.forget()
	c.changes++
	c.upset = true
}

// runningOn returns the jobs that run on any of the nodes, in order of arrival.
func (c *Cluster) runningOn(nodes ...int) (jobs []*Job) {
	for _, j := range c.running {
		if slices.ContainsFunc(nodes, j.allocation.Has) {
			jobs = append(jobs, j)
		}
	}
	slices.SortFunc(jobs, func(a, b *Job) int { return cmp.Compare(a.index, b.index) })
	return jobs
}
