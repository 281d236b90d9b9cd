package slurm

import (
	"time"

	"dryrack.example/dryrack/internal/bitset"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// hope is the first job still to come in a pass that could start under the plan so far.
// Reservations only ever take such chances away, so a pass without one can stop.
type hope struct {
	job   *sim.Job
	shape *shape
}

// dashIfOn forgets the hope if one of the newly reserved nodes could have served it.
func (h *hope) dashIfOn(reserved bitset.Set) {
	if h.job != nil && h.shape.views[len(h.shape.views)-1].usable.CountBoth(reserved) > 0 {
		*h = hope{}
	}
}

// hopeFrom reports whether any job from queue position i on might start in this pass.
func (b *backfill) hopeFrom(i int) bool {
	next := b.queue[i].job
	if b.hope.job != nil && !b.c.Before(b.hope.job, next) {
		return true
	}
	b.hope = hope{}
	for _, d := range b.c.Demands() {
		if !b.c.Fits(d) {
			continue
		}
		sh := b.shapeOf(d)
		longest := b.longestNow(sh)
		if d == next.Demand() && next.Limit() <= longest {
			b.hope = hope{next, sh}
			break
		}
		if j := b.c.Next(d, next, longest); j != nil && (b.hope.job == nil || b.c.Before(j, b.hope.job)) {
			b.hope = hope{j, sh}
		}
	}
	return b.hope.job != nil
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
