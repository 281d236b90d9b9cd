// Package gavel is max-min fairness over GPU types (Narayanan et al., OSDI 2020): a linear programme gives each job
// a share of time on each type, and rounds hand those out. It leaves out water filling and the sharing of one GPU.
package gavel

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/internal/board"
	"dryrack.example/dryrack/policies/internal/param"
	"dryrack.example/dryrack/sim"
)

type (
	entry  = board.Entry[job]
	domain = board.Domain[job]
)

type job struct {
	// class is nil for a job that can run on no single type.
	class *class
	// on is its demand on each type, or nil.
	on []*sim.Demand
	// owed and got are its seconds on each type up to settled.
	owed, got []float64
	settled   models.Time
	chosen    bool
}

// The levels of a round: jobs without a class that are behind, the jobs chosen, and the rest.
const (
	behind = iota
	chosen
	unchosen
)

type policy struct {
	rounds  board.Rounds[job]
	blind   bool
	resolve time.Duration

	types      []*models.GPUType
	empty      *sim.Pool
	programmes []programme // by domain
	random     *rand.Rand
	order      []int // of the types, in this round
	pairs      []pair
	// flat counts the jobs with one speed on all types, and classless those with no class that need GPUs.
	flat, classless int
}

// pair is a job with its priority on one type.
type pair struct {
	*entry
	priority, tie float64
}

// New returns the policy. Its parameters are types, round and resolve.
func New(parameters map[string]string) (sim.Policy, error) {
	r := param.Reader{Policy: "gavel", Values: parameters}
	p := &policy{blind: r.Choice("types", "aware", "blind") == "blind", resolve: r.Duration("resolve", 1920*time.Second, 0)}
	p.rounds = board.Rounds[job]{Length: r.Duration("round", 6*time.Minute, time.Second), Crowd: 1024, Wanted: p.wanted, Plan: p.plan}
	p.rounds.Joined, p.rounds.Left = p.joined, p.left
	return p, r.Err
}

func (p *policy) Schedule(c *sim.Cluster) {
	if p.empty == nil {
		p.empty, p.types, p.random = c.Empty(), c.Hardware().GPUTypes(), rng.Stream(c.Seed(), "gavel")
		slices.SortStableFunc(p.types, func(a, b *models.GPUType) int { return cmp.Compare(b.FP32, a.FP32) })
		p.programmes = make([]programme, max(1, len(c.Hardware().Partitions)))
		for i := range p.types {
			p.order = append(p.order, i)
		}
	}
	p.rounds.Sync(c)
	p.rounds.Run(c)
}

func (p *policy) joined(e *entry) {
	c, k := p.rounds.C, len(p.types)
	e.Data = job{on: make([]*sim.Demand, k), owed: make([]float64, k), got: make([]float64, k), settled: c.Now()}
	e.Level = unchosen
	speeds := make([]float64, k)
	for i, t := range p.types {
		if d := c.Typed(e.Job.Demand(), t.Name); d != nil {
			e.Data.on[i], speeds[i] = d, c.Speed(e.Job, c.Place(d, p.empty))
		}
	}
	if !slices.ContainsFunc(speeds, func(s float64) bool { return s > 0 }) {
		if e.Job.Demand().Request().GPUs > 0 {
			p.classless++
		}
		return
	}
	weight := 1.0
	if t := e.Job.Training(); t != nil && t.Weight > 0 {
		weight = t.Weight
	}
	if e.Data.class = p.programmes[e.Domain.Index].add(speeds, e.Size, weight); e.Data.class.flat {
		p.flat++
	}
	e.Choices = make([]*sim.Demand, 0, k)
	p.prefer(e, -1)
}

func (p *policy) left(e *entry) {
	if e.Data.class != nil {
		p.programmes[e.Domain.Index].remove(e.Data.class)
	}
}

// prefer lists e's choices: the type first, if it is one, and then the others in the order of the round.
func (p *policy) prefer(e *entry, first int) {
	if e.Choices = e.Choices[:0]; first >= 0 {
		e.Choices = append(e.Choices, e.Data.on[first])
	}
	for _, i := range p.order {
		if i != first && e.Data.on[i] != nil {
			e.Choices = append(e.Choices, e.Data.on[i])
		}
	}
}

// wanted is false where every job runs, and none would gain from another type.
func (p *policy) wanted(d *domain) bool { return d.Waiting() > 0 || p.programmes[d.Index].picky > 0 }

