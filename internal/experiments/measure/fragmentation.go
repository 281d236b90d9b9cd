package measure

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// shapesOfClass is how many of each size class's commonest shapes make up the target workload.
const shapesOfClass = 32

// fragmentation computes FGD's measure (Weng et al., USENIX ATC 2023): the free GPUs that a job drawn
// from the workload could not use. The workload is known only at the end, so it keeps the time
// spent in each state of a node, and weighs the states then.
type fragmentation struct {
	cluster *models.Cluster
	pool    *sim.Pool // a copy, to ask which GPUs a demand accepts
	nodes   []trackedNode
	states  []*nodeState
	known   map[string]*nodeState
	shapes  []*shape
	counted map[shapeKey]*shape
	// recent is a small cache before counted, whose keys are slow to hash.
	recent [64]struct {
		demand *sim.Demand
		shape  *shape
	}
	begin models.Time

	scratch nodeState
	key     []byte
}

type trackedNode struct {
	// like is the first node with the same GPU types and partitions.
	like           int
	state, initial *nodeState
	since          models.Time
}

type nodeState struct {
	like    int
	cpus    models.CPUs
	groups  []freeGroup
	seconds float64
}

type freeGroup struct {
	idle int
	left []models.GPUs
}

type shapeKey struct {
	gpus             models.GPUs
	cpus             models.CPUs
	gpuType          string
	partition, class int
}

type shape struct {
	shapeKey
	demand *sim.Demand
	jobs   int
}

func newFragmentation(cluster *models.Cluster, begin models.Time) *fragmentation {
	f := &fragmentation{cluster: cluster, begin: begin, known: map[string]*nodeState{}, counted: map[shapeKey]*shape{}}
	kinds, firstOf := make([]string, len(cluster.Nodes)), map[string]int{}
	for number, p := range cluster.Partitions {
		for _, node := range p.Nodes {
			kinds[node] += fmt.Sprint(number, " ")
		}
	}
	for i := range cluster.Nodes {
		f.scratch = nodeState{cpus: cluster.Nodes[i].CPUs}
		for _, g := range cluster.Nodes[i].GPUs {
			kinds[i] += "|" + g.Type.Name
			f.scratch.groups = append(f.scratch.groups, freeGroup{idle: g.Count})
		}
		if _, seen := firstOf[kinds[i]]; !seen {
			firstOf[kinds[i]] = i
		}
		f.scratch.like = firstOf[kinds[i]]
		state := f.intern()
		f.nodes = append(f.nodes, trackedNode{f.scratch.like, state, state, begin})
	}
	return f
}

// intern returns the stored state that equals the scratch one.
func (f *fragmentation) intern() *nodeState {
	s := &f.scratch
	f.key = binary.AppendVarint(binary.AppendVarint(f.key[:0], int64(s.like)), int64(s.cpus))
	for _, g := range s.groups {
		f.key = binary.AppendVarint(binary.AppendVarint(f.key, int64(g.idle)), int64(len(g.left)))
		for _, left := range g.left {
			f.key = binary.AppendVarint(f.key, int64(left))
		}
	}
	state := f.known[string(f.key)]
	if state == nil {
		state = &nodeState{like: s.like, cpus: s.cpus}
		for _, g := range s.groups {
			state.groups = append(state.groups, freeGroup{g.idle, slices.Clone(g.left)})
		}
		f.known[string(f.key)], f.states = state, append(f.states, state)
	}
	return state
}

func (f *fragmentation) nodeChanged(now models.Time, node int, free *sim.Pool) {
	if f.pool == nil {
		f.pool = free.Clone()
	}
	n := &f.nodes[node]
	n.leave(now)
	if n.state = nil; free.Free(node).GPUs > 0 { // a full node has nothing to lose
		n.state = f.stateOf(node, free)
	}
	if now <= f.begin {
		n.initial = n.state
	}
}

