package sim

import (
	"fmt"
	"slices"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/internal/timers"
)

// badAct unwinds a policy that did something wrong; Run turns it into an error.
// Acts return no error because a policy could ignore it and report wrong numbers.
type badAct string

func (c *Cluster) fail(j *Job, format string, args ...any) {
	panic(badAct(fmt.Sprintf("job %q: ", j.spec.ID) + fmt.Sprintf(format, args...)))
}

func (c *Cluster) mustBe(j *Job, state State, act string) {
	if j == nil || j.demand == nil || j.demand.cluster != c {
		panic(badAct(act + " a job that is not of this run"))
	}
	if j.state != state {
		c.fail(j, "%s while %s", act, j.state)
	}
}

// TryStart starts j where the placement chooses, and reports whether it fitted.
func (c *Cluster) TryStart(j *Job) bool {
	c.mustBe(j, Pending, "started")
	if !c.Fits(j.demand) {
		return false
	}
	c.Start(j, c.Place(j.demand, c.free))
	return true
}

// Start starts the waiting job j on a, which it copies.
func (c *Cluster) Start(j *Job, a Allocation) {
	c.mustBe(j, Pending, "started")
	j.allocation = append(j.oneShare[:0], a...)
	j.allocation.sortByNode()
	c.checkShares(j)
	c.checkCovers(j)
	c.free.apply(j.allocation, -1)
	c.checkNotOverdrawn(j)
	c.changed(j.allocation)

	c.dequeue(j, Running)
	j.start, j.runningAt = c.now, len(c.running)
	c.running = append(c.running, j)
	if j.due = models.Never; j.Limit() != models.Unlimited {
		j.due = c.now.Add(max(j.Limit()-j.ran, 0))
	}
	c.setEnd(j)
}

// setEnd sets the timer for the moment at which j gives back its resources.
func (c *Cluster) setEnd(j *Job) {
	end := c.now.Add(j.spec.Duration - j.ran)
	deadline, linger := j.Due(), j.spec.Linger
	if c.enforcer == nil {
		linger = 0
	} else {
		at, grace := c.enforcer.Deadline(j)
		deadline, linger = max(at, c.now), max(min(linger, grace), 0)
	}
	j.killed = models.Never
	if deadline < end {
		j.killed, end = deadline, min(end, deadline.Add(linger))
	}
	c.ends.Set(&j.end, end)
}

// Preempt stops the running job j and returns it to the queue. It keeps its
// progress, and the time that it ran counts towards its limit.
func (c *Cluster) Preempt(j *Job) {
	c.mustBe(j, Running, "preempted")
	c.ends.Cancel(&j.end)
	if j.killed <= c.now { // it was already on its way out
		c.finish(j)
		return
	}
	c.release(j)
	if c.now > j.start {
		j.earlier = append(j.earlier, Period{j.start, c.now, slices.Clone(j.allocation)})
	}
	c.enqueue(j)
}

// Reject removes the waiting job j for good.
func (c *Cluster) Reject(j *Job, why string) {
	c.mustBe(j, Pending, "rejected")
	c.dequeue(j, Rejected)
	c.report(j, c.now, why)
}

// Wait states why j waits whenever it would fit. The reason holds until another is stated.
func (c *Cluster) Wait(j *Job, reason Reason) {
	c.mustBe(j, Pending, "given a reason to wait")
	if reason >= reasonCount {
		c.fail(j, "given the unknown reason %d", uint8(reason))
	}
	if reason != j.wait.stated {
		j.wait.settle(j.demand.clock.read(c.now))
		j.wait.stated = reason
	}
}

// Reserve publishes that the waiting job j is planned to start at start on a.
// A start of models.Never withdraws that. It is for the record and binds nobody.
func (c *Cluster) Reserve(j *Job, start models.Time, a Allocation) {
	c.mustBe(j, Pending, "given a reservation")
	if start < c.now {
		c.fail(j, "given a reservation in the past, at %s", start)
	}
	if c.observer.Reserved == nil {
		return
	}
	c.nodes = a.AppendNodes(c.nodes[:0])
	for _, node := range c.nodes {
		c.checkNode(j, node)
	}
	c.observer.Reserved(c.now, j.spec, start, c.nodes)
}

// WakeAt asks for a call of Schedule at the later time t, if any job is left by then.
func (c *Cluster) WakeAt(t models.Time) {
	if t <= c.now {
		panic(badAct(fmt.Sprintf("asked to be woken at %s, which is not in the future", t)))
	}
	c.wakeUps.Set(&timers.Timer[struct{}]{}, t)
}

// release gives back what the running job j holds.
func (c *Cluster) release(j *Job) {
	j.ran += c.now.Sub(j.start)
	c.free.apply(j.allocation, +1)
	for i := range j.allocation {
		c.gained = append(c.gained, j.allocation[i].Node)
	}
	c.changed(j.allocation)
	last := len(c.running) - 1
	c.running[j.runningAt], c.running[last].runningAt = c.running[last], j.runningAt
	c.running = c.running[:last]
}

// finish ends the running job j.
func (c *Cluster) finish(j *Job) {
	c.release(j)
	j.state = Completed
	if j.killed <= c.now {
		j.state = Timeout
	}
	c.report(j, min(c.now, j.killed), "")
}

func (c *Cluster) changed(a Allocation) {
	c.changes++
	if c.observer.NodeChanged != nil {
		for i := range a {
			c.observer.NodeChanged(c.now, a[i].Node, c.free)
		}
	}
}
