package board

import (
	"container/heap"
	"iter"
	"slices"

	"dryrack.example/dryrack/internal/ladder"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// Domain is a set of partitions that share no node with any other, such as a virtual cluster, and their jobs.
// A job belongs to that of its first partition.
type Domain[T any] struct {
	// Index counts from 0.
	Index int
	Nodes []int

	board   *Board[T]
	running []*Entry[T]
	// lines has those that are not empty, by series and memory. Each fork has the best line below it.
	lines   ladder.Forest[*line[T]]
	lineOf  map[*sim.Demand]*line[T]
	waiting int
	touched bool
}

// keptLines bounds the memory for traces in which nearly every request differs.
const keptLines = 1024

// divide finds the domains.
func (b *Board[T]) divide(cluster *models.Cluster) {
	first := make([]int, max(1, len(cluster.Partitions))) // an earlier partition of the same domain, or itself
	root := func(p int) int {
		for first[p] != p {
			p = first[p]
		}
		return p
	}
	owner := slices.Repeat([]int{-min(1, len(cluster.Partitions))}, len(cluster.Nodes))
	for p := range cluster.Partitions {
		first[p] = p
		for _, node := range cluster.Partitions[p].Nodes {
			if owner[node] < 0 {
				owner[node] = p
			}
			x, y := root(p), root(owner[node])
			first[max(x, y)] = min(x, y)
		}
	}
	for p := range first {
		if root(p) == p {
			b.domains = append(b.domains, &Domain[T]{Index: len(b.domains), board: b, lineOf: map[*sim.Demand]*line[T]{}})
			b.ofPartition = append(b.ofPartition, b.domains[len(b.domains)-1])
		} else {
			b.ofPartition = append(b.ofPartition, b.ofPartition[root(p)])
		}
	}
	for node, p := range owner {
		if p >= 0 {
			b.ofPartition[p].Nodes = append(b.ofPartition[p].Nodes, node)
		}
	}
}

// Touch lists d among the Changed.
func (d *Domain[T]) Touch() {
	if !d.touched {
		d.touched, d.board.changed = true, append(d.board.changed, d)
	}
}

// Waiting returns the number of jobs that wait and are not Held.
func (d *Domain[T]) Waiting() int { return d.waiting }

// Running returns the running jobs. The list must not be changed.
func (d *Domain[T]) Running() []*Entry[T] { return d.running }

// All yields the running jobs, and then the waiting ones in no useful order.
func (d *Domain[T]) All() iter.Seq[*Entry[T]] {
	return func(yield func(*Entry[T]) bool) {
		for _, e := range d.running {
			if !yield(e) {
				return
			}
		}
		for _, series := range d.lines.Trees {
			if !yieldAll(series.Root, yield) {
				return
			}
		}
	}
}

func yieldAll[T any](n *ladder.Node[*line[T]], yield func(*Entry[T]) bool) bool {
	if !n.IsLeaf() {
		return yieldAll(n.Low, yield) && yieldAll(n.High, yield)
	}
	return !slices.ContainsFunc(n.Value.entries, func(e *Entry[T]) bool { return !yield(e) })
}

// Release lets a waiting job take its turn.
func (d *Domain[T]) Release(e *Entry[T]) {
	l := d.lineOf[e.Least]
	if l == nil {
		l = d.newLine(e)
		d.lineOf[e.Least] = l
	}
	if len(l.entries) == 0 {
		d.lines.Add(l.rung)
	}
	e.Held, e.line = false, l
	d.waiting++
	heap.Push(l, e)
	elect(l.rung.Parent)
}

func (d *Domain[T]) dequeue(e *Entry[T]) {
	l := e.line
	heap.Remove(l, e.at)
	d.waiting--
	if e.line = nil; len(l.entries) > 0 {
		elect(l.rung.Parent)
		return
	}
	if heir := d.lines.Remove(l.rung); heir != nil {
		elect(heir.Parent)
	}
	if len(d.lineOf) > keptLines {
		delete(d.lineOf, e.Least)
	}
}

// Rerank gives e another rank.
func (d *Domain[T]) Rerank(e *Entry[T], r Rank) {
	if e.Rank = r; e.line != nil {
		heap.Fix(e.line, e.at)
		elect(e.line.rung.Parent)
	}
}

// RerankAll lets change set any ranks.
func (d *Domain[T]) RerankAll(change func()) {
	change()
	for _, series := range d.lines.Trees {
		reorder(series.Root)
	}
}

func reorder[T any](n *ladder.Node[*line[T]]) *line[T] {
	if n.IsLeaf() {
		heap.Init(n.Value)
	} else {
		n.Value = better(reorder(n.Low), reorder(n.High))
	}
	return n.Value
}

// list notes that e has begun to run.
func (d *Domain[T]) list(e *Entry[T]) {
	e.running, e.doneBefore, d.running = true, e.Job.Done(), append(d.running, e)
	call(d.board.Started, e)
}

// StartInOrder starts the best waiting job on what is free, until one does not fit.
func (d *Domain[T]) StartInOrder() {
	for d.startBest(false, false) {
	}
}

// Fill starts the best waiting job that fits on what is free, until none does.
func (d *Domain[T]) Fill() {
	for d.startBest(true, false) {
	}
}

func (d *Domain[T]) startBest(passOver, firstChoice bool) bool {
	c := d.board.C
	var best *Entry[T]
	for _, series := range d.lines.Trees {
		for l := series.Root.Value; l != nil && (best == nil || l.entries[0].before(best)); l = after(l, series.Root, c.Fits) {
			if e := l.entries[0]; !passOver || slices.ContainsFunc(e.Choices, c.Fits) {
				best = e
				break
			}
		}
	}
	if best == nil {
		return false
	}
	choice := slices.IndexFunc(best.Choices, c.Fits)
	if choice < 0 || choice > 0 && firstChoice {
		return false
	}
	c.Start(best.Job, c.Place(best.Choices[choice], c.Free()))
	d.dequeue(best)
	d.list(best)
	return true
}
