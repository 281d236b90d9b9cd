package balancer

import (
	"math"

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
	// copying and sending are the seconds that those bytes take, on the slowest link of each kind.
	copying, sending float64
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
		m.room[g] = max(free-m.feeders[g].working()-float64(m.piece), 0)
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

// deliver sets the times in which each GPU's bytes arrive.
func (m *model) deliver(loads []load) {
	for g := range loads {
		loads[g].copying, loads[g].sending = loads[g].copied/float64(m.gpus[g].CopyRate), 0
	}
	for _, link := range m.links {
		var copied, sent float64
		for _, g := range link.GPUs {
			copied, sent = copied+loads[g].copied, sent+loads[g].sent
		}
		for _, g := range link.GPUs {
			if l := &loads[g]; link.Network && l.sent > 0 {
				l.sending = max(l.sending, sent/float64(link.Rate))
			} else if !link.Network && l.copied > 0 {
				l.copying = max(l.copying, copied/float64(link.Rate))
			}
		}
	}
}

// working returns the time of an iteration's sub-tasks.
func (m *model) working(loads []load) (longest float64) {
	m.deliver(loads)
	for g, l := range loads {
		if l.work == 0 {
			continue
		}
		t := m.span(g, l.work)
		if f := &m.feeders[g]; l.copied > 0 {
			computing := l.work / m.speed[g]
			n := float64(f.waveCount(l, computing))
			cold, copying := computing*min(l.copied/l.work, 1), l.copying+max(n, l.calls)*f.latency+max(l.calls-1, 0)*f.launch/n
			delivery := max(copying, l.sending) + min(copying, l.sending)/n
			if l.sent > 0 {
				delivery += m.latency
			}
			// The first copy is hidden if warm work covers it, and the last wave's kernels never are.
			t = max(t+max(delivery/n-(computing-cold), 0), f.launch+delivery+cold/n, m.span(g, l.work/n)+f.launch*max(l.calls, 1))
			// Stages of like length stall each other.
			t += 0.04 * math.Pow(min(cold, delivery)/t, 3) * t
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
