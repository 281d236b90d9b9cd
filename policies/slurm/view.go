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
	shapeKey
	views []view
	// nodes is the least on which it can start, and fewest the number that it would rather have.
	nodes, fewest int
	// upTo and readyUpTo are the state's changes that the views' usable and ready reflect.
	upTo, readyUpTo int
	drops           drops
	chance          chance
}

// shapeKey has a class if the shape counts on the resources of those that the class may preempt.
type shapeKey struct {
	demand *sim.Demand
	class  class
}

// view counts in places: a node has one for a part or, for a job that may split, one for each unit that it has room for.
type view struct {
	sim.Part
	// atLeast counts the places of this part and the earlier ones, all of which must hold this part.
	atLeast int
	// usable are the nodes that have a place now, and capable those that have one when idle.
	usable, capable bitset.Set
	// room counts each node's places now. It is nil unless the job may split.
	room []int32
	// ready lists the further places to come, in the order in which they do.
	ready    []readyNode
	prefixes prefixes
}

type readyNode struct {
	node, gain int32
	after      *runner
	end        seconds // after's, at hand
}

// keptShapes bounds the memory for traces in which nearly every request differs.
const keptShapes = 1 << 10

func (s *state) shapeOf(d *sim.Demand, c class) *shape {
	key := shapeKey{d, c}
	if sh := s.shapes[key]; sh != nil {
		return sh
	}
	if len(s.shapes) >= keptShapes+4*len(s.c.Demands()) {
		maps.DeleteFunc(s.shapes, func(k shapeKey, _ *shape) bool { return s.c.Next(k.demand, nil, models.Unlimited) == nil })
	}
	sh := &shape{shapeKey: key, upTo: -1, readyUpTo: -1}
	for _, part := range d.Parts() {
		sh.fewest += part.Nodes
		sh.views = append(sh.views, view{Part: part, atLeast: sh.fewest, usable: bitset.New(len(s.onNode))})
	}
	if sh.nodes = sh.fewest; d.Scattered() {
		units, each := d.Units()
		sh.views = []view{{Part: sim.Part{Nodes: units, Each: each}, atLeast: units, usable: sh.views[0].usable, room: make([]int32, len(s.onNode))}}
	}
	s.shapes[key] = sh
	return sh
}

// placesOn returns how many places the pool has for v on node.
func (v *view) placesOn(pool *sim.Pool, node int, d *sim.Demand) int32 {
	if v.room != nil {
		return int32(pool.Room(node, d))
	}
	if pool.Holds(node, d, v.Each) {
		return 1
	}
	return 0
}

// placesNow counts v's places on the nodes. It may stop once there are enough.
func (v *view) placesNow(nodes bitset.Set) int {
	count := v.usable.CountBoth(nodes)
	for w := 0; v.room != nil && w < len(nodes) && count < v.atLeast; w++ {
		for node := range bitset.Members(w, v.usable[w]&nodes[w]) {
			count += int(v.room[node]) - 1
		}
	}
	return count
}

// fitsNow reports whether sh can start now on the given nodes.
func (s *state) fitsNow(sh *shape, nodes bitset.Set) bool {
	if sh.upTo != s.changes() {
		s.refreshUsable(sh)
	}
	if sh.nodes > 1 && len(s.selector.islands) > 1 {
		return s.selector.island(nodes, sh.fitsOn) != nil
	}
	return sh.fitsOn(nodes)
}

func (sh *shape) fitsOn(nodes bitset.Set) bool {
	for i := range sh.views {
		if v := &sh.views[i]; v.placesNow(nodes) < v.atLeast {
			return false
		}
	}
	return true
}