func (f *fragmentation) stateOf(node int, free *sim.Pool) *nodeState {
	n := &f.nodes[node]
	s, groups := &f.scratch, len(f.cluster.Nodes[node].GPUs)
	s.like, s.cpus, s.groups = n.like, free.Free(node).CPUs, slices.Grow(s.groups[:0], groups)[:groups]
	for i := range s.groups {
		g := &s.groups[i]
		if g.idle, g.left = free.FreeGPUs(node, i, g.left[:0]); len(g.left) > 1 {
			slices.Sort(g.left)
		}
	}
	return f.intern()
}

func (n *trackedNode) leave(now models.Time) {
	if now <= n.since { // before the window
		return
	}
	if n.state != nil {
		n.state.seconds += now.Sub(n.since).Seconds()
	}
	n.since = now
}

// count adds a job to the workload. Its shape is what it needs of its largest node.
func (f *fragmentation) count(d *sim.Demand, class int) {
	recent := &f.recent[uint64(d.Total().GPUs+models.GPUs(d.Total().CPUs)<<20)*0x9e3779b97f4a7c15>>58]
	if recent.demand == d && recent.shape.class == class {
		recent.shape.jobs++
		return
	}
	each := d.Parts()[0].Each
	key := shapeKey{each.GPUs, each.CPUs, d.Request().GPUType, d.Partition(), class}
	s := f.counted[key]
	if s == nil {
		s = &shape{shapeKey: key, demand: d}
		f.counted[key], f.shapes = s, append(f.shapes, s)
	}
	s.jobs++
	recent.demand, recent.shape = d, s
}

// losses are GPU-seconds: all that were free, and those unusable to the whole workload and to each class.
type losses struct {
	free, overall float64
	byClass       [sizeClasses]float64
}

// finish weighs the time from first to last.
func (f *fragmentation) finish(first, last models.Time) (l losses) {
	if f == nil || f.pool == nil {
		return losses{free: math.NaN(), overall: math.NaN()}
	}
	for i := range f.nodes {
		if f.nodes[i].leave(last); f.nodes[i].initial != nil {
			f.nodes[i].initial.seconds -= first.Sub(f.begin).Seconds()
		}
	}
	for _, state := range f.states {
		l.free += state.freeGPUs().Float() * state.seconds
	}
	slices.SortStableFunc(f.shapes, func(a, b *shape) int { return cmp.Compare(b.jobs, a.jobs) })
	var taken, jobs [sizeClasses]int
	all := 0
	for _, s := range f.shapes {
		if taken[s.class]++; taken[s.class] > shapesOfClass {
			continue
		}
		lost := 0.0
		for _, state := range f.states {
			lost += f.unusable(state, s).Float() * state.seconds
		}
		l.overall, l.byClass[s.class] = l.overall+lost*float64(s.jobs), l.byClass[s.class]+lost*float64(s.jobs)
		all, jobs[s.class] = all+s.jobs, jobs[s.class]+s.jobs
	}
	for class := range l.byClass {
		l.byClass[class] /= float64(jobs[class])
	}
	l.overall /= float64(all)
	if l.free == 0 { // nothing was ever free, so none of it was lost
		l.free = 1
	}
	return l
}

func (s *nodeState) freeGPUs() (free models.GPUs) {
	for _, g := range s.groups {
		free += models.GPUs(g.idle) * models.GPU
		for _, left := range g.left {
			free += left
		}
	}
	return free
}

// unusable returns all the state's free GPU if the shape cannot run there or
// wants none, and otherwise what is free on GPUs that cannot serve it.
func (f *fragmentation) unusable(state *nodeState, s *shape) models.GPUs {
	var idle int
	var shared models.GPUs
	fraction := s.gpus.Fraction()
	for i, g := range state.groups {
		if !f.pool.Allows(state.like, i, s.demand) {
			continue
		}
		idle += g.idle
		for _, left := range g.left {
			if fraction > 0 && left >= fraction {
				shared += left
			}
		}
	}
	needed := s.gpus.Whole()
	if fraction > 0 && shared == 0 {
		needed++
	}
	if s.gpus == 0 || idle < needed || state.cpus < s.cpus {
		return state.freeGPUs()
	}
	return state.freeGPUs() - models.GPUs(idle)*models.GPU - shared
}
