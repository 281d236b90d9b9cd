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
