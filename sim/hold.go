package sim

import (
	"time"

	"dryrack.example/dryrack/internal/depend"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/internal/timers"
)

// extra is the part of a life that only a job with Options or a Fate has.
type extra struct {
	// held says that the job waits outside the queue, where no policy can start it.
	held            bool
	heldAt          int
	release, cancel timers.Timer[*Job]
	after           depend.List
	families        []*family
	namesakes       *namesakes
	throttle        *throttle
	attempt         int  // runs so far that ended as Fate.Earlier says
	ghost           bool // it started before the run began, and has yet to be placed
}

// submit takes in a job that is not plain. Whether it may join the queue is settled once all of this instant's have come.
func (c *Cluster) submit(j *Job) {
	j.extra = &extra{held: true, heldAt: len(c.held)}
	j.release.Owner, j.cancel.Owner = j, j
	j.wait.reading, j.wait.stated, j.wait.reported = *j.demand.reading(c.now), BeginTime, reasonCount
	c.held, c.stirred = append(c.held, j), append(c.stirred, j)
	c.beginWatch(j)
	if o := j.spec.Options; o != nil {
		j.after, _ = depend.Parse(o.Dependency) // checked as it was read
		c.kin.join(j, o)
	}
	if f := j.spec.Fate; f != nil && f.Cancel != 0 {
		c.cancels.Set(&j.cancel, max(f.Cancel, c.now))
	}
}

// releaseDue moves to the queue the held jobs that nothing holds any longer.
func (c *Cluster) releaseDue() {
	for c.releases.Next() == c.now {
		c.stirred = append(c.stirred, c.releases.Pop())
	}
	for i := 0; i < len(c.stirred); i++ { //nolint:intrange // the list grows as jobs are cancelled
		if j := c.stirred[i]; j.life != nil && j.held && !j.state.Ended() {
			c.reconsider(j)
		}
	}
	c.stirred = c.stirred[:0]
}

func (c *Cluster) reconsider(j *Job) {
	if f := j.spec.Fate; f != nil && f.Past != nil {
		c.relive(j, f.Past)
		return
	}
	o := j.Options()
	from, unmet, doomed := c.kin.judge(j)
	switch {
	case doomed && o.KillInvalid:
		c.withdraw(j, Cancelled)
	case doomed:
		c.hold(j, Dependency, "DependencyNeverSatisfied", unmet.String())
	case unmet.Kind != "":
		c.hold(j, Dependency, "Dependency", unmet.String())
	case o.Begin == models.Never:
		c.hold(j, BeginTime, "JobHeldUser", "")
	case from > c.now && from >= o.Begin:
		c.hold(j, Dependency, "Dependency", o.Dependency)
		c.releases.Set(&j.release, from)
	case o.Begin > c.now:
		c.hold(j, BeginTime, "BeginTime", "")
		c.releases.Set(&j.release, o.Begin)
	case !c.kin.admit(j, o):
		c.hold(j, Limit, "JobArrayTaskLimit", "")
	default:
		c.unhold(j)
		c.join(j)
	}
}

func (c *Cluster) hold(j *Job, reason Reason, name, text string) {
	j.wait.settle(j.demand.reading(c.now))
	j.wait.stated = reason
	if j.watched && c.opened {
		c.tellReason(j)
	}
	c.note(j, Note{Kind: NoteReason, Name: name, Text: text})
}

func (c *Cluster) unhold(j *Job) {
	j.wait.settle(j.demand.reading(c.now))
	c.endWatch(j)
	last := len(c.held) - 1
	c.held[j.heldAt], c.held[last].heldAt = c.held[last], j.heldAt
	c.held, j.held = c.held[:last], false
	c.releases.Cancel(&j.release)
}

// join puts j at the back of the queue, and tells the policy.
func (c *Cluster) join(j *Job) {
	j.turn, j.eligible, j.wait.stated = c.turns, c.now, Priority
	c.turns++
	c.enqueue(j)
	c.arrived = append(c.arrived, j)
}

// cancelDue takes away the jobs whose owners cancel them now.
func (c *Cluster) cancelDue() {
	for c.cancels.Next() == c.now {
		j := c.cancels.Pop()
		if j.state == Running && !j.ghost {
			c.kill(j, stateOf(j.spec.Fate.Ending, Cancelled))
			c.ended = append(c.ended, j)
		} else if j.state == Pending {
			c.withdraw(j, stateOf(j.spec.Fate.Ending, Cancelled))
		}
	}
}

// withdraw ends a job that is waiting or held.
func (c *Cluster) withdraw(j *Job, state State) {
	if j.held {
		c.unhold(j)
		j.state = state
	} else {
		c.dequeue(j, state)
	}
	c.withdrawn = append(c.withdrawn, j)
	c.conclude(j, c.now, false, "")
}

// conclude reports a job that is over, and lets go of those that waited for it.
func (c *Cluster) conclude(j *Job, end models.Time, ran bool, refusal string) {
	shown := j.state
	if j.extra != nil {
		// What became of a job after its log was taken is unknown.
		unended := j.state == Cancelled && j.spec.Fate != nil && j.spec.Fate.Ending == models.Unended
		if unended {
			if shown = Pending; ran {
				shown = Running
			}
		}
		c.cancels.Cancel(&j.cancel)
		c.stirred = c.kin.leave(j, c.stirred, !unended)
	}
	if c.opened || j.state == Rejected {
		c.report(j, shown, end, ran, refusal)
	}
}

// stirSoon has the jobs that a policy's act set free looked at, since the policy is called only once an instant.
func (c *Cluster) stirSoon() {
	for _, j := range c.stirred {
		if j.life != nil && j.held {
			c.releases.Set(&j.release, c.now.Add(time.Second))
		}
	}
	c.stirred = c.stirred[:0]
}
