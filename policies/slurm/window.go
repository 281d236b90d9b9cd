package slurm

import (
	"math/bits"

	"dryrack.example/dryrack/internal/bitset"
)

// window holds the nodes that are unreserved in every slot of a stretch, which slides forward as a job is tried at later times.
// A slide costs only the words that change. The slots before the pivot are intersected backwards, with a log
// by which they are let go again one by one; those from the pivot on need only be added.
type window struct {
	nodes, near, far bitset.Set
	pivot, beyond    int
	log              []narrowing
	// gained is at least the number of nodes that have joined since it was last cleared.
	gained int
	// changed says that nodes has, since it was last cleared.
	changed bool
}

// narrowing is a word of near as it is when the stretch begins at slot.
type narrowing struct {
	slot, word int32
	was        uint64
}

func newWindow(nodes int) window {
	return window{nodes: bitset.New(nodes), near: bitset.New(nodes), far: bitset.New(nodes)}
}

// forget must be called when the plan or the job changes.
func (w *window) forget() { w.pivot, w.beyond = 0, 0 }

// slide makes the stretch the slots from first on that begin by until, and the nodes those of within. Neither end may move back.
func (w *window) slide(p *plan, within bitset.Set, first int, until seconds) {
	if first >= w.pivot {
		w.begin(p, within, first, until)
		return
	}
	nodes, near, far := w.nodes, w.near[:len(w.nodes)], w.far[:len(w.nodes)]
	for starts := p.edges[:p.slots()]; w.beyond < len(starts) && starts[w.beyond] <= until; w.beyond++ {
		free := p.free(w.beyond)[:len(nodes)]
		for lost := p.steps[w.beyond].lost; lost != 0; lost &= lost - 1 {
			for i := bits.TrailingZeros64(lost); i < len(nodes); i += 64 {
				w.changed = w.changed || nodes[i]&^free[i] != 0
				nodes[i], far[i] = nodes[i]&free[i], far[i]&free[i]
			}
		}
	}
	for last := len(w.log) - 1; last >= 0 && int(w.log[last].slot) <= first; last-- {
		i := w.log[last].word
		near[i], w.log = w.log[last].was, w.log[:last]
		if back := near[i] & far[i] &^ nodes[i]; back != 0 {
			nodes[i], w.gained, w.changed = nodes[i]|back, w.gained+bits.OnesCount64(back), true
		}
	}
}

func (w *window) begin(p *plan, within bitset.Set, first int, until seconds) {
	near := w.near
	w.log, w.changed, w.gained = w.log[:0], true, 64*len(near)
	if first == p.slots() {
		w.pivot, w.beyond = first, first
		copy(w.nodes, within)
		return
	}
	w.pivot = min(max(p.slotAt(until), first)+1, p.slots())
	w.beyond = w.pivot
	copy(w.far, within)
	near.SetBoth(within, p.free(w.pivot-1))
	for slot := w.pivot - 1; slot > first; slot-- {
		for gained := p.steps[slot].gained; gained != 0; gained &= gained - 1 {
			for i := bits.TrailingZeros64(gained); i < len(near); i += 64 {
				if left := near[i] & p.sets[p.steps[slot-1].at+i]; left != near[i] {
					w.log, near[i] = append(w.log, narrowing{int32(slot), int32(i), near[i]}), left
				}
			}
		}
	}
	copy(w.nodes, near)
}