// typeOf returns the number of the type on which the running job e is.
func (p *policy) typeOf(e *entry) int {
	for _, s := range e.Job.Allocation() {
		if s.GPUs > 0 {
			name := p.rounds.C.Hardware().Nodes[s.Node].GPUs[s.Group].Type.Name
			if i := slices.IndexFunc(p.types, func(t *models.GPUType) bool { return t.Name == name }); e.Data.on[i] != nil {
				return i
			}
		}
	}
	return slices.IndexFunc(e.Data.on, func(d *sim.Demand) bool { return d != nil })
}

func (p *policy) capacity(d *domain) []float64 {
	c, capacity := p.rounds.C, make([]float64, len(p.types))
	for _, node := range d.Nodes {
		for _, g := range c.Hardware().Nodes[node].GPUs {
			if c.Free().Up(node) {
				capacity[slices.IndexFunc(p.types, func(t *models.GPUType) bool { return t.Name == g.Type.Name })] += float64(g.Count)
			}
		}
	}
	return capacity
}

func (p *policy) plan(d *domain) {
	now, left := p.rounds.C.Now(), p.capacity(d)
	if p.blind {
		p.random.Shuffle(len(p.order), func(i, j int) { p.order[i], p.order[j] = p.order[j], p.order[i] })
	}
	all := 0.0
	for _, gpus := range left {
		all += gpus
	}
	for e := range d.All() {
		p.settle(e, all/float64(d.Waiting()+len(d.Running())))
	}
	p.programmes[d.Index].update(now, left, p.resolve, p.blind)
	for _, i := range p.order {
		p.choose(d, i, left[i])
	}
}

// settle books the time since the last round, and ranks e as not chosen. fair is an equal share of the GPUs.
func (p *policy) settle(e *entry, fair float64) {
	j, now := &e.Data, p.rounds.C.Now()
	e.Rank, j.chosen = board.Rank{Level: unchosen, Key: e.Size * e.Job.Ran().Seconds()}, false
	if j.class == nil {
		if e.Key < fair*now.Sub(e.Job.Submit()).Seconds() {
			e.Level = behind
		}
		return
	}
	for i, share := range j.class.shares {
		j.owed[i] += float64(share * now.Sub(j.settled).Seconds())
	}
	if e.Running() {
		j.got[p.typeOf(e)] += now.Sub(max(j.settled, e.Job.Start())).Seconds()
	}
	j.settled = now
	p.prefer(e, -1)
}

// choose hands out that many GPUs of one type, to the jobs that have had the least of their share of it.
func (p *policy) choose(d *domain, i int, gpus float64) {
	round := p.rounds.Length.Seconds()
	p.pairs = p.pairs[:0]
	for e := range d.All() {
		j := &e.Data
		if j.class == nil || j.chosen || j.on[i] == nil {
			continue
		}
		next := pair{entry: e}
		if share := j.class.shares[i]; share > 0 {
			next.priority = (j.owed[i] + float64(share*round)) / (j.got[i] + round/2)
		}
		if e.Running() && p.typeOf(e) == i { // staying spares a restart
			next.tie = 1
		}
		p.pairs = append(p.pairs, next)
	}
	slices.SortFunc(p.pairs, func(a, b pair) int {
		if a.priority != b.priority {
			return cmp.Compare(b.priority, a.priority)
		}
		return cmp.Or(cmp.Compare(b.tie, a.tie), a.Job.Index()-b.Job.Index())
	})
	for turn, e := range p.pairs {
		if e.Size > gpus+1e-9 {
			continue
		}
		gpus -= e.Size
		// The largest are placed first, as small ones fit in what they leave.
		e.Rank, e.Data.chosen = board.Rank{Level: chosen, Key: -e.Size, Tie: float64(turn)}, true
		e.Move = e.Running() && e.tie == 0
		p.prefer(e.entry, i)
	}
}

func (p *policy) Report() []string {
	kind := "knowing each job's speed on each GPU type"
	if p.blind {
		kind = "blind to GPU types"
	}
	lines := []string{fmt.Sprintf("Gavel: max-min fairness, %s, in rounds of %g s.%s", kind, p.rounds.Length.Seconds(), p.rounds.FreeRestarts())}
	if len(p.types) < 2 {
		lines = append(lines, "Fallback: the cluster does not have two types of GPU, so Gavel only shares out time.")
	} else if p.flat > 0 {
		lines = append(lines, fmt.Sprintf("Fallback: Gavel only shares out time to %s with one speed on all types, as a job without a model has.", quantity.Plural(p.flat, "job")))
	}
	if p.classless > 0 {
		lines = append(lines, fmt.Sprintf("Fallback: an equal share of time, on mixed types, goes to %s that no one type can hold.", quantity.Plural(p.classless, "job")))
	}
	return append(lines, p.rounds.Fallbacks()...)
}
