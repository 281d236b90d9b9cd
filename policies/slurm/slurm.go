// Package slurm schedules as Slurm does with select/cons_tres: a main scheduler that stops at the
// first blocked job, periodic backfill that reserves whole nodes, priorities, limits and preemption.
//
// It is built from Slurm's manual and from recordings of its behaviour.
// docs/slurm.md lists what is modelled and what is not.
package slurm

import (
	"errors"
	"slices"
	"time"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// Policy is the controller: it decides when each scheduler runs.
type Policy struct {
	settings
	given  map[string]string
	centre models.Time

	clock    clock
	state    *state
	backfill *backfill
	opened   bool

	asked      bool // a submission or an end has asked for a main pass
	urgent     bool // and it is not to wait for batch_sched_delay
	lastServed seconds
	changed    bool // something has changed since the last backfill pass
	lastPass   seconds
	// lastBusy is the last time at which a job ran or anything happened.
	lastBusy seconds
	wakeAt   seconds
}

// patience is how long the controller goes on looking at a queue in which nothing can start, with nothing running.
const patience = 60 * minute

// New returns the policy with the given parameters, under Slurm's own names. They override the cluster's Site.
func New(parameters map[string]string) (*Policy, error) {
	set, _, err := settle(nil, parameters)
	// Whether two values agree is known only with the site's, which Review sees.
	if err != nil && !errors.Is(err, errWindow) {
		return nil, err
	}
	return &Policy{settings: set, given: parameters}, nil
}

// Review checks the parameters together with the cluster's settings, and lists those given that are not modelled.
func (p *Policy) Review(cluster *models.Cluster) (notes []string, err error) {
	_, notes, err = settle(cluster.Site, p.given)
	return notes, err
}

// Preempts reports whether the policy preempts jobs on that cluster.
func (p *Policy) Preempts(cluster *models.Cluster) bool {
	set, _, _ := settle(cluster.Site, p.given) // Review reports an error
	return set.preemptType != "none"
}

// CentreTimers puts t halfway between two calculations of the priorities, unless a phase was given.
// Where one answer is wanted and the true phase is unknown, that is the nearest guess.
func (p *Policy) CentreTimers(t models.Time) { p.centre = t }

// Schedule implements sim.Policy.
func (p *Policy) Schedule(c *sim.Cluster) {
	if !p.opened && len(c.Submitted())+len(c.Running()) == 0 {
		return
	}
	opening := !p.opened && c.Upset()
	if !p.opened {
		p.open(c)
	}
	s, now := p.state, p.clock.tick(c.Now())
	s.advance(now)
	if s.turn(now) {
		p.changed, s.queue.version = true, s.queue.version+1
	}
	if len(c.Ended())+len(c.Arrived())+len(c.Submitted())+len(c.Withdrawn()) > 0 || c.Upset() {
		s.update(now, opening)
		p.heed(c)
		p.lastBusy = now
	}
	if p.clock.time(now) != c.Now() { // the controller acts on whole seconds only
		p.wake(c, now)
		return
	}
	s.wakeSleepers(now)
	if s.runTimers(now); len(s.exiting) > 0 {
		// A pass follows before the victims have exited, and so can find the preemptor other victims.
		s.mainPass(now, false)
		s.exiting, p.urgent, p.changed = s.exiting[:0], true, true
	}
	s.resume(now)
	p.runPasses(now, opening)
	p.wake(c, p.nextWake(now))
}

// Recall implements sim.Historian.
func (p *Policy) Recall(c *sim.Cluster, j *sim.Job) {
	if p.state == nil {
		p.boot(c, j.Submit())
	}
	now := p.clock.tick(c.Now())
	p.state.advance(now)
	p.state.recall(j, now)
}

func (p *Policy) boot(c *sim.Cluster, first models.Time) {
	set, _, err := settle(c.Hardware().Site, p.given)
	if err != nil {
		panic(err)
	}
	set.fewDemands, set.thorough = p.fewDemands, p.thorough
	p.settings = set
	p.clock.epoch = seconds(c.Epoch())
	if period := p.priority.period; p.phase < 0 && p.centre > 0 {
		p.phase = period + period/2 - (p.clock.tick(p.centre)-p.clock.tick(first))%period
	} else if p.phase < 0 {
		p.phase = phaseOf(c.Seed())
	}
	p.clock.started = p.clock.tick(first) - p.phase
	p.lastServed, p.lastPass = -never, -never
	p.state = newState(c, &p.settings, p.clock)
	if !p.builtin {
		p.backfill = newBackfill(p.state)
	}
}

func (p *Policy) open(c *sim.Cluster) {
	if p.opened = true; p.state == nil {
		p.boot(c, c.Submitted()[0].Submit())
	}
	if s := p.state; s.tree != nil {
		s.advance(p.clock.tick(c.Now()))
		s.tree.Begin()
	}
	if !c.Upset() { // nodes may have gone down before the first job came
		p.state.redraw(false)
	}
}

// heed notes which of this instant's events ask for a pass. The coming of a begin time does not.
func (p *Policy) heed(c *sim.Cluster) {
	if len(c.Ended())+len(c.Submitted())+len(c.Withdrawn()) > 0 || c.Upset() {
		p.asked, p.changed = true, true
	}
	atOnce := p.epilog && len(c.Ended()) > 0 || slices.ContainsFunc(c.Arrived(), func(j *sim.Job) bool { return j.Options().Interactive })
	p.urgent = p.urgent || atOnce && !p.deferred
}

// runPasses runs what is due. A run that opens on a queue begins with backfill alone.
func (p *Policy) runPasses(now seconds, opening bool) {
	s := p.state
	periodic := p.clock.next(now, p.schedInterval) == now
	served := p.asked && now >= p.lastServed+p.batchDelay
	if opening {
		periodic, served, p.urgent = p.builtin, false, false
		p.lastServed = now
	}
	if served {
		p.asked, p.lastServed = false, now
	}
	looked := false
	if (periodic || served || p.urgent) && len(s.queue.entries) > 0 {
		// A periodic pass counts as a change even if it only finds a job blocked.
		p.changed, looked = s.mainPass(now, periodic) || periodic || p.changed, true
		s.explainLimits()
	}
	p.urgent = false
	var bookings []booking
	if p.backfill != nil {
		if p.changed && now >= p.lastPass+p.interval {
			// Whether this pass counts as a change is moot if a periodic one will before the next.
			moot := !p.thorough && p.clock.next(now+1, p.schedInterval) <= now+p.interval
			p.changed, p.lastPass, looked = p.backfill.pass(now, !moot), now, true
		}
		bookings = p.backfill.bookings
	}
	if looked && s.c.Recording() {
		s.label(now, bookings)
	}
}

func (p *Policy) nextWake(now seconds) seconds {
	s := p.state
	next := s.runTimers(now)
	if p.asked {
		next = min(next, max(p.lastServed+p.batchDelay, now+1))
	}
	if len(s.queue.sleepers) > 0 {
		next = min(next, s.queue.sleepers[0].eligible)
	}
	if len(s.running) > 0 || s.nextEdge != never {
		p.lastBusy = now
	}
	if now > p.lastBusy+patience+p.schedInterval+p.interval {
		return next
	}
	if len(s.queue.entries) > 0 {
		next = min(next, p.clock.next(now+1, p.schedInterval))
	}
	if p.changed && p.backfill != nil {
		next = min(next, p.lastPass+p.interval)
	}
	return next
}

// Deadline implements sim.Enforcer: a job is killed at the first check that finds it past its limit.
func (p *Policy) Deadline(j *sim.Job) (models.Time, time.Duration) {
	return p.clock.time(p.state.tasks[j].run.kill), time.Duration(p.killWait) * time.Second
}

func (p *Policy) wake(c *sim.Cluster, at seconds) {
	if at != p.wakeAt && p.clock.time(at) != models.Never {
		p.wakeAt = at
		c.WakeAt(p.clock.time(at))
	}
}
