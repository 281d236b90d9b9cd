package balancer

import (
	"math"
	"slices"

	"dryrack.example/dryrack/sim/device"
)

// model estimates times, in seconds, from the ratings of the GPUs and links.
type model struct {
	*crew
	links   []device.Link
	latency float64
	// speed is each GPU's, less other jobs' part of it, and room the memory there for input.
	speed, room []float64
	others      []int
	// sent says that the input has yet to cross the network.
	sent bool
}

// load is what an iteration asks of a GPU, in bytes. work is weighed by cost.
type load struct {
	work, copied, sent float64
	// calls is the copies that scattered pieces add.
	calls float64
}

func newModel(r *device.Run, c *crew) *model {
	n := len(c.gpus)
	m := &model{crew: c, links: r.Links(), latency: r.Latency().Seconds(), speed: make([]float64, n), room: make([]float64, n), others: make([]int, n)}
	m.look(r)
	return m
}

// look reads the state of the GPUs, and reports whether the jobs on them have changed.
func (m *model) look(r *device.Run) (changed bool) {
	for g := range m.gpus {
		changed = changed || m.others[g] != r.Others(g)
		m.others[g] = r.Others(g)
		m.speed[g] = m.gpus[g].Speed / float64(1+m.others[g])
		free := float64(r.Available(g) - m.task.State)
		m.room[g] = max(free-2*max(float64(m.piece), 1.25*m.feeders[g].grain())*m.made(), 0)
	}
	return changed
}

// span returns the time from the first launch to the end of work that is on the GPU.
func (m *model) span(g int, work float64) float64 {
	launch, kernels, computing := m.feeders[g].launch, float64(m.task.Kernels), work/m.speed[g]
	return max(launch+computing, kernels*launch+computing/kernels)
}

// within is the inverse of span.
func (m *model) within(g int, t float64) float64 {
	launch, kernels := m.feeders[g].launch, float64(m.task.Kernels)
	return max(min(t-launch, kernels*(t-kernels*launch)), 0) * m.speed[g]
}

// deliveries returns the time in which each GPU's bytes arrive: that of the slowest link on their way.
func (m *model) deliveries(loads []load) []float64 {
	times := make([]float64, len(loads))
	for g, l := range loads {
		times[g] = l.copied / float64(m.gpus[g].CopyRate)
	}
	for _, link := range m.links {
		on := func(g int) float64 {
			if link.Network {
				return loads[g].sent
			}
			return loads[g].copied
		}
		bytes := 0.0
		for _, g := range link.GPUs {
			bytes += on(g)
		}
		for _, g := range link.GPUs {
			if on(g) > 0 {
				times[g] = max(times[g], bytes/float64(link.Rate))
			}
		}
	}
	return times
}

// working returns the time of an iteration's sub-tasks.
func (m *model) working(loads []load) (longest float64) {
	for g, delivery := range m.deliveries(loads) {
		l, f := loads[g], &m.feeders[g]
		if l.work == 0 {
			continue
		}
		t := m.span(g, l.work)
		if l.copied > 0 {
			computing := l.work / m.speed[g]
			n := float64(f.waveCount(l, computing, delivery))
			cold := computing * min(l.copied/l.work, 1)
			delivery += max(n, l.calls) * f.latency
			if l.sent > 0 {
				delivery += m.latency + l.sent/n/float64(m.gpus[g].CopyRate)
			}
			// The first copy is hidden if warm work covers it, and the last wave's kernels never are.
			t = max(t+max(delivery/n-(computing-cold), 0), f.launch+delivery+cold/n, m.span(g, l.work/n)+f.launch*max(l.calls, 1))
		}
		longest = max(longest, t)
	}
	return longest
}

// moving returns the time for the state to go to the GPUs that have work, and to come back.
func (m *model) moving(loads []load) float64 {
	state := float64(m.task.State)
	if state == 0 {
		return 0
	}
	var copying, sending float64
	for _, link := range m.links {
		users, node := 0.0, -1
		for _, g := range link.GPUs {
			if loads[g].work > 0 && (!link.Network || m.gpus[g].Node != node) {
				users, node = users+1, m.gpus[g].Node
			}
		}
		for _, g := range link.GPUs {
			if t := users * state / float64(link.Rate); loads[g].work > 0 && link.Network {
				sending = max(sending, m.latency+t)
			} else if loads[g].work > 0 {
				copying = max(copying, m.feeders[g].launch+m.feeders[g].latency+max(t, state/float64(m.gpus[g].CopyRate)))
			}
		}
	}
	return 2 * (copying + sending)
}

// allow cuts the bytes that GPUs want copied in t seconds to what the links can carry, each link in proportion.
func (m *model) allow(want []float64, t float64, network bool) {
	for g := range want {
		want[g] = min(want[g], float64(m.gpus[g].CopyRate)*max(t-m.feeders[g].launch-m.feeders[g].latency, 0))
	}
	for _, link := range m.links {
		if link.Network && !network {
			break
		}
		sum := 0.0
		for _, g := range link.GPUs {
			sum += want[g]
		}
		if can := float64(link.Rate) * t; sum > can {
			for _, g := range link.GPUs {
				want[g] *= can / sum
			}
		}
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

// total returns the time of so many iterations with these shares, from a cold start.
func (m *model) total(shares []float64, iterations int) float64 {
	first, later := make([]load, len(shares)), make([]load, len(shares))
	for g, share := range shares {
		first[g], later[g] = load{work: share, copied: share}, load{work: share, copied: max(share-m.room[g], 0)}
		if m.sent && m.gpus[g].Remote {
			first[g].sent = share
		}
	}
	return m.working(first) + float64(iterations-1)*m.working(later) + float64(iterations)*m.moving(first)
}

// choice is a split of the input and the time that it would take.
type choice struct {
	shares []float64
	time   float64
}

// split returns the best split over some GPUs: for the first iteration, for the later ones, or between them.
func (m *model) split(over []int, iterations int) choice {
	best := choice{time: math.Inf(1)}
	first, later := m.shares(over, true), m.shares(over, false)
	for _, part := range []float64{0, 1, 0.5} {
		shares := slices.Clone(later)
		for _, g := range over {
			shares[g] += part * (first[g] - later[g])
		}
		if t := m.total(shares, iterations); t < best.time*0.999 || best.shares == nil {
			best = choice{shares, t}
		}
	}
	return best
}