// couldFit reports whether sh would fit on the given nodes if they were idle.
func (s *state) couldFit(sh *shape, nodes bitset.Set) bool {
	s.refreshCapable(sh)
	for i := range sh.views {
		v := &sh.views[i]
		count := v.capable.CountBoth(nodes)
		for w := 0; v.room != nil && w < len(nodes) && count < v.atLeast; w++ {
			for node := range bitset.Members(w, v.capable[w]&nodes[w]) {
				count += s.empty.Room(node, sh.demand) - 1
			}
		}
		if count < v.atLeast {
			return false
		}
	}
	return true
}

func (s *state) refreshCapable(sh *shape) {
	for i := 0; i < len(sh.views) && sh.views[i].capable == nil; i++ {
		v := &sh.views[i]
		v.capable = bitset.New(len(s.onNode))
		for node := range s.onNode {
			v.capable.Put(node, v.placesOn(s.empty, node, sh.demand) > 0)
		}
	}
}

func (s *state) refreshUsable(sh *shape) {
	refresh := func(node int) {
		s.clearFor(sh.class, node)
		for i := range sh.views {
			v := &sh.views[i]
			places := v.placesOn(s.pool, node, sh.demand)
			if v.usable.Put(node, places > 0); v.room != nil {
				v.room[node] = places
			}
		}
		s.restore()
	}
	if sh.upTo < s.forgotten {
		for node := range s.onNode {
			refresh(node)
		}
	} else {
		for _, node := range s.touched[sh.upTo-s.forgotten:] {
			refresh(node)
		}
	}
	sh.upTo = s.changes()
}

// clearFor gives back, until restore, what the jobs that c may preempt hold on node.
func (s *state) clearFor(c class, node int) {
	s.lent = s.lent[:0]
	for i := 0; c != (class{}) && i < len(s.onNode[node]); i++ {
		if r := s.onNode[node][i]; c.evicts(r) {
			s.lend(r.yields(sharesOn(r.allocation, node)))
		}
	}
}

func (s *state) lend(shares sim.Allocation) {
	s.pool.Give(shares)
	s.lent = append(s.lent, shares...)
}

func (s *state) restore() {
	if len(s.lent) > 0 {
		s.pool.Take(s.lent)
	}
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
		v.prefixes.forget()
		v.dropReady(stale)
		for node := stale.Next(0); node >= 0; node = stale.Next(node + 1) {
			if v.room != nil || !v.usable.Has(node) {
				s.addReady(sh, v, node)
			}
		}
	}
	sh.readyUpTo = s.changes()
}

// dropReady takes nodes off the ready list. They are few, so what lies between them is moved in runs.
func (v *view) dropReady(nodes bitset.Set) {
	ready, kept, from := v.ready, 0, 0
	for at := range ready {
		if nodes.Has(int(ready[at].node)) {
			kept, from = kept+copy(ready[kept:], ready[from:at]), at+1
		}
	}
	v.ready = ready[:kept+copy(ready[kept:], ready[from:])]
}

// addReady lists the places that node gains for v as its jobs end.
func (s *state) addReady(sh *shape, v *view, node int) {
	var had, most int32 = 0, 1
	if v.room != nil {
		had, most = v.room[node], int32(v.atLeast)
	}
	s.clearFor(sh.class, node)
	for _, r := range s.onNode[node] {
		if had == most {
			break
		}
		if !sh.class.evicts(r) {
			s.lend(sharesOn(r.allocation, node))
		} else if r.mode == models.PreemptSuspend {
			s.lend(sharesOn(r.kept(), node))
		}
		if has := v.placesOn(s.pool, node, sh.demand); has > had {
			at, _ := slices.BinarySearchFunc(v.ready, r.at, func(r readyNode, at int) int { return r.after.at - at })
			v.ready, had = slices.Insert(v.ready, at, readyNode{int32(node), has - had, r, r.end}), has
		}
	}
	s.restore()
}

func sharesOn(a sim.Allocation, node int) sim.Allocation {
	from, _ := slices.BinarySearchFunc(a, node, func(s sim.Share, node int) int { return s.Node - node })
	to := from
	for to < len(a) && a[to].Node == node {
		to++
	}
	return a[from:to]
}
