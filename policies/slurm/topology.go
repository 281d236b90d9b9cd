package slurm

import (
	"cmp"
	"math"

	"dryrack.example/dryrack/internal/bitset"
	"dryrack.example/dryrack/models"
)

// topology is the tree of switches. It has no leaves without topology/tree.
type topology struct {
	leaves []leaf
	// islands are the sets of nodes that switches join. A job cannot span two.
	islands  []bitset.Set
	onIsland bitset.Set
	distance []int
}

type leaf struct {
	nodes bitset.Set
	// hops counts the links to each leaf.
	hops []int
}

func newTopology(cluster *models.Cluster) (t topology) {
	if cluster.Site == nil || len(cluster.Site.Switches) == 0 {
		return t
	}
	switches, n := cluster.Site.Switches, len(cluster.Nodes)
	links := make([][]int, len(switches))
	var numbers []int
	loose := bitset.Full(n)
	for i, s := range switches {
		for _, child := range s.Children {
			links[i], links[child] = append(links[i], child), append(links[child], i)
		}
		if len(s.Nodes) > 0 {
			numbers, t.leaves = append(numbers, i), append(t.leaves, leaf{nodes: bitset.Of(n, s.Nodes)})
			loose.RemoveAll(t.leaves[len(t.leaves)-1].nodes)
		}
	}
	if loose.Count() > 0 { // nodes that the file leaves out stand under a switch of their own
		numbers, links, t.leaves = append(numbers, len(links)), append(links, nil), append(t.leaves, leaf{nodes: loose})
	}
	placed := make([]bool, len(t.leaves))
	for i := range t.leaves {
		hops, island := hopsFrom(numbers[i], links), bitset.New(n)
		for k, number := range numbers {
			if t.leaves[i].hops = append(t.leaves[i].hops, hops[number]); hops[number] >= 0 && !placed[k] {
				island.AddAll(t.leaves[k].nodes)
				placed[k] = true
			}
		}
		if island.Count() > 0 {
			t.islands = append(t.islands, island)
		}
	}
	t.onIsland, t.distance = bitset.New(n), make([]int, len(t.leaves))
	return t
}

// hopsFrom returns the links from one switch to each, or -1 where there is no way.
func hopsFrom(first int, links [][]int) []int {
	hops := make([]int, len(links))
	for i := range hops {
		hops[i] = -1
	}
	hops[first] = 0
	for front := []int{first}; len(front) > 0; front = front[1:] {
		for _, next := range links[front[0]] {
			if hops[next] < 0 {
				hops[next], front = hops[front[0]]+1, append(front, next)
			}
		}
	}
	return hops
}

// island returns those of nodes on the first island that will do, or nil. The result is valid until the next call.
func (t *topology) island(nodes bitset.Set, suits func(bitset.Set) bool) bitset.Set {
	for _, island := range t.islands {
		if t.onIsland.SetBoth(nodes, island); suits(t.onIsland) {
			return t.onIsland
		}
	}
	return nil
}

// byLeaves takes all nodes of the lighter weights if those are too few, and the rest leaf by leaf.
func (f *search) byLeaves() {
	x := &f.selector
	clear(x.distance)
	for f.left > 0 {
		weight, places := math.MaxInt, 0
		for node := f.usable.Next(0); node >= 0; node = f.usable.Next(node + 1) {
			if x.weights[node] < weight {
				weight, places = x.weights[node], 0
			}
			if x.weights[node] == weight {
				places += f.places(node)
			}
		}
		if places >= f.left {
			f.fillLeaves(weight)
			return
		}
		for node := f.usable.Next(0); node >= 0; node = f.usable.Next(node + 1) {
			if x.weights[node] == weight {
				f.take(node)
			}
		}
	}
}

func (f *search) fillLeaves(weight int) {
	x := &f.selector
	for node := f.usable.Next(0); node >= 0; node = f.usable.Next(node + 1) {
		f.usable.Put(node, x.weights[node] == weight)
	}
	for f.left > 0 {
		best := &x.leaves[f.bestLeaf()]
		for node := best.nodes.Next(0); node >= 0 && f.left > 0; node = best.nodes.Next(node + 1) {
			if f.usable.Has(node) {
				f.take(node)
			}
		}
		for i, hops := range best.hops {
			x.distance[i] += max(hops, 0)
		}
	}
}

// bestLeaf goes through the leaves in order. A later one wins if it is nearer
// to those already taken and fits no worse, or as near and fits better.
func (f *search) bestLeaf() int {
	x, best, bestCount, bestHolds := &f.selector, -1, 0, false
	for i := range x.leaves {
		nodes := x.leaves[i].nodes
		count := f.usable.CountBoth(nodes)
		if count == 0 {
			continue
		}
		places := count
		for w := 0; f.view.room != nil && w < len(nodes); w++ {
			for node := range bitset.Members(w, nodes[w]&f.usable[w]) {
				places += f.places(node) - 1
			}
		}
		holds, better := places >= f.left, cmp.Compare(count, bestCount)
		switch {
		case holds && bestHolds:
			better = -better
		case holds:
			better = +1
		case bestHolds:
			better = -1
		}
		if best < 0 || x.distance[i] < x.distance[best] && better >= 0 || x.distance[i] == x.distance[best] && better > 0 {
			best, bestCount, bestHolds = i, count, holds
		}
	}
	return best
}
