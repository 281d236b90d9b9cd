package sim

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"

	"dryrack.example/dryrack/models"
)

// Len returns the number of nodes.
func (p *Pool) Len() int { return len(p.nodes) }

// NodesFor yields the nodes within d's partitions and constraints, in rising order.
func (p *Pool) NodesFor(d *Demand) iter.Seq[int] {
	return func(yield func(int) bool) {
		for node := 0; node < len(p.nodes); node++ {
			if d.nodes != nil {
				node = d.nodes.Next(node)
			}
			if node < 0 || !yield(node) {
				return
			}
		}
	}
}

// Total returns all that is free.
func (p *Pool) Total() models.Resources { return p.total }

// Free returns what is free on node, counting the unused parts of shared GPUs.
// A node that is down has nothing.
func (p *Pool) Free(node int) models.Resources {
	if p.nodes[node].closed {
		return models.Resources{}
	}
	return p.nodes[node].Resources
}

// FreeGPUs returns how many GPUs of one of node's groups are wholly free, and
// appends what is left of each that is shared.
func (p *Pool) FreeGPUs(node, group int, left []models.GPUs) (int, []models.GPUs) {
	b := p.layout.firstBank[node] + group
	for _, used := range p.slots(b) {
		if used > 0 && used < models.GPU {
			left = append(left, models.GPU-used)
		}
	}
	return p.idle[b], left
}

// Allows reports whether d may use the GPUs of one of node's groups.
func (p *Pool) Allows(node, group int, d *Demand) bool {
	return d.allowsNode(node) && d.allowsType(p.layout.banks[p.layout.firstBank[node]+group].typeNumber)
}

// Holds reports whether node can give need to d, within d's partition and GPU types.
func (p *Pool) Holds(node int, d *Demand, need models.Resources) bool {
	if n := &p.nodes[node]; !n.Covers(need) || n.closed || !d.allowsNode(node) || d.whole && !n.Covers(d.widen(node, need)) {
		return false
	}
	if need.GPUs == 0 {
		return true
	}
	spare := p.idleFor(node, d) - need.GPUs.Whole()
	if spare != 0 || need.GPUs.Fraction() == 0 {
		return spare >= 0
	}
	b, _ := p.tightestSlot(node, d, need.GPUs.Fraction())
	return b >= 0
}

// Room returns how many of d's units node can hold, up to all of them.
func (p *Pool) Room(node int, d *Demand) int {
	if !p.Holds(node, d, d.unit) {
		return 0
	}
	room, free := d.units, &p.nodes[node]
	if d.unit.GPUs == models.GPU {
		room = min(room, p.idleFor(node, d))
	}
	if d.unit.CPUs > 0 {
		room = min(room, int(free.CPUs/d.unit.CPUs))
	}
	if d.unit.Memory > 0 {
		room = min(room, int(free.Memory/d.unit.Memory))
	}
	return room
}

// Fits reports whether d can be placed.
func (p *Pool) Fits(d *Demand) bool {
	return p.total.Covers(d.total) && (d.byTotal || p.fitsNodes(d))
}

func (p *Pool) fitsNodes(d *Demand) bool {
	if d.scattered {
		return p.enough(d, d.unit, d.units)
	}
	if len(d.parts) == 1 && d.parts[0].Nodes == 1 && p.Holds(d.witness, d, d.parts[0].Each) {
		return true
	}
	// A node that holds one part holds the later ones, so counting is enough.
	nodes := 0
	for i := range d.parts {
		if nodes += d.parts[i].Nodes; !p.enough(d, d.parts[i].Each, nodes) {
			return false
		}
	}
	return true
}

// enough reports whether want nodes hold need or, if d is scattered, whether there is room for want units.
func (p *Pool) enough(d *Demand, need models.Resources, want int) bool {
	count := func(node int) bool {
		if d.scattered {
			want -= p.Room(node, d)
		} else if p.Holds(node, d, need) {
			want, d.witness = want-1, node
		}
		return want <= 0
	}
	switch whole := need.GPUs.Whole(); {
	case whole > 0 && p.levels != nil:
		for idle := p.layout.topLevel; idle >= whole; idle-- {
			for i, word := range p.level(idle) {
				if d.nodes != nil {
					word &= d.nodes[i]
				}
				for ; word != 0; word &= word - 1 {
					if count(64*i + bits.TrailingZeros64(word)) {
						return true
					}
				}
			}
		}
	case need.CPUs > 0:
		for node := p.withCPUs.Next(0); node >= 0; node = p.withCPUs.Next(node + 1) {
			if count(node) {
				return true
			}
		}
	default:
		for node := range p.nodes {
			if count(node) {
				return true
			}
		}
	}
	return false
}

// ByIdleGPUs yields the nodes with at least least >= 1 wholly free GPUs: fewest first, then by number.
func (p *Pool) ByIdleGPUs(least int) iter.Seq[int] {
	return func(yield func(int) bool) {
		if p.levels == nil {
			for _, node := range p.sortedByIdle(least) {
				if !yield(node) {
					return
				}
			}
		}
		for idle := least; idle <= p.layout.topLevel; idle++ {
			nodes := p.level(idle)
			for node := nodes.Next(0); node >= 0; node = nodes.Next(node + 1) {
				if !yield(node) {
					return
				}
			}
		}
	}
}

