package slurm

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/bitset"
	"dryrack.example/dryrack/internal/rng"
)

func TestPrefixesAgreeWithAWalk(t *testing.T) {
	const nodes = 150
	for seed := range uint64(200) {
		r := rng.Stream(seed, "prefixes")
		v, candidates := &view{atLeast: 1 + r.IntN(60), usable: bitset.New(nodes)}, bitset.New(nodes)
		for at, node := range r.Perm(nodes)[:r.IntN(nodes)] {
			if candidates.Put(node, r.IntN(2) == 0); r.IntN(10) == 0 {
				v.usable.Add(node)
			} else {
				v.ready = append(v.ready, readyNode{int32(node), 1, &runner{at: at, end: seconds(at / 3)}, seconds(at / 3)})
			}
		}
		walk := func(count int) bitset.Set {
			set := append(bitset.Set{}, v.usable...)
			for _, ready := range v.ready[:count] {
				set.Add(int(ready.node))
			}
			return set
		}
		v.prefixes.hint = r.IntN(nodes)
		at, missing := v.shortOf(candidates)
		require.Equal(t, v.atLeast-walk(at).CountBoth(candidates), missing)
		require.True(t, at == 0 || missing > 0)
		for k, ready := range v.ready {
			got := bitset.New(nodes)
			v.releasedUpTo(got, ready.after.at)
			require.Equal(t, walk(k+1), got)
		}
	}
}
