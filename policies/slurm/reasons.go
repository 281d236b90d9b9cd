package slurm

import (
	"slices"

	"dryrack.example/dryrack/internal/bitset"
	"dryrack.example/dryrack/sim"
)

// Each job has two accounts of its wait. Its sim.Reason is the cause, which every run totals, so it must
// not depend on what a pass skips. Its note is what squeue would show, and is made only for a record.

func (s *state) explain(e *entry, reason sim.Reason) {
	if e.reason != reason {
		s.restate(e, reason)
	}
}

func (s *state) restate(e *entry, reason sim.Reason) {
	if e == e.entries[0] {
		e.reason = reason
		s.c.Wait(e.job, reason)
	}
}

// reach is how far down the queue a job that fits waits only for a pass.
func (s *state) reach() int {
	if s.builtin {
		return 1
	}
	return s.maxTest
}

// greet gives its first reason to a job that joined the queue at that place.
func (s *state) greet(t *task, place int) {
	e := t.entries[0]
	switch t.reason = sim.BeforeRun; { // whatever the engine had it as
	case s.stopper(e) != nil:
		s.explain(e, sim.Limit)
	case place < s.reach():
		s.explain(e, sim.SchedulerCycle)
	default:
		s.explain(e, sim.Priority)
	}
	s.c.Note(t.job, sim.Note{Kind: sim.NoteReason, Name: "None"})
}

// lead notes that e closed its lane. If no other lane took its nodes, it waits only for a pass once it fits.
func (s *state) lead(e *entry) {
	m := &s.main
	if old := m.heads[e.lane]; old != nil && old != e && old.waiting && old.reason == sim.SchedulerCycle && s.builtin {
		s.explain(old, sim.Priority)
	}
	if m.heads[e.lane] = e; e.reason == sim.AdvanceReservation {
		return
	}
	if m.within.CountBoth(m.open) == m.within.Count() {
		s.explain(e, sim.SchedulerCycle)
	} else if s.builtin {
		s.explain(e, sim.Priority)
	}
}

// demote takes the hope of a pass from the jobs that a new order has put out of reach.
func (s *state) demote() {
	for _, e := range s.queue.entries[min(s.reach(), len(s.queue.entries)):] {
		if (e.reason == sim.SchedulerCycle || e.reason == sim.Reservation) && !slices.Contains(s.main.heads, e) {
			s.explain(e, sim.Priority)
		}
	}
}

// explainLimits says of all waiting jobs whether a limit stops them.
func (s *state) explainLimits() {
	if !s.enforceLimits || s.limitsExplainedAt == s.changes() {
		return
	}
	s.limitsExplainedAt = s.changes()
	for i, e := range s.queue.entries {
		switch stopped := s.stopper(e) != nil; {
		case stopped:
			s.explain(e, sim.Limit)
		case e.reason == sim.Limit && i < s.reach():
			s.explain(e, sim.SchedulerCycle)
		case e.reason == sim.Limit:
			s.explain(e, sim.Priority)
		}
	}
}

// explainWaits states what holds back each job within the pass's reach when it fits.
// One that fits now was refused for a reservation; any other must wait for the next pass.
func (b *backfill) explainWaits() {
	if b.stamp() == b.explainedAt && len(b.reservations) == 0 {
		return
	}
	b.explainedAt = b.stamp()
	b.caps.reset()
	reach, free := b.maxTest, b.c.Free().Total()
	for i, e := range b.queue.entries {
		if reach == 0 {
			return
		}
		if e.reservation != "" && b.active(e.reservation, b.now) == nil {
			b.explain(e, sim.BeginTime)
			continue
		}
		if b.stopper(e) != nil {
			b.explain(e, sim.Limit)
			continue
		}
		switch reach--; {
		case !b.caps.admit(e):
			b.explain(e, sim.Priority)
		case !free.Covers(e.shape.demand.Total()) || !b.c.Fits(e.shape.demand): // the first spares most calls
			b.explain(e, sim.SchedulerCycle)
		case b.barrier(e, b.now) != nil:
			b.explain(e, sim.AdvanceReservation)
		case i > 0:
			b.explain(e, sim.Reservation)
		default:
			b.explain(e, sim.SchedulerCycle)
		}
	}
}

// barrier returns the advance reservation without which e would fit now, or nil.
func (s *state) barrier(e *entry, now seconds) *reservation {
	if nodes := s.main.nodes; len(s.reservations) > 0 && s.confine(nodes, s.up, e, now) && s.fitsNow(e.shape, nodes) {
		if first := s.bar(nodes, e, now, now+e.limit); first != nil && !s.fitsNow(e.shape, nodes) {
			return first
		}
	}
	return nil
}

// booking is a backfill reservation, kept for the record.
type booking struct {
	job   *sim.Job
	from  seconds
	nodes bitset.Set
}

// label notes each waiting job's reason as squeue would show it after a pass.
func (s *state) label(now seconds, bookings []booking) {
	var heads []*entry
	for _, e := range s.queue.entries {
		n := s.obstacle(e, now)
		if n.Name == "" {
			ahead := slices.IndexFunc(heads, func(h *entry) bool { return h.lane == e.lane })
			if ahead < 0 {
				ahead = slices.IndexFunc(heads, func(h *entry) bool { return h.partition.nodes.CountBoth(e.partition.nodes) > 0 })
			}
			if n.Name = "Resources"; ahead >= 0 {
				n.Name, n.Other = "Priority", heads[ahead].job
			}
			if !slices.ContainsFunc(heads, func(h *entry) bool { return h.lane == e.lane }) {
				heads = append(heads, e)
			}
		}
		if !s.c.Watched(e.job) || e != e.entries[0] {
			continue
		}
		if n.Kind = sim.NoteReason; e.reason == sim.Reservation && s.c.Fits(e.shape.demand) {
			s.refreshUsable(e.shape)
			if at := slices.IndexFunc(bookings, func(k booking) bool {
				return k.job != e.job && k.job.State() == sim.Pending && k.from <= now+e.limit && k.nodes.CountBoth(e.shape.views[0].usable) > 0
			}); at >= 0 {
				n.Other = bookings[at].job
			}
		}
		if r := s.barrier(e, now); r != nil && n.Text == "" {
			n.Text = "reservation " + r.name
		}
		s.c.Note(e.job, n)
	}
}

// obstacle returns the reason of a job that the main scheduler passes over, or none.
func (s *state) obstacle(e *entry, now seconds) sim.Note {
	nodes := s.main.nodes
	if !s.confine(nodes, s.up, e, now) {
		return sim.Note{Name: "Reservation", Text: "reservation " + e.reservation}
	}
	if g := s.stopper(e); g != nil {
		return sim.Note{Name: g.Name, Text: g.String()}
	}
	if !s.allUp && !s.couldFit(e.shape, nodes) {
		return sim.Note{Name: "ReqNodeNotAvail", Text: "nodes that it needs are down"}
	}
	if r := s.bar(nodes, e, now, now+e.limit); r != nil && !s.couldFit(e.shape, nodes) {
		return sim.Note{Name: "ReqNodeNotAvail", Text: "reservation " + r.name}
	}
	return sim.Note{}
}
