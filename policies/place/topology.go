package place

import (
	"cmp"
	"slices"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// Topology keeps a job on as few leaf switches as it can, and then on one type of GPU. Of the leaves that hold it whole it
// takes the fullest, which keeps empty ones for wide jobs. With one switch and one type it is Consolidate. A value serves one run.
type Topology struct {
	leafOf []int
	leaves int
	// mixed says that the cluster has several types of GPU.
	mixed bool
}

// Place implements sim.Placement.
func (t *Topology) Place(a sim.Allocation, d *sim.Demand, free *sim.Pool) sim.Allocation {
	hardware := d.Hardware()
	if t.leafOf == nil {
		var uplinks []models.Bandwidth
		if t.leafOf, uplinks = hardware.Leaves(); uplinks == nil {
			t.leafOf = make([]int, free.Len())
		}
		t.leaves, t.mixed = max(len(uplinks), 1), len(hardware.GPUTypes()) > 1
	}
	if t.leaves == 1 && !t.mixed {
		return Consolidate{}.Place(a, d, free)
	}
	parts := d.Parts()
	nodes := ranked(nil, d, parts[len(parts)-1].Each, free, +1)
	best, leaves := t.choose(d, free, nodes)
	if t.mixed && d.Total().GPUs > 0 {
		// The fastest type comes first, and keeps a tie. A job on mixed types would go at the slowest one's pace.
		types := slices.SortedStableFunc(slices.Values(hardware.GPUTypes()), func(x, y *models.GPUType) int { return cmp.Compare(y.FP32, x.FP32) })
		for _, gpu := range slices.Backward(types) {
			alike := slices.DeleteFunc(slices.Clone(nodes), func(node int) bool {
				return slices.ContainsFunc(hardware.Nodes[node].GPUs, func(g models.GPUGroup) bool { return g.Type.Name != gpu.Name })
			})
			if chosen, n := t.choose(d, free, alike); chosen != nil && n <= leaves {
				best = chosen
			}
		}
	}
	return append(a, best...)
}

// choose places d on some of the nodes, which are fullest first, and counts the leaves. It returns nil if they do not hold it.
func (t *Topology) choose(d *sim.Demand, free *sim.Pool, nodes []int) (sim.Allocation, int) {
	byLeaf, room, roomy := make([][]int, t.leaves), make([]int64, t.leaves), make([]int, t.leaves)
	largest := d.Parts()[0].Each
	for _, node := range nodes {
		leaf := t.leafOf[node]
		if byLeaf[leaf], room[leaf] = append(byLeaf[leaf], node), room[leaf]+spare(free, node, largest); free.Holds(node, d, largest) {
			roomy[leaf]++
		}
	}
	order := make([]int, t.leaves)
	for leaf := range order {
		order[leaf] = leaf
	}
	slices.SortStableFunc(order, func(x, y int) int { return cmp.Or(roomy[x]-roomy[y], cmp.Compare(room[x], room[y])) })
	// Take the fullest leaf that completes the job, or else the roomiest whole, and try again.
	var taken []int
	for count := 1; len(order) > 0; count++ {
		for _, leaf := range order {
			if a := claimOn(d, free, append(taken, byLeaf[leaf]...)); a != nil {
				return a, count
			}
		}
		last := len(order) - 1
		taken, order = append(taken, byLeaf[order[last]]...), order[:last]
	}
	return nil, 0
}

// claimOn puts each part of d on the first of the nodes that hold it, or returns nil.
func claimOn(d *sim.Demand, free *sim.Pool, nodes []int) (a sim.Allocation) {
	wanted := 0
	for _, part := range d.Parts() {
		wanted += part.Nodes
	}
	if len(nodes) < wanted {
		return nil
	}
	for _, part := range d.Parts() {
		earlier, left := a, part.Nodes
		for _, node := range nodes {
			if left > 0 && free.Holds(node, d, part.Each) && !earlier.Has(node) {
				a, left = free.Claim(a, node, d, part.Each), left-1
			}
		}
		if left > 0 {
			return nil
		}
	}
	return a
}
