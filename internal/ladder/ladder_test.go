package ladder

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/rng"
)

func keysBelow(t *testing.T, n *Node[int]) []int64 {
	if n.IsLeaf() {
		return []int64{n.Key}
	}
	require.True(t, n.Low.Parent == n && n.High.Parent == n && n.Least == n.Low.Least && n.Most == n.High.Most)
	return append(keysBelow(t, n.Low), keysBelow(t, n.High)...)
}

func TestTreesAgreeWithSortedLists(t *testing.T) {
	for seed := range uint64(50) {
		r := rng.Stream(seed, "ladder")
		var f Forest[int]
		var leaves []*Node[int]
		for range 200 {
			if at := r.IntN(len(leaves) + 1); at < len(leaves) && r.IntN(5) < 2 {
				f.Remove(leaves[at])
				leaves = slices.Delete(leaves, at, at+1)
			} else {
				series := r.IntN(3)
				leaves = append(leaves, f.NewLeaf(series, r.Int64()>>(62-seed), series))
				f.Add(leaves[len(leaves)-1])
			}
			want, got := map[int][]int64{}, map[int][]int64{}
			for _, leaf := range leaves {
				want[leaf.Value] = append(want[leaf.Value], leaf.Key)
			}
			for _, tree := range f.Trees {
				slices.Sort(want[tree.Root.Least.Value])
				got[tree.Root.Least.Value] = keysBelow(t, tree.Root)
			}
			require.Equal(t, want, got, "seed %d", seed)
		}
	}
}
