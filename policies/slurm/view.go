package slurm

import (
	"maps"
	"slices"

	"dryrack.example/dryrack/internal/bitset"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// shape is what the scheduler keeps about one demand: a view of the nodes for each of its parts.
type shape struct {
	demand *sim.Demand
	views  []view
	nodes  int
	number int // tells shapes apart in a hash
	// upTo and readyUpTo are the state's changes that the views' usable and ready reflect.
	upTo, readyUpTo int
	drops           drops
}

type view struct {
	sim.Part
	// atLeast counts the nodes of this part and the earlier ones, all of which must hold this part.
	atLeast int
	// usable are the nodes that hold the part now.
	usable bitset.Set
	// ready lists the other nodes that will hold it, in the order in which they come to.
	ready []readyNode
}

type readyNode struct {
	node  int
	after *runner
}

// keptShapes bounds the memory for traces in which nearly every request differs.
const keptShapes = 1 << 10

func (s *state) shapeOf(d *sim.Demand) *shape {
	if sh := s.shapes[d]; sh != nil {
		return sh
	}
	if len(s.shapes) >= keptShapes+2*len(s.c.Demands()) {
		maps.DeleteFunc(s.shapes, func(d *sim.Demand, _ *shape) bool { return s.c.Next(d, nil, models.Unlimited) == nil })
	}
	sh := &shape{demand: d, number: len(s.shapes), upTo: -1, readyUpTo: -1}
	for _, part := range d.Parts() {
		sh.nodes += part.Nodes
		sh.views = append(sh.views, view{Part: part, atLeast: sh.nodes, usable: bitset.New(len(s.onNode))})
	}
	s.shapes[d] = sh
	return sh
}

// fitsNow reports whether sh can start now on the given nodes.
func (s *state) fitsNow(sh *shape, nodes bitset.Set) bool {
	if sh.upTo != s.changes() {
		s.refreshUsable(sh)
	}
	for i := range sh.views {
		if v := &sh.views[i]; v.usable.CountBoth(nodes) < v.atLeast {
			return false
		}
	}
	return true
}

func (s *state) refreshUsable(sh *shape) {
	for i := range sh.views {
		v := &sh.views[i]
		if sh.upTo < s.forgotten {
			for node := range s.onNode {
				v.usable.Put(node, s.pool.Holds(node, sh.demand, v.Each))
			}
			continue
		}
		for _, node := range s.touched[sh.upTo-s.forgotten:] {
			v.usable.Put(node, s.pool.Holds(node, sh.demand, v.Each))
		}
	}
	sh.upTo = s.changes()
}

// refreshReady brings the ready lists up to date. The usable sets must be so already.
func (s *state) refreshReady(sh *shape) {
	if !s.numbered {
		for i, r := range s.running {
			r.at = i
		}
		s.numbered = true
	}
	if sh.readyUpTo == s.changes() {
		return
	}
	stale := s.selector.scratch
	if sh.readyUpTo < s.forgotten {
		copy(stale, s.all)
	} else {
		clear(stale)
		for _, node := range s.touched[sh.readyUpTo-s.forgotten:] {
			stale.Add(node)
		}
	}
	for i := range sh.views {
		v := &sh.views[i]
		v.ready = slices.DeleteFunc(v.ready, func(r readyNode) bool { return stale.Has(r.node) })
		for node := stale.Next(0); node >= 0; node = stale.Next(node + 1) {
			if v.usable.Has(node) {
				continue
			}
			if after := s.readyAfter(node, sh.demand, v.Each); after != nil {
				at, _ := slices.BinarySearchFunc(v.ready, after.at, func(r readyNode, at int) int { return r.after.at - at })
				v.ready = slices.Insert(v.ready, at, readyNode{node, after})
			}
		}
	}
	sh.readyUpTo = s.changes()
}

// readyAfter returns the job whose end lets node hold need, or nil if it never will.
func (s *state) readyAfter(node int, d *sim.Demand, need models.Resources) (after *runner) {
	s.placed = s.placed[:0]
	for _, r := range s.onNode[node] {
		shares := sharesOn(r.job.Allocation(), node)
		s.pool.Give(shares)
		s.placed = append(s.placed, shares...)
		if s.pool.Holds(node, d, need) {
			after = r
			break
		}
	}
	s.pool.Take(s.placed)
	return after
}

func sharesOn(a sim.Allocation, node int) sim.Allocation {
	from, _ := slices.BinarySearchFunc(a, node, func(s sim.Share, node int) int { return s.Node - node })
	to := from
	for to < len(a) && a[to].Node == node {
		to++
	}
	return a[from:to]
}
