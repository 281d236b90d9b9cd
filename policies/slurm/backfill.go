package slurm

import (
	"dryrack.example/dryrack/internal/bitset"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// backfill runs backfill passes. Each plans from nothing.
type backfill struct {
	*state
	plan       plan
	caps       caps
	candidates bitset.Set
	clean      bitset.Set // nodes that can take a job now
	atOnce     bitset.Set
	published  map[*sim.Job]bool // jobs with a published reservation, and whether this pass renewed it

	now             seconds
	tested, started int
	reserved        []int // by partition
	raised, full    bool
	hope            hope
	explainedAt     stamp
	memory
}

func newBackfill(s *state) *backfill {
	nodes := len(s.onNode)
	return &backfill{
		state: s, caps: caps{s.settings, map[capKey]int{}}, reserved: make([]int, len(s.partitions)),
		candidates: bitset.New(nodes), clean: bitset.New(nodes), atOnce: bitset.New(nodes), published: map[*sim.Job]bool{},
	}
}

// pass runs one pass and reports whether it counts as a change, as it does if it starts a
// job or raises a planned start to the trial time. It stops as soon as no further job can
// start, unless that answer is wanted and still open, or reservations are being recorded.
func (b *backfill) pass(now seconds, answerWanted bool) bool {
	if len(b.queue) == 0 {
		return false
	}
	if last := &b.fruitless; last.stamp == b.stamp() && now < last.until && (last.answered || !answerWanted) {
		return last.raised
	}
	b.begin(now)
	i, answered := 0, true
	for ; i < len(b.queue) && b.tested < b.maxTest && !b.full && !reached(b.started, b.maxStart); i++ {
		if (!answerWanted || b.raised || b.started > 0) && !b.c.Recording() && !b.hopeFrom(i) {
			answered = b.raised
			break
		}
		if e := &b.queue[i]; b.caps.admit(e) && !b.droppedAlike(e) {
			b.try(e)
		}
	}
	if b.started > 0 {
		b.sweep(i)
	} else {
		b.fruitless = fruitless{b.stamp(), b.steadyUntil, b.raised, answered}
	}
	b.explainWaits()
	if b.c.Recording() {
		b.withdrawLapsed()
	}
	return b.raised || b.started > 0
}

func (b *backfill) begin(now seconds) {
	b.now, b.tested, b.started, b.raised, b.full, b.hope = now, 0, 0, false, false, hope{}
	b.plan.reset(b.floor(now), b.floor(now+b.window), b.all)
	b.forgetDrops()
	b.beginSteady()
	b.caps.reset()
	clear(b.reserved)
	copy(b.clean, b.all)
	b.removeCleaning(b.clean, now)
}

func (b *backfill) floor(t seconds) seconds { return t - t%b.resolution }

// try starts e, reserves nodes for it, or drops it for this pass.
func (b *backfill) try(e *entry) {
	sh, counted := e.shape, false
	within := b.partitions[sh.demand.Partition()]
	for trial, slot := b.now, 0; ; {
		retry, beyond := b.plan.narrow(b.candidates, within, slot, trial+e.limit)
		if trial == b.now && beyond < b.plan.slots() {
			b.steadyBefore(b.plan.edges[beyond] - e.limit)
		}
		start, released := never, -1
		if b.candidates.Count() >= sh.nodes {
			if !counted {
				b.tested, counted = b.tested+1, true
			}
			start, released = b.earliestFit(sh)
		}
		if start < trial {
			start, b.raised = trial, true
		}
		if start == b.now {
			b.choose(sh, b.atOnce, -1)
			b.start(e)
			b.started, b.hope.job = b.started+1, nil
			b.forgetDrops()
			return
		}
		if retry > 0 && start > b.plan.edges[retry] {
			trial, slot = b.plan.edges[retry], retry
			continue
		}
		if start > b.now+b.window {
			b.steadyBefore(start - b.window)
			b.noteDrop(e, counted)
			return
		}
		if !b.mayReserve(e, b.now) || reached(b.reserved[sh.demand.Partition()], b.partitionReserve) {
			return
		}
		if released < 0 {
			b.choose(sh, b.atOnce, -1)
		} else {
			b.choose(sh, b.candidates, released)
		}
		from := b.floor(start)
		to := max(b.floor(start+e.limit), from+b.resolution)
		b.steadyFor(from, to)
		if !b.plan.clashes(b.selector.chosen, from, to) {
			b.reserve(e, start, from, to)
			return
		}
		trial, slot = start, b.plan.slotAt(start)
	}
}

// earliestFit returns when sh fits on the candidates, or never, and the last job released by then.
func (b *backfill) earliestFit(sh *shape) (start seconds, released int) {
	b.atOnce.SetBoth(b.candidates, b.clean)
	if b.fitsNow(sh, b.atOnce) {
		return b.now, -1
	}
	if released = b.releases.get(b.state, sh, b.candidates); released < 0 {
		return never, -1
	}
	if start = b.running[released].end; start <= b.now {
		start = max(start+b.killWait+b.overTimeLimit, b.now+1)
	}
	return start, released
}

func (b *backfill) reserve(e *entry, start, from, to seconds) {
	if b.full = b.plan.made >= b.planSlots; b.full {
		return
	}
	b.plan.reserve(b.selector.chosen, from, to)
	b.reserved[e.shape.demand.Partition()]++
	b.forgetDrops()
	b.hope.dashIfOn(b.selector.chosen)
	if b.c.Recording() {
		b.placed = b.placed[:0]
		for _, pick := range b.selector.picks {
			b.placed = append(b.placed, sim.Share{Node: pick.node})
		}
		b.c.Reserve(e.job, b.clock.time(start), b.placed)
		b.published[e.job] = true
	}
}

// withdrawLapsed withdraws the published reservations that this pass did not renew.
func (b *backfill) withdrawLapsed() {
	renewed := make(map[*sim.Job]bool, len(b.published))
	for i := range b.queue {
		j := b.queue[i].job
		if again, had := b.published[j]; again {
			renewed[j] = false
		} else if had {
			b.c.Reserve(j, models.Never, nil)
		}
	}
	b.published = renewed
}

// explainWaits states what holds back each job within the pass's reach when it fits.
// One that fits now was refused for a reservation; any other must wait for the next pass.
func (b *backfill) explainWaits() {
	if b.stamp() == b.explainedAt {
		return
	}
	b.explainedAt = b.stamp()
	b.caps.reset()
	for i := range min(len(b.queue), b.maxTest) {
		switch e := &b.queue[i]; {
		case !b.caps.admit(e):
			b.explain(e, sim.Priority)
		case b.c.Fits(e.shape.demand) && i > 0:
			b.explain(e, sim.Reservation)
		default:
			b.explain(e, sim.SchedulerCycle)
		}
	}
}
