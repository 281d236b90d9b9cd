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
	// steps has, for each slot, where it may differ from the one before.
	steps []step
	// made counts slots, including those merged away since.
	made int
}

// step marks the words in which nodes may be lost or gained, with word w at bit w%64. Most steps touch one word of many.
type step struct{ lost, gained uint64 }

func (p *plan) reset(from, to seconds, nodes bitset.Set) {
	p.edges, p.sets = append(p.edges[:0], from, to), append(p.sets[:0], nodes...)
	p.words, p.made, p.steps = len(nodes), 1, append(p.steps[:0], step{})
}

func (p *plan) slots() int { return len(p.edges) - 1 }

func (p *plan) end() seconds { return p.edges[len(p.edges)-1] }

func (p *plan) free(slot int) bitset.Set { return p.sets[slot*p.words : (slot+1)*p.words] }

// slotAt returns the first slot that ends after t, or the number of slots.
func (p *plan) slotAt(t seconds) int {
	slot, _ := slices.BinarySearch(p.edges[1:], t+1)
	return slot
}

// narrow sets candidates to the nodes of within that are unreserved in every slot from first on
// that begins by until. It returns the slot whose beginning is the retry time, or 0 for none:
// the first, up to two past those slots, that brings back a node. It also returns the first slot past them.
func (p *plan) narrow(candidates, within bitset.Set, first int, until seconds) (retry, beyond int) {
	slots := p.slots()
	if first == slots {
		copy(candidates, within)
		return 0, first
	}
	candidates.SetBoth(within, p.free(first))
	for beyond = first + 1; beyond < slots && p.edges[beyond] <= until; beyond++ {
		for lost := p.steps[beyond].lost; lost != 0; lost &= lost - 1 {
			for w := bits.TrailingZeros64(lost); w < len(candidates); w += 64 {
				candidates[w] &= p.sets[beyond*p.words+w]
			}
		}
	}
	return p.nextGain(within, first, min(beyond+2, slots)), beyond
}

// nextGain returns the first slot after first, and before end, that brings back a node of within, or 0.
func (p *plan) nextGain(within bitset.Set, first, end int) int {
	for slot := first + 1; slot < end; slot++ {
		for gained := p.steps[slot].gained; gained != 0; gained &= gained - 1 {
			for w := bits.TrailingZeros64(gained); w < len(within); w += 64 {
				if p.sets[slot*p.words+w]&^p.sets[(slot-1)*p.words+w]&within[w] != 0 {
					return slot
				}
			}
		}
	}
	return 0
}

// clashes reports whether one of nodes is reserved in part of from until to.
func (p *plan) clashes(nodes bitset.Set, from, to seconds) bool {
	first := p.slotAt(from)
	for w, mine := range nodes {
		for slot := first; mine != 0 && slot < p.slots() && p.edges[slot] < to; slot++ {
			if mine&^p.sets[slot*p.words+w] != 0 {
				return true
			}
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
		for slot := first; slot < beyond; slot++ {
			p.sets[slot*p.words+w] &^= mine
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
	p.edges, p.steps = slices.Insert(p.edges, slot+1, t), slices.Insert(p.steps, slot+1, step{})
	p.sets = append(p.sets, p.free(0)...)
	copy(p.sets[(slot+1)*p.words:], p.sets[slot*p.words:])
	return slot + 1
}

// merge joins slot to the one before it, if they are equal.
func (p *plan) merge(slot int) {
	if slot > 0 && slot < p.slots() && slices.Equal(p.free(slot-1), p.free(slot)) {
		p.edges, p.steps = slices.Delete(p.edges, slot, slot+1), slices.Delete(p.steps, slot, slot+1)
		p.sets = slices.Delete(p.sets, slot*p.words, (slot+1)*p.words)
	}
}

// clearUntil returns when the first reservation of one of nodes begins, or never.
func (p *plan) clearUntil(nodes bitset.Set) seconds {
	for slot := range p.slots() {
		if nodes.CountBoth(p.free(slot)) < nodes.Count() {
			return p.edges[slot]
		}
	}
	return never
}
