package slurm

import (
	"slices"
	"sort"

	"dryrack.example/dryrack/internal/bitset"
)

// plan is one backfill pass's list of time slots, each with the whole nodes not
// reserved in it. Running jobs are not in it. Neighbouring slots differ.
type plan struct {
	// edges has each slot's beginning, and then the plan's end.
	edges []seconds
	sets  []uint64
	words int
	// made counts slots, including those merged away since.
	made int
}

func (p *plan) reset(from, to seconds, nodes bitset.Set) {
	p.edges, p.sets = append(p.edges[:0], from, to), append(p.sets[:0], nodes...)
	p.words, p.made = len(nodes), 1
}

func (p *plan) slots() int { return len(p.edges) - 1 }

func (p *plan) end() seconds { return p.edges[len(p.edges)-1] }

func (p *plan) free(slot int) bitset.Set { return p.sets[slot*p.words : (slot+1)*p.words] }

// slotAt returns the first slot that ends after t, or the number of slots.
func (p *plan) slotAt(t seconds) int {
	return sort.Search(p.slots(), func(slot int) bool { return p.edges[slot+1] > t })
}

// narrow sets candidates to the nodes of within that are unreserved in every slot from first on
// that begins by until. It returns the slot whose beginning is the retry time, or 0 for none:
// the first, up to two past those slots, that brings back a node missing so far. It also returns the first slot past them.
func (p *plan) narrow(candidates, within bitset.Set, first int, until seconds) (retry, beyond int) {
	beyond, slots := first, p.slots()
	for beyond < slots && p.edges[beyond] <= until {
		beyond++
	}
	retry = min(beyond+2, slots)
	none := retry
	for w, partition := range within {
		left, slot := partition, first
		for ; slot < beyond && slot+1 < retry; slot++ {
			left &= p.sets[slot*p.words+w]
			if p.sets[(slot+1)*p.words+w]&partition&^left != 0 {
				retry = slot + 1
			}
		}
		for ; slot < beyond && left != 0; slot++ {
			left &= p.sets[slot*p.words+w]
		}
		if beyond+1 < retry && p.sets[(beyond+1)*p.words+w]&partition&^(left&p.sets[beyond*p.words+w]) != 0 {
			retry = beyond + 1
		}
		candidates[w] = left
	}
	if retry == none {
		retry = 0
	}
	return retry, beyond
}

// clashes reports whether one of nodes is reserved in part of from until to.
func (p *plan) clashes(nodes bitset.Set, from, to seconds) bool {
	for slot := p.slotAt(from); slot < p.slots() && p.edges[slot] < to; slot++ {
		for w, free := range p.free(slot) {
			if nodes[w]&^free != 0 {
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
	for slot := first; slot < beyond; slot++ {
		p.free(slot).RemoveAll(nodes)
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
	p.edges = slices.Insert(p.edges, slot+1, t)
	p.sets = append(p.sets, p.free(0)...)
	copy(p.sets[(slot+1)*p.words:], p.sets[slot*p.words:])
	return slot + 1
}

// merge joins slot to the one before it, if they are equal.
func (p *plan) merge(slot int) {
	if slot > 0 && slot < p.slots() && slices.Equal(p.free(slot-1), p.free(slot)) {
		p.edges = slices.Delete(p.edges, slot, slot+1)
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
