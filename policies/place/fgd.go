package place

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// FGD is fragmentation gradient descent (Weng et al., USENIX ATC 2023). It puts each part of a job on the node, and a
// fraction on the GPU, where the free GPUs that a typical job cannot use grow least. A tie goes to the fullest node.
// It learns what is typical from the jobs submitted so far. A value serves one run.
type FGD struct {
	cluster *models.Cluster
	counts  map[shapeKey]*shape
	shapes  []*shape // all, in order of first appearance
	typical []shape
	// jobs counts those learned, and settled those on which typical rests.
	jobs, settled int
	// accepts has for each node's groups the typical shapes that may use it, as bits.
	accepts [][]uint64
	// known holds the best move for a state of a node and a need, since nodes are much alike.
	known map[string]move

	node  nodeState
	key   []byte
	moves []move
	trial sim.Allocation
}

const (
	// The typical shapes are the commonest that make up this share of the jobs, as in the authors' experiments.
	typicalShare = 0.95
	mostShapes   = 64
	mostKnown    = 1 << 17
)

type shapeKey struct {
	gpus      models.GPUs
	cpus      models.CPUs
	gpuType   string
	partition int
}

type shape struct {
	shapeKey
	demand *sim.Demand
	jobs   int64
}

type nodeState struct {
	cpus   models.CPUs
	groups []groupState
}

type groupState struct {
	accepts uint64
	idle    int
	used    []models.GPUs // by slot
}

// move is a way to take a need from a node.
type move struct {
	rise int64
	node int
	// group and slot are the GPU that gives the fraction, if there is one.
	group, slot int
}

// Learn implements sim.Learner. A job's shape is what it needs of its largest node.
func (f *FGD) Learn(cluster *models.Cluster, d *sim.Demand) {
	if f.cluster == nil {
		f.cluster, f.counts, f.known = cluster, map[shapeKey]*shape{}, map[string]move{}
	}
	each := d.Parts()[0].Each
	key := shapeKey{each.GPUs, each.CPUs, d.Request().GPUType, d.Partition()}
	if f.counts[key] == nil {
		f.counts[key] = &shape{shapeKey: key, demand: d}
		f.shapes = append(f.shapes, f.counts[key])
	}
	f.counts[key].jobs++
	// Not in Place, which a policy may call for the record alone.
	if f.jobs++; f.jobs > f.settled+f.settled/8 {
		f.settle()
	}
}

func (f *FGD) settle() {
	f.settled, f.typical, f.accepts = f.jobs, f.typical[:0], nil
	clear(f.known)
	covered := int64(0)
	for _, s := range slices.SortedStableFunc(slices.Values(f.shapes), func(a, b *shape) int { return cmp.Compare(b.jobs, a.jobs) }) {
		if len(f.typical) == mostShapes || float64(covered) >= typicalShare*float64(f.jobs) {
			break
		}
		f.typical, covered = append(f.typical, *s), covered+s.jobs
	}
}

// Place implements sim.Placement.
func (f *FGD) Place(a sim.Allocation, d *sim.Demand, free *sim.Pool) sim.Allocation {
	if f.cluster == nil {
		return Consolidate{}.Place(a, d, free)
	}
	for _, part := range d.Parts() {
		f.moves = f.moves[:0]
		for node := range free.NodesFor(d) {
			if free.Holds(node, d, part.Each) && !a.Has(node) {
				f.moves = append(f.moves, f.best(node, d, part.Each, free))
			}
		}
		better := func(x, y move) int {
			if x.rise != y.rise {
				return cmp.Compare(x.rise, y.rise)
			}
			return cmp.Or(cmp.Compare(free.Free(x.node).GPUs, free.Free(y.node).GPUs), x.node-y.node)
		}
		if part.Nodes > 1 {
			slices.SortFunc(f.moves, better)
		} else {
			f.moves[0] = slices.MinFunc(f.moves, better)
		}
		for _, m := range f.moves[:part.Nodes] {
			if a = free.Claim(a, m.node, d, part.Each); a[len(a)-1].GPUs.Fraction() > 0 {
				a[len(a)-1].Group, a[len(a)-1].Slot = m.group, m.slot
			}
		}
	}
	return a
}

