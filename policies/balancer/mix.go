package balancer

import (
	"cmp"
	"slices"
)

// mix reorders pieces so that a stretch of costly input cannot stall the pipeline. With costs, each next one
// is the costliest or the cheapest left, whichever keeps the total on course. Without, they go by the golden ratio.
func mix(pieces []int, costs []float64) []int {
	type run struct {
		pieces []int
		cost   float64
	}
	var runs []run
	mean := 0.0
	for neighbours := range slices.Chunk(pieces, min(4, max(len(pieces)/512, 1))) { // they go in one copy
		r := run{pieces: neighbours}
		for i := 0; i < len(neighbours) && costs != nil; i++ {
			r.cost += costs[neighbours[i]] / float64(len(neighbours))
		}
		runs, mean = append(runs, r), mean+r.cost
	}
	mixed := make([]int, 0, len(pieces))
	if costs == nil {
		step := max(int64(0.618*float64(len(runs))), 1)
		for gcd(step, int64(len(runs))) != 1 {
			step--
		}
		for i := range int64(len(runs)) {
			mixed = append(mixed, runs[i*step%int64(len(runs))].pieces...)
		}
		return mixed
	}
	mean /= float64(len(runs))
	slices.SortStableFunc(runs, func(a, b run) int { return cmp.Compare(a.cost, b.cost) })
	for ahead := 0.0; len(runs) > 0; {
		next := runs[0]
		if last := len(runs) - 1; ahead < -mean/100 {
			next, runs = runs[last], runs[:last]
		} else {
			runs = runs[1:]
		}
		mixed, ahead = append(mixed, next.pieces...), ahead+next.cost-mean
	}
	return mixed
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
