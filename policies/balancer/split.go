package balancer

import (
	"math"
	"slices"
)

// allow cuts the bytes that GPUs want copied in t seconds to what the links can carry.
func (m *model) allow(want []float64, t float64, network bool) {
	for g := range want {
		want[g] = min(want[g], float64(m.gpus[g].CopyRate)*max(t-m.feeders[g].launch-m.feeders[g].latency, 0))
	}
	for _, link := range m.links {
		if link.Network && !network {
			break
		}
		level := fairLevel(want, link.GPUs, float64(link.Rate)*t)
		for _, g := range link.GPUs {
			want[g] = min(want[g], level)
		}
	}
}

// fairLevel returns the most that any of some GPUs gets, when they share a total max-min.
func fairLevel(want []float64, gpus []int, total float64) (level float64) {
	for before := -1; ; {
		left, rising := total, 0
		for _, g := range gpus {
			if want[g] <= level {
				left -= want[g]
			} else {
				rising++
			}
		}
		if rising == 0 || rising == before {
			return level
		}
		level, before = max(level, left/float64(rising)), rising
	}
}

// shares returns the split of the input over some GPUs that ends soonest, if all of it costs the same. A GPU starts with
// nothing if cold, and otherwise with as much of its share as fits.
func (m *model) shares(over []int, cold bool) []float64 {
	shares, want := make([]float64, len(m.gpus)), make([]float64, len(m.gpus))
	total := 0.0
	enough := func(t float64) bool {
		for _, g := range over {
			if shares[g] = 0; !cold {
				shares[g] = min(m.within(g, t), m.room[g])
			}
			want[g] = m.within(g, t) - shares[g]
		}
		m.allow(want, t, cold && m.sent)
		total = 0
		for _, g := range over {
			shares[g] += want[g]
			total += shares[g]
		}
		return total >= float64(m.task.Input)
	}
	speed := 0.0
	for _, g := range over {
		speed += m.speed[g]
	}
	enough(search(float64(m.task.Input)/speed, math.Inf(1), 1e-3, enough))
	for _, g := range over {
		shares[g] *= float64(m.task.Input) / total
	}
	return shares
}

// search returns the least time in (low, high] that is enough, to within a share of it, or else high.
func search(low, high, share float64, enough func(float64) bool) float64 {
	for step := 1.05; math.IsInf(high, 1) && low < 1e30; step *= step {
		if t := low * min(step, 1e3); enough(t) {
			high = t
		} else {
			low = t
		}
	}
	for high > low*(1+share) && low < 1e30 {
		if middle := math.Sqrt(low) * math.Sqrt(high); enough(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return high
}

// choice is a split of the input over some GPUs, and the time that it would take.
type choice struct {
	over   []int
	shares []float64
	time   float64
}

// split returns the best split over some GPUs. That for the first iteration follows their links, and that for the
// later ones their speeds; it tries some steps between the two.
func (m *model) split(over []int, iterations, steps int) choice {
	best := choice{time: math.Inf(1)}
	first, later := m.shares(over, true), m.shares(over, false)
	for step := range steps + 1 {
		shares := slices.Clone(later)
		for _, g := range over {
			shares[g] += float64(step) / float64(steps) * (first[g] - later[g])
		}
		if t := m.total(shares, later, iterations); t < best.time*0.999 || best.shares == nil {
			best = choice{over, shares, t}
		}
	}
	return best
}

// total returns the time of so many iterations from a cold start with these shares. Within a node they can then
// drift to the target, by copies that hide behind the kernels.
func (m *model) total(shares, target []float64, iterations int) float64 {
	n := len(shares)
	first, later, settled, drift := make([]load, n), make([]load, n), make([]load, n), make([]load, n)
	node, drifts := -1, m.movable()
	for g, share := range shares {
		if share == 0 && target[g] == 0 {
			continue
		}
		first[g], later[g] = load{work: share, copied: share}, load{work: share, copied: max(share-m.room[g], 0)}
		settled[g], drift[g].copied = load{work: target[g], copied: max(target[g]-m.room[g], 0)}, max(target[g]-share, 0)
		if m.sent && m.gpus[g].Remote {
			first[g].sent = share
		}
		// Drifting takes a second wave in each iteration, and time on the link.
		drifts = drifts && (node < 0 || node == m.gpus[g].Node) && (drift[g].copied == 0 || target[g] > 8*m.feeders[g].grain() && settled[g].copied == 0)
		node = m.gpus[g].Node
	}
	rest, each := float64(iterations-1), m.working(later)
	total := m.working(first) + rest*each + (rest+1)*m.moving(first)
	if !drifts {
		return total
	}
	m.deliver(drift)
	copying, gain := 0.0, each-m.working(settled)
	for _, l := range drift {
		copying = max(copying, 1.3*l.copying)
	}
	if gain <= 0 || copying == 0 {
		return total
	}
	needed := copying / (each - gain/2)
	rounds := min(needed, rest, mostRounds)
	return total - gain*rounds/needed*(rest-rounds/2)
}
