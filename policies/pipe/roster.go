package pipe

import (
	"cmp"
	"fmt"
	"slices"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// roster is what the program has been told of the jobs that are waiting or running.
type roster struct {
	jobs    map[int]*entry
	running []*entry // by due time
	demands map[*sim.Demand]*demandEntry
	// news is what it has yet to be told, and wakeUps are the turns that it has asked for.
	news    turnMessage
	wakeUps map[models.Time]bool
	// waited is the seconds that all jobs have spent in the queue, up to the instant last, since when it has held queued of them.
	waited float64
	last   models.Time
	queued int
	// ranks and demandNumbers count those given out.
	ranks, demandNumbers int
}

type entry struct {
	*sim.Job
	number, rank int
	// due is the one that was last sent, while the job is listed in running.
	due    models.Time
	listed bool
}

type demandEntry struct{ number, jobs int }

func newRoster() roster {
	return roster{jobs: map[int]*entry{}, demands: map[*sim.Demand]*demandEntry{}, wakeUps: map[models.Time]bool{}}
}

func (r *roster) job(number int) (*entry, error) {
	if e := r.jobs[number]; e != nil {
		return e, nil
	}
	return nil, fmt.Errorf(`named job number %d, which is neither waiting nor running: use a job's "job", not its "id"`, number)
}

func (r *roster) toBack(e *entry) {
	e.rank = r.ranks
	r.ranks++
}

// list puts e in its place among the running jobs, or takes it out.
func (r *roster) list(e *entry, running bool) {
	place := func() int {
		at, _ := slices.BinarySearchFunc(r.running, e, func(a, b *entry) int { return cmp.Or(cmp.Compare(a.due, b.due), a.number-b.number) })
		return at
	}
	if e.listed {
		at := place()
		r.running = slices.Delete(r.running, at, at+1)
	}
	if e.listed, e.due = running, e.Due(); running {
		r.running = slices.Insert(r.running, place(), e)
	}
}

// gather adds what has happened at this instant to the news, and reports whether it is time to tell them.
func (p *Policy) gather() bool {
	c, m := p.c, &p.news
	p.forgetPlans()
	p.countWaiting()
	m.Ended, m.Withdrawn = p.appendStatuses(m.Ended, c.Ended()), p.appendStatuses(m.Withdrawn, c.Withdrawn())
	for _, j := range c.Arrived() {
		m.Arrived = append(m.Arrived, p.welcome(j))
	}
	if c.Upset() {
		m.Down = []int{}
		for node := range c.Free().Len() {
			if !c.Free().Up(node) {
				m.Down = append(m.Down, node)
			}
		}
	}
	if p.onlyIfFits && p.turn > 0 && !p.wakeUps[c.Now()] && !slices.ContainsFunc(c.Demands(), p.canStart) {
		return false
	}
	delete(p.wakeUps, c.Now())
	if p.turn == 0 { // a replay may begin with jobs running
		for _, j := range c.Running() {
			m.Running = append(m.Running, p.welcome(j))
		}
	}
	if m.Down != nil { // an extended limit upsets the cluster too
		for _, e := range slices.Clone(p.running) {
			if e.Due() != e.due {
				m.Running = append(m.Running, p.status(e))
			}
		}
	}
	m.standing = p.standing()
	return true
}

func (p *Policy) countWaiting() {
	p.waited += float64(float64(p.queued) * p.c.Now().Sub(p.last).Seconds()) // rounded, so that no processor fuses it with the sum
	p.last = p.c.Now()
}

func (p *Policy) canStart(d *sim.Demand) bool {
	return p.c.Fits(d) && p.c.Next(d, nil, models.Unlimited) != nil
}

// appendStatuses leaves out the jobs that the program never heard of, such as one cancelled while it was held.
func (p *Policy) appendStatuses(list []status, jobs []*sim.Job) []status {
	for _, j := range jobs {
		if e := p.jobs[j.Index()]; e != nil {
			list = append(list, p.status(e))
		}
	}
	return list
}

func (p *Policy) welcome(j *sim.Job) status {
	var about *description
	e := p.jobs[j.Index()]
	if e == nil {
		d := p.demands[j.Demand()]
		if d == nil {
			d = &demandEntry{number: p.demandNumbers}
			p.demands[j.Demand()], p.demandNumbers = d, p.demandNumbers+1
		}
		d.jobs++
		e, about = &entry{Job: j, number: j.Index()}, describeJob(j, d.number)
		p.jobs[j.Index()] = e
	}
	p.toBack(e)
	s := p.status(e)
	s.New = about
	return s
}

// status returns e's status to send, and brings the roster up to date with it.
func (p *Policy) status(e *entry) status {
	s := status{Job: e.Index(), State: e.State().String(), Rank: e.rank, Limit: e.Limit(), Ran: e.Ran(), Done: e.Done()}
	running := e.State() == sim.Running
	if running {
		s.period = &period{e.Start(), e.Due(), sharesOf(e.Allocation())}
	}
	p.list(e, running)
	if e.State().Ended() {
		delete(p.jobs, e.Index())
		if p.demands[e.Demand()].jobs--; p.demands[e.Demand()].jobs == 0 {
			delete(p.demands, e.Demand())
		}
	} else if p.oracle {
		s.Remaining = new(e.Remaining())
	}
	return s
}

func (p *Policy) standing() standing {
	s := standing{Free: amounts(p.c.Free().Total()), Fits: []int{}}
	for _, d := range p.c.Demands() {
		if p.canStart(d) {
			s.Fits = append(s.Fits, p.demands[d].number)
		}
	}
	if head := p.c.Head(); p.backfills && len(s.Fits) > 0 && !p.c.Fits(head.Demand()) {
		s.Shadow = p.earliest(head.Demand())
	}
	return s
}
