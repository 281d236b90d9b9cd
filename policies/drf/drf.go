// Package drf is Dominant Resource Fairness (Ghodsi et al., NSDI 2011), over GPUs, CPUs and memory.
// It does not preempt, and has no memory of past use. Each virtual cluster has its own shares.
package drf

import (
	"fmt"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/internal/board"
	"dryrack.example/dryrack/policies/internal/param"
	"dryrack.example/dryrack/sim"
)

type entry = board.Entry[job]

type job struct {
	owner *owner
	holds models.Resources
	gone  bool
}

// owner is a user or an account, in one domain. Only its first waiting job is on offer.
type owner struct {
	holds, of models.Resources
	waiting   []*entry
}

type ownerKey struct {
	name   string
	domain int
}

type policy struct {
	board     board.Board[job]
	by        string
	stops     bool
	owners    map[ownerKey]*owner
	has       map[int]models.Resources // by domain
	anonymous int
}

// New returns the policy. Its parameters are by and blocked.
func New(parameters map[string]string) (sim.Policy, error) {
	r := param.Reader{Policy: "drf", Values: parameters}
	p := &policy{by: r.Choice("by", "user", "account"), stops: r.Choice("blocked", "skip", "stop") == "stop"}
	p.owners, p.has = map[ownerKey]*owner{}, map[int]models.Resources{}
	p.board.Joined, p.board.Left, p.board.Started = p.joined, left, started
	return p, r.Err
}

func (p *policy) Schedule(c *sim.Cluster) {
	p.board.Sync(c)
	for _, d := range p.board.Changed() {
		if p.stops {
			d.StartInOrder()
		} else {
			d.Fill()
		}
	}
}

func (p *policy) joined(e *entry) {
	key := ownerKey{e.Job.User(), e.Domain.Index}
	if p.by == "account" {
		key.name = e.Job.Account()
	}
	if key.name == "" {
		p.anonymous++
	}
	if _, known := p.has[key.domain]; !known {
		cluster := p.board.C.Hardware()
		p.has[key.domain] = cluster.Counted(cluster.ResourcesOf(e.Domain.Nodes))
	}
	if p.owners[key] == nil {
		p.owners[key] = &owner{of: p.has[key.domain]}
	}
	o := p.owners[key]
	if e.Data.owner = o; e.Job.State() == sim.Pending {
		e.Held, e.Rank = len(o.waiting) > 0, o.rank(e)
		o.waiting = append(o.waiting, e)
	}
}

func started(e *entry) {
	for _, s := range e.Job.Allocation() {
		e.Data.holds = e.Data.holds.Plus(s.Resources)
	}
	e.Data.owner.holds = e.Data.owner.holds.Plus(e.Data.holds)
	e.Data.owner.offer()
}

func left(e *entry) {
	e.Data.owner.holds, e.Data.gone = e.Data.owner.holds.Minus(e.Data.holds), true
	e.Data.owner.offer()
}

// offer puts the owner's next job in its place.
func (o *owner) offer() {
	for len(o.waiting) > 0 && (o.waiting[0].Running() || o.waiting[0].Data.gone) {
		o.waiting[0], o.waiting = nil, o.waiting[1:]
	}
	if len(o.waiting) == 0 {
		return
	}
	e := o.waiting[0]
	if e.Domain.Rerank(e, o.rank(e)); e.Held {
		e.Domain.Release(e)
	}
}

// rank is the dominant share, over the weight of the job on offer.
func (o *owner) rank(e *entry) (r board.Rank) {
	for _, pair := range [...][2]float64{
		{float64(o.holds.GPUs), float64(o.of.GPUs)}, {float64(o.holds.CPUs), float64(o.of.CPUs)}, {float64(o.holds.Memory), float64(o.of.Memory)},
	} {
		if pair[1] > 0 {
			r.Key = max(r.Key, pair[0]/pair[1])
		}
	}
	if t := e.Job.Training(); t != nil && t.Weight > 0 {
		r.Key /= t.Weight
	}
	return r
}

func (p *policy) Report() []string {
	lines := []string{fmt.Sprintf("DRF shares by %s, and passes over one whose next job does not fit.", p.by)}
	if p.stops {
		lines[0] = fmt.Sprintf("DRF shares by %s, and stops at the first whose next job does not fit.", p.by)
	}
	if p.anonymous > 0 {
		lines = append(lines, fmt.Sprintf("Fallback: one share serves the %s with no %s, in order of arrival.", quantity.Plural(p.anonymous, "job"), p.by))
	}
	return lines
}
