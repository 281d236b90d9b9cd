package sim

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"dryrack.example/dryrack/internal/ladder"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/internal/timers"
)

// Cluster is what a policy looks at and acts on. Slices that it returns
// are valid until Schedule returns, and must not be changed.
type Cluster struct {
	guard    *guard
	ctx      context.Context
	config   Config
	observer Observer
	order    order
	enforcer Enforcer
	oracle   bool

	now       models.Time
	ends      timers.Heap[*Job]
	wakeUps   timers.Heap[struct{}]
	cancels   timers.Heap[*Job]
	releases  timers.Heap[*Job]
	outages   outages
	failures  failures
	pacing    pacing
	caches    caches
	moves     moves
	opened    bool // Config.From has come
	upset     bool
	admission *admission
	free      *Pool
	changes   uint64 // counts changes to free
	judgedAt  uint64 // the changes at which judgeEach last saw every demand
	gained    []int  // the nodes that got something back at this instant

	queue   queue
	pending int
	demands []*Demand
	emptied []*Demand // those that may have no job waiting
	// bands holds the first banded of demands.
	bands              ladder.Forest[band]
	banded, fewDemands int
	running            []*Job
	arrived            []*Job
	ended              []*Job
	jobs               int
	turns              int

	submitted, withdrawn []*Job
	// stirred are the held jobs that may now be free to join the queue.
	held, stirred []*Job
	kin           kin
	watching      int // waiting jobs that the observer watches
	noOptions     models.Options

	spareLives []*life
	spareJobs  []*Job

	// While a policy walks the queue, the jobs that it moves are only noted.
	walks int
	moved []*Job

	lastReading reading
	outcome     Outcome
	placed      Allocation
	nodes       []int
	err         error
}

// Now returns the simulated time.
func (c *Cluster) Now() models.Time { return c.now }

// Context returns the run's context, for a policy that may block.
func (c *Cluster) Context() context.Context { return c.ctx }

// Epoch returns the Unix time, in seconds, at which the clock reads zero.
func (c *Cluster) Epoch() int64 { return c.config.Epoch }

// Seed returns the run's seed, from which a policy must derive any random choice.
func (c *Cluster) Seed() uint64 { return c.config.Seed }

// Hardware returns the cluster's description. It must not be changed.
func (c *Cluster) Hardware() *models.Cluster { return c.config.Cluster }

// Arrived returns the jobs that joined the queue at this instant: new ones, and those whose
// begin time, dependency or array let them go, or that were requeued by no act of the policy.
func (c *Cluster) Arrived() []*Job { return c.arrived }

// Ended returns the jobs that gave back their resources at this instant. One that was requeued has also Arrived.
func (c *Cluster) Ended() []*Job { return c.ended }

// Submitted returns the jobs that were submitted at this instant and not rejected, held ones too.
func (c *Cluster) Submitted() []*Job { return c.submitted }

// Withdrawn returns the jobs that were cancelled at this instant while they waited or were held.
func (c *Cluster) Withdrawn() []*Job { return c.withdrawn }

// Upset reports whether nodes went down or came back at this instant, a running job was given more time,
// or the run has just begun with jobs already running.
// A policy that keeps a picture of the nodes must then draw it anew.
func (c *Cluster) Upset() bool { return c.upset }

// Free returns what is free now. It is read-only.
func (c *Cluster) Free() *Pool { return c.free }

// Empty returns a new pool of the whole cluster, with nothing running and no node down.
func (c *Cluster) Empty() *Pool { return newPool(c.config.Cluster) }

// Fits reports whether d could start now.
func (c *Cluster) Fits(d *Demand) bool {
	return c.free.total.Covers(d.total) && (d.byTotal || c.shapeFit(d) == fits)
}

// Place returns the placement's choice for d on free, or nil if d does not fit.
// The result is valid until the next call of Place or TryStart.
func (c *Cluster) Place(d *Demand, free *Pool) Allocation {
	if free == c.free && !c.Fits(d) || free != c.free && !free.Fits(d) {
		return nil
	}
	if c.config.Placement == nil {
		panic(badAct("asked for a placement, but the run has none"))
	}
	c.placed = free.PlaceWith(c.placed[:0], c.config.Placement, d)
	return c.placed
}

