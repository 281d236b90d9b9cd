package sim

import (
	"slices"
	"time"

	"dryrack.example/dryrack/models"
)

// Reason says why a job is waiting. The engine finds the first two by itself,
// for any policy. The others are what a policy says of a job that would fit.
type Reason uint8

// The reasons.
const (
	// Resources: too little is free.
	Resources Reason = iota
	// Fragmentation: enough is free in all, but not together on nodes as the job needs it.
	Fragmentation
	// Priority: it would fit, but other jobs come first. This is the default.
	Priority
	// Reservation: it would fit, but would delay a job that was promised the resources.
	Reservation
	// SchedulerCycle: it would fit, and the scheduler has yet to look.
	SchedulerCycle

	reasonCount
)

func (r Reason) String() string {
	return [reasonCount]string{"Resources", "Fragmentation", "Priority", "Reservation", "SchedulerCycle"}[r]
}

// fit is how a demand stands against what is free.
type fit uint8

const (
	tooLittle fit = iota
	wrongShape
	fits
)

// fitClock adds up the time that a demand spent in each fit. A job's totals are differences
// of its readings, so an event costs one test for each demand, not one for each waiting job.
type fitClock struct {
	current fit
	since   models.Time
	spent   [3]time.Duration
}

func (k *fitClock) read(now models.Time) [3]time.Duration {
	k.spent[k.current] += now.Sub(k.since)
	k.since = now
	return k.spent
}

// waitAccount is one job's waiting, by reason.
type waitAccount struct {
	stated   Reason
	reported Reason // the last one given to the observer, or reasonCount
	reading  [3]time.Duration
	totals   [reasonCount]time.Duration
}

func (w *waitAccount) reason(f fit) Reason {
	return [...]Reason{tooLittle: Resources, wrongShape: Fragmentation, fits: w.stated}[f]
}

// settle books the time since the last reading.
func (w *waitAccount) settle(reading [3]time.Duration) {
	for f := range reading {
		w.totals[w.reason(fit(f))] += reading[f] - w.reading[f]
	}
	w.reading = reading
}

// fitOf returns how d stands now.
func (c *Cluster) fitOf(d *Demand) fit {
	if !c.free.total.Covers(d.total) {
		return tooLittle
	}
	return c.shapeFit(d)
}

// shapeFit is the dear part of fitOf, whose answer is kept until something is taken or given back.
func (c *Cluster) shapeFit(d *Demand) fit {
	if d.fitAt != c.changes {
		d.fitAt, d.fit = c.changes, tooLittle
		if c.mayFit(d) && c.free.Fits(d) {
			d.fit = fits
		} else if c.free.within(d).Covers(d.total) {
			d.fit = wrongShape
		}
	}
	return d.fit
}

// mayFit is false if d did not fit when last judged, and no node that has gained since could serve it.
func (c *Cluster) mayFit(d *Demand) bool {
	const fewNodes = 8 // with more, the full test is as quick
	if !d.judged || d.clock.current == fits || d.scattered || len(c.gained) > fewNodes {
		return true
	}
	for _, node := range c.gained {
		if c.free.Holds(node, d, d.parts[len(d.parts)-1].Each) {
			return true
		}
	}
	return false
}

// judgeWaits sets the clocks for the time until the next event, and drops demands with no job waiting.
func (c *Cluster) judgeWaits() {
	if c.emptied {
		c.demands = slices.DeleteFunc(c.demands, func(d *Demand) bool {
			d.listed, d.judged = d.waiting > 0, d.judged && d.waiting > 0
			return !d.listed
		})
	}
	for _, d := range c.demands {
		if f := c.fitOf(d); f != d.clock.current {
			d.clock.read(c.now)
			d.clock.current = f
		}
		d.judged = true
	}
	c.emptied, c.gained = false, c.gained[:0]
	if c.observer.ReasonChanged == nil {
		return
	}
	for j := range c.queue.walk {
		if reason := j.wait.reason(j.demand.clock.current); reason != j.wait.reported {
			j.wait.reported = reason
			c.observer.ReasonChanged(c.now, j.spec, reason)
		}
	}
}
