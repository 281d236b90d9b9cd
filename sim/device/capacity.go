package device

import (
	"cmp"
	"math"
	"slices"
)

// iteration returns the least time of an iteration, in seconds, if input has had past seconds to move before it. Each choice of GPUs sends the state to some number
// of other nodes, and has a slowest link for it inside them; for each such pair it takes the best GPUs that keep to it.
func (b *bounder) iteration(past float64) float64 {
	state, remote, fastestPort, call := float64(b.job.State), 0, 0.0, math.Inf(1)
	var windows []float64
	for _, c := range b.classes {
		if c.port > 0 {
			remote, fastestPort = remote+c.count, max(fastestPort, c.port)
		}
		for _, l := range c.switches {
			for i, g := range l.GPUs {
				windows = append(windows, float64(i+1)*state/float64(l.Rate), state/float64(b.gpus[g].CopyRate))
				call = min(call, (b.gpus[g].Type.LaunchCost + b.gpus[g].Type.CopyLatency).Seconds())
			}
		}
	}
	slices.Sort(windows)
	best := math.Inf(1)
	if state > 0 {
		b.leastMoving = 2 * (call + windows[0])
	}
	for _, window := range slices.Compact(windows) {
		for nodes := remote; nodes >= 0 && (state > 0 || nodes == remote); nodes-- {
			moving := 0.0
			if state > 0 {
				if moving = 2 * (call + window); nodes > 0 {
					moving += 2 * (b.site.latency.Seconds() + state*max(float64(nodes)/b.receiver, 1/fastestPort))
				}
			}
			enough := func(t float64) bool { return b.enough(t, window, nodes, past) }
			if moving < best && enough(min(best-moving, 1e20)) {
				best = moving + least(1e-3, 1e-7, enough)
			}
		}
	}
	return best
}

// enough reports whether t seconds might do for the sub-tasks, on so many other nodes and with the state copied within window.
func (b *bounder) enough(t, window float64, nodes int, past float64) bool {
	type offer struct{ work, count float64 }
	offers, sent := make([]offer, 0, 8), !b.job.Staged
	for _, p := range b.prices {
		local, remote := 0.0, 0.0
		offers = offers[:0]
		for _, c := range b.classes {
			work := 0.0
			for _, l := range c.switches {
				work += b.switchWork(l, t, window, p.rate, past)
			}
			if c.port == 0 {
				local = work
				continue
			} else if sent {
				work = min(work, p.rate*c.port*(past+t))
			}
			offers = append(offers, offer{work, float64(c.count)})
		}
		slices.SortFunc(offers, func(a, b offer) int { return cmp.Compare(b.work, a.work) })
		left := float64(nodes)
		for _, o := range offers {
			remote, left = remote+o.work*min(o.count, left), max(left-o.count, 0)
		}
		if sent {
			remote = min(remote, p.rate*b.receiver*(past+t))
		}
		if p.excess+local+remote < float64(b.job.Input)*(1-1e-12) {
			return false
		}
	}
	return true
}

// switchWork returns the most that the GPUs of one switch could do in t seconds, with bytes at that rate.
func (b *bounder) switchWork(l Link, t, window, rate, past float64) float64 {
	state, kernels := float64(b.job.State), float64(b.job.Kernels)
	works, rooms := make([]float64, 0, 8), make([]float64, 0, 8)
	copying := 0.0
	for _, i := range l.GPUs {
		g := &b.gpus[i]
		if state/float64(g.CopyRate) > window {
			continue
		}
		launch, computing, room := g.Type.LaunchCost.Seconds(), t, float64(g.Type.Memory-b.job.State)
		// Each sub-task has to fit, and takes the host a launch for each kernel.
		bytes := room / (1 + b.job.Intermediate) * t / (kernels * launch)
		if room = min(room, past*float64(g.CopyRate)); past == 0 { // a copy is launched first
			computing = t - launch
		}
		// The first kernel cannot start before one launch, nor the last before all of them.
		computing = max(min(computing-launch, kernels*(computing-kernels*launch)), 0)
		own := max(t-launch-g.Type.CopyLatency.Seconds(), 0)
		copying, bytes = max(copying, own), min(bytes, room+own*float64(g.CopyRate))
		works, rooms = append(works, min(computing*g.Speed, rate*bytes)), append(rooms, room)
	}
	users := len(works)
	for users > 0 && float64(users)*state/float64(l.Rate) > window {
		users--
	}
	return min(sumOfLargest(works, users), rate*(min(sumOfLargest(rooms, users), past*float64(l.Rate))+copying*float64(l.Rate)))
}

func sumOfLargest(values []float64, n int) (sum float64) {
	slices.Sort(values)
	for _, v := range values[len(values)-n:] {
		sum += v
	}
	return sum
}
