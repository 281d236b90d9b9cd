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
			o.depth[node] += e.change
			c.free.setClosed(node, o.depth[node] > 0)
			if c.gained = append(c.gained, node); c.observer.NodeChanged != nil {
				c.observer.NodeChanged(c.now, node, c.free)
			}
		}
		if e.change > 0 && e.Kills {
			c.evacuate(e.Nodes)
		}
	}
	c.moves.forget()
	c.changes++
	c.upset = true
}

// evacuate requeues the jobs that run on any of the nodes, or ends those that refuse to be.
func (c *Cluster) evacuate(nodes []int) {
	for _, j := range c.Running() {
		if !slices.ContainsFunc(nodes, j.allocation.Has) {
			continue
		}
		c.note(j, Note{Kind: NoteStopped, Name: NodeFailed.String()})
		if c.ended = append(c.ended, j); j.Options().NoRequeue {
			c.kill(j, NodeFailed)
		} else {
			c.retry(j)
		}
	}
}
