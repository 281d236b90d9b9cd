package board

import (
	"container/heap"
	"iter"
	"slices"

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
	lines   []*line[T] // those that are not empty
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
		for _, l := range d.lines {
			for _, e := range l.entries {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// Release lets a waiting job take its turn.
func (d *Domain[T]) Release(e *Entry[T]) {
	l := d.lineOf[e.Least]
	if l == nil {
		l = &line[T]{}
		d.lineOf[e.Least] = l
	}
	if len(l.entries) == 0 {
		l.at, d.lines = len(d.lines), append(d.lines, l)
	}
	e.Held, e.line = false, l
	d.waiting++
	heap.Push(l, e)
}

func (d *Domain[T]) dequeue(e *Entry[T]) {
	l := e.line
	heap.Remove(l, e.at)
	d.waiting--
	if e.line = nil; len(l.entries) > 0 {
		return
	}
	last := len(d.lines) - 1
	d.lines[last].at, d.lines[l.at] = l.at, d.lines[last]
	if d.lines = d.lines[:last]; len(d.lineOf) > keptLines {
		delete(d.lineOf, e.Least)
	}
}

// Rerank gives e another rank.
func (d *Domain[T]) Rerank(e *Entry[T], r Rank) {
	if e.Rank = r; e.line != nil {
		heap.Fix(e.line, e.at)
	}
}

// RerankAll lets change set any ranks.
func (d *Domain[T]) RerankAll(change func()) {
	change()
	for _, l := range d.lines {
		heap.Init(l)
	}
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
	for _, l := range d.lines {
		if e := l.entries[0]; (best == nil || e.before(best)) && (!passOver || slices.ContainsFunc(e.Choices, c.Fits)) {
			best = e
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

// line is a heap of the waiting jobs with one Least.
type line[T any] struct {
	entries []*Entry[T]
	at      int // in the domain's lines
}

func (l *line[T]) Len() int           { return len(l.entries) }
func (l *line[T]) Less(i, j int) bool { return l.entries[i].before(l.entries[j]) }

func (l *line[T]) Swap(i, j int) {
	l.entries[i], l.entries[j] = l.entries[j], l.entries[i]
	l.entries[i].at, l.entries[j].at = i, j
}

func (l *line[T]) Push(x any) {
	e := x.(*Entry[T])
	e.at, l.entries = len(l.entries), append(l.entries, e)
}

func (l *line[T]) Pop() any {
	last := len(l.entries) - 1
	l.entries[last], l.entries = nil, l.entries[:last]
	return nil
}
