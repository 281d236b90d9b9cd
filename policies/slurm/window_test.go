package slurm

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/bitset"
	"dryrack.example/dryrack/internal/rng"
)

func TestAWindowAgreesWithAListOfReservations(t *testing.T) {
	type booked struct {
		nodes    bitset.Set
		from, to seconds
	}
	const end = 200
	for seed := range uint64(120) {
		r := rng.Stream(seed, "window")
		nodes := []int{5, 150, 5000}[seed%3] // with the last, a step's bits stand for several words each
		var p plan
		var list []booked
		p.reset(0, end, bitset.Full(nodes))
		w := newWindow(nodes)
		freeIn := func(within bitset.Set, from, until seconds) bitset.Set {
			free := slices.Clone(within)
			for _, b := range list {
				if min(b.to, end) > from && b.from <= until {
					free.RemoveAll(b.nodes)
				}
			}
			return free
		}
		for range 40 {
			within, limit := bitset.Full(nodes), seconds(1+r.IntN(80))
			within.Remove(r.IntN(nodes))
			w.forget()
			before := bitset.New(nodes)
			for trial := seconds(0); trial < end+20; trial += seconds(r.IntN(15)) {
				w.gained, w.changed = 0, false
				w.slide(&p, within, p.slotAt(trial), trial+limit)
				require.Equal(t, freeIn(within, trial, trial+limit), w.nodes, "seed %d", seed)
				require.True(t, w.changed || slices.Equal(before, w.nodes), "seed %d", seed)
				require.GreaterOrEqual(t, w.gained, w.nodes.Count()-w.nodes.CountBoth(before), "seed %d", seed)
				copy(before, w.nodes)
			}
			from := seconds(r.IntN(end))
			b := booked{bitset.Of(nodes, []int{r.IntN(nodes), r.IntN(nodes)}), from, from + limit}
			clashes := !freeIn(bitset.Full(nodes), b.from, b.to-1).Covers(b.nodes)
			require.Equal(t, clashes, p.clashes(b.nodes, 0, b.from, b.to), "seed %d", seed)
			if !clashes {
				p.reserve(b.nodes, b.from, b.to)
				list = append(list, b)
			}
		}
	}
}
