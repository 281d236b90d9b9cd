package slurm

import (
	"math/bits"

	"dryrack.example/dryrack/internal/bitset"
)

// skipVain passes over the trials that would only lead to the next, since too few of the nodes that stay
// unreserved for the job's limit are free by the retry time. In a deep queue most trials are such.
//
// A node whose gap between reservations is too short for one trial is so for all later ones in that gap.
// It is kept among the doomed until the gap is over, so a trial looks ahead only for the nodes that are new.
func (b *backfill) skipVain(e *entry, sh *shape, trial seconds, slot int) (seconds, int) {
	v, p := &sh.views[len(sh.views)-1], &b.plan
	if v.room != nil || len(b.reservations) > 0 {
		return trial, slot
	}
	b.refreshReady(sh)
	clear(b.doomed)
	for prefixes := 0; ; {
		next := p.nextGain(b.within, slot, p.slots())
		if next == 0 || p.edges[next-1] > trial+e.limit {
			return trial, slot
		}
		ready, more, k := v.readyBy(p.edges[next], prefixes)
		nodes := b.candidates[:len(ready)]
		copy(nodes, ready)
		for i := range more {
			nodes.Add(int(more[i].node))
		}
		// A gap that has ended did so by the slot before this one, since no node comes back between two trials.
		within, doomed, free, before := b.within[:len(nodes)], b.doomed[:len(nodes)], p.free(slot)[:len(nodes)], p.free(max(slot-1, 0))[:len(nodes)]
		count, words := 0, uint64(0)
		for w := range nodes {
			doomed[w] &= before[w]
			if nodes[w] &= within[w] & free[w] &^ doomed[w]; nodes[w] != 0 {
				count, words = count+bits.OnesCount64(nodes[w]), words|1<<(w%64)
			}
		}
		if count >= v.atLeast && p.keeps(nodes, doomed, words, count-v.atLeast, slot, trial+e.limit) {
			return trial, slot
		}
		trial, slot, prefixes = p.edges[next], next, k
	}
}

// keeps reports whether at most spare of the nodes are reserved in the slots after first that begin by until.
// It moves those that it finds to doomed. words marks where the nodes are, as a step does.
func (p *plan) keeps(nodes, doomed bitset.Set, words uint64, spare, first int, until seconds) bool {
	steps, edges := p.steps, p.edges[:len(p.steps)]
	for slot := first + 1; slot < len(steps) && edges[slot] <= until; slot++ {
		for lost := steps[slot].lost & words; lost != 0; lost &= lost - 1 {
			for w := bits.TrailingZeros64(lost); w < len(nodes); w += 64 {
				gone := nodes[w] &^ p.sets[slot*p.words+w]
				nodes[w], doomed[w] = nodes[w]&^gone, doomed[w]|gone
				if spare -= bits.OnesCount64(gone); spare < 0 {
					return false
				}
			}
		}
	}
	return true
}
