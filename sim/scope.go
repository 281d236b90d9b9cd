package sim

import (
	"dryrack.example/dryrack/internal/bitset"
	"dryrack.example/dryrack/models"
)

// scope is what is free on some nodes and GPU types. Demands with the same restrictions share one.
type scope struct {
	nodes bitset.Set
	free  models.Resources
	at    int // the count of moves that free reflects
}

// moves lists the latest shares taken and given back, so that a scope catches up without a walk over its nodes.
type moves struct {
	wanted    bool
	forgotten int
	shares    []Share // with negative amounts for those taken
}

const keptMoves = 1 << 10

func (m *moves) add(a Allocation, sign int) {
	if !m.wanted {
		return
	}
	if len(m.shares) > keptMoves {
		m.forget()
	}
	for _, s := range a {
		s.Resources = s.Times(sign)
		m.shares = append(m.shares, s)
	}
}

// forget makes every scope count anew.
func (m *moves) forget() { m.forgotten, m.shares = m.forgotten+len(m.shares)+1, m.shares[:0] }

// freeFor returns all that is free of what d may use.
func (c *Cluster) freeFor(d *Demand) models.Resources {
	s, m, p := d.scope, &c.moves, c.free
	if s == nil {
		return p.total
	}
	if m.wanted = true; s.at < m.forgotten {
		s.free, s.at = p.within(d), m.forgotten+len(m.shares)
	}
	for _, move := range m.shares[s.at-m.forgotten:] {
		if !d.allowsNode(move.Node) || p.nodes[move.Node].closed {
			continue
		}
		if move.GPUs != 0 && !p.Allows(move.Node, move.Group, d) {
			move.GPUs = 0
		}
		s.free = s.free.Plus(move.Resources)
	}
	s.at = m.forgotten + len(m.shares)
	return s.free
}
