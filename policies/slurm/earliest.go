package slurm

import (
	"math/bits"
	"sort"

	"dryrack.example/dryrack/internal/bitset"
)

// firstBatch is the width of the first batch of releases.
const firstBatch seconds = 30

// lastReleased returns the index of the last running job that Slurm releases
// before sh fits on the candidates, or -1 if it never fits.
//
// Slurm releases jobs by their planned ends, in batches that double in width, and
// tries a selection after each. Here the job whose end makes room is looked up,
// and then only the end of its batch is worked out. A batch closes at the first
// job on a candidate from its width's last job on.
func (s *state) lastReleased(sh *shape, candidates bitset.Set) int {
	needed := s.roomAfter(sh, candidates)
	if needed == len(s.running) {
		return -1
	}
	first := s.nextOn(candidates, 0)
	needed = max(needed, first)
	if needed == len(s.running)-1 {
		return needed
	}
	base := (s.running[first].end/firstBatch + 1) * firstBatch
	edge := s.batchEdge(base, s.running[needed+1].end)
	// The batch closes here if some width's last job lies after the previous job on a candidate.
	for i := needed; ; i-- {
		if s.batchEdge(base, s.running[i].end) < edge {
			return needed
		}
		if i <= first || s.running[i-1].on(candidates) {
			break
		}
	}
	later := s.running[needed+1:]
	last := needed + sort.Search(len(later), func(i int) bool { return later[i].end > edge })
	if closer := s.nextOn(candidates, last); closer < len(s.running) {
		return closer
	}
	for !s.running[last].on(candidates) {
		last--
	}
	return last
}

// roomAfter returns the index of the running job whose end makes room for sh
// on the candidates: -1 if none need end, len(s.running) if there is never room.
func (s *state) roomAfter(sh *shape, candidates bitset.Set) int {
	s.refreshReady(sh)
	if sh.nodes == 1 || len(s.selector.islands) <= 1 {
		return s.roomOn(sh, candidates)
	}
	needed := len(s.running)
	s.selector.island(candidates, func(nodes bitset.Set) bool {
		needed = min(needed, s.roomOn(sh, nodes))
		return false
	})
	return needed
}

func (s *state) roomOn(sh *shape, candidates bitset.Set) int {
	needed := -1
	for i := range sh.views {
		v := &sh.views[i]
		for k, missing := v.shortOf(candidates); missing > 0; k++ {
			if k == len(v.ready) {
				return len(s.running)
			}
			if r := &v.ready[k]; candidates.Has(int(r.node)) {
				if missing -= int(r.gain); missing <= 0 {
					needed, v.prefixes.hint = max(needed, r.after.at), k
				}
			}
		}
	}
	return needed
}

// batchEdge returns the end of the narrowest batch, counted from base, that takes in end.
func (s *state) batchEdge(base, end seconds) seconds {
	switch over := end - base - firstBatch; {
	case over <= 0:
		return base + firstBatch
	case s.windowLinear > 0:
		return base + firstBatch + roundUp(over, s.windowLinear)
	default:
		return base + firstBatch<<bits.Len64(uint64((end-base-1)/firstBatch))
	}
}

// nextOn returns the index of the first running job from i on that has a node among the candidates.
func (s *state) nextOn(candidates bitset.Set, i int) int {
	for i < len(s.running) && !s.running[i].on(candidates) {
		i++
	}
	return i
}
