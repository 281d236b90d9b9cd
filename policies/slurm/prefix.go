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
	// hint is where on the ready list the last search ended. The next is likely to end near it.
	hint int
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

// shortOf returns how far along the ready list the candidates are surely still too few, and how many they lack there.
func (v *view) shortOf(candidates bitset.Set) (at, missing int) {
	if v.room != nil || len(v.ready) < 2*stride {
		return 0, v.atLeast - v.placesNow(candidates)
	}
	k := min(v.prefixes.hint, len(v.ready)) / stride
	for back := 1; ; k, back = max(k-back, 0), 2*back {
		if missing = v.atLeast - v.prefix(k).CountBoth(candidates); missing > 0 || k == 0 {
			return k * stride, missing
		}
	}
}

// releasedUpTo sets nodes to those that are usable once the running jobs up to that index have ended.
func (v *view) releasedUpTo(nodes bitset.Set, released int) {
	count := sort.Search(len(v.ready), func(k int) bool { return v.ready[k].after.at > released })
	copy(nodes, v.prefix(count/stride))
	for _, r := range v.ready[count/stride*stride : count] {
		nodes.Add(int(r.node))
	}
}
