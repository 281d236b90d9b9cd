package slurm

import (
	"cmp"
	"slices"

	"dryrack.example/dryrack/sim"
)

// queue holds the eligible jobs in Slurm's order.
type queue struct {
	entries []*entry
	inLane  []int
	// version changes with the entries and their order.
	version int
	// plain says that the order is the engine's too, and that a job's demand and limit tell whether it could start.
	plain bool
	// stale says that an entry anywhere may belong to a job that no longer waits.
	stale bool
	// sleepers are requeued jobs, in the order in which they become eligible.
	sleepers []*task
}

// compare is negative if a goes before b.
func (s *state) compare(a, b *entry) int {
	if s.bySubmission {
		return cmp.Or(cmp.Compare(a.job.Index(), b.job.Index()), a.lane-b.lane)
	}
	if a.qos != b.qos && s.preemptType == "qos" {
		if first := preempts(a.qos, b.qos); first != preempts(b.qos, a.qos) {
			return map[bool]int{true: -1, false: +1}[first]
		}
	}
	if a.lane != b.lane {
		tiers := b.partition.Tier - a.partition.Tier
		if tiers != 0 && s.preemptType == "partition_prio" {
			return tiers
		}
		if c := cmp.Or(min(len(b.reservation), 1)-min(len(a.reservation), 1), tiers); c != 0 {
			return c
		}
	}
	if a.priority != b.priority {
		return cmp.Compare(b.priority, a.priority)
	}
	if a.task == b.task {
		return slices.Index(a.entries, a) - slices.Index(b.entries, b)
	} else if a.queued != b.queued {
		return cmp.Compare(a.queued, b.queued)
	}
	return cmp.Compare(a.job.Index(), b.job.Index())
}

// enqueue makes t visible to the schedulers.
func (s *state) enqueue(t *task) {
	q := &s.queue
	t.waiting, q.version = true, q.version+1
	if len(q.entries) == 0 {
		q.plain = true
	}
	first := len(q.entries)
	for _, e := range t.entries {
		if e.priority == 0 || !t.requeued || s.lastTick >= t.queued { // a requeued job keeps its own until the next calculation
			e.priority = s.priorityOf(e)
		}
		at := len(q.entries)
		if at > 0 && s.compare(e, q.entries[at-1]) < 0 {
			at, _ = slices.BinarySearchFunc(q.entries, e, s.compare)
		}
		q.plain = q.plain && at == len(q.entries) && (at == 0 || !s.c.Before(t.job, q.entries[at-1].job)) &&
			e.over == nil && e.ledger == nil && e.limit == e.fullLimit && e.limit == plannedLimit(t.job.Limit())
		q.entries, q.inLane[e.lane], first = slices.Insert(q.entries, at, e), q.inLane[e.lane]+1, min(first, at)
	}
	s.greet(t, first)
}

// dequeue marks t's entries for the next sweep.
func (s *state) dequeue(t *task) {
	t.waiting, s.queue.version = false, s.queue.version+1
	for _, e := range t.entries {
		s.queue.inLane[e.lane]--
	}
	s.queue.stale = s.queue.stale || len(t.entries) > 1
}

// sweep drops the entries that were dequeued, all of which are among the first count unless the queue is stale.
// It shifts the front of the queue, never its long tail.
func (q *queue) sweep(count int) {
	if q.stale {
		count, q.stale = len(q.entries), false
	}
	to := count
	for _, e := range slices.Backward(q.entries[:count]) {
		if e.waiting {
			to--
			q.entries[to] = e
		}
	}
	clear(q.entries[:to])
	q.entries = q.entries[to:]
}

// putToSleep keeps a requeued job out of the queue for a while. It counts as submitted anew.
func (s *state) putToSleep(t *task, now seconds) {
	t.queued, t.eligible, t.reason, t.requeued = now, now+s.requeueDelay+1, sim.BeginTime, true
	s.queue.sleepers = append(s.queue.sleepers, t)
	s.c.Wait(t.job, sim.BeginTime)
	s.c.Note(t.job, sim.Note{Kind: sim.NoteReason, Name: "BeginTime", Text: "it was requeued"})
}

func (s *state) wakeSleepers(now seconds) {
	for q := &s.queue; len(q.sleepers) > 0 && q.sleepers[0].eligible <= now; q.sleepers = q.sleepers[1:] {
		if t := q.sleepers[0]; !t.job.State().Ended() {
			s.enqueue(t)
		}
	}
}

// reorder gives all waiting jobs their priorities as of the last tick.
func (s *state) reorder() {
	q := &s.queue
	for _, e := range q.entries {
		if fresh := s.priorityOf(e); fresh > e.priority || !s.onlyRises {
			e.priority = fresh
		}
	}
	if slices.IsSortedFunc(q.entries, s.compare) {
		return
	}
	slices.SortFunc(q.entries, s.compare)
	q.version, q.plain = q.version+1, false
	s.demote()
}
