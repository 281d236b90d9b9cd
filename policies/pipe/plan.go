package pipe

import (
	"cmp"
	"fmt"
	"slices"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// planner answers what-if questions, so that a program needs no copy of the rules for fitting and placing.
type planner struct {
	// later is what would be free with the first gone of the running jobs ended, as long as it is fresh.
	later *sim.Pool
	gone  int
	fresh bool
	// backfills says that the program has asked when the head of the queue fits. It is then told unasked, which spares a third of its waits for us.
	backfills bool
	// common and other are scratch.
	common, other *sim.Pool
}

func (p *planner) forgetPlans() { p.fresh = false }

func (p *Policy) ask(m *request, e *entry) (any, error) {
	if m.Do == "speed" {
		a, err := p.allocation(m.Shares)
		if err != nil {
			return nil, err
		}
		return p.c.Speed(e.Job, a), nil
	}
	free, err := p.inViews(m.Views)
	if err != nil || m.Do == "free" {
		return p.freeNodes(free), err
	}
	d, err := p.demand(e, m.GPUs)
	switch {
	case err != nil:
		return nil, err
	case m.Do == "room":
		room := make([]int, free.Len())
		for node := 0; d != nil && node < len(room); node++ {
			room[node] = free.Room(node, d)
		}
		return room, nil
	case d == nil:
		return nil, nil
	case m.Do == "place":
		return sharesOf(p.c.Place(d, free)), nil
	case m.Do == "beside":
		other, err := p.job(*m.Other)
		if err = cmp.Or(err, p.checkNotPast(m.At)); err != nil {
			return nil, err
		}
		return sharesOf(p.beside(d, other.Demand(), *m.At)), nil
	}
	p.backfills = p.backfills || e.Job == p.c.Head()
	return p.earliest(d), nil
}

// beside returns a place for d now that takes no room that other needs at that time, or nil. It is four questions
// in one, for speed: the placement's own choice if that will do, and else its choice away from where other would go.
func (p *Policy) beside(d, other *sim.Demand, at models.Time) sim.Allocation {
	then := p.freeAt(at)
	usual := p.c.Place(d, p.c.Free())
	if usual == nil || !then.Fits(other) {
		return usual
	}
	p.other.CopyFrom(then)
	if p.other.Take(usual); p.other.Fits(other) {
		return usual
	}
	p.other.Give(usual)
	planned := p.c.Place(other, then)
	p.other.Take(planned)
	p.common.CopyFrom(p.c.Free())
	for i := range planned {
		p.common.Intersect(p.other, planned[i].Node)
	}
	return p.c.Place(d, p.common)
}

func (p *Policy) checkNotPast(at *models.Time) error {
	if at != nil && *at < p.c.Now() {
		return fmt.Errorf("asked about %d ns, which is in the past", *at)
	}
	return nil
}

// earliest returns when d first fits if the running jobs end at their limits, or nil if it needs nodes that are down.
func (p *Policy) earliest(d *sim.Demand) *opening {
	if p.c.Fits(d) {
		return &opening{p.c.Now(), amounts(p.c.Free().Total())}
	}
	for at := p.c.Now(); ; at = p.running[p.gone].due {
		if free := p.freeAt(at); free.Fits(d) {
			return &opening{at, amounts(free.Total())}
		} else if p.gone == len(p.running) {
			return nil
		}
	}
}

// freeAt returns what is free at that time if the running jobs end at their limits.
func (p *Policy) freeAt(at models.Time) *sim.Pool {
	if p.later == nil {
		p.later, p.common, p.other = p.c.Free().Clone(), p.c.Free().Clone(), p.c.Free().Clone()
	}
	if !p.fresh {
		p.later.CopyFrom(p.c.Free())
		p.gone, p.fresh = 0, true
	}
	for ; p.gone > 0 && p.running[p.gone-1].due > at; p.gone-- {
		p.later.Take(p.running[p.gone-1].Allocation())
	}
	for ; p.gone < len(p.running) && p.running[p.gone].due <= at; p.gone++ {
		p.later.Give(p.running[p.gone].Allocation())
	}
	return p.later
}

// inViews returns what is free in all of the views, or with none what is free now.
func (p *Policy) inViews(views []view) (*sim.Pool, error) {
	if len(views) == 0 {
		return p.c.Free(), nil
	}
	for i, v := range views {
		if err := p.checkNotPast(v.At); err != nil {
			return nil, err
		}
		later := p.freeAt(or(v.At, -1)) // a job that is due now has not ended yet
		p.other.CopyFrom(later)
		if err := p.alter(p.other, v); err != nil {
			return nil, err
		}
		if i == 0 {
			p.common, p.other = p.other, p.common
			continue
		}
		for node := range p.common.Len() {
			p.common.Intersect(p.other, node)
		}
	}
	return p.common, nil
}

// alter changes free, a copy of later, as v says.
func (p *Policy) alter(free *sim.Pool, v view) error {
	for _, number := range slices.Compact(slices.Sorted(slices.Values(v.Without))) {
		e, err := p.job(number)
		switch {
		case err != nil:
			return err
		case !e.listed:
			return fmt.Errorf("asked what would be free without job %q, which is not running", e.ID())
		case !slices.Contains(p.running[:p.gone], e):
			free.Give(e.Allocation())
		}
	}
	taken, err := p.allocation(v.Taken)
	free.Take(taken)
	return err
}

func (p *Policy) freeNodes(free *sim.Pool) (nodes []freeNode) {
	for node := 0; free != nil && node < free.Len(); node++ {
		n := freeNode{amounts(free.Free(node)), free.Up(node), make([]int, len(p.c.Hardware().Nodes[node].GPUs))}
		for group := 0; n.Up && group < len(n.Idle); group++ {
			n.Idle[group], _ = free.FreeGPUs(node, group, nil)
		}
		nodes = append(nodes, n)
	}
	return nodes
}
