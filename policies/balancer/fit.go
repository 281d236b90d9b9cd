package balancer

import (
	"cmp"
	"math"
	"slices"
)

// packing is an attempt to fit all pieces into an iteration of some length.
type packing struct {
	*ledger
	// work and bytes are what each GPU could still take in a steady iteration.
	work, bytes []float64
	// own and shared are the bytes that each GPU's link and each shared link can still carry for the moves.
	own, shared []float64
	// streams says that some GPU cannot hold what it could compute.
	streams bool
	moves   []move
}

// fit returns moves after which no GPU takes more than t seconds an iteration, and whose copies take at most window.
// GPUs over t shed pieces, and each offers that share of its pieces in trade. Those go to the same node first.
func (b *ledger) fit(t, window, trade float64) ([]move, bool) {
	k := b.newPacking(t, window)
	var rest []move
	for members := b.members; len(members) > 0; {
		count := 1
		for count < len(members) && b.gpus[members[count]].Node == b.gpus[members[0]].Node {
			count++
		}
		var pool []move
		for _, g := range members[:count] {
			pool = k.shed(pool, g, trade)
		}
		rest = append(rest, k.fill(pool, members[:count])...)
		members = members[count:]
	}
	rest = k.fill(rest, b.members)
	return k.moves, len(rest) == 0
}

func (b *ledger) newPacking(t, window float64) *packing {
	n, m := len(b.gpus), b.model
	k := &packing{ledger: b, work: make([]float64, n), bytes: make([]float64, n), own: make([]float64, n)}
	for _, g := range b.members {
		k.work[g] = m.within(g, t)
		k.streams = k.streams || k.work[g] > m.room[g]
	}
	if k.streams {
		// Links are shared by what each GPU would stream, and what is over goes to those that could take cheap pieces.
		over := make([]float64, n)
		for _, g := range b.members {
			k.bytes[g], over[g] = max(k.work[g]-m.room[g], 0), math.Inf(1)
		}
		m.allow(k.bytes, t, false)
		m.allow(over, t, false)
		for _, link := range m.links {
			if link.Network {
				break
			}
			spare, asked := float64(link.Rate)*t, 0.0
			for _, g := range link.GPUs {
				over[g] = max(min(float64(b.gpus[g].CopyRate)*t-k.bytes[g], over[g]), 0)
				spare, asked = spare-k.bytes[g], asked+over[g]
			}
			for _, g := range link.GPUs {
				k.bytes[g] += over[g] * min(max(spare, 0)/max(asked, 1), 1)
			}
		}
	}
	for _, g := range b.members {
		k.work[g] -= b.work[g]
		k.bytes[g] += m.room[g] - b.bytes(g)
		k.own[g] = float64(b.gpus[g].CopyRate) * (window - m.span(g, 0) - b.feeders[g].latency)
	}
	for _, link := range m.links {
		k.shared = append(k.shared, float64(link.Rate)*window*0.95)
	}
	return k
}

// shed adds to pool what a GPU has too much of: costly pieces if it is work, since they take the fewest bytes to move,
// and cheap ones if it is bytes.
func (k *packing) shed(pool []move, g int, trade float64) []move {
	sorted := k.sorted[g]
	give := func(p int) {
		pool, k.work[g], k.bytes[g] = append(pool, move{p, g, g}), k.work[g]+k.cost[p], k.bytes[g]+float64(k.piece)
	}
	// A GPU with time to spare would trade its cheap pieces for costly ones, and one without the other way.
	traded, spare := int(trade*float64(len(sorted))), k.work[g] > 0
	for i := 0; len(sorted) > 0 && (spare && i < traded || k.bytes[g] < 0); i++ {
		give(sorted[len(sorted)-1])
		sorted = sorted[:len(sorted)-1]
	}
	for i := 0; len(sorted) > 0 && !spare && i < traded; i++ {
		give(sorted[0])
		sorted = sorted[1:]
	}
	passed := -1
	for _, p := range sorted {
		switch {
		case k.work[g] >= 0:
			return pool
		case k.cost[p] <= -k.work[g]:
			give(p)
		default:
			passed = p
		}
	}
	if k.work[g] < 0 && passed >= 0 {
		give(passed)
	}
	return pool
}

// fill gives pieces of pool to some GPUs, and returns those left. A GPU that streams takes from the costly end or
// the cheap end, whichever fills both its time and its link.
func (k *packing) fill(pool []move, gpus []int) []move {
	if len(pool) == 0 {
		return nil
	}
	slices.SortFunc(pool, func(a, b move) int { return k.costlier(a.piece, b.piece) })
	piece, mean := float64(k.piece), 0.0
	for _, m := range pool {
		mean += k.cost[m.piece] / float64(len(pool))
	}
	// GPUs that need pieces far from the mean choose first; without streaming, those with most time to spare.
	need := func(g int) float64 {
		if k.streams {
			return math.Abs(math.Log(max(k.work[g], 1e-9) / max(k.bytes[g], 1e-9) * piece / mean))
		}
		return k.work[g]
	}
	gpus = slices.DeleteFunc(slices.Clone(gpus), func(g int) bool { return k.work[g] <= 0 || k.bytes[g] < piece })
	slices.SortStableFunc(gpus, func(a, b int) int { return cmp.Compare(need(b), need(a)) })
	for _, g := range gpus {
		for len(pool) > 0 && k.bytes[g] >= piece {
			last, work, pieces := len(pool)-1, k.work[g], k.bytes[g]/piece
			costly, cheap := k.cost[pool[0].piece], k.cost[pool[last].piece]
			pick, rest := pool[last], pool[:last]
			if costly <= work && (!k.streams || work-costly >= min(cheap, mean)*(pieces-1) && work/pieces >= mean) {
				pick, rest = pool[0], pool[1:]
			}
			if k.cost[pick.piece] > work || !k.take(g, pick) {
				break
			}
			pool = rest
		}
	}
	return pool
}

// take gives a piece to a GPU, if the links to it can carry it in time.
func (k *packing) take(g int, m move) bool {
	piece := float64(k.piece)
	if m.to = g; m.from != g {
		near := k.r.Near(m.piece, g)
		crosses := func(link int) bool { return !near || !k.model.links[link].Network }
		if k.own[g] < piece || slices.ContainsFunc(k.way[g], func(link int) bool { return crosses(link) && k.shared[link] < piece }) {
			return false
		}
		for _, link := range k.way[g] {
			if crosses(link) {
				k.shared[link] -= piece
			}
		}
		k.own[g], k.moves = k.own[g]-piece, append(k.moves, m)
	}
	k.work[g], k.bytes[g] = k.work[g]-k.cost[m.piece], k.bytes[g]-piece
	return true
}
