// Package ladder keeps series of things sorted by a number, as binary trees split by that number's bits.
// Such a tree is never rebalanced, so a node stays above the same leaves and can hold what is true of them all.
package ladder

import "math/bits"

// Node is a leaf, or a fork with two children.
type Node[T any] struct {
	Value T
	// Key is a leaf's number, which is not negative. A fork has that of one that is or was below it.
	Key               int64
	Parent, Low, High *Node[T]
	// Least and Most are the leaves at the two ends.
	Least, Most *Node[T]

	// width counts the low bits in which the keys below may differ.
	width int
	tree  *Tree[T]
}

// IsLeaf reports whether n has no children.
func (n *Node[T]) IsLeaf() bool { return n.Low == nil }

// Tree is one series.
type Tree[T any] struct {
	// Root is nil if it is empty.
	Root *Node[T]
	at   int // in Forest.Trees
}

// Forest holds the trees.
type Forest[T any] struct {
	// Trees are those that are not empty.
	Trees []*Tree[T]
	of    map[int]*Tree[T]
}

// keptTrees bounds the memory where nearly every leaf is of a series of its own.
const keptTrees = 1 << 10

// Alone is the series of a leaf that shares its tree with no other.
const Alone = -1

// NewLeaf returns a leaf that can be added and removed any number of times.
func (f *Forest[T]) NewLeaf(series int, key int64, value T) *Node[T] {
	if f.of == nil || len(f.of) > keptTrees+2*len(f.Trees) {
		kept := map[int]*Tree[T]{}
		for series, t := range f.of {
			if t.Root != nil {
				kept[series] = t
			}
		}
		f.of = kept
	}
	leaf := &Node[T]{Value: value, Key: key, tree: f.of[series]}
	if leaf.tree == nil || series == Alone {
		leaf.tree = &Tree[T]{}
		f.of[series] = leaf.tree
	}
	leaf.Least, leaf.Most = leaf, leaf
	return leaf
}

// Add puts leaf in its tree. Its Parent is then a new fork, or nil.
func (f *Forest[T]) Add(leaf *Node[T]) {
	t := leaf.tree
	if t.Root == nil {
		t.Root, t.at, f.Trees = leaf, len(f.Trees), append(f.Trees, t)
		return
	}
	beside := t.Root
	for beside.width > 0 && (beside.Key^leaf.Key)>>beside.width == 0 {
		if leaf.Key>>(beside.width-1)&1 == 0 {
			beside = beside.Low
		} else {
			beside = beside.High
		}
	}
	fork := &Node[T]{Key: leaf.Key, Low: beside, High: leaf, width: bits.Len64(uint64(beside.Key ^ leaf.Key))}
	if leaf.Key < beside.Key {
		fork.Low, fork.High = leaf, beside
	}
	t.replace(beside, fork)
	leaf.Parent, beside.Parent = fork, fork
	findEnds(fork)
}

// Remove takes leaf out. Unless it was the last, its parent goes too, and heir takes that one's place.
func (f *Forest[T]) Remove(leaf *Node[T]) (heir *Node[T]) {
	t, fork := leaf.tree, leaf.Parent
	if leaf.Parent = nil; fork == nil {
		last := len(f.Trees) - 1
		f.Trees[last].at, f.Trees[t.at] = t.at, f.Trees[last]
		t.Root, f.Trees = nil, f.Trees[:last]
		return nil
	}
	if heir = fork.Low; heir == leaf {
		heir = fork.High
	}
	t.replace(fork, heir)
	findEnds(heir.Parent)
	return heir
}

func (t *Tree[T]) replace(old, with *Node[T]) {
	switch with.Parent = old.Parent; {
	case old.Parent == nil:
		t.Root = with
	case old.Parent.Low == old:
		old.Parent.Low = with
	default:
		old.Parent.High = with
	}
}

func findEnds[T any](fork *Node[T]) {
	for ; fork != nil; fork = fork.Parent {
		fork.Least, fork.Most = fork.Low.Least, fork.High.Most
	}
}
