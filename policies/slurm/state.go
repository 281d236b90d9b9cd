package slurm

import (
	"cmp"
	"slices"

	"dryrack.example/dryrack/internal/bitset"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// limitCheck is how often the controller looks for jobs past their limits.
const limitCheck seconds = 30

// state is what both schedulers know: the queue, the running jobs and the nodes.
type state struct {
	*settings
	c     *sim.Cluster
	clock clock

	queue []entry
	// running is in order of planned end, and onNode holds the same jobs by node.
	running  []*runner
	onNode   [][]*runner
	numbered bool // runner.at is up to date

	// pool mirrors what is free. Unlike the cluster's own it can be changed, and changed back.
	pool *sim.Pool
	// touched lists the nodes that changed, so that a view catches up only on those.
	// Its first entry is change number forgotten.
	touched   []int
	forgotten int
	shapes    map[*sim.Demand]*shape

	all        bitset.Set
	partitions []bitset.Set
	selector   selector
	open       bitset.Set // the main pass's nodes
	looked     []int      // the main pass's count of jobs in each partition
	placed     sim.Allocation
}

// entry is a job in the queue.
type entry struct {
	job    *sim.Job
	shape  *shape
	limit  seconds
	reason sim.Reason
}

// runner is a running job.
type runner struct {
	job       *sim.Job
	end, kill seconds
	nodes     []int
	at        int // its index in running
}

func compareRunners(a, b *runner) int {
	if a.end != b.end {
		return cmp.Compare(a.end, b.end)
	}
	return cmp.Compare(a.job.Index(), b.job.Index())
}

func newState(c *sim.Cluster, set *settings, k clock) *state {
	nodes := c.Free().Len()
	s := &state{
		settings: set, c: c, clock: k,
		onNode: make([][]*runner, nodes), pool: c.Free().Clone(), shapes: map[*sim.Demand]*shape{},
		all: bitset.Full(nodes), open: bitset.New(nodes), selector: newSelector(c.Hardware()),
	}
	for _, p := range c.Hardware().Partitions {
		s.partitions = append(s.partitions, bitset.Of(nodes, p.Nodes))
	}
	if s.partitions == nil {
		s.partitions = []bitset.Set{s.all}
	}
	s.looked = make([]int, len(s.partitions))
	return s
}

// update takes in the jobs that ended and arrived at this instant.
func (s *state) update() {
	for _, j := range s.c.Ended() {
		at, _ := slices.BinarySearchFunc(s.running, &runner{job: j, end: s.plannedEnd(j)}, compareRunners)
		r := s.running[at]
		s.running = slices.Delete(s.running, at, at+1)
		for _, node := range r.nodes {
			at = slices.Index(s.onNode[node], r)
			s.onNode[node] = slices.Delete(s.onNode[node], at, at+1)
		}
		s.pool.Give(j.Allocation())
		s.touch(r.nodes)
	}
	for _, j := range s.c.Arrived() {
		e := entry{job: j, shape: s.shapeOf(j.Demand()), limit: plannedLimit(j.Limit()), reason: sim.Priority}
		if len(s.queue) == 0 || !s.builtin && len(s.queue) < s.maxTest {
			s.explain(&e, sim.SchedulerCycle)
		}
		s.queue = append(s.queue, e)
	}
}

// start starts e on the nodes that the selector chose. The caller sweeps the queue afterwards.
func (s *state) start(e *entry) {
	s.placed = s.placed[:0]
	for _, pick := range s.selector.picks {
		s.placed = s.pool.Claim(s.placed, pick.node, e.shape.demand, pick.need)
	}
	j := e.job
	s.c.Start(j, s.placed)
	e.job = nil
	r := &runner{job: j, end: s.plannedEnd(j), kill: s.killTime(j), nodes: j.Allocation().AppendNodes(nil)}
	s.running = insertRunner(s.running, r)
	for _, node := range r.nodes {
		s.onNode[node] = insertRunner(s.onNode[node], r)
	}
	s.pool.Take(j.Allocation())
	s.touch(r.nodes)
}

func insertRunner(list []*runner, r *runner) []*runner {
	at, _ := slices.BinarySearchFunc(list, r, compareRunners)
	return slices.Insert(list, at, r)
}

// sweep drops the started jobs among the first count. It shifts the front of the queue, never its long tail.
func (s *state) sweep(count int) {
	to := count
	for i := count - 1; i >= 0; i-- {
		if s.queue[i].job != nil {
			to--
			s.queue[to] = s.queue[i]
		}
	}
	clear(s.queue[:to])
	s.queue = s.queue[to:]
}

func (s *state) touch(nodes []int) {
	s.numbered = false
	if len(s.touched) > 2*len(s.onNode) { // a view this far behind is rebuilt anyway
		s.forgotten += len(s.onNode)
		s.touched = slices.Delete(s.touched, 0, len(s.onNode))
	}
	s.touched = append(s.touched, nodes...)
}

// changes counts the changes to nodes so far.
func (s *state) changes() int { return s.forgotten + len(s.touched) }

func (s *state) explain(e *entry, reason sim.Reason) {
	if e.reason != reason {
		e.reason = reason
		s.c.Wait(e.job, reason)
	}
}

func (s *state) plannedEnd(j *sim.Job) seconds {
	return s.clock.tick(j.Start()) + plannedLimit(j.Limit())
}

// killTime returns the first check that finds the running job j past its limit.
func (s *state) killTime(j *sim.Job) seconds {
	if j.Limit() == models.Unlimited {
		return never
	}
	return s.clock.next(s.plannedEnd(j)+s.overTimeLimit, limitCheck)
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

// mayReserve reports whether e has waited long enough to hold other jobs back.
func (s *state) mayReserve(e *entry, now seconds) bool {
	return s.minAgeReserve == 0 || now-s.clock.tick(e.job.Submit()) >= s.minAgeReserve
}
