// Package slurm schedules as Slurm 22.05 does with select/cons_tres and
// priority/basic: a main scheduler that stops at the first blocked job, periodic
// backfill that reserves whole nodes, and node selection by runs of neighbours.
//
// It is built from Slurm's manual and from recordings of its behaviour.
// docs/slurm.md lists what is modelled and what is not.
package slurm

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// Policy is the controller: it decides when each scheduler runs.
type Policy struct {
	settings
	notes []string

	clock    clock
	state    *state
	backfill *backfill

	asked      bool // a submission or an end has asked for a main pass
	lastServed seconds
	changed    bool // something has changed since the last backfill pass
	lastPass   seconds
	wakeAt     seconds
}

// New returns the policy with the given parameters, under Slurm's own names.
func New(parameters map[string]string) (*Policy, error) {
	p := &Policy{settings: defaults()}
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		note, err := p.set(name, parameters[name])
		if err != nil {
			return nil, err
		}
		if note != "" {
			p.notes = append(p.notes, note)
		}
	}
	if p.planSlots == 0 {
		p.planSlots = max(p.maxTest, 2)
	}
	if p.resolution > p.window {
		return nil, fmt.Errorf("slurm parameter bf_resolution (%d s) exceeds bf_window (%d s): lower it, or raise bf_window", p.resolution, p.window)
	}
	return p, nil
}

// Notes lists the parameters that were given and have no effect.
func (p *Policy) Notes() []string { return p.notes }

// Schedule implements sim.Policy.
func (p *Policy) Schedule(c *sim.Cluster) {
	if p.state == nil {
		p.boot(c)
	}
	now := p.clock.tick(c.Now())
	if len(c.Ended())+len(c.Arrived()) > 0 {
		p.state.update()
		p.asked, p.changed = true, true
	}
	if p.clock.time(now) != c.Now() { // the controller acts on whole seconds only
		p.wake(c, now)
		return
	}
	p.runPasses(now)
	next := never
	if p.asked {
		next = p.lastServed + p.batchDelay
	}
	if len(p.state.queue) > 0 {
		next = min(next, p.clock.next(now+1, p.schedInterval))
	}
	if p.changed && p.backfill != nil {
		next = min(next, p.lastPass+p.interval)
	}
	p.wake(c, next)
}

func (p *Policy) boot(c *sim.Cluster) {
	if p.phase < 0 {
		p.phase = seconds(rng.Stream(c.Seed(), "slurm timer phase").IntN(int(time.Hour / time.Second)))
	}
	p.clock.epoch = seconds(c.Epoch())
	p.clock.started = p.clock.tick(c.Now()) - p.phase
	p.lastServed, p.lastPass = -never, -never
	p.state = newState(c, &p.settings, p.clock)
	if !p.builtin {
		p.backfill = newBackfill(p.state)
	}
}

func (p *Policy) runPasses(now seconds) {
	periodic := p.clock.next(now, p.schedInterval) == now
	served := p.asked && now >= p.lastServed+p.batchDelay
	if served {
		p.asked, p.lastServed = false, now
	}
	if (periodic || served) && len(p.state.queue) > 0 {
		// A periodic pass counts as a change even if it only finds a job blocked.
		p.changed = p.state.mainPass(now, periodic) || periodic || p.changed
	}
	if p.backfill != nil && p.changed && now >= p.lastPass+p.interval {
		// Whether this pass counts as a change is moot if a periodic one will before the next.
		moot := p.clock.next(now+1, p.schedInterval) <= now+p.interval
		p.changed, p.lastPass = p.backfill.pass(now, !moot), now
	}
}

// Deadline implements sim.Enforcer: a job is killed at the first check that finds it past its limit.
func (p *Policy) Deadline(j *sim.Job) (models.Time, time.Duration) {
	return p.clock.time(p.state.killTime(j)), time.Duration(p.killWait) * time.Second
}

func (p *Policy) wake(c *sim.Cluster, at seconds) {
	if at != p.wakeAt && p.clock.time(at) != models.Never {
		p.wakeAt = at
		c.WakeAt(p.clock.time(at))
	}
}
