// Package pollux resizes jobs to maximise the harmonic mean of their speed-ups (Qiao et al., OSDI 2021).
// It knows each job's speed on any allocation, which the original learns as the job runs.
package pollux

import (
	"fmt"
	"math"
	"slices"
	"time"

	"dryrack.example/dryrack/internal/models/profile"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/policies/internal/board"
	"dryrack.example/dryrack/policies/internal/param"
	"dryrack.example/dryrack/sim"
)

type (
	entry  = board.Entry[job]
	domain = board.Domain[job]
)

type job struct {
	// sizes are those on which it can run, rising. A rigid job has none.
	sizes []size
	// most is the most GPUs that it has had.
	most int
}

type size struct {
	gpus   int
	demand *sim.Demand
	// best is where it would go in an empty cluster.
	best sim.Allocation
}

// floor keeps a job with no GPUs from making the harmonic mean 0. It is the authors' figure.
const floor = 1e-3

type policy struct {
	rounds board.Rounds[job]
	empty  *sim.Pool
	states []state // by domain
	bids   []bid
	offers []offer
	// rigid counts the jobs with one size, and untuned the elastic ones whose batch cannot change.
	rigid, untuned int
}

type state struct {
	elastic int
	changed bool // jobs have come or gone since the last round
	node    int  // the most GPUs in one
}

// New returns the policy. Its parameter is interval.
func New(parameters map[string]string) (sim.Policy, error) {
	r := param.Reader{Policy: "pollux", Values: parameters}
	p := &policy{}
	p.rounds = board.Rounds[job]{Length: r.Duration("interval", time.Minute, time.Second), Crowd: 256, Wanted: p.wanted, Plan: p.plan}
	p.rounds.Joined, p.rounds.Left = p.joined, p.left
	return p, r.Err
}

// TunesBatch says that jobs with a profile take the batch that suits their allocation.
func (*policy) TunesBatch() {}

func (p *policy) Schedule(c *sim.Cluster) {
	if p.empty == nil {
		p.empty, p.states = c.Empty(), make([]state, max(1, len(c.Hardware().Partitions)))
	}
	for i := 0; c.Upset() && i < len(p.states); i++ {
		p.states[i].changed = true
	}
	p.rounds.Sync(c)
	p.rounds.Run(c)
}

func (p *policy) wanted(d *domain) bool {
	s := &p.states[d.Index]
	return s.elastic > 0 || s.changed && d.Waiting() > 0
}

func (p *policy) joined(e *entry) {
	s, t := &p.states[e.Domain.Index], e.Job.Training()
	s.changed, e.Level, e.Key = true, 1, e.Size
	if !t.Elastic() || e.Job.Demand().Request().GPUs.Whole() == 0 {
		p.rigid++
		return
	}
	if j, ok := profile.For(t, 1); !ok || !j.Tunable() {
		p.untuned++
	}
	for i := 0; s.node == 0 || i > 0 && i < len(e.Domain.Nodes); i++ {
		s.node = max(s.node, 1, p.rounds.C.Hardware().Nodes[e.Domain.Nodes[i]].Resources().GPUs.Whole())
	}
	// Beyond one node it takes whole ones, so that none holds two jobs that use the network.
	for gpus := max(1, t.MinGPUs); gpus <= min(t.MaxGPUs, s.node*len(e.Domain.Nodes)); {
		if d := p.rounds.C.Sized(e.Job, gpus); d != nil {
			e.Data.sizes = append(e.Data.sizes, size{gpus: gpus, demand: d})
		}
		if gpus += 1 + gpus/16; gpus > s.node {
			gpus += (s.node - gpus%s.node) % s.node
		}
	}
	if len(e.Data.sizes) == 0 {
		p.rigid++
		return
	}
	s.elastic++
	e.Least, e.Key = e.Data.sizes[0].demand, float64(e.Data.sizes[0].gpus)
	e.Choices = []*sim.Demand{e.Least}
}

func (p *policy) left(e *entry) {
	s := &p.states[e.Domain.Index]
	if s.changed = true; len(e.Data.sizes) > 0 {
		s.elastic--
	}
}

