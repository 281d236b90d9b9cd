package slurm

import (
	"sort"

	"dryrack.example/dryrack/internal/bitset"
)

// stride is how many of a ready list's nodes lie between two prefixes.
const stride = 16

// prefixes are the nodes that are usable once the first 0, 1, 2, ... strides of a view's ready list have come.
// On a large cluster they replace a walk along that list by a few operations on sets. They are made on demand.
type prefixes struct {
	sets []uint64
	made int
}

func (p *prefixes) forget() { p.sets, p.made = p.sets[:0], 0 }

// prefix returns number k, for a view that does not split. The last takes in all of the ready list.
func (v *view) prefix(k int) bitset.Set {
	p, words := &v.prefixes, len(v.usable)
	for n := p.made; n <= k; n, p.made = n+1, n+1 {
		if n == 0 {
			p.sets = append(p.sets, v.usable...)
		} else {
			p.sets = append(p.sets, p.sets[(n-1)*words:n*words]...)
			for _, r := range v.ready[(n-1)*stride : min(n*stride, len(v.ready))] {
				bitset.Set(p.sets[n*words:]).Add(int(r.node))
			}
		}
	}
	return p.sets[k*words : (k+1)*words]
}

// readyBy returns the nodes that are usable by t, as a prefix and the few that follow it. They are at least k prefixes in, and it returns how many.
func (v *view) readyBy(t seconds, k int) (bitset.Set, []readyNode, int) {
	p := &v.prefixes
	for (k+1)*stride <= len(v.ready) && v.ready[(k+1)*stride-1].end <= t {
		k++
	}
	more, count := v.ready[k*stride:], 0
	for count < len(more) && more[count].end <= t {
		count++
	}
	if words := len(v.usable); k < p.made {
		return p.sets[k*words : (k+1)*words], more[:count], k
	}
	return v.prefix(k), more[:count], k
}

// shortOf returns how far along the ready list the candidates are surely still too few, and how many they lack there.
func (v *view) shortOf(candidates bitset.Set) (at, missing int) {
	if missing = v.atLeast - v.placesNow(candidates); missing <= 0 || v.room != nil || len(v.ready) < 2*stride {
		return 0, missing
	}
	last, k := len(v.ready)/stride, 0
	for step := 1; k+step <= last; step *= 2 { // the answer is usually early, and then few prefixes are made
		lack := v.atLeast - v.prefix(k+step).CountBoth(candidates)
		if lack <= 0 {
			break
		}
		k, missing = k+step, lack
	}
	return k * stride, missing
}

// releasedUpTo sets nodes to those that are usable once the running jobs up to that index have ended.
func (v *view) releasedUpTo(nodes bitset.Set, released int) {
	count := sort.Search(len(v.ready), func(k int) bool { return v.ready[k].after.at > released })
	copy(nodes, v.prefix(count/stride))
	for _, r := range v.ready[count/stride*stride : count] {
		nodes.Add(int(r.node))
	}
}
