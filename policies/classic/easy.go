package classic

import (
	"slices"
	"time"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// EASY is FCFS with aggressive backfill (Lifka, JSSPP 1995). The blocked head is
// promised the shadow time: the earliest at which it fits if running jobs end at
// their limits. A later job starts if it fits now and keeps that promise.
type EASY struct {
	// Choose, if set, takes the place of the run's placement. It returns nil if d does not fit in free. j is the job,
	// or nil where any of demand d is meant. The result need only last until the next call.
	Choose func(c *sim.Cluster, j *sim.Job, d *sim.Demand, free *sim.Pool) sim.Allocation

	future future
	// aside is what is free now and also at the shadow time, beside the head's planned nodes.
	aside      *sim.Pool
	asideStale bool
	// changed lists the nodes on which aside may differ from what is free, until a whole copy would be quicker.
	changed          []int
	planned, ofLeast sim.Allocation
	// settled says that the last pass saw what is free now, and refused every job that waited then.
	settled bool
}

// Schedule implements sim.Policy.
func (e *EASY) Schedule(c *sim.Cluster) {
	if e.aside == nil || c.Upset() {
		e.future, e.aside, e.settled = newFuture(c), c.Free().Clone(), false
	} else {
		for _, j := range c.Ended() {
			e.future.remove(j)
			e.touch(j.Allocation())
		}
	}
	e.settled = e.settled && len(c.Ended())+len(c.Withdrawn()) == 0
	head := c.Head()
	for head != nil && c.Fits(head.Demand()) {
		c.Start(head, e.place(c, head, head.Demand(), c.Free()))
		e.future.add(head)
		e.touch(head.Allocation())
		e.settled = false
		head = c.Head()
	}
	if head == nil {
		return
	}
	if !e.settled || slices.ContainsFunc(c.Arrived(), func(j *sim.Job) bool { return c.Fits(j.Demand()) }) {
		last := e.backfillNext(c, head, head)
		for e.settled = last == nil; last != nil; {
			last = e.backfillNext(c, head, last)
		}
	}
	for _, j := range c.Arrived() {
		if j.State() == sim.Pending {
			c.Wait(j, sim.Reservation) // nothing else holds back a job that fits
		}
	}
	if c.Recording() {
		e.future.seek(head.Demand())
	}
	if c.Recording() && !e.future.hopeless {
		c.Reserve(head, e.future.at, e.place(c, nil, head.Demand(), e.future.pool))
	}
}

// backfillNext starts the first job behind last that can be backfilled, and returns it.
// Jobs with one demand differ only in their limits, so it asks once for each demand.
func (e *EASY) backfillNext(c *sim.Cluster, head, last *sim.Job) *sim.Job {
	e.asideStale = true
	first := c.Search(func(d *sim.Demand) *sim.Job {
		j := c.Next(d, last, models.Unlimited)
		if j == nil {
			return nil
		}
		e.future.seek(head.Demand())
		if gap := e.gap(c); j.Limit() > gap && e.placeBeside(c, head.Demand(), nil, d) == nil {
			return c.Next(d, j, gap)
		}
		return j
	}, func(least, most *sim.Demand) time.Duration {
		if e.future.seek(head.Demand()); e.refusesAll(c, head.Demand(), least, most) {
			return e.gap(c)
		}
		return models.Unlimited
	})
	if first == nil {
		return nil
	}
	if first.Limit() <= e.gap(c) {
		c.Start(first, e.place(c, first, first.Demand(), c.Free()))
	} else if a := e.placeBeside(c, head.Demand(), first, first.Demand()); a != nil {
		c.Start(first, a)
	} else { // its own choice is in the head's way, and that of any job of its demand is not
		c.Start(first, e.placeBeside(c, head.Demand(), nil, first.Demand()))
	}
	e.future.add(first)
	e.touch(first.Allocation())
	return first
}

// refusesAll reports whether no demand of a series, from least to most, has a place beside head. More memory on the same
// nodes is in its way all the more, and a placement that chooses alike for those two is taken to do so between them.
func (e *EASY) refusesAll(c *sim.Cluster, head, least, most *sim.Demand) bool {
	if e.future.hopeless || e.future.lacks(head, least) {
		return !e.future.hopeless
	}
	if !c.Fits(most) || e.placeBeside(c, head, nil, least) != nil {
		return false
	}
	e.ofLeast = append(e.ofLeast[:0], e.place(c, nil, least, c.Free())...)
	return slices.EqualFunc(e.ofLeast, e.place(c, nil, most, c.Free()), func(x, y sim.Share) bool {
		x.Memory = y.Memory
		return x == y
	})
}

func (e *EASY) place(c *sim.Cluster, j *sim.Job, d *sim.Demand, free *sim.Pool) sim.Allocation {
	if e.Choose != nil {
		return e.Choose(c, j, d, free)
	}
	return c.Place(d, free)
}

// gap returns the longest limit that ends by the shadow time. No limit never does.
func (e *EASY) gap(c *sim.Cluster) time.Duration {
	return min(e.future.at.Sub(c.Now()), models.Unlimited-1)
}

// placeBeside returns a place for d now that leaves room for head at the shadow time, or nil.
// It tries the placement's own choice, then its choice away from the head's planned nodes.
func (e *EASY) placeBeside(c *sim.Cluster, head *sim.Demand, j *sim.Job, d *sim.Demand) sim.Allocation {
	then := e.future.pool
	if e.future.hopeless {
		return e.place(c, j, d, c.Free())
	}
	if e.future.lacks(head, d) {
		return nil
	}
	a := e.place(c, j, d, c.Free())
	then.Take(a)
	harmless := then.Fits(head)
	then.Give(a)
	if harmless {
		return a
	}
	if e.asideStale {
		e.asideStale = false
		e.planned = append(e.planned[:0], e.place(c, nil, head, then)...)
		e.refresh(c.Free())
		e.touch(e.planned)
		then.Take(e.planned)
		for i := range e.planned {
			e.aside.Intersect(then, e.planned[i].Node)
		}
		then.Give(e.planned)
	}
	return e.place(c, j, d, e.aside)
}

// wholeCopy is about how many nodes CopyFrom copies in the time that CopyNode takes for one.
const wholeCopy = 16

func (e *EASY) touch(a sim.Allocation) {
	for i := 0; i < len(a) && wholeCopy*len(e.changed) < e.aside.Len(); i++ {
		e.changed = append(e.changed, a[i].Node)
	}
}

// refresh makes aside what is free.
func (e *EASY) refresh(free *sim.Pool) {
	if wholeCopy*len(e.changed) >= free.Len() {
		e.aside.CopyFrom(free)
	} else {
		for _, node := range e.changed {
			e.aside.CopyNode(free, node)
		}
	}
	e.changed = e.changed[:0]
}
