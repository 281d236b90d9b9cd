package classic

import (
	"slices"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// Conservative is conservative backfill (Mu'alem and Feitelson, TPDS 2001). A new
// job gets the earliest slot that moves no other. After jobs end, each waiting job
// in turn moves to an earlier slot if there is one. No job moves later unless nodes go down or come back.
type Conservative struct {
	// Depth is how many waiting jobs hold a slot; the rest wait for one. Zero means all.
	// Each end can move every slot, so a long queue is slow without it.
	Depth int

	calendar *calendar
	booked   []booking // in queue order
	wakeAt   models.Time
}

type booking struct {
	job   *sim.Job
	start models.Time // Never if it waits for a job that has no limit
	place sim.Allocation
}

func (b *booking) end() models.Time { return b.start.Add(b.job.Limit()) }

// Schedule implements sim.Policy.
func (p *Conservative) Schedule(c *sim.Cluster) {
	if p.calendar == nil || c.Upset() { // no promise survives a change of nodes
		p.calendar, p.booked = newCalendar(c), nil
	} else {
		for _, j := range c.Ended() {
			p.calendar.change(j.Allocation(), j.Start(), j.Due(), -1)
		}
	}
	if len(c.Withdrawn()) > 0 {
		p.booked = slices.DeleteFunc(p.booked, func(b booking) bool {
			if b.job.State().Ended() {
				p.calendar.change(b.place, b.start, b.end(), -1)
			}
			return b.job.State().Ended()
		})
	}
	if len(c.Ended())+len(c.Withdrawn()) > 0 {
		for i := range p.booked {
			p.bringForward(c, &p.booked[i])
		}
	}
	p.startDue(c)
	p.bookMore(c)
	next := models.Never
	for i := range p.booked {
		next = min(next, p.booked[i].start)
	}
	if next != p.wakeAt && next != models.Never {
		p.wakeAt = next
		c.WakeAt(next)
	}
}

// bookMore gives slots to the jobs that have none, as far as the depth allows.
func (p *Conservative) bookMore(c *sim.Cluster) {
	for len(p.booked) < c.NumPending() && (p.Depth == 0 || len(p.booked) < p.Depth) {
		b := booking{job: p.firstUnbooked(c), start: models.Never}
		p.bringForward(c, &b)
		if b.start == c.Now() {
			c.Start(b.job, b.place)
			continue
		}
		c.Wait(b.job, sim.Reservation)
		p.booked = append(p.booked, b)
	}
}

func (p *Conservative) firstUnbooked(c *sim.Cluster) *sim.Job {
	if len(p.booked) == 0 {
		return c.Head()
	}
	return c.Next(nil, p.booked[len(p.booked)-1].job, models.Unlimited)
}

// bringForward lifts b from the calendar and puts it back at the earliest slot.
func (p *Conservative) bringForward(c *sim.Cluster, b *booking) {
	if b.start == c.Now() || b.place != nil && !p.calendar.mayAdvance(b.job.Demand(), c.Now(), b.job.Limit(), b.start) {
		return
	}
	p.calendar.change(b.place, b.start, b.end(), -1)
	if start, place := p.calendar.earliest(c, b.job.Demand(), b.job.Limit(), b.start); place != nil {
		b.start, b.place = start, append(b.place[:0], place...)
		if start > c.Now() {
			c.Reserve(b.job, start, b.place)
		}
	}
	p.calendar.change(b.place, b.start, b.end(), +1)
}

func (p *Conservative) startDue(c *sim.Cluster) {
	p.booked = slices.DeleteFunc(p.booked, func(b booking) bool {
		if b.start == c.Now() {
			c.Start(b.job, b.place)
		}
		return b.start == c.Now()
	})
}
