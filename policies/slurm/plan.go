package slurm

import (
	"math/bits"
	"slices"

	"dryrack.example/dryrack/internal/bitset"
)

// plan is one backfill pass's list of time slots, each with the whole nodes not
// reserved in it. Running jobs are not in it. Neighbouring slots differ.
type plan struct {
	// edges has each slot's beginning, and then the plan's end.
	edges []seconds
	sets  []uint64
	words int
	steps []step
	// made counts slots, including those merged away since.
	made int
}

// step is a slot's place in sets, and the words in which it may have lost or gained nodes against the slot before.
// Word w is at bit w%64. Most steps touch one word of many.
type step struct {
	at           int
	lost, gained uint64
}

func (p *plan) reset(from, to seconds, nodes bitset.Set) {
	p.edges, p.sets = append(p.edges[:0], from, to), append(p.sets[:0], nodes...)
	p.words, p.made, p.steps = len(nodes), 1, append(p.steps[:0], step{})
}

func (p *plan) slots() int { return len(p.edges) - 1 }

func (p *plan) end() seconds { return p.edges[len(p.edges)-1] }

func (p *plan) free(slot int) bitset.Set { return p.sets[p.steps[slot].at:][:p.words] }

// slotAt returns the first slot that ends after t, or the number of slots.
func (p *plan) slotAt(t seconds) int {
	slot := 0
	for left := len(p.edges); left > 1; left -= left / 2 { // with no branch to mispredict
		slot += left / 2 &^ int((t-p.edges[slot+left/2])>>63)
	}
	return slot
}

// nextGain returns the first slot after first, and before end, that brings back a node of within, or 0.
func (p *plan) nextGain(within bitset.Set, first, end int) int {
	for slot := first + 1; slot < end; slot++ {
		for gained := p.steps[slot].gained; gained != 0; gained &= gained - 1 {
			for w := bits.TrailingZeros64(gained); w < len(within); w += 64 {
				if p.sets[p.steps[slot].at+w]&^p.sets[p.steps[slot-1].at+w]&within[w] != 0 {
					return slot
				}
			}
		}
	}
	return 0
}

// clashes reports whether one of nodes is reserved in part of from until to. It looks only from slot first on.
func (p *plan) clashes(nodes bitset.Set, first int, from, to seconds) bool {
	for slot := first; slot < p.slots() && p.edges[slot] < to; slot++ {
		if p.edges[slot+1] > from && !p.free(slot).Covers(nodes) {
			return true
		}
	}
	return false
}

// reserve takes nodes out of the slots from from until to.
func (p *plan) reserve(nodes bitset.Set, from, to seconds) {
	first := p.split(from)
	beyond := p.split(to)
	for w, mine := range nodes {
		if mine == 0 || first == beyond {
			continue
		}
		for _, s := range p.steps[first:beyond] {
			p.sets[s.at+w] &^= mine
		}
		if p.steps[first].lost |= 1 << (w % 64); beyond < p.slots() {
			p.steps[beyond].gained |= 1 << (w % 64)
		}
	}
	// The nodes were free all along, so only the two ends can have become equal to a neighbour.
	p.merge(beyond)
	p.merge(first)
}

// split returns the slot that begins at t, making one if need be.
func (p *plan) split(t seconds) int {
	slot := p.slotAt(t)
	if slot == p.slots() || p.edges[slot] == t {
		return slot
	}
	p.made++
	p.edges, p.steps = slices.Insert(p.edges, slot+1, t), slices.Insert(p.steps, slot+1, step{at: len(p.sets)})
	p.sets = append(p.sets, p.free(slot)...)
	return slot + 1
}

// merge joins slot to the one before it, if they are equal.
func (p *plan) merge(slot int) {
	if slot > 0 && slot < p.slots() && slices.Equal(p.free(slot-1), p.free(slot)) {
		p.edges, p.steps = slices.Delete(p.edges, slot, slot+1), slices.Delete(p.steps, slot, slot+1)
	}
}

// clearUntil returns when the first reservation of one of nodes begins, or never.
func (p *plan) clearUntil(nodes bitset.Set) seconds {
	for slot := range p.slots() {
		if !p.free(slot).Covers(nodes) {
			return p.edges[slot]
		}
	}
	return never
}
