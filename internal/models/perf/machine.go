package perf

import (
	"slices"
	"time"

	"dryrack.example/dryrack/models"
)

// Machine is a cluster's figures, with the defaults filled in. Nothing changes it, so runs may share one.
type Machine struct {
	cluster *models.Cluster
	nodes   []node
	network *models.Network
	storage *models.Storage
	launch  *models.Launch
	uplinks []models.Bandwidth
	healthy Service
	// capacities are those with healthy storage.
	capacities []float64
}

type node struct {
	*models.Layout
	gpus, leaf int
	cache      models.Bytes
}

// NewMachine prepares c, which must not change afterwards.
func NewMachine(c *models.Cluster) *Machine {
	m := &Machine{cluster: c, nodes: make([]node, len(c.Nodes)), network: c.NetworkOrDefault(), storage: c.StorageOrDefault(), launch: c.LaunchOrDefault()}
	var leafOf []int
	leafOf, m.uplinks = c.Leaves()
	for i := range c.Nodes {
		n := &c.Nodes[i]
		m.nodes[i] = node{Layout: n.LayoutOrDefault(), gpus: n.Resources().GPUs.Whole(), cache: n.PageCache()}
		if leafOf != nil {
			m.nodes[i].leaf = leafOf[i]
		}
	}
	m.healthy = m.Service(Faults{})
	m.capacities = m.Capacities(m.healthy)
	return m
}

// Resource is something that jobs share, as an index into Capacities.
type Resource int

// The storage's resources. After them come each node's adapters, and then each leaf's uplink.
const (
	StorageData Resource = iota
	StorageIndex
	firstAdapter
)

// Adapter returns the resource of all a node's adapters.
func (m *Machine) Adapter(node int) Resource { return firstAdapter + Resource(node) }

// Uplink returns the resource that joins a leaf of Cluster.Leaves to the rest of the tree.
func (m *Machine) Uplink(leaf int) Resource { return firstAdapter + Resource(len(m.nodes)+leaf) }

// Capacities returns what each Resource can carry in a second, while the storage gives s:
// operations for StorageIndex, and bytes for the others. Links count one direction, the busier.
func (m *Machine) Capacities(s Service) []float64 {
	all := []float64{StorageData: float64(s.Read), StorageIndex: float64(s.Opens)}
	for _, n := range m.nodes {
		all = append(all, float64(n.Adapters)*float64(m.network.Bandwidth))
	}
	for _, uplink := range m.uplinks {
		all = append(all, float64(uplink))
	}
	return all
}

// Load is what some work puts on a Resource. No list has a resource twice.
type Load struct {
	Resource Resource
	// Amount is the bytes or operations that pass.
	Amount float64
	// Use is the capacity that they take up. It is above Amount where they pass at less than the full
	// rate: gradients through an adapter, and writes with their parity.
	Use float64
	// Storage is the part of Use that is traffic to or from the storage, and not gradients.
	Storage float64
}

// loads gathers them, in the order in which their resources first come.
type loads struct {
	list []Load
	// at places the resources in a list that has grown too long to search.
	at map[Resource]int
}

func (l *loads) add(load Load) {
	const longestSearch = 32
	if load.Amount == 0 {
		return
	}
	i, found := l.at[load.Resource]
	if l.at == nil {
		i = slices.IndexFunc(l.list, func(have Load) bool { return have.Resource == load.Resource })
		found = i >= 0
	}
	if found {
		have := &l.list[i]
		have.Amount, have.Use, have.Storage = have.Amount+load.Amount, have.Use+load.Use, have.Storage+load.Storage
		return
	}
	if l.list = append(l.list, load); l.at == nil && len(l.list) > longestSearch {
		l.at = map[Resource]int{}
	}
	for i := len(l.at); l.at != nil && i < len(l.list); i++ {
		l.at[l.list[i].Resource] = i
	}
}

// transfer adds the passage of bytes between a node and the storage, which hangs from the top of a tree.
func (m *Machine) transfer(l *loads, node int, bytes, cost float64) {
	l.add(Load{StorageData, bytes, bytes * cost, bytes * cost})
	l.add(Load{m.Adapter(node), bytes, bytes, bytes})
	if m.uplinks != nil {
		l.add(Load{m.Uplink(m.nodes[node].leaf), bytes, bytes, bytes})
	}
}

// Burst is work with no computing in it, such as reading an image.
type Burst struct {
	// Loads are for the whole of it.
	Loads []Load
	// Seconds is its time alone.
	Seconds float64
}

func (m *Machine) burst(l loads) Burst {
	b := Burst{Loads: l.list}
	for _, load := range l.list {
		b.Seconds = max(b.Seconds, load.Use/m.capacities[load.Resource])
	}
	return b
}

// Read returns each node's reading of so many bytes from the storage, all at once.
func (m *Machine) Read(nodes []int, bytes func(node int) models.Bytes) Burst {
	l := loads{list: make([]Load, 0, len(nodes)+1)}
	for _, node := range nodes {
		m.transfer(&l, node, float64(bytes(node)), 1)
	}
	return m.burst(l)
}

// Start returns what a launch on those nodes costs: a wait, every node's reading of the image, and a factor on the computing.
func (m *Machine) Start(mode LaunchMode, nodes []int) (wait time.Duration, image Burst, slowdown float64) {
	wait, bytes, slowdown := mode.cost(m.launch)
	return wait, m.Read(nodes, func(int) models.Bytes { return bytes }), slowdown
}

// BareStart returns the part of that wait which every mode has.
func (m *Machine) BareStart() time.Duration { return m.launch.Framework }
