package slurm

import (
	"dryrack.example/dryrack/internal/bitset"
	"dryrack.example/dryrack/models"
)

// selector holds what node selection needs, and its last result.
type selector struct {
	weights []int
	// sameWeightTo is, for each node, the first later node with another weight.
	sameWeightTo []int
	mostCPUs     models.CPUs

	scratch bitset.Set
	chosen  bitset.Set
	picks   []pick
}

type pick struct {
	node int
	need models.Resources
}

func newSelector(cluster *models.Cluster) selector {
	n := len(cluster.Nodes)
	x := selector{weights: make([]int, n), sameWeightTo: make([]int, n), scratch: bitset.New(n), chosen: bitset.New(n)}
	for i := n - 1; i >= 0; i-- {
		x.weights[i], x.sameWeightTo[i] = cluster.Nodes[i].Weight, i+1
		if i+1 < n && x.weights[i] == x.weights[i+1] {
			x.sameWeightTo[i] = x.sameWeightTo[i+1]
		}
		x.mostCPUs = max(x.mostCPUs, cluster.Nodes[i].CPUs)
	}
	return x
}

// choose selects sh's nodes among the candidates, as if the running jobs up to
// index released had ended (-1 for none). There must be enough of them.
func (s *state) choose(sh *shape, candidates bitset.Set, released int) {
	x := &s.selector
	clear(x.chosen)
	x.picks = x.picks[:0]
	for i := range sh.views {
		v, usable := &sh.views[i], x.scratch
		copy(usable, v.usable)
		for k := 0; released >= 0 && k < len(v.ready) && v.ready[k].after.at <= released; k++ {
			usable.Add(v.ready[k].node)
		}
		usable.SetBoth(usable, candidates)
		usable.RemoveAll(x.chosen)
		// Without GPUs, runs are measured in free CPUs. If each usable node has the same, counting will do.
		byCPUs := v.Each.GPUs == 0 && v.Each.CPUs > 0 && v.Each.CPUs < x.mostCPUs
		for left := v.Nodes; left > 0; {
			from, to := s.bestRun(usable, left, byCPUs, released)
			if byCPUs && sh.nodes == 1 {
				from = s.fewestCPUs(from, to, released)
			}
			for node := from; node < to && left > 0; node++ {
				usable.Remove(node)
				x.chosen.Add(node)
				x.picks = append(x.picks, pick{node, v.Each})
				left--
			}
		}
	}
}

// bestRun returns the run of usable neighbours to take from: the lightest; then
// the smallest that holds all nodes still needed, or else the largest; then the first.
func (s *state) bestRun(usable bitset.Set, needed int, byCPUs bool, released int) (bestFrom, bestTo int) {
	x := &s.selector
	var bestSize int64
	for from := usable.Next(0); from >= 0; {
		to := min(usable.NextGap(from), x.sameWeightTo[from])
		size := int64(to - from)
		if byCPUs {
			size = 0
			for node := from; node < to; node++ {
				size += int64(s.freeCPUs(node, released))
			}
		}
		holds, bestHolds := to-from >= needed, bestTo-bestFrom >= needed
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
			bestFrom, bestTo, bestSize = from, to, size
		}
		from = usable.Next(to)
	}
	return bestFrom, bestTo
}

func (s *state) fewestCPUs(from, to, released int) int {
	best := from
	for node := from + 1; node < to; node++ {
		if s.freeCPUs(node, released) < s.freeCPUs(best, released) {
			best = node
		}
	}
	return best
}

func (s *state) freeCPUs(node, released int) models.CPUs {
	free := s.pool.Free(node).CPUs
	for _, r := range s.onNode[node] {
		if released < 0 || r.at > released {
			break
		}
		for _, share := range sharesOn(r.job.Allocation(), node) {
			free += share.CPUs
		}
	}
	return free
}
