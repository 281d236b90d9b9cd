package balancer

import (
	"cmp"
	"math"
	"slices"

	"dryrack.example/dryrack/sim/device"
)

// mostRounds bounds the iterations in which work moves, so that the balancer settles.
const mostRounds = 60

// move gives a piece to another GPU.
type move struct{ piece, from, to int }

// proposal is some moves, with the time of the iteration that makes them and of each one after.
type proposal struct {
	moves       []move
	now, steady float64
}

// ledger is what rebalancing knows of each GPU's pieces.
type ledger struct {
	*locality
	r *device.Run
	// sorted is each GPU's pieces, the costliest first; work is their cost, and held the bytes of them on it.
	sorted     [][]int
	work, held []float64
	// way lists the shared links to each GPU.
	way [][]int
}

// rebalance moves pieces if that gains more in the iterations to come than it costs, and reports whether it did.
// It prefers moves whose copies hide behind this iteration's kernels, even if many iterations are needed.
func (l *locality) rebalance(r *device.Run) bool {
	l.members = slices.DeleteFunc(l.members, func(g int) bool { return !l.canUse(r, g) })
	if l.rounds++; len(l.members) < 2 || l.rounds > mostRounds {
		return false
	}
	b := l.tally(r)
	rest := float64(l.task.Iterations - r.Iteration() - 1)
	total := func(p proposal) float64 { return p.now + rest*p.steady }
	stay := b.propose(nil)
	worth := 0.003 * (r.Elapsed().Seconds() + total(stay))
	work, speed := 0.0, 0.0
	loads := make([]load, len(l.gpus))
	for _, g := range l.members {
		work, speed, loads[g].work = work+b.work[g], speed+l.model.speed[g], b.work[g]
	}
	floor, current := work/speed, stay.steady-l.model.moving(loads)
	if (current-floor)*(rest+1) < worth {
		return false
	}
	b.sort()
	within := func(patience, trade float64) proposal {
		var moves []move
		search(floor, current, 2e-3, func(t float64) bool {
			found, ok := b.fit(t, patience*t, trade)
			if ok {
				moves = found
			}
			return ok
		})
		return b.propose(moves)
	}
	best := stay
	consider := func(p proposal) {
		if total(p) < total(best) {
			best = p
		}
	}
	full := within(math.Inf(1), 0)
	if consider(full); slices.ContainsFunc(l.members, func(g int) bool { return l.feeders[g].streaming }) {
		for _, trade := range []float64{0.1, 0.3, 1} {
			consider(within(math.Inf(1), trade))
		}
	}
	if gain := (stay.steady - min(full.steady, best.steady)) * (rest + 1); gain < worth {
		return false
	}
	if best.now > stay.now || len(best.moves) == 0 {
		for _, patience := range []float64{1, 0.7} { // scattered pieces take longer than their bytes
			if l.rounds == mostRounds || best.steady < 0.97*full.steady { // only a trade gets that far
				break
			}
			if gentle := within(patience, 0); gentle.now < 1.02*stay.now+b.launching(l.members[0]) && total(gentle) < total(stay)-worth/20 {
				return b.apply(gentle)
			}
		}
		for _, patience := range []float64{4, 16} {
			consider(within(patience, 0))
		}
	}
	// With each round, more of what seems left to gain is error in the costs.
	doubt := min(float64(l.rounds)/2, 2) * max(best.now-stay.now, 0)
	return total(best)+doubt < total(stay)-worth && b.apply(best)
}

func (l *locality) tally(r *device.Run) *ledger {
	b := &ledger{locality: l, r: r, work: make([]float64, len(l.gpus)), held: make([]float64, len(l.gpus))}
	for _, g := range l.members {
		for _, p := range l.feeders[g].own {
			if b.work[g] += l.cost[p]; r.Holder(p) == g {
				b.held[g] += float64(l.piece)
			}
		}
	}
	return b
}

func (b *ledger) costlier(p, q int) int { return cmp.Or(cmp.Compare(b.cost[q], b.cost[p]), p-q) }

func (b *ledger) sort() {
	b.sorted, b.way = make([][]int, len(b.gpus)), make([][]int, len(b.gpus))
	for i, link := range b.model.links {
		for _, g := range link.GPUs {
			b.way[g] = append(b.way[g], i)
		}
	}
	for _, g := range b.members {
		b.sorted[g] = slices.Clone(b.feeders[g].own)
		slices.SortFunc(b.sorted[g], b.costlier)
	}
}

func (b *ledger) bytes(g int) float64 { return float64(len(b.feeders[g].own)) * float64(b.piece) }

func (b *ledger) propose(moves []move) proposal {
	now, piece := make([]load, len(b.gpus)), float64(b.piece)
	bytes := make([]float64, len(b.gpus))
	for _, g := range b.members {
		now[g], bytes[g] = load{work: b.work[g], copied: b.bytes(g) - b.held[g]}, b.bytes(g)
	}
	for i, m := range moves {
		from, to := &now[m.from], &now[m.to]
		from.work, to.work, to.copied = from.work-b.cost[m.piece], to.work+b.cost[m.piece], to.copied+piece
		bytes[m.from], bytes[m.to] = bytes[m.from]-piece, bytes[m.to]+piece
		if b.r.Holder(m.piece) != m.from {
			from.copied -= piece
		}
		if !b.r.Near(m.piece, m.to) {
			to.sent += piece
		}
		if i == 0 || moves[i-1].to != m.to || max(m.piece-moves[i-1].piece, moves[i-1].piece-m.piece) != 1 {
			to.calls++
		}
	}
	steady := make([]load, len(b.gpus))
	for _, g := range b.members {
		if bytes[g] < piece/2 {
			now[g] = load{}
		}
		steady[g] = load{work: now[g].work, copied: max(bytes[g]-b.model.room[g], 0)}
	}
	state := b.model.moving(steady)
	p := proposal{moves, state + b.model.working(now), state + b.model.working(steady)}
	if len(moves) > 0 {
		p.now += b.launching(moves[0].to)
	}
	return p
}

// launching returns what a second wave can delay a GPU that takes pieces.
func (b *ledger) launching(g int) float64 {
	return b.model.span(g, 0) + b.feeders[g].launch + b.feeders[g].latency
}

func (b *ledger) apply(p proposal) bool {
	gone := make([]bool, b.pieces)
	for _, m := range p.moves {
		gone[m.piece] = true
	}
	for _, g := range b.members {
		b.feeders[g].own = slices.DeleteFunc(b.feeders[g].own, func(p int) bool { return gone[p] })
	}
	slices.SortFunc(p.moves, func(a, b move) int { return a.piece - b.piece })
	for _, m := range p.moves {
		f := &b.feeders[m.to]
		f.own, f.mixed = append(f.own, m.piece), false
	}
	b.evictStrays(b.r)
	return len(p.moves) > 0
}
