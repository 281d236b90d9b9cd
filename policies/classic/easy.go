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
	future future
	// aside is what is free now and also at the shadow time, beside the head's planned nodes.
	aside      *sim.Pool
	asideStale bool
	planned    sim.Allocation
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
		}
	}
	e.settled = e.settled && len(c.Ended())+len(c.Withdrawn()) == 0
	head := c.Head()
	for head != nil && c.TryStart(head) {
		e.future.add(head)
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
		c.Reserve(head, e.future.at, c.Place(head.Demand(), e.future.pool))
	}
}

// backfillNext starts the first job behind last that can be backfilled, and returns it.
// Jobs with one demand differ only in their limits, so it asks once for each demand.
func (e *EASY) backfillNext(c *sim.Cluster, head, last *sim.Job) *sim.Job {
	e.asideStale = true
	var first *sim.Job
	for _, d := range c.Demands() {
		if !c.Fits(d) {
			continue
		}
		j := c.Next(d, last, models.Unlimited)
		if j == nil || first != nil && c.Before(first, j) {
			continue
		}
		e.future.seek(head.Demand())
		if gap := e.gap(c); j.Limit() > gap && e.placeBeside(c, head.Demand(), d) == nil {
			j = c.Next(d, j, gap)
		}
		if j != nil && (first == nil || c.Before(j, first)) {
			first = j
		}
	}
	if first == nil {
		return nil
	}
	if first.Limit() <= e.gap(c) {
		c.TryStart(first)
	} else {
		c.Start(first, e.placeBeside(c, head.Demand(), first.Demand()))
	}
	e.future.add(first)
	return first
}

// gap returns the longest limit that ends by the shadow time. No limit never does.
func (e *EASY) gap(c *sim.Cluster) time.Duration {
	return min(e.future.at.Sub(c.Now()), models.Unlimited-1)
}

// placeBeside returns a place for d now that leaves room for head at the shadow time, or nil.
// It tries the placement's own choice, then its choice away from the head's planned nodes.
func (e *EASY) placeBeside(c *sim.Cluster, head, d *sim.Demand) sim.Allocation {
	then := e.future.pool
	if e.future.hopeless {
		return c.Place(d, c.Free())
	}
	if !then.Total().Covers(head.Total().Plus(d.Total())) {
		return nil
	}
	a := c.Place(d, c.Free())
	then.Take(a)
	harmless := then.Fits(head)
	then.Give(a)
	if harmless {
		return a
	}
	if e.asideStale {
		e.asideStale = false
		e.planned = append(e.planned[:0], c.Place(head, then)...)
		e.aside.CopyFrom(c.Free())
		then.Take(e.planned)
		for i := range e.planned {
			e.aside.Intersect(then, e.planned[i].Node)
		}
		then.Give(e.planned)
	}
	return c.Place(d, e.aside)
}
