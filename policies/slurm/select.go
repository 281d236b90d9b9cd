package slurm

import (
	"maps"
	"slices"

	"dryrack.example/dryrack/internal/bitset"
	"dryrack.example/dryrack/models"
)

// selector holds what node selection needs, and its last result.
type selector struct {
	weights []int
	// sameWeightTo is, for each node, the first later node with another weight.
	sameWeightTo []int
	lightest     int
	mostCPUs     models.CPUs
	topology

	scratch bitset.Set
	room    []int32 // the places on each node for a job that may split
	chosen  bitset.Set
	picks   []pick
}

type pick struct {
	node int
	need models.Resources
}

// search is the choice of nodes for one part of a job.
type search struct {
	*state
	shape    *shape
	view     *view
	usable   bitset.Set
	left     int // places still needed
	released int
}

func newSelector(cluster *models.Cluster) selector {
	n := len(cluster.Nodes)
	x := selector{weights: make([]int, n), sameWeightTo: make([]int, n), topology: newTopology(cluster), scratch: bitset.New(n), chosen: bitset.New(n)}
	for i := n - 1; i >= 0; i-- {
		x.weights[i], x.sameWeightTo[i] = cluster.Nodes[i].Weight, i+1
		if i+1 < n && x.weights[i] == x.weights[i+1] {
			x.sameWeightTo[i] = x.sameWeightTo[i+1]
		}
		x.mostCPUs = max(x.mostCPUs, cluster.Nodes[i].CPUs)
	}
	x.lightest = slices.Min(x.weights)
	return x
}

// choose selects e's nodes among the candidates, as if the running jobs up to
// index released had ended (-1 for none). There must be enough of them for sh.
func (s *state) choose(e *entry, sh *shape, candidates bitset.Set, released int) {
	x := &s.selector
	if sh.nodes > 1 && len(x.islands) > 1 {
		candidates = x.island(candidates, func(nodes bitset.Set) bool {
			return sh.fitsOn(nodes) || released >= 0 && s.roomOn(sh, nodes) <= released
		})
	}
	clear(x.chosen)
	x.picks = x.picks[:0]
	for i := range sh.views {
		v := &sh.views[i]
		f := search{s, sh, v, x.scratch, v.Nodes, released}
		if copy(f.usable, v.usable); released >= 0 && v.room == nil {
			v.releasedUpTo(f.usable, released)
		}
		x.room = append(x.room[:0], v.room...)
		for k := 0; v.room != nil && released >= 0 && k < len(v.ready) && v.ready[k].after.at <= released; k++ {
			f.usable.Add(int(v.ready[k].node))
			x.room[v.ready[k].node] += v.ready[k].gain
		}
		f.usable.SetBoth(f.usable, candidates)
		f.usable.RemoveAll(x.chosen)
		splitsGPUs := v.room != nil && v.Each.GPUs > 0
		if splitsGPUs {
			f.keepRoomiest()
		}
		switch {
		case e.partition.LeastLoaded:
			f.byLoad()
		case len(x.leaves) > 0:
			f.byLeaves()
		default:
			f.byRuns(v.Each.GPUs == 0 || splitsGPUs || e.open)
		}
	}
}

func (f *search) places(node int) int {
	if f.view.room == nil {
		return 1
	}
	return int(f.selector.room[node])
}

func (f *search) take(node int) {
	x, places := &f.selector, min(f.places(node), f.left)
	f.usable.Remove(node)
	x.chosen.Add(node)
	x.picks, f.left = append(x.picks, pick{node, f.view.Each.Times(places)}), f.left-places
}