func (f *FGD) best(node int, d *sim.Demand, need models.Resources, free *sim.Pool) move {
	f.read(node, free)
	f.trial = free.Claim(f.trial[:0], node, d, need)
	f.key = binary.AppendVarint(binary.AppendVarint(f.key[:0], int64(f.node.cpus)), int64(f.trial[0].CPUs))
	for i, g := range f.node.groups {
		f.key = binary.AppendVarint(binary.AppendUvarint(f.key, g.accepts), int64(g.idle))
		if free.Allows(node, i, d) {
			f.key = append(f.key, 1)
		} else {
			f.key = append(f.key, 0)
		}
		f.key = binary.AppendVarint(f.key, int64(len(g.used)))
		for _, used := range g.used {
			f.key = binary.AppendVarint(f.key, int64(used))
		}
	}
	for _, s := range f.trial {
		f.key = binary.AppendVarint(binary.AppendVarint(f.key, int64(s.Group)), int64(s.GPUs))
	}
	f.key = append(f.key, byte(len(f.node.groups)))
	m, ok := f.known[string(f.key)]
	if !ok {
		if m = f.try(node, d, free); len(f.known) >= mostKnown {
			clear(f.known)
		}
		f.known[string(f.key)] = m
	}
	m.node = node
	return m
}

// read sets f.node.
func (f *FGD) read(node int, free *sim.Pool) {
	groups := len(f.cluster.Nodes[node].GPUs)
	if f.accepts == nil {
		f.accepts = make([][]uint64, free.Len())
	}
	for i := len(f.accepts[node]); i < groups; i++ {
		var bits uint64
		for bit := range f.typical {
			if free.Allows(node, i, f.typical[bit].demand) {
				bits |= 1 << bit
			}
		}
		f.accepts[node] = append(f.accepts[node], bits)
	}
	f.node.cpus, f.node.groups = free.Free(node).CPUs, slices.Grow(f.node.groups[:0], groups)[:groups]
	if f.cluster.IgnoreCPUs {
		f.node.cpus = 0
	}
	for i := range f.node.groups {
		g := &f.node.groups[i]
		g.idle, g.used = free.FreeGPUs(node, i, g.used[:0])
		g.accepts, g.used = f.accepts[node][i], append(g.used[:0], free.Slots(node, i)...)
	}
}

// try takes f.trial from f.node, with its fraction on each GPU in turn.
func (f *FGD) try(node int, d *sim.Demand, free *sim.Pool) move {
	before, fraction := f.node.unusable(f.typical), f.trial[len(f.trial)-1].GPUs.Fraction()
	for _, s := range f.trial {
		if f.node.cpus -= s.CPUs; s.GPUs >= models.GPU {
			f.node.groups[s.Group].idle -= s.GPUs.Whole()
		}
	}
	if fraction == 0 {
		return move{rise: f.node.unusable(f.typical) - before}
	}
	best, fullest := move{rise: math.MaxInt64}, models.GPUs(0)
	for i := range f.node.groups {
		g := &f.node.groups[i]
		if !free.Allows(node, i, d) || g.idle < 0 {
			continue
		}
		g.used = append(g.used, 0)
		fresh := slices.Index(g.used, 0)
		for slot, used := range g.used {
			if used+fraction > models.GPU || used == 0 && (slot != fresh || g.idle == 0) {
				continue
			}
			idle := g.idle
			if g.used[slot] += fraction; used == 0 {
				g.idle--
			}
			if rise := f.node.unusable(f.typical) - before; rise < best.rise || rise == best.rise && used > fullest {
				best, fullest = move{rise: rise, group: i, slot: slot}, used
			}
			g.used[slot], g.idle = used, idle
		}
	}
	return best
}

// unusable sums, over the shapes' jobs, the thousandths of a GPU that are free here and of no use to that job.
func (n *nodeState) unusable(shapes []shape) (sum int64) {
	for bit := range shapes {
		s := &shapes[bit]
		var all, shared models.GPUs
		idle, fraction := 0, s.gpus.Fraction()
		for _, g := range n.groups {
			accepted := g.accepts&(1<<bit) != 0
			if all += models.GPUs(g.idle) * models.GPU; accepted {
				idle += g.idle
			}
			for _, used := range g.used {
				if used == 0 {
					continue
				}
				if all += models.GPU - used; accepted && fraction > 0 && models.GPU-used >= fraction {
					shared += models.GPU - used
				}
			}
		}
		needed := s.gpus.Whole()
		if fraction > 0 && shared == 0 {
			needed++
		}
		if s.gpus > 0 && idle >= needed && n.cpus >= s.cpus {
			all -= models.GPUs(idle)*models.GPU + shared
		}
		sum += s.jobs * int64(all)
	}
	return sum
}
