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
	// from is a place in the queue before which no job has a chance. It is the hope's own, if that was found by job.
	from int
}

// dashIfOn forgets the hope if one of the newly reserved nodes could have served it.
func (h *hope) dashIfOn(reserved bitset.Set) {
	if h.job != nil && h.shape.views[len(h.shape.views)-1].usable.CountBoth(reserved) > 0 {
		h.job = nil
	}
}

// chance is a limit above which no job of a shape can start in one pass, as of one version of its plan.
type chance struct {
	round, version int
	longest        seconds
}

// hopeFrom reports whether any job from queue position i on might start in this pass.
func (b *backfill) hopeFrom(i int) bool {
	h, next := &b.hope, b.queue.entries[i].job
	switch byDemand := b.queue.plain && len(b.c.Demands()) <= b.fewDemands; {
	case !byDemand && (h.job == nil || h.from < i):
		b.hopeByJob(i)
	case byDemand && (h.job == nil || b.c.Before(h.job, next)):
		b.hopeByDemand(next)
	}
	return h.job != nil
}

// hopeByDemand asks once for each demand, however long the queue.
func (b *backfill) hopeByDemand(next *sim.Job) {
	b.hope.job = nil
	for _, d := range b.c.Demands() {
		if !b.c.Fits(d) {
			continue
		}
		sh, longest := b.shapeOf(d, class{}), models.Unlimited
		if most := b.longestNow(sh); most != never {
			longest = time.Duration(most) * time.Second
		}
		if d == next.Demand() && next.Limit() <= longest {
			b.hope.job, b.hope.shape = next, sh
			return
		}
		if j := b.c.Next(d, next, longest); j != nil && (b.hope.job == nil || b.c.Before(j, b.hope.job)) {
			b.hope.job, b.hope.shape = j, sh
		}
	}
}

// farSight times bf_max_job_test is how far a pass looks for a hope before it simply goes on.
const farSight = 16

// hopeByJob walks the queue once in a pass, in whatever order it is.
func (b *backfill) hopeByJob(i int) {
	h := &b.hope
	for h.job, h.from = nil, max(h.from, i); h.from < len(b.queue.entries); h.from++ {
		e := b.queue.entries[h.from]
		sh := b.planned(e)
		k := &sh.chance
		if h.from-i > farSight*b.maxTest { // the pass itself will most likely end before here
			h.job, h.shape = e.job, sh
			return
		}
		if k.round == b.round && e.limit > k.longest { // a chance only shrinks within a pass
			continue
		}
		if k.round != b.round || k.version != b.revision {
			*k = chance{b.round, b.revision, b.longestNow(sh)}
		}
		if e.limit <= k.longest && e.waiting && b.stopper(e) == nil {
			h.job, h.shape = e.job, sh
			return
		}
	}
}

// longestNow returns a limit above which no job of shape sh can start now.
func (b *backfill) longestNow(sh *shape) seconds {
	copy(b.spare, b.clean)
	for slot := range b.plan.slots() {
		b.spare.SetBoth(b.spare, b.plan.free(slot))
		if !b.fitsNow(sh, b.spare) {
			gap := max(b.plan.edges[slot]-b.now-1, 0)
			return gap - gap%minute
		}
	}
	return never
}