// PlaceWith appends to the empty a the choice of any placement for d, which must fit.
func (p *Pool) PlaceWith(a Allocation, placement Placement, d *Demand) Allocation {
	if d.scattered {
		if _, scatters := placement.(Scatterer); !scatters {
			return placeSplit(a, placement, d, p)
		}
	}
	return placement.Place(a, d, p)
}

// NumPending returns the number of waiting jobs.
func (c *Cluster) NumPending() int { return c.pending }

// Head returns the first waiting job, or nil.
func (c *Cluster) Head() *Job { return c.queue.next(nil, models.Unlimited, nil) }

// Pending yields the waiting jobs in queue order. Any act is allowed meanwhile;
// a job that is preempted rejoins the queue when the loop ends.
func (c *Cluster) Pending() iter.Seq[*Job] {
	return func(yield func(*Job) bool) {
		c.walks++
		c.queue.walk(yield)
		c.walks--
		c.applyMoves()
	}
}

// Demands returns the distinct demands of the jobs that have waited during this call, in no useful order.
func (c *Cluster) Demands() []*Demand { return c.demands }

// Next returns the first waiting job of demand d (nil for any), behind after in the queue
// (nil for the front), whose time limit is at most limit. It lets backfill skip a long queue.
func (c *Cluster) Next(d *Demand, after *Job, limit time.Duration) *Job {
	if d == nil {
		return c.queue.next(after, limit, c.order)
	}
	return d.queue.next(after, limit, c.order)
}

// Before reports whether a comes before b in queue order.
func (c *Cluster) Before(a, b *Job) bool { return c.order.before(a, b) }

// Running returns a new list of the running jobs, in order of arrival.
func (c *Cluster) Running() []*Job {
	jobs := slices.Clone(c.running)
	slices.SortFunc(jobs, func(a, b *Job) int { return cmp.Compare(a.index, b.index) })
	return jobs
}

// Recording reports whether anyone listens to Reserve and Note. If not, a policy may
// skip planning that cannot start a job. It must decide the same either way.
func (c *Cluster) Recording() bool { return c.watching > 0 }

// enqueue makes j wait.
func (c *Cluster) enqueue(j *Job) {
	d := j.demand
	j.state = Pending
	j.wait.reading, j.wait.reported = *d.reading(c.now), reasonCount
	c.beginWatch(j)
	c.pending++
	d.waiting++
	if !d.listed {
		d.listed, d.listAt, c.demands = true, len(c.demands), append(c.demands, d)
	}
	c.move(j)
}

// dequeue ends j's wait.
func (c *Cluster) dequeue(j *Job, next State) {
	j.state = next
	j.wait.settle(j.demand.reading(c.now))
	c.endWatch(j)
	c.pending--
	if j.demand.waiting--; j.demand.waiting == 0 {
		c.emptied = append(c.emptied, j.demand)
	}
	c.move(j)
}

func (c *Cluster) move(j *Job) {
	switch forgetAbove(j.demand.rung); {
	case c.walks > 0:
		c.moved = append(c.moved, j)
	case j.state == Pending:
		c.queue.insert(j, c.order)
		j.demand.queue.insert(j, c.order)
	default:
		c.queue.remove(j)
		j.demand.queue.remove(j)
	}
}

// applyMoves brings the queues up to date after a walk. Removals come first, since a policy's
// order need not hold for jobs that no longer wait.
func (c *Cluster) applyMoves() {
	if c.walks > 0 {
		return
	}
	for _, j := range c.moved {
		if j.blocks[clusterLink] != nil {
			c.queue.remove(j)
			j.demand.queue.remove(j)
		}
	}
	for _, j := range c.moved {
		if j.state == Pending && j.blocks[clusterLink] == nil {
			c.queue.insert(j, c.order)
			j.demand.queue.insert(j, c.order)
			forgetAbove(j.demand.rung)
		}
	}
	c.moved = c.moved[:0]
}
