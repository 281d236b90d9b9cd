package slurm

import (
	"cmp"
	"slices"

	"dryrack.example/dryrack/internal/bitset"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// preemption is what the controller keeps about victims.
type preemption struct {
	// exposed counts the running jobs whose mode lets them be preempted.
	exposed int
	// timed are those that are still exempt, or in their grace time.
	timed     []*runner
	suspended []*task
	// exiting are the nodes of the victims whose grace ended at this instant.
	exiting []int
}

// class is what decides whom a job may preempt. The zero class preempts nobody.
type class struct {
	tier int
	qos  *models.QOS
}

// classOf returns e's class, and whether that could ever preempt a job.
func (s *state) classOf(e *entry) (class, bool) {
	switch s.preemptType {
	case "qos":
		return class{qos: e.qos}, e.qos != nil && len(e.qos.Preempts) > 0
	case "partition_prio":
		return class{tier: e.partition.Tier}, slices.ContainsFunc(s.partitions, func(p *partition) bool {
			return p.Tier < e.partition.Tier && cmp.Or(p.PreemptMode, s.preemptMode) > models.PreemptOff && p.nodes.CountBoth(e.partition.nodes) > 0
		})
	}
	return class{}, false
}

func (c class) evicts(r *runner) bool {
	if r.mode <= models.PreemptOff || r.safeUntil > 0 {
		return false
	}
	if c.qos != nil {
		return preempts(c.qos, r.entry.qos)
	}
	return c.tier > r.entry.partition.Tier
}

// expose settles how and from when r can be preempted.
func (s *state) expose(r *runner) {
	e, exempt := r.entry, s.exemptTime
	switch {
	case s.preemptType == "partition_prio":
		r.mode = cmp.Or(e.partition.PreemptMode, s.preemptMode)
	case s.preemptType == "qos" && e.qos != nil:
		r.mode = cmp.Or(e.qos.PreemptMode, s.preemptMode)
	}
	if r.mode <= models.PreemptOff {
		return
	}
	for _, q := range []*models.QOS{e.qos, e.partition.qos} {
		if q != nil && q.ExemptTime > 0 {
			exempt = wholeSeconds(q.ExemptTime)
		}
	}
	if s.exposed++; exempt > 0 && r.mode != models.PreemptSuspend {
		r.safeUntil, s.timed = r.start+exempt, append(s.timed, r)
	}
}

// yields returns what preempting r frees of its shares: a suspended job keeps its GPUs and memory.
func (r *runner) yields(shares sim.Allocation) sim.Allocation {
	if r.mode != models.PreemptSuspend {
		return shares
	}
	cpus := make(sim.Allocation, len(shares))
	for i, share := range shares {
		cpus[i] = sim.Share{Node: share.Node, Resources: models.Resources{CPUs: share.CPUs}}
	}
	return cpus
}

func (r *runner) kept() sim.Allocation {
	kept := slices.Clone(r.allocation)
	for i := range kept {
		kept[i].CPUs = 0
	}
	return kept
}

// makeRoom preempts jobs so that e, whose over shape fits on the nodes, can start. It leaves the choice
// of nodes in the selector, and reports whether they are free now: a victim may have a grace time.
func (s *state) makeRoom(e *entry, nodes bitset.Set, now seconds) bool {
	var victims []*runner
	for _, r := range s.running {
		if e.over.class.evicts(r) && r.on(nodes) {
			victims = append(victims, r)
		}
	}
	slices.SortFunc(victims, s.compareVictims)
	// A second try, with the last victim first, can spare some of the others.
	needed := s.takeUntilRoom(e, nodes, victims)
	slices.Reverse(victims[:needed])
	slices.Reverse(victims[1:needed])
	needed = s.takeUntilRoom(e, nodes, victims)
	free := true
	for _, r := range victims[:needed] {
		if !r.on(s.selector.chosen) {
			continue
		}
		if r.evictAt == 0 {
			r.evictAt, r.evictor, s.timed = now, e.job, append(s.timed, r)
			if grace := s.graceOf(r); grace > 0 { // its end is found as a time limit's is
				r.evictAt = s.clock.next(now+grace, limitCheck)
			}
		}
		if r.evictAt <= now {
			s.evict(r, now)
		} else {
			free = false
		}
	}
	return free
}

func (s *state) compareVictims(a, b *runner) int {
	rank := func(r *runner) int {
		if s.preemptType == "qos" {
			return r.entry.qos.Priority
		}
		return r.entry.partition.Tier
	}
	order := cmp.Or(rank(a)-rank(b), len(a.nodes)-len(b.nodes))
	if s.youngestFirst {
		order = cmp.Compare(b.start, a.start)
	}
	return cmp.Or(cmp.Compare(min(b.evictAt, 1), min(a.evictAt, 1)), order, a.entry.job.Index()-b.entry.job.Index())
}

// takeUntilRoom returns how many of the victims, in order, must go for e to fit, and chooses its nodes as if they had.
func (s *state) takeUntilRoom(e *entry, nodes bitset.Set, victims []*runner) (count int) {
	for ; !s.fitsNow(e.shape, nodes); count++ {
		s.pool.Give(victims[count].yields(victims[count].allocation))
		s.touch(victims[count].nodes)
	}
	s.choose(e, e.shape, nodes, -1)
	for _, r := range victims[:count] {
		s.pool.Take(r.yields(r.allocation))
		s.touch(r.nodes)
	}
	return count
}

func (s *state) graceOf(r *runner) seconds {
	switch {
	case r.mode == models.PreemptSuspend:
		return 0
	case s.preemptType == "qos":
		return wholeSeconds(r.entry.qos.GraceTime)
	}
	return wholeSeconds(r.entry.partition.GraceTime)
}

func (s *state) evict(r *runner, now seconds) {
	t := r.entry.task
	s.c.Note(t.job, sim.Note{Kind: sim.NoteStopped, Name: sim.Preempted.String(), Other: r.evictor})
	r.allocation = slices.Clone(r.allocation) // the engine reuses its own
	s.stop(r, now)
	switch o := t.job.Options(); {
	case r.mode == models.PreemptSuspend:
		s.c.Suspend(t.job)
	case r.mode == models.PreemptCancel || o.NoRequeue || o.Interactive:
		s.c.Kill(t.job)
	default:
		s.c.Requeue(t.job)
	}
	switch {
	case t.job.State().Ended():
		s.forget(t)
	case r.mode == models.PreemptSuspend:
		r.end -= now // from here on, what is left of its limit
		t.run, s.suspended = r, append(s.suspended, t)
		s.pool.Take(r.kept())
		s.c.Note(t.job, sim.Note{Kind: sim.NoteReason, Name: "Suspended", Other: r.evictor})
	default:
		s.putToSleep(t, now)
	}
}

// runTimers ends exemptions and grace times. It returns when the next is due.
func (s *state) runTimers(now seconds) seconds {
	next := never
	s.timed = slices.DeleteFunc(s.timed, func(r *runner) bool {
		due := cmp.Or(r.safeUntil, r.evictAt)
		switch {
		case r.entry.run != r || r.entry.job.State() != sim.Running:
		case due > now:
			next = min(next, due)
			return false
		case r.safeUntil > 0:
			r.safeUntil = 0
			s.touch(r.nodes)
		default:
			s.evict(r, now)
			s.exiting = append(s.exiting, r.nodes...)
		}
		return true
	})
	return next
}

// resume lets suspended jobs go on, where their CPUs are free again.
func (s *state) resume(now seconds) {
	s.suspended = slices.DeleteFunc(s.suspended, func(t *task) bool {
		old := t.run
		if slices.ContainsFunc(old.allocation, func(share sim.Share) bool {
			return !s.up.Has(share.Node) || s.pool.Free(share.Node).CPUs < share.CPUs
		}) {
			return false
		}
		s.pool.Give(old.kept())
		s.launch(s.newRunner(old.entry, now, max(old.end, 0)), old.allocation)
		return true
	})
}

// spareSuspended takes out of nodes those on which a job is suspended that e could not have preempted: its CPUs are still its own.
func (s *state) spareSuspended(nodes bitset.Set, e *entry) {
	for _, t := range s.suspended {
		for _, node := range t.run.nodes {
			if e.over == nil || !e.over.class.evicts(t.run) {
				nodes.Remove(node)
			}
		}
	}
}

func (s *state) dropSuspended(t *task) {
	if at := slices.Index(s.suspended, t); at >= 0 {
		s.suspended = slices.Delete(s.suspended, at, at+1)
		s.pool.Give(t.run.kept())
		s.touch(t.run.nodes)
	}
}
