package sim

import (
	"time"

	"dryrack.example/dryrack/models"
)

// fit is how a demand stands against what is free. The first three equal their reasons.
type fit uint8

const (
	tooLittle fit = iota
	onlyGPUs
	wrongShape
	fits
	// stopped is the fit of a clock that another stands in for.
	stopped
)

type (
	reading [fits + 1]time.Duration
	totals  [reasonCount]time.Duration
)

// fitClock adds up the time that a demand spent in each fit. A job's totals are differences
// of its readings, so an event costs one test for each demand, not one for each waiting job.
type fitClock struct {
	current fit
	since   models.Time
	spent   reading
}

func (k *fitClock) read(now models.Time) reading {
	k.set(k.current, now)
	return k.spent
}

func (k *fitClock) set(f fit, now models.Time) {
	if k.current < stopped && now != k.since {
		k.spent[k.current] += now.Sub(k.since)
	}
	k.current, k.since = f, now
}

func (r *reading) add(more reading, sign time.Duration) {
	for f := range r {
		r[f] += sign * more[f]
	}
}

// reading returns the time that d has spent in each fit, from some beginning. It holds until the next call.
func (d *Demand) reading(now models.Time) *reading {
	if d.clock.set(d.clock.current, now); d.rung == nil {
		return &d.clock.spent
	}
	sum := &d.cluster.lastReading
	*sum = sumAbove(d.rung, now)
	sum.add(d.clock.spent, +1)
	return sum
}

// waitAccount is one job's waiting, by reason.
type waitAccount struct {
	stated   Reason
	reported Reason // the last one given to the observer, or reasonCount
	booked   uint16 // a bit for each reason that has a total
	reading  reading
	totals   totals
}

func (w *waitAccount) reason(f fit) Reason {
	if f == fits || w.stated >= Limit {
		return w.stated
	}
	return Reason(f)
}

func (w *waitAccount) book(reason Reason, spent time.Duration) {
	if spent > 0 {
		w.totals[reason], w.booked = w.totals[reason]+spent, w.booked|1<<reason
	}
}

// settle books the time since the last reading.
func (w *waitAccount) settle(now *reading) {
	for f, spent := range now {
		if spent != w.reading[f] {
			w.book(w.reason(fit(f)), spent-w.reading[f])
			w.reading[f] = spent
		}
	}
}

// tooLittleFor reports whether free lacks d's GPUs or, if it wants none, anything.
func tooLittleFor(d *Demand, free models.Resources) bool {
	if d.total.GPUs > 0 {
		return free.GPUs < d.total.GPUs
	}
	return !free.Covers(d.total)
}

// shapeFit returns how d stands now. The answer is kept until something that d may use is taken or given back.
func (c *Cluster) shapeFit(d *Demand) fit {
	free, changedAt := c.free.total, c.changes
	if s := d.scope; s != nil {
		if s.at != c.moves.count() {
			c.catchUp(s, d)
		}
		free, changedAt = s.free, s.changedAt
	}
	if d.fitAt >= changedAt {
		return d.fit
	}
	switch d.fitAt = c.changes; {
	case tooLittleFor(d, free):
		d.fit = tooLittle
	case !free.Covers(d.total):
		d.fit = onlyGPUs
	case c.mayFit(d) && c.free.Fits(d):
		d.fit = fits
	case d.asked.AllMemory && !d.asked.Exclusive && d.total.GPUs > 0: // it is others' memory that keeps it from their nodes
		d.fit = onlyGPUs
	default:
		d.fit = wrongShape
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
	if c.banded > 0 || len(c.demands) > c.fewDemands {
		c.judgeBands()
		c.judgedAt = 0
	} else {
		c.judgeEach()
	}
	c.emptied, c.gained = c.emptied[:0], c.gained[:0]
	if c.watching > 0 {
		c.tellReasons()
	}
}

func (c *Cluster) judgeEach() {
	for _, d := range c.emptied {
		if d.listed && d.waiting == 0 {
			c.unlist(d)
		}
	}
	free, moves := c.free.total, c.moves.count()
	from := 0
	if c.judgedAt == c.changes && len(c.emptied) == 0 { // only new demands, which stand last, can differ
		for from = len(c.demands); from > 0 && !c.demands[from-1].judged; {
			from--
		}
	}
	c.judgedAt = c.changes
	for _, d := range c.demands[from:] {
		f := fits
		switch s := d.scope; {
		case s != nil && s.at == moves && d.fitAt >= s.changedAt: // shapeFit's own test, which spares the call
			f = d.fit
		case tooLittleFor(d, free):
			f = tooLittle
		case !d.byTotal:
			f = c.shapeFit(d)
		}
		if d.judged = true; f != d.clock.current {
			d.clock.set(f, c.now)
		}
	}
}

func (c *Cluster) unlist(d *Demand) {
	last := len(c.demands) - 1
	c.demands[last].listAt, c.demands[d.listAt] = d.listAt, c.demands[last]
	c.demands, d.listed, d.judged = c.demands[:last], false, false
}
