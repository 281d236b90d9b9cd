package slurm

import (
	"slices"

	"dryrack.example/dryrack/internal/bitset"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// backfill runs backfill passes. Each plans from nothing.
type backfill struct {
	*state
	plan plan
	caps caps
	// within are the nodes that the job being tried may ever use, and unreserved those of them that it could at the trial time.
	within     bitset.Set
	unreserved window
	// candidates is unreserved's own set, or spare if advance reservations bar some of that.
	candidates, spare bitset.Set
	clean             bitset.Set // nodes that can take a job now
	atOnce            bitset.Set
	published         map[*sim.Job]bool // jobs with a published reservation, and whether this pass renewed it
	bookings          []booking

	now             seconds
	tested, started int
	reserved        []int // by partition
	raised, full    bool
	hope            hope
	// round changes with each pass and each eviction.
	round       int
	explainedAt stamp
	memory
}

func newBackfill(s *state) *backfill {
	nodes := len(s.onNode)
	return &backfill{
		state: s, caps: newCaps(s.settings), reserved: make([]int, len(s.partitions)), published: map[*sim.Job]bool{},
		within: bitset.New(nodes), unreserved: newWindow(nodes), spare: bitset.New(nodes), clean: bitset.New(nodes), atOnce: bitset.New(nodes),
	}
}

// pass runs one pass and reports whether it counts as a change, as it does if it starts a
// job or raises a planned start to the trial time. It stops as soon as no further job can
// start, unless that answer is wanted and still open, or reservations are being recorded.
func (b *backfill) pass(now seconds, answerWanted bool) bool {
	q := &b.queue
	if len(q.entries) == 0 {
		return false
	}
	if last := &b.fruitless; last.stamp == b.stamp() && now < last.until && (last.answered || !answerWanted) && !b.thorough {
		return last.raised
	}
	b.begin(now)
	i, answered := 0, true
	for ; i < len(q.entries) && b.tested < b.maxTest && !b.full && !reached(b.started, b.maxStart); i++ {
		if (!answerWanted || b.raised || b.started > 0) && !b.c.Recording() && !b.thorough && !b.hopeFrom(i) {
			answered = b.raised
			break
		}
		b.consider(q.entries[i])
	}
	if b.started > 0 {
		q.sweep(i)
	} else {
		b.fruitless = fruitless{b.stamp(), b.steadyUntil, b.raised, answered}
	}
	b.explainWaits()
	if len(b.published) > 0 {
		b.withdrawLapsed()
	}
	return b.raised || b.started > 0
}

func (b *backfill) begin(now seconds) {
	b.now, b.tested, b.started, b.raised, b.full, b.hope, b.bookings = now, 0, 0, false, false, hope{}, b.bookings[:0]
	b.passes, b.round = b.passes+1, b.round+1
	b.plan.reset(b.floor(now), b.floor(now+b.window), b.up)
	b.forgetDrops()
	b.beginSteady()
	b.caps.reset()
	clear(b.reserved)
	copy(b.clean, b.up)
	b.removeCleaning(b.clean, now)
}

func (b *backfill) floor(t seconds) seconds { return t - t%b.resolution }

// planned returns the shape with which e is planned.
func (b *backfill) planned(e *entry) *shape {
	if e.over != nil && b.exposed > 0 {
		return e.over
	}
	return e.shape
}

// consider tries e, unless something hides it from this pass.
func (b *backfill) consider(e *entry) {
	a := e.array
	if !e.waiting || a != nil && len(e.entries) == 1 && (a.during(b.passes).stuck || a.reserved > 0 && a.reserved >= b.arrayReserve) {
		return
	}
	reserved := false
	if sh := b.planned(e); b.stopper(e) == nil && b.confine(b.within, b.all, e, b.now) && b.caps.admit(e) && !b.droppedAlike(e, sh) {
		e.keepToLimits(b.within)
		reserved = b.try(e, sh)
	}
	if a != nil && reserved {
		a.reserved++
	} else if a != nil && e.waiting {
		a.stuck = true
	}
}

// startNow starts e on the nodes that are free at once. If its victims have a grace time, it reserves their nodes instead.
func (b *backfill) startNow(e *entry) (reserved bool) {
	if b.fitsNow(e.shape, b.atOnce) {
		b.choose(e, e.shape, b.atOnce, -1)
	} else {
		free := b.makeRoom(e, b.atOnce, b.now)
		// What a victim frees can give others a chance again.
		b.hope, b.round = hope{}, b.round+1
		if b.forgetDrops(); !free {
			b.steadyBefore(b.now)
			from, to := b.span(e, b.now)
			return b.reserve(e, b.now, from, to)
		}
	}
	limit := e.limit
	if limit < e.fullLimit {
		limit = e.stretch(b.now, min(b.plan.clearUntil(b.selector.chosen), b.clearUntil(b.selector.chosen, e)))
	}
	b.start(e, b.now, limit, "backfill")
	b.started, b.hope.job = b.started+1, nil
	b.forgetDrops()
	return false
}

func (b *backfill) reserve(e *entry, start, from, to seconds) bool {
	if b.full = b.plan.made >= b.planSlots; b.full {
		return false
	}
	b.plan.reserve(b.selector.chosen, from, to)
	b.reserved[e.partition.number]++
	b.forgetDrops()
	b.hope.dashIfOn(b.selector.chosen)
	if b.c.Recording() {
		b.bookings = append(b.bookings, booking{e.job, from, slices.Clone(b.selector.chosen)})
	}
	if b.c.Watched(e.job) && !b.published[e.job] {
		b.placed = b.placed[:0]
		for _, pick := range b.selector.picks {
			b.placed = append(b.placed, sim.Share{Node: pick.node})
		}
		b.c.Reserve(e.job, b.clock.time(start), b.placed)
		b.published[e.job] = true
	}
	return true
}

// withdrawLapsed withdraws the published reservations that this pass did not renew.
func (b *backfill) withdrawLapsed() {
	renewed := make(map[*sim.Job]bool, len(b.published))
	for _, e := range b.queue.entries {
		if again, had := b.published[e.job]; again {
			renewed[e.job] = false
		} else if had {
			b.c.Reserve(e.job, models.Never, nil)
		}
	}
	b.published = renewed
}
