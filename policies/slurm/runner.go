package slurm

import (
	"cmp"
	"slices"
	"time"

	"dryrack.example/dryrack/internal/bitset"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/slurm/internal/limit"
	"dryrack.example/dryrack/sim"
)

// limitCheck is how often the controller looks for jobs past their limits.
const limitCheck seconds = 30

// runners are the running jobs, in order of planned end, and the same by node.
type runners struct {
	running  []*runner
	onNode   [][]*runner
	numbered bool // runner.at is up to date
}

// runner is a running job.
type runner struct {
	end, kill seconds
	at        int // its index in running
	nodes     []int
	// sole is its node, or -1 if it has several.
	sole int

	entry      *entry
	start      seconds
	limit      time.Duration // the job's, as it was when end was planned
	allocation sim.Allocation
	use        limit.Use
	charge     float64 // to fair-share, for each second

	mode models.PreemptMode
	// safeUntil is when it may first be preempted, and evictAt when it will be, or 0.
	safeUntil, evictAt seconds
	evictor            *sim.Job
}

func compareRunners(a, b *runner) int {
	if a.end != b.end {
		return cmp.Compare(a.end, b.end)
	}
	return cmp.Compare(a.entry.job.Index(), b.entry.job.Index())
}

// newRunner plans e's run from start, with that limit.
func (s *state) newRunner(e *entry, start, limit seconds) *runner {
	r := &runner{entry: e, start: start, end: start + limit, kill: never, limit: e.job.Limit()}
	if e.job.Limit() != models.Unlimited || limit != year {
		r.kill = s.clock.next(r.end+e.partition.overTime, limitCheck)
	}
	if own := s.active(e.reservation, start); own != nil && own.end < never {
		r.kill = min(r.kill, s.clock.next(own.end+s.reservationOverRun, limitCheck))
	}
	e.run = r
	return r
}

// start starts e on the nodes that the selector chose. The caller sweeps the queue afterwards.
func (s *state) start(e *entry, now, limit seconds, pass string) {
	s.placed = s.placed[:0]
	for _, pick := range s.selector.picks {
		s.placed = s.pool.Claim(s.placed, pick.node, e.shape.demand, pick.need)
	}
	s.tellPriority(e)
	s.c.Note(e.job, sim.Note{Kind: sim.NoteStarted, Name: pass})
	s.dequeue(e.task)
	s.launch(s.newRunner(e, now, limit), s.placed)
}

func (s *state) launch(r *runner, a sim.Allocation) {
	s.c.Start(r.entry.job, a)
	s.list(r)
	s.pool.Take(r.allocation)
	s.beginCharge(r)
}

// list files r, whose job has its allocation, among the running.
func (s *state) list(r *runner) {
	e := r.entry
	r.allocation = e.job.Allocation()
	if r.nodes, r.sole = r.allocation.AppendNodes(nil), -1; len(r.nodes) == 1 {
		r.sole = r.nodes[0]
	}
	s.file(r)
	s.expose(r)
	if s.tree == nil {
		return
	}
	var held models.Resources
	for i := range r.allocation {
		held = held.Plus(r.allocation[i].Resources)
	}
	if s.hardware.IgnoreCPUs { // none are allocated, yet billing goes by them
		held.CPUs = e.use.CPUs
	}
	if r.use = s.useOf(e, held, len(r.nodes), r.allocation); e.ledger != nil {
		e.ledger.Run(&r.use, r.nodes, +1)
	}
}

func (s *state) file(r *runner) {
	s.running = insertRunner(s.running, r)
	for _, node := range r.nodes {
		s.onNode[node] = insertRunner(s.onNode[node], r)
	}
	s.touch(r.nodes)
}

func (s *state) unfile(r *runner) {
	at, _ := slices.BinarySearchFunc(s.running, r, compareRunners)
	s.running = slices.Delete(s.running, at, at+1)
	for _, node := range r.nodes {
		at = slices.Index(s.onNode[node], r)
		s.onNode[node] = slices.Delete(s.onNode[node], at, at+1)
	}
	s.touch(r.nodes)
}

// replan takes in that r's job was given more time, as by scontrol update.
func (s *state) replan(r *runner) {
	s.unfile(r)
	r.limit, r.end = r.entry.job.Limit(), s.clock.tick(r.entry.job.Due())
	r.kill = s.clock.next(r.end+r.entry.partition.overTime, limitCheck)
	s.file(r)
}

func (s *state) beginCharge(r *runner) {
	if s.multifactor {
		r.charge = s.billing(r.entry.partition, &r.use) * usageFactor(r.entry.qos)
		s.tree.Start(r.entry.user, r.charge, int64(r.start))
	}
}

func (s *state) endCharge(r *runner, now seconds) {
	if s.multifactor {
		s.tree.End(r.entry.user, r.charge, int64(r.start), int64(now))
	}
}

// stop takes r, whose job has given back its resources, from among the running.
func (s *state) stop(r *runner, now seconds) {
	s.unfile(r)
	s.pool.Give(r.allocation)
	s.endCharge(r, now)
	if l := r.entry.ledger; l != nil {
		l.Run(&r.use, r.nodes, -1)
	}
	if r.mode > models.PreemptOff {
		s.exposed--
	}
	r.entry.run = nil
}

// recall takes in a job's start or end from before the run.
func (s *state) recall(j *sim.Job, now seconds) {
	if t := s.tasks[j]; t != nil {
		s.endCharge(t.run, now)
		s.forget(t)
		return
	}
	e := s.newTask(j).entries[0]
	if e.counted = e.ledger; e.ledger != nil {
		e.ledger.Submit(+1)
	}
	r := s.newRunner(e, now, e.fullLimit)
	r.use = e.use
	s.beginCharge(r)
}

func insertRunner(list []*runner, r *runner) []*runner {
	at, _ := slices.BinarySearchFunc(list, r, compareRunners)
	return slices.Insert(list, at, r)
}

// removeCleaning takes out of nodes those on which a killed job has yet to exit.
func (s *state) removeCleaning(nodes bitset.Set, now seconds) {
	for _, r := range s.running {
		if r.end > now {
			return
		}
		if r.kill <= now {
			for _, node := range r.nodes {
				nodes.Remove(node)
			}
		}
	}
}

func (r *runner) on(nodes bitset.Set) bool {
	if r.sole >= 0 {
		return nodes.Has(r.sole)
	}
	for _, node := range r.nodes { //nolint:modernize // ContainsFunc is not inlined, and this is the hottest loop
		if nodes.Has(node) {
			return true
		}
	}
	return false
}
