package effects

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"time"

	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/device"
)

// iterations is how many are simulated for each shape. Later ones are taken to be like the last.
const iterations = 50

// balancing simulates an iteration once for each task, shape of allocation and balancer.
type balancing struct {
	ctx      context.Context
	seed     uint64
	measured map[shapeKey]device.Pace
	bests    map[*sim.Demand][][]perf.Part
	// kinds numbers the nodes that are built alike, and leaves their switches. Both are filled in when first needed.
	kinds, leaves []int
	shape         []byte
}

type shapeKey struct {
	input              models.Bytes
	flopsPerByte, skew float64
	reference          bool
	shape              string
}

func newBalancing(ctx context.Context, seed uint64) balancing {
	return balancing{ctx: ctx, seed: seed, measured: map[shapeKey]device.Pace{}, bests: map[*sim.Demand][][]perf.Part{}}
}

// fetch appends the reading of the input that the job's nodes have not cached. On its best placement they have.
func (p *pacer) fetch(legs []sim.Leg, s *sim.Stint) []sim.Leg {
	if !p.Modelled.Has(Storage) {
		return legs
	}
	p.nodes = s.Allocation.AppendNodes(p.nodes[:0])
	each := float64(s.Job.Training.Input) / float64(s.Allocation.GPUs())
	return p.burst(legs, p.Machine.Read(p.nodes, func(node int) models.Bytes {
		return max(models.Bytes(each*float64(s.Allocation.GPUsOn(node)))-s.Cached(node), 0)
	}), sim.Storage)
}

// iterate appends the first iteration, those in which the balancer settles, and the rest.
func (p *pacer) iterate(legs []sim.Leg, s *sim.Stint, slowdown float64) []sim.Leg {
	if p.Balancer == nil {
		return legs
	}
	best, here, ok := p.paces(s)
	if !ok {
		return legs
	}
	split := func(busy, slowdown float64) sim.Costs {
		costs := sim.NewCosts()
		costs[sim.Computing], costs[sim.Input], costs[sim.Launch] = busy/slowdown, (1-busy)/slowdown, 1-1/slowdown
		return costs
	}
	if p.best[s.Job] == nil {
		p.expect(s.Job, math.Inf(1), 1, split(best.Busy, 1))
	}
	stretches := func(p device.Pace) [3]time.Duration {
		return [...]time.Duration{p.First, p.Settling + (iterations-1)*p.Steady, p.Steady}
	}
	work, shares := stretches(best), split(here.Busy, slowdown)
	if s.Resumed { // its input must go to the GPUs again, which the recorded time paid for once
		work[0] = best.Steady
	}
	for i, takes := range stretches(here) {
		legs = append(legs, sim.Leg{Time: span(takes.Seconds() * slowdown), Rate: float64(work[i]) / float64(takes) / slowdown, Split: shares})
	}
	return legs
}

// paces returns the job's under the reference balancer on its best placement, and its own here.
func (p *pacer) paces(s *sim.Stint) (best, here device.Pace, ok bool) {
	if p.kinds == nil {
		p.classify()
	}
	p.parts = partsOf(p.parts[:0], s)
	candidates := p.bestPlacements(s)
	if len(candidates) == 0 {
		candidates = [][]perf.Part{p.parts}
	}
	here, err := p.measure(s.Job, p.parts, false)
	for i := 0; err == nil && i < len(candidates); i++ {
		var pace device.Pace
		if pace, err = p.measure(s.Job, candidates[i], true); i == 0 || pace.Steady < best.Steady {
			best = pace
		}
	}
	if err != nil {
		p.err = cmp.Or(p.err, fmt.Errorf("job %q: %w", s.Job.ID, err))
	}
	return best, here, err == nil
}

// bestPlacements returns the job on the fewest nodes, for each type of GPU that has room for it.
func (p *pacer) bestPlacements(s *sim.Stint) [][]perf.Part {
	list, known := p.bests[s.Demand]
	if known {
		return list
	}
	for _, t := range p.Cluster.GPUTypes() {
		if parts := shape(p.Cluster, s.Demand.Parts(), ofType(p.Cluster, t, s.Allows)); parts != nil {
			list = append(list, parts)
		}
	}
	p.bests[s.Demand] = list
	return list
}

func (p *pacer) classify() {
	numbers := map[string]int{}
	for i := range p.Cluster.Nodes {
		n := &p.Cluster.Nodes[i]
		l := n.LayoutOrDefault()
		kind := fmt.Sprint(l.Sockets, l.GPUsPerSwitch, l.SocketLink, l.Adapters)
		for _, g := range n.GPUs {
			kind += fmt.Sprintf(" %d %s", g.Count, g.Type.Name)
		}
		if _, known := numbers[kind]; !known {
			numbers[kind] = len(numbers)
		}
		p.kinds = append(p.kinds, numbers[kind])
	}
	if p.leaves, _ = p.Cluster.Leaves(); p.leaves == nil {
		p.leaves = make([]int, len(p.kinds))
	}
}

// measure sorts parts, so that placements which differ only in their nodes' names are one shape.
func (p *pacer) measure(j *models.Job, parts []perf.Part, reference bool) (device.Pace, error) {
	slices.SortStableFunc(parts, func(a, b perf.Part) int {
		return cmp.Or(b.GPUs-a.GPUs, p.kinds[a.Node]-p.kinds[b.Node], a.Group-b.Group)
	})
	p.shape = p.shape[:0]
	for _, part := range parts {
		// The first part's node holds the state, so what counts of a leaf is whether it is that one's.
		node := slices.IndexFunc(parts, func(o perf.Part) bool { return o.Node == part.Node })
		for _, n := range []int{node, p.kinds[part.Node], part.Group, part.GPUs, min(p.leaves[part.Node]^p.leaves[parts[0].Node], 1)} {
			p.shape = binary.AppendUvarint(p.shape, uint64(n))
		}
	}
	t := j.Training
	key := shapeKey{t.Input, t.FlopsPerByte, t.Skew, reference, string(p.shape)}
	if pace, known := p.measured[key]; known {
		return pace, nil
	}
	job := device.Job{Name: j.ID, Receiver: parts[0].Node, Skew: t.Skew, Staged: true, Task: device.Task{
		Iterations: iterations, Input: t.Input, FlopsPerByte: t.FlopsPerByte, Kernels: 3, Intermediate: 0.5, State: 4 * models.MiB,
	}}
	for _, part := range parts {
		first := 0
		for _, g := range p.Cluster.Nodes[part.Node].GPUs[:part.Group] {
			first += g.Count
		}
		for i := range part.GPUs {
			job.GPUs = append(job.GPUs, device.Place{Node: part.Node, Index: first + i})
		}
	}
	config := device.Config{Cluster: p.Cluster, Balancer: p.Balancer, BalancerName: p.BalancerName, Seed: p.seed}
	if reference {
		config.Balancer, config.BalancerName = p.Reference, "even"
	}
	pace, err := device.Measure(p.ctx, config, job)
	if err == nil {
		p.measured[key] = pace
	}
	return pace, err
}
