package balancer

import (
	"cmp"
	"math"
	"slices"
)

// choose returns the split, over the best subset of some GPUs, for so many iterations. More GPUs compute
// sooner and hold more, but each needs the state, over links that they share.
func (m *model) choose(usable []int, iterations int) choice {
	best := choice{time: math.Inf(1)}
	tried := map[uint64]float64{}
	try := func(over []int) float64 {
		key := uint64(len(over))
		for _, g := range over {
			key += (uint64(g) + 1) * (uint64(g) + 1) * 0x9e3779b97f4a7c15 >> 7
		}
		if _, ok := tried[key]; !ok {
			c := m.split(over, iterations, 2)
			// The later and larger choices must gain something, since skew hurts them more.
			if tried[key] = c.time; c.time < best.time*0.998 || best.shares == nil {
				best = c
			}
		}
		return tried[key]
	}
	kinds := map[[3]float64]bool{}
	for _, g := range usable {
		if kind := [3]float64{m.speed[g], m.room[g], float64(m.gpus[g].CopyRate)}; !kinds[kind] && len(kinds) < 16 {
			kinds[kind] = true
			try([]int{g})
		}
	}
	if !m.Spread {
		return best
	}
	for _, worth := range []func(int) float64{
		func(g int) float64 { return m.speed[g] },
		func(g int) float64 { return m.room[g] + float64(m.gpus[g].CopyRate) },
	} {
		for _, window := range m.windows() {
			nodes := m.nodes(usable, window, worth)
			first := func(n int) float64 { return try(slices.Concat(nodes[:n]...)) }
			if m.task.State == 0 {
				first(len(nodes))
			} else if len(nodes) > 0 {
				descend(len(nodes), first)
			}
		}
	}
	return m.split(best.over, iterations, 10)
}

// descend tries counts from 1 to most, in steps that narrow round the one that costs least.
func descend(most int, cost func(int) float64) {
	best := 1
	for n := 1; n < 2*most; n *= 2 {
		if cost(min(n, most)) < cost(best) {
			best = min(n, most)
		}
	}
	for step := best / 2; step > 0; step /= 2 {
		for _, n := range []int{best - step, best + step} {
			if n >= 1 && n <= most && cost(n) < cost(best) {
				best = n
			}
		}
	}
}

// windows returns the times, for each byte of state, in which a node's links could copy it to some of the GPUs.
func (m *model) windows() []float64 {
	var windows []float64
	for _, link := range m.links {
		for i := 0; i < len(link.GPUs) && !link.Network; i++ {
			windows = append(windows, float64(i+1)/float64(link.Rate), 1/float64(m.gpus[link.GPUs[i]].CopyRate))
		}
	}
	slices.Sort(windows)
	if windows = slices.Compact(windows); m.task.State == 0 {
		return windows[len(windows)-1:]
	}
	return windows
}

// nodes returns, for each node, its best GPUs that can all get the state within window. The receiving node is first, and then the best.
func (m *model) nodes(usable []int, window float64, worth func(int) float64) [][]int {
	var nodes [][]int
	for _, link := range m.links {
		if link.Network {
			break
		}
		fit := slices.DeleteFunc(slices.Clone(link.GPUs), func(g int) bool {
			_, ok := slices.BinarySearch(usable, g)
			return !ok || 1/float64(m.gpus[g].CopyRate) > window
		})
		slices.SortStableFunc(fit, func(a, b int) int { return cmp.Compare(worth(b), worth(a)) })
		switch fit = fit[:min(len(fit), int(window*float64(link.Rate)+1e-6))]; {
		case len(fit) == 0:
		case len(nodes) > 0 && m.gpus[nodes[len(nodes)-1][0]].Node == m.gpus[fit[0]].Node:
			nodes[len(nodes)-1] = append(nodes[len(nodes)-1], fit...)
		default:
			nodes = append(nodes, fit)
		}
	}
	sum := func(gpus []int) (total float64) {
		if !m.gpus[gpus[0]].Remote {
			return math.Inf(1)
		}
		for _, g := range gpus {
			total += worth(g)
		}
		return total
	}
	slices.SortStableFunc(nodes, func(a, b []int) int { return cmp.Compare(sum(b), sum(a)) })
	return nodes
}
