package slurm

import (
	"cmp"
	"math"
	"slices"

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
	// below are the nodes under each switch, and above each switch's first parent, or -1.
	below []bitset.Set
	above []int
	// offers are those of the switches above the leaves, as a choice begins.
	offers []offer
}

// offer is what a switch has for a job.
type offer struct{ nodes, places int }

type leaf struct {
	// number is its switch's.
	number int
	nodes  bitset.Set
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
	t.climb(switches, numbers)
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

// climb works out what lies above each leaf, whose switches have those numbers.
func (t *topology) climb(switches []models.Switch, numbers []int) {
	count := len(switches) + 1
	t.below, t.above, t.offers = make([]bitset.Set, count), slices.Repeat([]int{-1}, count), make([]offer, count)
	for i, s := range slices.Backward(switches) {
		for _, child := range s.Children {
			t.above[child] = i
		}
	}
	for i, number := range numbers {
		t.leaves[i].number = number
		for up, steps := t.above[number], 0; up >= 0 && steps < count; up, steps = t.above[up], steps+1 {
			if t.below[up] == nil {
				t.below[up] = make(bitset.Set, len(t.leaves[i].nodes))
			}
			t.below[up].AddAll(t.leaves[i].nodes)
		}
	}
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
	for i, nodes := range x.below {
		if nodes != nil && f.left > 1 {
			x.offers[i] = f.offer(nodes)
		}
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
	x, best := &f.selector, -1
	for i := range x.leaves {
		number := x.leaves[i].number
		if x.offers[number] = f.offer(x.leaves[i].nodes); x.offers[number].nodes == 0 {
			continue
		}
		if best < 0 {
			best = i
			continue
		}
		better := f.compareSwitches(number, x.leaves[best].number)
		if x.distance[i] < x.distance[best] && better >= 0 || x.distance[i] == x.distance[best] && better > 0 {
			best = i
		}
	}
	return best
}

func (f *search) offer(nodes bitset.Set) offer {
	o := offer{nodes: f.usable.CountBoth(nodes)}
	o.places = o.nodes
	for w := 0; f.view.room != nil && w < len(nodes); w++ {
		for node := range bitset.Members(w, nodes[w]&f.usable[w]) {
			o.places += f.places(node) - 1
		}
	}
	return o
}

// compareSwitches is positive if a fits better than b: it holds all that is still needed, and more tightly.
// If neither does, their parents are compared in their place, and two with one parent by which has more.
func (f *search) compareSwitches(a, b int) int {
	for x, steps := &f.selector, 0; ; steps++ {
		ofA, ofB := x.offers[a], x.offers[b]
		switch more := cmp.Compare(ofA.nodes, ofB.nodes); {
		case ofA.places >= f.left && ofB.places >= f.left:
			return -more
		case ofA.places >= f.left:
			return +1
		case ofB.places >= f.left:
			return -1
		case x.above[a] == x.above[b] || x.above[a] < 0 || x.above[b] < 0 || steps > len(x.above):
			return more
		}
		a, b = x.above[a], x.above[b]
	}
}
