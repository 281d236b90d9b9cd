package sim

import (
	"slices"

	"dryrack.example/dryrack/internal/bitset"
	"dryrack.example/dryrack/models"
)

// Pool is a table of what is free on each node. The cluster's own is read-only;
// a policy plans ahead on a Clone.
type Pool struct {
	layout *layout
	live   bool
	total  models.Resources
	nodes  []nodeState
	idle   []int // wholly free GPUs in each bank
	// shared holds, for each bank, how much of each slot is used. It is nil until a fraction is taken.
	shared [][]models.GPUs
	// levels holds, for each number of idle GPUs, the set of nodes with exactly that many.
	levels   []uint64
	withCPUs bitset.Set
}

type nodeState struct {
	models.Resources
	idle int
	// closed nodes give nothing, and do not count in the total.
	closed bool
}

// layout is what all pools of a run have in common. A bank is one node's GPUs of one type.
type layout struct {
	firstBank []int // by node, with one more entry at the end
	banks     []bank
	typeNames []string
	words     int
	topLevel  int // the most GPUs in a node, or 0 if nodes are not indexed by level
}

type bank struct{ typeNumber, count int }

// mostLevels keeps the index small when a pool of GPUs is written as one huge node.
const mostLevels = 32

func newPool(cluster *models.Cluster) *Pool {
	l := &layout{words: bitset.Words(len(cluster.Nodes))}
	p := &Pool{layout: l, withCPUs: bitset.New(len(cluster.Nodes))}
	for i := range cluster.Nodes {
		l.firstBank = append(l.firstBank, len(l.banks))
		for _, g := range cluster.Nodes[i].GPUs {
			if !slices.Contains(l.typeNames, g.Type.Name) {
				l.typeNames = append(l.typeNames, g.Type.Name)
			}
			l.banks = append(l.banks, bank{slices.Index(l.typeNames, g.Type.Name), g.Count})
			p.idle = append(p.idle, g.Count)
		}
		has := cluster.Nodes[i].Resources()
		p.nodes = append(p.nodes, nodeState{Resources: has, idle: has.GPUs.Whole()})
		p.total = p.total.Plus(has)
		p.withCPUs.Put(i, has.CPUs > 0)
		l.topLevel = max(l.topLevel, has.GPUs.Whole())
	}
	l.firstBank = append(l.firstBank, len(l.banks))
	if l.topLevel > mostLevels {
		l.topLevel = 0
	}
	if l.topLevel > 0 {
		p.levels = make([]uint64, (l.topLevel+1)*l.words)
		for i := range p.nodes {
			p.level(p.nodes[i].idle).Add(i)
		}
	}
	return p
}

// level returns the nodes with that many idle GPUs. An overdrawn node counts as having none.
func (p *Pool) level(idle int) bitset.Set {
	from := min(max(idle, 0), p.layout.topLevel) * p.layout.words
	return p.levels[from : from+p.layout.words]
}

// Clone returns a copy that can be changed.
func (p *Pool) Clone() *Pool {
	clone := &Pool{layout: p.layout}
	clone.CopyFrom(p)
	return clone
}

// CopyFrom makes p equal to o, reusing p's memory.
func (p *Pool) CopyFrom(o *Pool) {
	p.mustBeClone()
	p.total = o.total
	p.nodes = append(p.nodes[:0], o.nodes...)
	p.idle = append(p.idle[:0], o.idle...)
	p.levels = append(p.levels[:0], o.levels...)
	p.withCPUs = append(p.withCPUs[:0], o.withCPUs...)
	if p.shared == nil && o.shared != nil {
		p.shared = make([][]models.GPUs, len(o.shared))
	}
	for b := range p.shared {
		p.shared[b] = append(p.shared[b][:0], o.slots(b)...)
	}
}

// Take removes a from the pool. It does not check that a is free.
func (p *Pool) Take(a Allocation) {
	p.mustBeClone()
	p.apply(a, -1)
}

// Give returns a, taken earlier, to the pool.
func (p *Pool) Give(a Allocation) {
	p.mustBeClone()
	p.apply(a, +1)
}

