package device

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"dryrack.example/dryrack/models"
)

// Bound is a time that no balancer can beat. docs/balancer.md derives it.
type Bound struct {
	// Makespan counts from the first arrival.
	Makespan time.Duration
	Jobs     []JobBound
}

// JobBound is the bound for one job alone on its GPUs.
type JobBound struct {
	// First and Later are the least times of an iteration, over every choice of GPUs, with no input on them and with as much
	// as fits. Total is First, Later for each other iteration, and what those lose while the input is on its way.
	Total, First, Later time.Duration
	// Compute and Transfer are weaker bounds on Total that are easy to check: all the work at the sum of the GPUs'
	// speeds, and the input once, with what does not fit in their memory again in each later iteration, over all their links.
	Compute, Transfer time.Duration
}

// LowerBound returns the bound for jobs. It uses the config's cluster and seed.
func LowerBound(config Config, jobs ...Job) (Bound, error) {
	_, runs, err := newSimulation(config, jobs)
	if err != nil {
		return Bound{}, err
	}
	var b Bound
	var end models.Time
	for _, r := range runs {
		alone := r.bound()
		if end = max(end, r.job.Arrival.Add(alone.Total)); end == models.Never {
			return b, r.job.blame(errTooLong)
		}
		b.Jobs = append(b.Jobs, alone)
	}
	// The jobs that arrive from some time on need their arithmetic and their reading done by the GPUs that they can reach.
	slices.SortStableFunc(runs, func(a, b *Run) int { return cmp.Compare(b.job.Arrival, a.job.Arrival) })
	type pool struct {
		gpus                        map[*gpu]bool
		flops, bytes, peak, reading float64
	}
	pools := map[int]*pool{}
	for _, r := range runs {
		for _, key := range []int{-1, r.job.Receiver} {
			p := cmp.Or(pools[key], &pool{gpus: map[*gpu]bool{}})
			for i := range r.holds {
				if g := r.holds[i].gpu; !p.gpus[g] {
					p.gpus[g], p.peak, p.reading = true, p.peak+float64(g.FP32), p.reading+float64(g.MemoryBandwidth)
				}
			}
			bytes := float64(r.job.Iterations) * float64(r.job.Input)
			pools[key], p.bytes, p.flops = p, p.bytes+bytes, p.flops+bytes*r.job.FlopsPerByte
			end = max(end, r.job.Arrival.Add(below(max(p.flops/p.peak, p.bytes/p.reading))))
		}
	}
	b.Makespan = end.Sub(runs[len(runs)-1].job.Arrival)
	return b, nil
}

// below rounds down, by more than the error of the sums.
func below(s float64) time.Duration {
	if d := seconds(s * (1 - 1e-8)); d < models.Unlimited {
		return max(d-1, 0)
	}
	return models.Unlimited
}

// class is some nodes that are alike for a job.
type class struct {
	switches []Link
	// port is the rate of each one's adapters, or 0 for the receiving node.
	port  float64
	count int
}

type bounder struct {
	*Run
	classes []class
	// receiver is the rate of the receiving node's adapters.
	receiver float64
	prices   []price
	// leastMoving is the least time that the state takes in an iteration.
	leastMoving float64
}

// mostFilling is the number of iterations over which the bound follows the input's way into the GPUs.
const mostFilling = 100

// price joins two limits. If a GPU's bytes cost it rate each at most, excess is the cost left over in all the input.
// So the GPUs can finish only if excess, and for each GPU the lesser of its computing and rate times its bytes, make up the input.
type price struct{ rate, excess float64 }

func (r *Run) bound() JobBound {
	b := &bounder{Run: r, receiver: float64(r.site.node(r.job.Receiver).port.rate)}
	b.classify()
	b.prices = []price{{1, 0}}
	if r.costs != nil {
		sorted := slices.Sorted(slices.Values(r.costs.each))
		b.prices = nil
		for i := 0; i <= blocks; i += blocks / 16 {
			p := price{rate: sorted[min(i, blocks-1)]}
			for _, cost := range sorted {
				p.excess += max(cost-p.rate, 0) * float64(r.job.Input) / blocks
			}
			b.prices = append(b.prices, p)
		}
	}
	first, later, rest := b.iteration(0), b.iteration(math.Inf(1)), float64(r.job.Iterations-1)
	// A fast GPU behind a slow link may need several iterations to get its share. An iteration that ends later
	// never lets the next end sooner, so the least times can be chained.
	filling, past := 0.0, first-b.leastMoving
	for range min(r.job.Iterations-1, mostFilling) {
		t := b.iteration(past)
		if t < later*(1+1e-4) {
			break
		}
		filling, past = filling+t-later, past+t-b.leastMoving
	}
	var speed, room, links float64
	for _, g := range r.gpus {
		speed, room = speed+g.Speed, room+float64(g.Type.Memory-r.job.State)
	}
	for _, l := range r.links {
		if !l.Network {
			links += float64(l.Rate)
		}
	}
	input, inlet := float64(r.job.Input), links
	if !r.job.Staged && !slices.ContainsFunc(r.gpus, func(g GPU) bool { return !g.Remote }) {
		inlet = min(links, b.receiver)
	}
	compute, transfer := (rest+1)*input/speed, input/inlet+rest*max(input-room, 0)/links
	return JobBound{below(max(first+filling+rest*later, compute, transfer)), below(first), below(later), below(compute), below(transfer)}
}

func (b *bounder) classify() {
	switches := map[int][]Link{}
	var nodes []int
	for _, l := range b.links {
		if node := b.gpus[l.GPUs[0]].Node; !l.Network {
			nodes, switches[node] = append(nodes, node), append(switches[node], l)
		}
	}
	known := map[string]int{}
	for _, node := range slices.Compact(nodes) {
		c := class{switches: switches[node]}
		if node != b.job.Receiver {
			c.port = float64(b.site.node(node).port.rate)
		}
		key := fmt.Sprint(c.port)
		for _, l := range c.switches {
			key += fmt.Sprint(";", float64(l.Rate))
			for _, g := range l.GPUs {
				key += fmt.Sprintf(" %p", b.gpus[g].Type)
			}
		}
		if _, ok := known[key]; !ok {
			known[key], b.classes = len(b.classes), append(b.classes, c)
		}
		b.classes[known[key]].count++
	}
}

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
