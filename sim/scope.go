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
	// changedAt is no earlier than the last of Cluster.changes that touched its nodes.
	changedAt uint64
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

func (m *moves) count() int { return m.forgotten + len(m.shares) }

// catchUp brings s, which is d's scope, up to date.
func (c *Cluster) catchUp(s *scope, d *Demand) {
	m, p := &c.moves, c.free
	if m.wanted = true; s.at < m.forgotten {
		s.free, s.at, s.changedAt = p.within(d), m.count(), c.changes
	}
	for i := s.at - m.forgotten; i < len(m.shares); i++ {
		move := &m.shares[i]
		if !d.allowsNode(move.Node) || p.nodes[move.Node].closed {
			continue
		}
		s.free, s.changedAt = s.free.Plus(move.Resources), c.changes
		if move.GPUs != 0 && !p.Allows(move.Node, move.Group, d) {
			s.free.GPUs -= move.GPUs
		}
	}
	s.at = m.count()
}