// HasFree reports whether all of a is free in a clone, be its nodes up or down.
func (p *Pool) HasFree(a Allocation) bool {
	p.Take(a)
	ok := true
	for i := range a {
		s := &a[i]
		if ok = ok && p.nodes[s.Node].Covers(models.Resources{}); s.GPUs > 0 {
			b := p.layout.firstBank[s.Node] + s.Group
			ok = ok && p.idle[b] >= 0 && p.used(b, s.Slot) <= models.GPU
		}
	}
	p.Give(a)
	return ok
}

// Slots returns how much is taken of each shared GPU in one of node's groups, by Share.Slot. It must not be changed.
// A slot with 0, or beyond the list, can be opened on any GPU that is wholly free.
func (p *Pool) Slots(node, group int) []models.GPUs { return p.slots(p.layout.firstBank[node] + group) }

// Intersect leaves free on node only what o has free there too.
func (p *Pool) Intersect(o *Pool, node int) {
	p.mustBeClone()
	mine, theirs := p.nodes[node], o.nodes[node]
	p.move(&Share{Node: node, Resources: models.Resources{
		CPUs:   max(mine.CPUs-theirs.CPUs, 0),
		Memory: max(mine.Memory-theirs.Memory, 0),
	}}, -1)
	first := p.layout.firstBank[node]
	for b := first; b < p.layout.firstBank[node+1]; b++ {
		more := Share{Node: node, Group: b - first}
		more.GPUs = models.GPUs(max(o.wholeTaken(b)-p.wholeTaken(b), 0)) * models.GPU
		p.move(&more, -1)
		for slot, used := range o.slots(b) {
			more.Slot, more.Filled, more.GPUs = slot, true, max(min(used, models.GPU)-p.used(b, slot), 0)
			p.move(&more, -1)
		}
	}
}

func (p *Pool) setClosed(node int, closed bool) {
	p.total = p.total.Minus(p.Free(node))
	p.nodes[node].closed = closed
	p.total = p.total.Plus(p.Free(node))
}

func (p *Pool) mustBeClone() {
	if p.live {
		panic(badAct("changed the cluster's own pool: plan on a Clone of it"))
	}
}

func (p *Pool) apply(a Allocation, sign int) {
	for i := range a {
		p.move(&a[i], sign)
	}
}

// move adds s to what is free (sign +1) or removes it (sign -1).
func (p *Pool) move(s *Share, sign int) {
	n, change := &p.nodes[s.Node], s.Times(sign)
	if n.Resources = n.Plus(change); !n.closed {
		p.total = p.total.Plus(change)
	}
	p.withCPUs.Put(s.Node, n.CPUs > 0)
	if s.GPUs == 0 {
		return
	}
	b, freed := p.layout.firstBank[s.Node]+s.Group, change.GPUs.Whole()
	if s.GPUs < models.GPU || s.Filled && s.GPUs == models.GPU {
		freed = p.moveFraction(b, s.Slot, -change.GPUs)
	}
	if p.levels != nil {
		p.level(n.idle).Remove(s.Node)
		p.level(n.idle + freed).Add(s.Node)
	}
	p.idle[b] += freed
	n.idle += freed
}

// moveFraction changes a slot's use and returns the change in idle GPUs.
func (p *Pool) moveFraction(b, slot int, more models.GPUs) int {
	if p.shared == nil {
		p.shared = make([][]models.GPUs, len(p.idle))
	}
	for len(p.shared[b]) <= slot {
		p.shared[b] = append(p.shared[b], 0)
	}
	p.shared[b][slot] += more
	switch p.shared[b][slot] {
	case 0:
		return +1
	case more:
		return -1
	}
	return 0
}

func (p *Pool) slots(b int) []models.GPUs {
	if p.shared == nil {
		return nil
	}
	return p.shared[b]
}

func (p *Pool) used(b, slot int) models.GPUs {
	if slots := p.slots(b); slot < len(slots) {
		return slots[slot]
	}
	return 0
}

// wholeTaken counts the GPUs of a bank that are held whole.
func (p *Pool) wholeTaken(b int) int {
	taken := p.layout.banks[b].count - p.idle[b]
	for _, used := range p.slots(b) {
		if used > 0 {
			taken--
		}
	}
	return taken
}
