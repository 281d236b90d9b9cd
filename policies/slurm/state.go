package slurm

import (
	"cmp"
	"slices"

	"dryrack.example/dryrack/internal/bitset"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/slurm/internal/fairshare"
	"dryrack.example/dryrack/policies/slurm/internal/limit"
	"dryrack.example/dryrack/sim"
)

// state is what both schedulers know: the queue, the running jobs and the nodes.
type state struct {
	*settings
	site
	c     *sim.Cluster
	clock clock

	tasks   map[*sim.Job]*task
	arrays  map[string]*array
	serials int
	queue   queue
	passes  int
	// longest is the longest limit so far.
	longest seconds

	multifactor, bySubmission, onlyRises, accruesAlways bool

	tree *fairshare.Tree // nil if nothing goes by associations
	book *limit.Book
	// lastTick is when priorities were last worked out.
	lastTick seconds

	runners
	calendar
	preemption

	// pool mirrors what is free. Unlike the cluster's own it can be changed, and changed back.
	pool, empty *sim.Pool
	// touched lists the nodes that changed, so that a view catches up only on those.
	// Its first entry is change number forgotten.
	touched   []int
	forgotten int
	shapes    map[shapeKey]*shape

	all, up, own bitset.Set
	allUp        bool
	selector     selector
	main         mainScratch
	// lent is what was given back to the pool for a moment.
	placed, lent sim.Allocation

	limitsExplainedAt int
}

func newState(c *sim.Cluster, set *settings, k clock) *state {
	nodes, p := c.Free().Len(), &set.priority
	s := &state{
		settings: set, site: newSite(c.Hardware(), set), c: c, clock: k, lastTick: k.started,
		tasks: map[*sim.Job]*task{}, arrays: map[string]*array{}, shapes: map[shapeKey]*shape{}, book: limit.NewBook(),
		multifactor: p.kind == "multifactor", onlyRises: p.flags["INCR_ONLY"], accruesAlways: p.flags["ACCRUE_ALWAYS"],
		pool: c.Free().Clone(), empty: c.Empty(), all: bitset.Full(nodes), up: bitset.Full(nodes), own: bitset.New(nodes), allUp: true,
	}
	s.onNode, s.selector = make([][]*runner, nodes), newSelector(c.Hardware())
	s.calendar = newCalendar(&s.site, k)
	s.bySubmission = s.builtin && !s.multifactor && s.equalPartitions && s.version < roundsEndsUp && s.preemptType != "qos" && len(s.lanes) == 0
	s.queue.inLane = make([]int, len(s.partitions)+len(s.lanes))
	s.main = newMainScratch(nodes, len(s.queue.inLane))
	if s.multifactor || s.enforceLimits || len(s.rules.Associations) > 0 {
		s.tree = fairshare.New(s.rules.Associations, fairshare.Settings{
			HalfLife: int64(p.halfLife), Period: int64(p.period), Classic: p.flags["NO_FAIR_TREE"], Dampening: float64(p.dampening), Reset: p.reset,
		}, int64(k.started))
	}
	return s
}

// advance runs what is due by now on the controller's own timers.
func (s *state) advance(now seconds) {
	if s.multifactor && now >= s.lastTick+s.priority.period {
		s.lastTick = seconds(s.tree.Advance(int64(now)))
		if s.priority.age|s.priority.fairShare != 0 {
			s.reorder()
		}
	}
}

// update takes in what happened at this instant. If the run is opening, that is all that came before.
func (s *state) update(now seconds, opening bool) {
	for _, j := range s.c.Ended() {
		if t := s.tasks[j]; t != nil && t.run != nil { // one can end in the instant in which the run opens
			if t.run.evictAt != 0 && j.State() == sim.Preempted { // a log's victim ends by itself, as its grace does
				s.exiting = append(s.exiting, t.run.nodes...)
			}
			s.stop(t.run, now)
			if t.requeued = true; j.State().Ended() {
				s.forget(t)
			}
		}
	}
	if s.c.Upset() {
		s.redraw(opening)
	}
	for _, j := range s.c.Withdrawn() {
		if t := s.tasks[j]; t != nil {
			if t.waiting {
				s.dequeue(t)
				s.queue.stale = true
			}
			s.dropSuspended(t)
			s.forget(t)
		}
	}
	s.queue.sweep(0)
	for _, j := range s.c.Submitted() {
		if j.State() != sim.Pending {
			s.serials++
		} else if t := s.newTask(j); s.vet(t, !opening) && (s.c.Watched(j) || s.tree != nil && s.tree.Classic) {
			// The classic factor stays as it is when first asked for, so that must not depend on who watches.
			t.eligible = now
			t.entries[0].priority = s.priorityOf(t.entries[0])
			if j.Submit() == s.c.Now() {
				s.tellPriority(t.entries[0])
			}
		}
	}
	for _, j := range s.c.Arrived() {
		switch t := s.tasks[j]; {
		case t == nil: // refused
		case t.parked.Name != "":
			s.c.Wait(j, sim.Limit)
			s.c.Note(j, t.parked)
		case t.requeued:
			s.putToSleep(t, now)
		default:
			if t.eligible = s.clock.tick(j.Eligible()); j.Options().Throttle > 0 && t.array != nil { // a throttle does not stop its tasks' ageing
				t.array.eligible = cmp.Or(t.array.eligible, t.eligible)
				t.eligible = t.array.eligible
			}
			s.enqueue(t)
		}
	}
}

// redraw takes in the nodes that went down or came back and, as the run opens, the jobs already running.
func (s *state) redraw(opening bool) {
	free := s.c.Free()
	for _, j := range s.c.Running() {
		if opening {
			s.list(s.tasks[j].run)
		}
	}
	for _, r := range slices.Clone(s.running) {
		if r.limit != r.entry.job.Limit() {
			s.replan(r)
		}
	}
	s.pool.CopyFrom(free)
	for _, t := range s.suspended {
		s.pool.Take(t.run.kept())
	}
	for node := range free.Len() {
		if s.up.Has(node) != free.Up(node) {
			s.up.Put(node, free.Up(node))
			s.touch([]int{node})
		}
	}
	s.allUp = s.up.Count() == free.Len()
}

func (s *state) touch(nodes []int) {
	s.numbered = false
	if len(s.touched) > 2*len(s.onNode) { // a view this far behind is rebuilt anyway
		s.forgotten += len(s.onNode)
		s.touched = append(s.touched[:0], s.touched[len(s.onNode):]...)
	}
	s.touched = append(s.touched, nodes...)
}

// changes counts the changes to nodes so far.
func (s *state) changes() int { return s.forgotten + len(s.touched) }

// mayReserve reports whether e is old and important enough to hold other jobs back.
func (s *state) mayReserve(e *entry, now seconds) bool {
	return now-e.eligible >= s.minAgeReserve && e.priority >= int64(s.minPriorityReserve)
}

func usageFactor(q *models.QOS) float64 {
	if q == nil {
		return 1
	}
	return q.UsageFactor
}
