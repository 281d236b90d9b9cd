// Package place holds the placements that combine with any queue policy.
// They look only at what is free on each node, not at links between nodes.
package place

import (
	"cmp"
	"slices"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// Consolidate puts each part of a job on the fullest node that holds it, the lowest-numbered on a tie.
type Consolidate struct{}

// Place implements sim.Placement.
func (Consolidate) Place(a sim.Allocation, d *sim.Demand, free *sim.Pool) sim.Allocation {
	for _, part := range d.Parts() {
		earlier, left := a, part.Nodes
		if part.Each.GPUs < models.GPU {
			a = claimByRank(a, d, part, free, +1)
			continue
		}
		for node := range free.ByIdleGPUs(part.Each.GPUs.Whole()) {
			if free.Holds(node, d, part.Each) && !earlier.Has(node) {
				a = free.Claim(a, node, d, part.Each)
				if left--; left == 0 {
					break
				}
			}
		}
	}
	return a
}

// FirstFit puts each part of a job on the lowest-numbered node that holds it.
type FirstFit struct{}

// Place implements sim.Placement.
func (FirstFit) Place(a sim.Allocation, d *sim.Demand, free *sim.Pool) sim.Allocation {
	for _, part := range d.Parts() {
		earlier, left := a, part.Nodes
		for node := 0; left > 0; node++ {
			if free.Holds(node, d, part.Each) && !earlier.Has(node) {
				a, left = free.Claim(a, node, d, part.Each), left-1
			}
		}
	}
	return a
}

// Spread deals a job's GPUs, or CPUs, over as many nodes as it can, emptiest first.
// So a job starts as soon as enough are free anywhere.
type Spread struct{}

// Scatters implements sim.Scatterer.
func (Spread) Scatters() {}

// Place implements sim.Placement.
func (Spread) Place(a sim.Allocation, d *sim.Demand, free *sim.Pool) sim.Allocation {
	if !d.Scattered() {
		for _, part := range d.Parts() {
			a = claimByRank(a, d, part, free, -1)
		}
		return a
	}
	left, unit := d.Units()
	var memory [3][64]int // enough for most jobs, and not on the heap
	nodes, room, dealt := rankedIn(memory[0][:0], nil, d, unit, free, -1), memory[1][:0], memory[2][:0]
	nodes = nodes[:min(len(nodes), left)]
	for _, node := range nodes {
		room, dealt = append(room, free.Room(node, d)), append(dealt, 0)
	}
	for left > 0 {
		rounds := max(left/len(nodes), 1)
		for i := range nodes {
			more := min(rounds, room[i]-dealt[i], left)
			dealt[i], left = dealt[i]+more, left-more
		}
	}
	for i, node := range nodes {
		a = free.Claim(a, node, d, unit.Times(dealt[i]))
	}
	return a
}

// spare measures how empty a node is, in the resource by which need is sized.
func spare(free *sim.Pool, node int, need models.Resources) int64 {
	if need.GPUs > 0 {
		return int64(free.Free(node).GPUs)
	}
	return int64(free.Free(node).CPUs)
}

// ranked lists the nodes outside a that hold need: fullest first for sign +1, emptiest first for -1.
func ranked(a sim.Allocation, d *sim.Demand, need models.Resources, free *sim.Pool, sign int64) []int {
	return rankedIn(nil, a, d, need, free, sign)
}

// rankedIn is ranked in the memory of the empty nodes.
func rankedIn(nodes []int, a sim.Allocation, d *sim.Demand, need models.Resources, free *sim.Pool, sign int64) []int {
	for node := range free.NodesFor(d) {
		if free.Holds(node, d, need) && !a.Has(node) {
			nodes = append(nodes, node)
		}
	}
	slices.SortStableFunc(nodes, func(x, y int) int {
		return cmp.Compare(sign*spare(free, x, need), sign*spare(free, y, need))
	})
	return nodes
}

// claimByRank puts part on the first nodes in the order of ranked.
func claimByRank(a sim.Allocation, d *sim.Demand, part sim.Part, free *sim.Pool, sign int64) sim.Allocation {
	if part.Nodes > 1 {
		for _, node := range ranked(a, d, part.Each, free, sign)[:part.Nodes] {
			a = free.Claim(a, node, d, part.Each)
		}
		return a
	}
	if free.Len() == 1 {
		return free.Claim(a, 0, d, part.Each)
	}
	best := -1 // the usual case needs no list
	for node := range free.NodesFor(d) {
		if free.Holds(node, d, part.Each) && !a.Has(node) &&
			(best < 0 || sign*spare(free, node, part.Each) < sign*spare(free, best, part.Each)) {
			best = node
		}
	}
	return free.Claim(a, best, d, part.Each)
}
