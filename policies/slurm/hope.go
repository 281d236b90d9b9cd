package slurm

import (
	"time"

	"dryrack.example/dryrack/internal/bitset"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// hope is the first job still to come in a pass that could start under the plan so far.
// Reservations and starts only ever take such chances away, so a pass without one can stop.
type hope struct {
	job   *sim.Job
	shape *shape
	// from is a place in the queue before which no job has a chance.
	from int
}

// dashIfOn forgets the hope if one of the newly reserved nodes could have served it.
func (h *hope) dashIfOn(reserved bitset.Set) {
	if h.job != nil && h.shape.views[len(h.shape.views)-1].usable.CountBoth(reserved) > 0 {
		h.job = nil
	}
}

// hopeFrom reports whether any job from queue position i on might start in this pass.
func (b *backfill) hopeFrom(i int) bool {
	switch next := b.queue[i].job; {
	case b.hope.job != nil && !b.c.Before(b.hope.job, next):
	case len(b.c.Demands()) <= b.fewDemands:
		b.hopeByDemand(next)
	default:
		b.hopeByJob(i)
	}
	return b.hope.job != nil
}

// hopeByDemand asks once for each demand, however long the queue.
func (b *backfill) hopeByDemand(next *sim.Job) {
	b.hope.job = nil
	for _, d := range b.c.Demands() {
		if !b.c.Fits(d) {
			continue
		}
		sh := b.shapeOf(d)
		longest := b.longestNow(sh)
		if d == next.Demand() && next.Limit() <= longest {
			b.hope.job, b.hope.shape = next, sh
			return
		}
		if j := b.c.Next(d, next, longest); j != nil && (b.hope.job == nil || b.c.Before(j, b.hope.job)) {
			b.hope.job, b.hope.shape = j, sh
		}
	}
}

// hopeByJob walks the queue once in a pass, which is quicker where most requests differ.
func (b *backfill) hopeByJob(i int) {
	h := &b.hope
	for h.job, h.from = nil, max(h.from, i); h.from < len(b.queue); h.from++ {
		if e := &b.queue[h.from]; b.c.Fits(e.shape.demand) && e.job.Limit() <= b.longestNow(e.shape) {
			h.job, h.shape = e.job, e.shape
			return
		}
	}
}

// longestNow returns a limit above which no job of shape sh can start now.
func (b *backfill) longestNow(sh *shape) time.Duration {
	copy(b.candidates, b.clean)
	for slot := range b.plan.slots() {
		b.candidates.SetBoth(b.candidates, b.plan.free(slot))
		if !b.fitsNow(sh, b.candidates) {
			gap := max(b.plan.edges[slot]-b.now-1, 0)
			return time.Duration(gap-gap%minute) * time.Second
		}
	}
	return models.Unlimited
}
