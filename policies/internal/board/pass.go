package board

import (
	"container/heap"
	"math"
	"slices"

	"dryrack.example/dryrack/internal/ladder"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// Pass is the priority pass. It takes all jobs, running or not, in order of rank as if the domain were empty,
// keeps each that fits and skips each that does not. Running jobs that are left out are preempted.
//
// A running job stays where it is unless a better one needs the place. The worst give way first,
// and are moved if there is room elsewhere when their turn comes.
func (d *Domain[T]) Pass() {
	if !slices.ContainsFunc(d.running, func(e *Entry[T]) bool { return e.Move }) {
		for d.startBest(false, true) {
		}
		if d.waiting == 0 {
			return
		}
	}
	p := &d.board.plan
	p.begin(d)
	p.walk()
	p.act()
}

// plan is a pass being worked out.
type plan[T any] struct {
	*Domain[T]
	// next is the first running job whose turn has not come. The jobs from there on can be made to give way.
	next int
	// spare is what nobody has, and unclaimed is that and what those jobs have. Each is made when first needed.
	spare, unclaimed       *sim.Pool
	hasSpare, hasUnclaimed bool
	// most bounds the sum of unclaimed, and settles most refusals with no pool at all.
	most models.Resources
	// ousted counts the running jobs that are out, and whose turn has not come.
	ousted          int
	heads           heads[T]
	victims, starts []*Entry[T]
	shares          sim.Allocation // holds each Entry.to
}

func (p *plan[T]) begin(d *Domain[T]) {
	p.Domain, p.next, p.ousted, p.hasSpare, p.hasUnclaimed = d, 0, 0, false, false
	p.starts, p.shares, p.heads = p.starts[:0], p.shares[:0], p.heads[:0]
	for _, series := range d.lines.Trees {
		p.heads = append(p.heads, head[T]{series.Root.Value, series, math.MaxInt64})
	}
	heap.Init(&p.heads)
	free := d.board.C.Free()
	if p.most = free.Total(); len(d.board.domains) > 1 && !d.board.spanning {
		p.most = models.Resources{}
		for _, node := range d.Nodes {
			p.most = p.most.Plus(free.Free(node))
		}
	}
	for _, e := range d.running {
		call(d.board.Refresh, e)
		if p.most = p.most.Plus(total(e.Job.Allocation())); e.Move {
			p.oust(e)
		}
	}
	slices.SortFunc(d.running, func(x, y *Entry[T]) int {
		if x.before(y) {
			return -1
		}
		return 1
	})
}

func total(a sim.Allocation) (sum models.Resources) {
	for i := range a {
		sum = sum.Plus(a[i].Resources)
	}
	return sum
}

func (p *plan[T]) walk() {
	for len(p.heads) > 0 || p.ousted > 0 {
		if p.next < len(p.running) && (len(p.heads) == 0 || p.running[p.next].before(p.heads[0].entries[0])) {
			p.next++
			p.keep(p.running[p.next-1])
			continue
		}
		// What is unclaimed only shrinks, so when a job does not fit, no later one of its series with as much memory will.
		h := &p.heads[0]
		if e := h.entries[0]; p.place(e) {
			p.dequeue(e)
			h.line = bestBelow(h.series.Root, h.below)
		} else {
			h.line, h.below = after(h.line, h.series.Root, p.couldFit), h.rung.Key
		}
		if h.line != nil {
			heap.Fix(&p.heads, 0)
		} else {
			heap.Pop(&p.heads)
		}
	}
}

// keep gives a running job its turn.
func (p *plan[T]) keep(e *Entry[T]) {
	if e.out && (e.Move || !p.reinstate(e)) {
		p.ousted--
		p.place(e)
		return
	}
	p.claim(e.Job.Allocation())
}

func (p *plan[T]) claim(a sim.Allocation) {
	if p.most = p.most.Minus(total(a)); p.hasUnclaimed {
		p.unclaimed.Take(a)
	}
}

func (p *plan[T]) oust(e *Entry[T]) {
	p.sparePool().Give(e.Job.Allocation())
	e.out = true
	p.ousted++
}

// reinstate gives an ousted job its place back, if that is still there.
func (p *plan[T]) reinstate(e *Entry[T]) bool {
	if !p.spare.HasFree(e.Job.Allocation()) {
		return false
	}
	p.spare.Take(e.Job.Allocation())
	e.out = false
	p.ousted--
	return true
}

// couldFit reports whether d fits if the jobs whose turn has not come give way.
func (p *plan[T]) couldFit(d *sim.Demand) bool {
	return p.most.Covers(d.Total()) && (p.sparePool().Fits(d) || p.next < len(p.running) && p.unclaimedPool().Fits(d))
}

// place plans e's start on the first of its choices that fits.
func (p *plan[T]) place(e *Entry[T]) bool {
	for _, demand := range e.Choices {
		if !p.couldFit(demand) {
			continue
		}
		p.victims = p.victims[:0]
		for i, fits := len(p.running)-1, p.spare.Fits(demand); !fits; i-- {
			if victim := p.running[i]; !victim.out {
				p.oust(victim)
				p.victims, fits = append(p.victims, victim), p.spare.Fits(demand)
			}
		}
		from := len(p.shares)
		p.shares = append(p.shares, p.board.C.Place(demand, p.spare)...)
		e.to, p.starts = p.shares[from:], append(p.starts, e)
		p.spare.Take(e.to)
		p.claim(e.to)
		for _, victim := range slices.Backward(p.victims) {
			p.reinstate(victim)
		}
		return true
	}
	return false
}

func (p *plan[T]) sparePool() *sim.Pool {
	if !p.hasSpare {
		p.spare, p.hasSpare = copyOf(p.board.C.Free(), p.spare), true
	}
	return p.spare
}

func (p *plan[T]) unclaimedPool() *sim.Pool {
	if !p.hasUnclaimed {
		p.unclaimed, p.hasUnclaimed = copyOf(p.spare, p.unclaimed), true
		for _, e := range p.running[p.next:] {
			if !e.out {
				p.unclaimed.Give(e.Job.Allocation())
			}
		}
	}
	return p.unclaimed
}

func copyOf(pool, reused *sim.Pool) *sim.Pool {
	if reused == nil {
		return pool.Clone()
	}
	reused.CopyFrom(pool)
	return reused
}

// act carries the plan out. All that must stop does so first, since jobs may swap places.
func (p *plan[T]) act() {
	if !p.hasSpare {
		return
	}
	c := p.board.C
	for _, e := range slices.Backward(p.running) {
		if e.Move = false; !e.out {
			continue
		}
		if e.out = false; sameShares(e.to, e.Job.Allocation()) {
			e.to = nil
			continue
		}
		if c.Preempt(e.Job); e.to == nil {
			e.running = false
			call(p.board.Stopped, e)
			p.Release(e)
		}
	}
	p.running = slices.DeleteFunc(p.running, func(e *Entry[T]) bool { return !e.running })
	for _, e := range p.starts {
		if e.to == nil {
			continue
		}
		c.Start(e.Job, e.to)
		if e.to, e.doneBefore = nil, e.Job.Done(); !e.running {
			p.list(e)
		}
	}
}

// sameShares reports whether a, which it sorts, is the allocation held.
func sameShares(a, held sim.Allocation) bool {
	slices.SortStableFunc(a, func(x, y sim.Share) int { return x.Node - y.Node })
	return slices.Equal(a, held)
}

// head is the best line of a series that may still fit, as those that ask for less than below may.
type head[T any] struct {
	*line[T]
	series *ladder.Tree[*line[T]]
	below  int64
}

// heads is a heap of those, by their first jobs.
type heads[T any] []head[T]

func (h heads[T]) Len() int           { return len(h) }
func (h heads[T]) Less(i, j int) bool { return h[i].entries[0].before(h[j].entries[0]) }
func (h heads[T]) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *heads[T]) Push(x any)        { *h = append(*h, x.(head[T])) }

func (h *heads[T]) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