func (p *Pool) sortedByIdle(least int) []int {
	var nodes []int
	for node := range p.nodes {
		if p.nodes[node].idle >= least {
			nodes = append(nodes, node)
		}
	}
	slices.SortStableFunc(nodes, func(a, b int) int { return cmp.Compare(p.nodes[a].idle, p.nodes[b].idle) })
	return nodes
}

// Claim appends to a the shares that give need to d on node, which must hold it.
// Whole GPUs come from the node's first groups, and a fraction from the
// fullest shared GPU that has room. The pool does not change.
func (p *Pool) Claim(a Allocation, node int, d *Demand, need models.Resources) Allocation {
	from, first := len(a), p.layout.firstBank[node]
	if d.whole {
		need = d.widen(node, need)
	}
	whole, spareBank := need.GPUs.Whole(), -1
	for b := first; b < p.layout.firstBank[node+1] && need.GPUs > 0; b++ {
		if !d.allowsType(p.layout.banks[b].typeNumber) && !d.asked.Exclusive {
			continue
		}
		take := min(whole, p.idle[b])
		if take > 0 {
			a = append(a, Share{Node: node, Group: b - first, Resources: models.Resources{GPUs: models.GPUs(take) * models.GPU}})
			whole -= take
		}
		if spareBank < 0 && p.idle[b] > take {
			spareBank = b
		}
	}
	if fraction := need.GPUs.Fraction(); fraction > 0 {
		b, slot := p.tightestSlot(node, d, fraction)
		if b < 0 {
			for b = max(spareBank, first); p.used(b, slot) > 0; {
				slot++
			}
		}
		a = append(a, Share{Node: node, Group: b - first, Slot: slot, Resources: models.Resources{GPUs: fraction}})
	}
	if len(a) == from {
		a = append(a, Share{Node: node})
	}
	a[from].CPUs, a[from].Memory = need.CPUs, need.Memory
	return a
}

// idleFor counts node's wholly free GPUs of the types that d accepts.
func (p *Pool) idleFor(node int, d *Demand) int {
	if d.types == nil {
		return p.nodes[node].idle
	}
	idle := 0
	for b := p.layout.firstBank[node]; b < p.layout.firstBank[node+1]; b++ {
		if d.types[p.layout.banks[b].typeNumber] {
			idle += p.idle[b]
		}
	}
	return idle
}

// tightestSlot returns the fullest shared GPU on node with room for fraction, or bank -1.
func (p *Pool) tightestSlot(node int, d *Demand, fraction models.GPUs) (bank, slot int) {
	bank = -1
	var most models.GPUs
	for b := p.layout.firstBank[node]; b < p.layout.firstBank[node+1]; b++ {
		// An intersection can overdraw a bank, and then a slot's GPU may be another job's for part of the time.
		if p.idle[b] < 0 || !d.allowsType(p.layout.banks[b].typeNumber) {
			continue
		}
		for s, used := range p.slots(b) {
			if used > most && used+fraction <= models.GPU {
				bank, slot, most = b, s, used
			}
		}
	}
	return bank, slot
}

// within returns all that is free in d's partition, counting only GPUs that d accepts.
func (p *Pool) within(d *Demand) models.Resources {
	if d.nodes == nil && d.types == nil {
		return p.total
	}
	var sum models.Resources
	for node := range p.nodes {
		if !d.allowsNode(node) || p.nodes[node].closed {
			continue
		}
		sum = sum.Plus(p.nodes[node].Resources)
		for b := p.layout.firstBank[node]; b < p.layout.firstBank[node+1]; b++ {
			if !d.allowsType(p.layout.banks[b].typeNumber) {
				sum.GPUs -= models.GPUs(p.layout.banks[b].count-p.wholeTaken(b)) * models.GPU
				for _, used := range p.slots(b) {
					sum.GPUs += used
				}
			}
		}
	}
	return sum
}

// placeSplit places a job that may split, for a placement that only knows parts: as its
// parts if they fit, and otherwise on the roomiest nodes.
func placeSplit(a Allocation, placement Placement, d *Demand, free *Pool) Allocation {
	d.scattered = false
	if free.Fits(d) {
		a = placement.Place(a, d, free)
	}
	if d.scattered = true; len(a) > 0 {
		return a
	}
	var nodes []int
	for node := range free.nodes {
		if free.Holds(node, d, d.unit) {
			nodes = append(nodes, node)
		}
	}
	slices.SortStableFunc(nodes, func(x, y int) int { return cmp.Compare(free.Room(y, d), free.Room(x, d)) })
	for i, left := 0, d.units; left > 0; i++ {
		take := min(free.Room(nodes[i], d), left)
		a, left = free.Claim(a, nodes[i], d, d.unit.Times(take)), left-take
	}
	return a
}
