// Package helios holds the policies of Hu et al. (SC 2021): FIFO, SJF and QSSF. None preempts. Each virtual cluster,
// which is a set of partitions that shares no node with another, has a queue that stops at the first job that does not fit.
package helios

import (
	"dryrack.example/dryrack/policies/internal/board"
	"dryrack.example/dryrack/sim"
)

type entry = board.Entry[struct{}]

type inOrder struct{ board board.Board[struct{}] }

func (p *inOrder) Schedule(c *sim.Cluster) {
	p.board.Sync(c)
	for _, d := range p.board.Changed() {
		d.StartInOrder()
	}
}

// FIFO returns first come, first served in each virtual cluster.
func FIFO() sim.Policy {
	p, joined := &inOrder{}, 0.0
	p.board.Recycles = true
	p.board.Joined = func(e *entry) {
		joined++
		e.Key = joined
	}
	return p
}

type sjf struct{ inOrder }

func (*sjf) Oracle() {}

// SJF returns shortest job first, by true run time.
func SJF() sim.Policy {
	p := &sjf{}
	p.board.Recycles = true
	p.board.Joined = func(e *entry) { e.Key = float64(e.Job.Remaining()) }
	return p
}
