package sim

import (
	"time"

	"dryrack.example/dryrack/models"
)

// Search returns the first in queue order of the jobs that pick finds, or nil. Pick returns a waiting job of a demand
// that fits now, or nil, and is not asked of one whose jobs all come too late. Where the demands are many, longest is asked
// for a time limit above which pick finds no job, in any demand of one Series from least to most memory. Neither may act.
func (c *Cluster) Search(pick func(*Demand) *Job, longest func(least, most *Demand) time.Duration) (first *Job) {
	free := c.free.total
	for _, d := range c.demands[c.banded:] {
		if free.Covers(d.total) && (d.byTotal || c.shapeFit(d) == fits) && (first == nil || c.comesBefore(c.Next(d, nil, models.Unlimited), first)) {
			if j := pick(d); c.comesBefore(j, first) {
				first = j
			}
		}
	}
	for _, tree := range c.bands.Trees {
		first = search{pick, longest}.below(c, tree.Root, models.Unlimited, first)
	}
	return first
}

// comesBefore is Before, with nil behind every job.
func (c *Cluster) comesBefore(a, b *Job) bool { return a != nil && (b == nil || c.order.before(a, b)) }

type search struct {
	pick    func(*Demand) *Job
	longest func(least, most *Demand) time.Duration
}

// below returns first, or an earlier job that is picked below n. None there can be, with a longer limit than that.
func (s search) below(c *Cluster, n *rung, limit time.Duration, first *Job) *Job {
	least := n.Least.Value.demand
	if !c.Fits(least) || !c.comesBefore(c.firstWithin(n, limit), first) {
		return first
	}
	if n.IsLeaf() {
		if j := s.pick(least); c.comesBefore(j, first) {
			return j
		}
		return first
	}
	if limit == models.Unlimited {
		limit = s.longest(least, n.Most.Value.demand)
	}
	earlier, later := n.Low, n.High
	if c.comesBefore(c.firstWithin(later, limit), c.firstWithin(earlier, limit)) {
		earlier, later = later, earlier
	}
	return s.below(c, later, limit, s.below(c, earlier, limit, first))
}

// firstWithin returns a job below n before which there is none with at most that limit, or nil if there is none at all.
func (c *Cluster) firstWithin(n *rung, limit time.Duration) *Job {
	for _, step := range c.stairsOf(n) {
		if step.limit <= limit {
			return step.job
		}
	}
	return nil
}

// mostSteps cuts short the stairs of a queue whose limits keep falling. The last step then stands for all limits.
const mostSteps = 32

func (c *Cluster) stairsOf(n *rung) []entry {
	b := &n.Value
	if b.known {
		return b.stairs
	}
	if b.known, b.stairs = true, b.stairs[:0]; n.IsLeaf() {
		for j := c.Next(b.demand, nil, models.Unlimited); j != nil && b.descend(entry{j, j.Limit()}); {
			j = c.Next(b.demand, nil, j.Limit()-1)
		}
		return b.stairs
	}
	for next, other := c.stairsOf(n.Low), c.stairsOf(n.High); len(next)+len(other) > 0; next = next[1:] {
		if len(next) == 0 || len(other) > 0 && c.order.before(other[0].job, next[0].job) {
			next, other = other, next
		}
		b.descend(next[0])
	}
	return b.stairs
}

// descend adds e to the stairs if it is a step down, and reports whether they can go on.
func (b *band) descend(e entry) bool {
	if len(b.stairs) == mostSteps {
		b.stairs[mostSteps-1].limit = 0
		return false
	}
	if len(b.stairs) == 0 || e.limit < b.stairs[len(b.stairs)-1].limit {
		b.stairs = append(b.stairs, e)
	}
	return true
}