// keepRoomiest drops the nodes with the fewest places, for as long as the others hold the job: Slurm gathers a job's GPUs.
func (f *search) keepRoomiest() {
	withRoom := map[int]int{}
	for node := f.usable.Next(0); node >= 0; node = f.usable.Next(node + 1) {
		withRoom[min(f.places(node), f.left)]++
	}
	least, total := 0, 0
	for _, room := range slices.Backward(slices.Sorted(maps.Keys(withRoom))) {
		if total < f.left {
			least, total = room, total+room*withRoom[room]
		}
	}
	for node := f.usable.Next(0); node >= 0; node = f.usable.Next(node + 1) {
		f.usable.Put(node, f.places(node) >= least)
	}
}

// byRuns measures runs in nodes or, if the job could use more CPUs of a node than it needs, in free CPUs.
func (f *search) byRuns(open bool) {
	// If each usable node has the same, counting will do.
	byCPUs := open && f.view.Each.CPUs > 0 && f.view.Each.CPUs < f.selector.mostCPUs
	for f.left > 0 {
		from, to := f.bestRun(byCPUs)
		if byCPUs && (f.shape.nodes == 1 || f.view.room != nil) {
			if node := f.fewestCPUs(from, to); node >= 0 {
				from = node
			}
		}
		for node := from; node < to && f.left > 0; node++ {
			f.take(node)
		}
	}
}

// bestRun returns the run of usable neighbours to take from: the lightest; then
// the smallest that holds all that is still needed, or else the largest; then the first.
func (f *search) bestRun(byCPUs bool) (bestFrom, bestTo int) {
	x := &f.selector
	var bestSize int64
	bestHolds := false
	for from := f.usable.Next(0); from >= 0; {
		to := min(f.usable.NextGap(from), x.sameWeightTo[from])
		size, places := int64(to-from), to-from
		for node := from; f.view.room != nil && node < to; node++ {
			places += f.places(node) - 1
		}
		if byCPUs {
			size = 0
			for node := from; node < to; node++ {
				size += int64(f.freeCPUs(node))
			}
		}
		holds := places >= f.left
		var better bool
		switch {
		case bestTo == 0:
			better = true
		case x.weights[from] != x.weights[bestFrom]:
			better = x.weights[from] < x.weights[bestFrom]
		case holds != bestHolds:
			better = holds
		default:
			better = holds && size < bestSize || !holds && size > bestSize
		}
		if better {
			bestFrom, bestTo, bestSize, bestHolds = from, to, size, holds
		}
		if size == int64(f.left) && !byCPUs && f.view.room == nil && x.weights[from] == x.lightest { // none can fit more tightly
			break
		}
		from = f.usable.Next(to)
	}
	return bestFrom, bestTo
}

// fewestCPUs returns the fullest node of a run that holds all that is still needed, or -1.
func (f *search) fewestCPUs(from, to int) int {
	best := -1
	for node := from; node < to; node++ {
		if f.places(node) >= f.left && (best < 0 || f.freeCPUs(node) < f.freeCPUs(best)) {
			best = node
		}
	}
	return best
}

// byLoad takes the lightest nodes, and of those the ones with the largest share of their CPUs free.
func (f *search) byLoad() {
	type loaded struct {
		node int
		free float64
	}
	var nodes []loaded
	for node := f.usable.Next(0); node >= 0; node = f.usable.Next(node + 1) {
		nodes = append(nodes, loaded{node, float64(f.freeCPUs(node)) / float64(max(f.hardware.Nodes[node].CPUs, 1))})
	}
	for weights := f.selector.weights; f.left > 0; {
		best := 0
		for i, n := range nodes {
			if b := nodes[best]; weights[n.node] < weights[b.node] || weights[n.node] == weights[b.node] && n.free > b.free {
				best = i
			}
		}
		f.take(nodes[best].node)
		nodes = slices.Delete(nodes, best, best+1)
	}
}

func (f *search) freeCPUs(node int) models.CPUs {
	free := f.pool.Free(node).CPUs
	for _, r := range f.onNode[node] {
		if f.released >= 0 && r.at <= f.released || f.shape.class.evicts(r) {
			for _, share := range sharesOn(r.allocation, node) {
				free += share.CPUs
			}
		}
	}
	return free
}
