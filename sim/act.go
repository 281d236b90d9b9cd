package sim

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/internal/timers"
)

// badAct unwinds a policy that did something wrong; Run turns it into an error.
// Acts return no error because a policy could ignore it and report wrong numbers.
type badAct string

type abort struct{ error }

// Abort ends the run with err, after the policy's name and the time. It does not return.
func (c *Cluster) Abort(err error) { panic(abort{err}) }

// Try calls do, and returns the error of a wrong act in it, or nil. The run
// cannot go on after one: the policy must Abort, with whatever it has to add.
func (c *Cluster) Try(do func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			act, ok := cause.(badAct)
			if !ok {
				panic(cause)
			}
			err = errors.New(string(act))
			c.err = c.policyError(cause)
		}
	}()
	do()
	return nil
}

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
	if j.extra != nil && j.held && act != "rejected" {
		c.fail(j, "%s while it is held", act)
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
	if len(a) == 1 {
		j.oneShare[0], j.allocation = a[0], j.oneShare[:]
	} else {
		j.allocation = slices.Clone(a)
		j.allocation.sortByNode()
	}
	c.checkShares(j)
	c.checkCovers(j)
	c.free.apply(j.allocation, -1)
	c.checkNotOverdrawn(j)
	c.moves.add(j.allocation, -1)
	c.changed(j.allocation)

	c.dequeue(j, Running)
	if j.extra != nil && !j.begun {
		c.stirred = c.kin.started(j, c.now, c.stirred)
	}
	c.run(j, c.now)
}

// run lists j, which holds its allocation, as running since start.
func (c *Cluster) run(j *Job, start models.Time) {
	j.start, j.begun, j.runningAt = start, true, len(c.running)
	c.running = append(c.running, j)
	if j.due = models.Never; j.Limit() != models.Unlimited {
		j.due = start.Add(max(j.Limit()-j.ran, 0))
	}
	if start < c.now { // it began before the run, and may be past its limit already
		j.due = max(j.due, c.now.Add(time.Second))
	}
	if j.killed = models.Never; !c.pacing.on && j.spec.Training == nil || start < c.now || !c.beginLegs(j) {
		c.setEnd(j)
	}
}

// setEnd sets the timer for the moment at which j, running at its recorded pace, gives back its resources.
func (c *Cluster) setEnd(j *Job) {
	end := j.start.Add(j.length() - j.ran)
	if deadline, linger := c.deadlineOf(j); deadline < end {
		j.killed, end = deadline, min(end, deadline.Add(linger))
	}
	c.ends.Set(&j.end, end)
}

// deadlineOf returns when the starting job j is to be signalled, and how long it would then take to exit.
func (c *Cluster) deadlineOf(j *Job) (models.Time, time.Duration) {
	if c.enforcer == nil {
		return j.due, 0
	}
	at, grace := c.enforcer.Deadline(j)
	return max(at, c.now), max(min(j.spec.Linger, grace), 0)
}

// Preempt stops the running job j and returns it to the queue. It keeps its
// progress, and the time that it ran counts towards its limit.
func (c *Cluster) Preempt(j *Job) {
	c.mustBe(j, Running, "preempted")
	if !c.interrupt(j) {
		return
	}
	if c.pacing.on || j.pace != nil {
		c.save(j)
	}
	c.enqueue(j)
}

// Suspend is Preempt for a job that stays in memory. If it next starts on the same allocation,
// it goes on where it was, with no restart. It has saved no checkpoint.
func (c *Cluster) Suspend(j *Job) {
	c.mustBe(j, Running, "suspended")
	frozen := c.freeze(j)
	if !c.interrupt(j) {
		return
	}
	if frozen != nil {
		c.paceOf(j).frozen = frozen
	}
	c.enqueue(j)
}

// startOver makes the stopped job j forget its progress.
func (c *Cluster) startOver(j *Job) {
	if c.pacing.on || j.pace != nil {
		c.paceOf(j).rewind(0)
	}
	j.ran = 0
}

// Requeue is Preempt for a job that must start again from nothing, at the back of the queue.
func (c *Cluster) Requeue(j *Job) {
	c.mustBe(j, Running, "requeued")
	if c.interrupt(j) {
		c.startOver(j)
		j.turn, j.eligible = c.turns, c.now
		c.turns++
		c.enqueue(j)
	}
}

// Kill ends the running job j for good, as Preempted.
func (c *Cluster) Kill(j *Job) {
	c.mustBe(j, Running, "killed")
	c.kill(j, Preempted)
}

func (c *Cluster) kill(j *Job, state State) {
	c.ends.Cancel(&j.end)
	c.release(j)
	if j.state = state; j.killed <= c.now {
		j.state = Timeout
	}
	c.conclude(j, min(c.now, j.killed), true, "")
}

// interrupt ends j's period, and reports whether j can go on later. It cannot if it was already on its way out.
func (c *Cluster) interrupt(j *Job) bool {
	if j.killed <= c.now {
		c.kill(j, Timeout)
		return false
	}
	c.ends.Cancel(&j.end)
	c.release(j)
	if c.now > j.start {
		j.earlier = append(j.earlier, Period{j.start, c.now, slices.Clone(j.allocation)})
	}
	return true
}

// Reject removes the waiting or held job j for good.
func (c *Cluster) Reject(j *Job, why string) {
	c.mustBe(j, Pending, "rejected")
	if j.extra != nil && j.held {
		c.unhold(j)
		j.state = Rejected
	} else {
		c.dequeue(j, Rejected)
	}
	c.conclude(j, c.now, false, why)
}

// Wait states why j waits. The reason holds until another is stated.
func (c *Cluster) Wait(j *Job, reason Reason) {
	c.mustBe(j, Pending, "given a reason to wait")
	if reason >= reasonCount {
		c.fail(j, "given the unknown reason %d", uint8(reason))
	}
	if reason != j.wait.stated {
		j.wait.settle(j.demand.reading(c.now))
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
	if c.observer.Reserved == nil || !j.watched {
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
	if j.ran += c.now.Sub(j.start); j.pace != nil {
		c.endLegs(j)
	}
	c.free.apply(j.allocation, +1)
	c.moves.add(j.allocation, +1)
	for i := range j.allocation {
		c.gained = append(c.gained, j.allocation[i].Node)
	}
	c.changed(j.allocation)
	last := len(c.running) - 1
	c.running[j.runningAt], c.running[last].runningAt = c.running[last], j.runningAt
	c.running = c.running[:last]
}

// finish ends the running job j, whose time has come.
func (c *Cluster) finish(j *Job) {
	state := Completed
	if f := j.spec.Fate; f != nil {
		if j.hasAttemptsLeft() {
			j.attempt++
			j.killed = models.Never
			if c.interrupt(j) {
				c.startOver(j)
				c.join(j)
			}
			return
		}
		state = stateOf(f.Ending, Completed)
	}
	c.kill(j, state)
}

func (c *Cluster) changed(a Allocation) {
	c.changes++
	if c.observer.NodeChanged != nil {
		for i := range a {
			c.observer.NodeChanged(c.now, a[i].Node, c.free)
		}
	}
}
