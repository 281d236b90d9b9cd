package slurm

import "dryrack.example/dryrack/policies/slurm/internal/limit"

// memory lets a backfill pass skip work whose result is known. In a long queue most jobs
// are dropped just as the one before was, and most passes repeat the one before.
type memory struct {
	// revision changes whenever the plan or the running jobs do.
	revision int
	// steadyUntil is the first time at which this pass, from the same state, might go another way.
	steadyUntil seconds
	fruitless   fruitless
}

// stamp tells states apart.
type stamp struct{ changes, queue int }

func (s *state) stamp() stamp { return stamp{s.changes(), s.queue.version} }

// fruitless is a pass that started nothing. Another from the same state, before until, would do the same.
type fruitless struct {
	stamp stamp
	until seconds
	// raised is known only if the pass went far enough to have answered it.
	raised, answered bool
}

// drops lists the limits with which jobs of one shape were dropped from one version of the plan.
type drops struct {
	version int
	limits  []drop
}

type drop struct {
	limit  seconds
	lane   int
	ledger *limit.Ledger
	tested bool
}

// mostDrops keeps the list quick to search. Users' limits cluster on a few values.
const mostDrops = 16

func (m *memory) forgetDrops() { m.revision++ }

func (m *memory) noteDrop(e *entry, sh *shape, tested bool) {
	d := &sh.drops
	if d.version != m.revision {
		d.version, d.limits = m.revision, d.limits[:0]
	}
	if len(d.limits) < mostDrops {
		d.limits = append(d.limits, drop{e.limit, e.lane, e.nodeLimits(), tested})
	}
}

// droppedAlike drops e if a job of its shape and limit was dropped from this same plan.
func (b *backfill) droppedAlike(e *entry, sh *shape) bool {
	if d := &sh.drops; d.version == b.revision && !b.thorough {
		for _, earlier := range d.limits {
			if earlier.limit == e.limit && earlier.lane == e.lane && earlier.ledger == e.nodeLimits() && e.reservation == "" {
				if earlier.tested {
					b.tested++
				}
				return true
			}
		}
	}
	return false
}

// The time enters a pass in few places. Each lowers steadyUntil to when its comparison would turn.

func (m *memory) steadyBefore(t seconds) { m.steadyUntil = min(m.steadyUntil, t) }

func (b *backfill) beginSteady() {
	if b.steadyUntil = never; b.minAgeReserve > 0 || b.minPriorityReserve > 0 {
		b.steadyBefore(b.now)
	}
	if len(b.reservations) > 0 {
		b.steadyBefore(b.reservations[0].start - b.window - b.longest)
	}
	if len(b.running) > 0 { // a job past its limit is planned from the time of the pass
		b.steadyBefore(b.running[0].end)
	}
}

// steadyFor takes in a reservation: the plan's beginning must not reach it, and the plan's end must stay on the same side of both its ends.
func (b *backfill) steadyFor(from, to seconds) {
	b.steadyBefore(from)
	for _, edge := range [...]seconds{from, to} {
		if edge >= b.plan.end() {
			b.steadyBefore(edge - b.window)
		}
	}
}
