package slurm

import (
	"dryrack.example/dryrack/internal/bitset"
	"dryrack.example/dryrack/sim"
)

type mainScratch struct {
	open, within, nodes bitset.Set
	// looked counts the jobs of each lane, or is closedLane.
	looked []int
	// heads are the jobs that closed the lanes in the latest pass to do so.
	heads []*entry
}

const closedLane = -1

func newMainScratch(nodes, lanes int) mainScratch {
	return mainScratch{bitset.New(nodes), bitset.New(nodes), bitset.New(nodes), make([]int, lanes), make([]*entry, lanes)}
}

// mainPass walks the queue and starts what fits now. The first job that does not
// fit closes its partition and withdraws those nodes from all others.
// It reports whether a job started.
func (s *state) mainPass(now seconds, wholeQueue bool) bool {
	m, q := &s.main, &s.queue
	copy(m.open, s.up)
	s.removeCleaning(m.open, now)
	for _, node := range s.exiting {
		m.open.Remove(node)
	}
	clear(m.looked)
	s.passes++
	i, depth, started, left := 0, 0, 0, 0
	for _, count := range q.inLane {
		left += min(count, 1)
	}
	for ; i < len(q.entries) && left > 0; i++ {
		e := q.entries[i]
		if m.looked[e.lane] == closedLane || !e.waiting || e.array != nil && e.array.during(s.passes).stuck && len(e.entries) == 1 {
			continue
		}
		if depth++; !wholeQueue && depth > s.queueDepth || reached(started, s.maxMain) {
			break
		}
		m.looked[e.lane]++
		blocked := s.tryNow(e, now)
		if !e.waiting {
			started++
		} else if e.array != nil {
			e.array.stuck = true
		}
		if blocked || reached(m.looked[e.lane], s.partitionDepth) {
			m.looked[e.lane] = closedLane
			left--
		}
	}
	if started > 0 {
		q.sweep(i)
	}
	return started > 0
}

// tryNow starts e if it can, and reports whether it blocks its lane instead.
func (s *state) tryNow(e *entry, now seconds) (blocks bool) {
	m := &s.main
	if !s.confine(m.within, s.up, e, now) {
		s.explain(e, sim.BeginTime)
		return false
	}
	if s.stopper(e) != nil {
		s.explain(e, sim.Limit)
		return s.limitStops && s.block(e)
	}
	m.nodes.SetBoth(m.within, m.open)
	e.keepToLimits(m.nodes)
	s.bar(m.nodes, e, now, now+e.limit)
	s.spareSuspended(m.nodes, e)
	switch {
	case s.fitsNow(e.shape, m.nodes):
		s.choose(e, e.shape, m.nodes, -1)
	case e.over != nil && s.exposed > 0 && s.fitsNow(e.over, m.nodes):
		if !s.makeRoom(e, m.nodes, now) {
			return s.block(e)
		}
	default:
		return s.wait(e, now)
	}
	s.start(e, now, e.stretch(now, s.clearUntil(s.selector.chosen, e)), "main")
	return false
}

// wait reports whether e, which does not fit, blocks its lane. It does not if advance reservations
// leave it too few nodes. It does if those that it lacks are down.
func (s *state) wait(e *entry, now seconds) (blocks bool) {
	m := &s.main
	copy(m.nodes, m.within)
	barred := s.bar(m.nodes, e, now, now+e.limit) != nil
	if barred && s.fitsNow(e.shape, m.within) && !s.fitsNow(e.shape, m.nodes) {
		s.explain(e, sim.AdvanceReservation)
	} else if e.reason >= sim.Limit || e.reason == sim.AdvanceReservation {
		s.explain(e, sim.Priority)
	}
	if barred && !s.allUp {
		s.confine(m.nodes, s.all, e, now)
		s.bar(m.nodes, e, now, now+e.limit)
	}
	if !s.mayReserve(e, now) || barred && !s.couldFit(e.shape, m.nodes) {
		return false
	}
	if o := e.job.Options(); o.Only != "" { // it holds back only its own nodes
		s.refreshCapable(e.shape)
		m.open.RemoveAll(e.shape.views[len(e.shape.views)-1].capable)
		return false
	}
	s.lead(e)
	return s.block(e)
}

func (s *state) block(e *entry) bool {
	if e.reservation == "" {
		s.main.open.RemoveAll(e.partition.nodes)
	}
	return true
}

// stretch returns the longest limit that e may have if it must end by until.
func (e *entry) stretch(now, until seconds) seconds {
	return max(min(e.fullLimit, (until-now)/minute*minute), e.limit)
}

// reached reports whether count has reached a cap, of which 0 is none.
func reached(count, limit int) bool { return limit > 0 && count >= limit }