func (p *policy) plan(d *domain) {
	c, gpus, cpus := p.rounds.C, 0.0, 0.0
	for _, node := range d.Nodes {
		if has := c.Hardware().Nodes[node].Resources(); c.Free().Up(node) {
			gpus, cpus = gpus+has.GPUs.Float(), cpus+has.CPUs.Float()
		}
	}
	p.states[d.Index].changed = false
	p.bids, p.offers = p.bids[:0], p.offers[:0]
	fair := gpus / float64(d.Waiting()+len(d.Running()))
	for e := range d.All() {
		if e.Job.Demand().Request().GPUs > 0 {
			p.bids = append(p.bids, p.bid(e, fair))
		} else if e.Rank = (board.Rank{Level: 1, Key: e.Size}); e.Running() { // it has no say, and is not disturbed for its like
			e.Key = 0
		}
	}
	divide(p.bids, gpus)
	for i := range p.bids {
		p.bids[i].grant()
	}
}

// bid lists what each size is worth to e, against an equal share of fair GPUs.
func (p *policy) bid(e *entry, fair float64) bid {
	c, j, from := p.rounds.C, e.Job, len(p.offers)
	moved, restarts := 1.0, j.Restarts()
	if cost := c.RestartCost().Seconds(); cost > 0 && (e.Running() || restarts > 0) {
		age := c.Now().Sub(j.Submit()).Seconds()
		moved = max(age-float64(float64(restarts)*cost), 0) / (age + cost)
	}
	add := func(gpus, speedUp float64, choice int, stays bool) {
		if !stays {
			speedUp *= moved
		}
		p.offers = append(p.offers, offer{gpus, 1 / (float64(speedUp) + floor), choice, stays})
	}
	if len(e.Data.sizes) == 0 {
		add(e.Size, max(1, e.Size/max(fair, floor)), 0, e.Running())
		return bid{entry: e, offers: p.offers[from:]}
	}
	held := 0
	if e.Running() {
		held = j.Allocation().GPUs().Whole()
		e.Data.most = max(e.Data.most, held)
	}
	sizes := e.Data.sizes
	equal, _ := slices.BinarySearchFunc(sizes[:len(sizes)-1], int(math.Ceil(fair)), func(s size, gpus int) int { return s.gpus - gpus })
	base := p.speed(e, equal)
	for i, s := range sizes {
		if s.gpus == held {
			add(float64(held), c.Speed(j, j.Allocation())/base, i, true)
		} else if i == 0 || s.gpus <= max(2*e.Data.most, 1) || sizes[i-1].gpus <= e.Data.most {
			add(float64(s.gpus), p.speed(e, i)/base, i, false)
		}
	}
	return bid{entry: e, offers: p.offers[from:]}
}

func (p *policy) speed(e *entry, choice int) float64 {
	c, s := p.rounds.C, &e.Data.sizes[choice]
	if s.best == nil {
		s.best = slices.Clone(c.Place(s.demand, p.empty))
	}
	return c.Speed(e.Job, s.best)
}

// grant ranks the job by what it won. The largest are placed first. One that won nothing may have what is left.
func (b *bid) grant() {
	e, won := b.entry, b.won
	if won == nil {
		won = &b.offers[0]
		e.Rank = board.Rank{Level: 1, Key: won.gpus}
	} else {
		e.Rank = board.Rank{Key: -won.gpus}
	}
	if e.Move = e.Running() && !won.stays; won.stays {
		e.Tie = -1
	}
	if len(e.Data.sizes) > 0 {
		e.Choices = e.Choices[:0]
		for _, s := range slices.Backward(e.Data.sizes[:won.choice+1]) {
			e.Choices = append(e.Choices, s.demand)
		}
	}
}

func (p *policy) Report() []string {
	lines := []string{fmt.Sprintf("Pollux: sizes are chosen every %g s, from each job's true speed on them.%s", p.rounds.Length.Seconds(), p.rounds.FreeRestarts())}
	if p.rigid > 0 {
		lines = append(lines, fmt.Sprintf("Fallback: this is not Pollux for %s with a fixed size and batch. Its objective then only puts small jobs first.", quantity.Plural(p.rigid, "job")))
	}
	if p.untuned > 0 {
		lines = append(lines, fmt.Sprintf("Fallback: this is not Pollux for %s with no profile of gradient noise: only the GPUs change, not the batch.", quantity.Plural(p.untuned, "elastic job")))
	}
	return append(lines, p.rounds.Fallbacks()...)
}
