package sim

import (
	"cmp"
	"slices"

	"dryrack.example/dryrack/models"
)

// Allocation is what a job holds. Pool.Claim builds it.
type Allocation []Share

// Share is a piece of one node: whole GPUs of one type, or a fraction of one
// GPU, with CPUs and memory. A job can have several shares of a node.
type Share struct {
	Node int
	models.Resources
	// Group is the index of the GPUs' type in the node's GPUs.
	Group int
	// Slot tells apart the GPUs of a group that are shared in fractions.
	Slot int
	// Filled makes exactly one GPU mean all of that slot, as when fractions are added up, and not a GPU that is held whole.
	Filled bool
}

// Has reports whether a holds anything on node.
func (a Allocation) Has(node int) bool {
	for i := range a {
		if a[i].Node == node {
			return true
		}
	}
	return false
}

// GPUs returns all the GPUs in a.
func (a Allocation) GPUs() (sum models.GPUs) {
	for i := range a {
		sum += a[i].GPUs
	}
	return sum
}

// GPUsOn returns those on one node.
func (a Allocation) GPUsOn(node int) (sum models.GPUs) {
	for i := range a {
		if a[i].Node == node {
			sum += a[i].GPUs
		}
	}
	return sum
}

// AppendNodes appends the distinct nodes of a, in rising order.
func (a Allocation) AppendNodes(nodes []int) []int {
	from := len(nodes)
	for i := range a {
		nodes = append(nodes, a[i].Node)
	}
	if len(a) > 1 {
		slices.Sort(nodes[from:])
		nodes = nodes[:from+len(slices.Compact(nodes[from:]))]
	}
	return nodes
}

func (a Allocation) sortByNode() {
	byNode := func(x, y Share) int { return cmp.Compare(x.Node, y.Node) }
	if len(a) > 1 && !slices.IsSortedFunc(a, byNode) {
		slices.SortStableFunc(a, byNode)
	}
}
