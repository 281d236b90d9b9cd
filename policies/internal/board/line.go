package board

import (
	"dryrack.example/dryrack/internal/ladder"
	"dryrack.example/dryrack/sim"
)

// line is a heap of the waiting jobs with one Least.
type line[T any] struct {
	entries []*Entry[T]
	least   *sim.Demand
	rung    *ladder.Node[*line[T]]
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

// newLine returns the line for e. It joins the others of its series, unless e's choices may fit where its Least does not.
func (d *Domain[T]) newLine(e *Entry[T]) *line[T] {
	l, series := &line[T]{least: e.Least}, ladder.Alone
	if len(e.Choices) == 1 && e.Choices[0] == e.Least {
		series = e.Least.Series()
	}
	l.rung = d.lines.NewLeaf(series, int64(e.Least.Request().Memory), l)
	return l
}

// better returns the line with the better first job. Either may be nil.
func better[T any](a, b *line[T]) *line[T] {
	if a == nil || b != nil && b.entries[0].before(a.entries[0]) {
		return b
	}
	return a
}

// elect gives each fork from this one up the best line below it.
func elect[T any](fork *ladder.Node[*line[T]]) {
	for ; fork != nil; fork = fork.Parent {
		fork.Value = better(fork.Low.Value, fork.High.Value)
	}
}

// bestBelow returns the best of n's lines that ask for less than that memory, or nil.
func bestBelow[T any](n *ladder.Node[*line[T]], memory int64) *line[T] {
	switch {
	case n == nil || n.Least.Key >= memory:
		return nil
	case n.Most.Key < memory:
		return n.Value
	}
	return better(bestBelow(n.Low, memory), bestBelow(n.High, memory))
}

// after returns the line to try when l, of that series, does not fit: the best that asks for less, unless not even the least would fit.
func after[T any](l *line[T], series *ladder.Node[*line[T]], fits func(*sim.Demand) bool) *line[T] {
	if series.Least.Key >= l.rung.Key || !fits(series.Least.Value.least) {
		return nil
	}
	return bestBelow(series, l.rung.Key)
}
