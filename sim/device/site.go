package device

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/internal/share"
)

// site is the hardware of a cluster. A node is built when a job first needs it.
type site struct {
	machine
	cluster *models.Cluster
	network *models.Network
	nodes   map[int]*node
	leafOf  []int
	leaves  []duplex
}

// duplex is a link with the same rate each way.
type duplex struct {
	rate models.Bandwidth
	// in is the way towards the node or the GPU.
	in, out share.Link
}

type node struct {
	index     int
	gpus      []*gpu
	perSwitch int
	switches  []duplex
	port      duplex
	adapter   adapter
}

func newSite(c *models.Cluster) *site {
	s := &site{cluster: c, network: c.NetworkOrDefault(), nodes: map[int]*node{}}
	s.latency = s.network.Latency
	var uplinks []models.Bandwidth
	s.leafOf, uplinks = c.Leaves()
	for _, rate := range uplinks {
		s.leaves = append(s.leaves, s.duplex(rate))
	}
	return s
}

func (s *site) duplex(rate models.Bandwidth) duplex {
	return duplex{rate, s.links.AddLink(perNanosecond(rate)), s.links.AddLink(perNanosecond(rate))}
}

func (s *site) node(index int) *node {
	if n := s.nodes[index]; n != nil {
		return n
	}
	model := &s.cluster.Nodes[index]
	layout := model.LayoutOrDefault()
	n := &node{index: index, perSwitch: max(layout.GPUsPerSwitch, 1), port: s.duplex(s.network.Bandwidth * models.Bandwidth(max(layout.Adapters, 1)))}
	n.adapter.slots = 1
	for _, group := range model.GPUs {
		for range group.Count {
			n.gpus = append(n.gpus, newGPU(group.Type, index, len(n.gpus)))
		}
	}
	for group := range slices.Chunk(n.gpus, n.perSwitch) {
		fastest := slices.MaxFunc(group, func(a, b *gpu) int { return cmp.Compare(a.PinnedBandwidth, b.PinnedBandwidth) })
		uplink := s.duplex(fastest.PinnedBandwidth)
		n.switches = append(n.switches, uplink)
		for _, g := range group {
			if len(group) > 1 {
				g.uplinks = [2][]share.Use{{{Link: uplink.in, Weight: 1}}, {{Link: uplink.out, Weight: 1}}}
			}
		}
	}
	s.nodes[index] = n
	return n
}

// route returns the way from one node to another, whose spans are shown at the node shown.
func (s *site) route(from, to *node, shown int) *route {
	r := &route{from: &from.adapter, node: shown, uses: []share.Use{{Link: from.port.out, Weight: 1}, {Link: to.port.in, Weight: 1}}}
	rate := min(from.port.rate, to.port.rate)
	if s.leafOf != nil && s.leafOf[from.index] != s.leafOf[to.index] {
		up, down := s.leaves[s.leafOf[from.index]], s.leaves[s.leafOf[to.index]]
		r.uses, rate = append(r.uses, share.Use{Link: up.out, Weight: 1}, share.Use{Link: down.in, Weight: 1}), min(rate, up.rate, down.rate)
	}
	if rate < from.port.rate { // one message at a time would not fill the port
		from.adapter.slots = math.MaxInt32
	}
	r.rate = perNanosecond(rate)
	return r
}

// reach returns the GPUs that a job may use, in the cluster's order: steps 4 to 6 of the patent, less those
// too small for its smallest sub-task.
func (s *site) reach(j *Job) ([]*gpu, error) {
	if err := j.check(s.cluster); err != nil {
		return nil, err
	}
	var gpus []*gpu
	for _, p := range j.GPUs {
		if p.Node < 0 || p.Node >= len(s.cluster.Nodes) || p.Index < 0 || p.Index >= len(s.node(p.Node).gpus) {
			return nil, fmt.Errorf("%s has no GPU %d on node %d", s.cluster.Name, p.Index, p.Node)
		}
		gpus = append(gpus, s.node(p.Node).gpus[p.Index])
	}
	slices.SortFunc(gpus, func(a, b *gpu) int { return cmp.Or(a.node-b.node, a.index-b.index) })
	if gpus = slices.Compact(gpus); len(gpus) == 0 {
		gpus = slices.Clone(s.node(j.Receiver).gpus)
	}
	if len(gpus) == 0 {
		if all := s.cluster.Resources().GPUs.Whole(); all > mostGPUs {
			return nil, fmt.Errorf("%s has no GPU, so the task would go to all %d of the cluster's, and at most %d can be simulated",
				s.cluster.Nodes[j.Receiver].Name, all, mostGPUs)
		}
		for i := range s.cluster.Nodes {
			if len(s.cluster.Nodes[i].GPUs) > 0 {
				gpus = append(gpus, s.node(i).gpus...)
			}
		}
	}
	if len(gpus) == 0 {
		return nil, fmt.Errorf("the cluster %s has no GPU, on %s or on any other node", s.cluster.Name, s.cluster.Nodes[j.Receiver].Name)
	}
	for _, g := range gpus {
		if err := checkType(g.GPUType); err != nil {
			return nil, err
		}
	}
	piece := j.smallest()
	need := j.State + j.Footprint(piece)
	largest := slices.MaxFunc(gpus, func(a, b *gpu) int { return cmp.Compare(a.Memory, b.Memory) })
	if need > largest.Memory {
		return nil, fmt.Errorf("no sub-task fits on any GPU: the smallest needs %s (%s of state, %s of input and %s of intermediate data), "+
			"and the largest GPU that it can use, a %s on %s, has %s", need, j.State, piece, need-j.State-piece,
			largest.Name, s.cluster.Nodes[largest.node].Name, largest.Memory)
	}
	return slices.DeleteFunc(gpus, func(g *gpu) bool { return g.Memory < need }), nil
}

const mostGPUs = 1 << 15

// describe returns what a balancer is told of a job's GPUs and links.
func (s *site) describe(j *Job, reach []*gpu) ([]GPU, []Link) {
	gpus := make([]GPU, len(reach))
	var levels [4][]Link
	found := map[share.Link]int{}
	join := func(level, gpu int, d duplex, id share.Link) {
		if _, ok := found[id]; !ok {
			found[id], levels[level] = len(levels[level]), append(levels[level], Link{Rate: d.rate, Network: level > 0})
		}
		l := &levels[level][found[id]]
		l.GPUs = append(l.GPUs, gpu)
	}
	receiver := s.node(j.Receiver)
	for i, g := range reach {
		_, lanes := j.lanes(g.GPUType)
		gpus[i] = GPU{Place{g.node, g.index}, g.GPUType, j.speed(g.GPUType) * float64(lanes), lanes, g.PinnedBandwidth, g.node != j.Receiver}
		if j.Pageable {
			gpus[i].CopyRate = g.PageableBandwidth
		}
		n := s.node(g.node)
		uplink := n.switches[g.index/n.perSwitch]
		if join(0, i, uplink, uplink.in); n == receiver {
			continue
		}
		join(1, i, n.port, n.port.in)
		if s.leafOf != nil && s.leafOf[g.node] != s.leafOf[j.Receiver] {
			down, up := s.leaves[s.leafOf[g.node]], s.leaves[s.leafOf[j.Receiver]]
			join(2, i, down, down.in)
			join(3, i, up, up.out)
		}
		join(3, i, receiver.port, receiver.port.out)
	}
	slices.SortStableFunc(levels[3], func(a, b Link) int { return len(a.GPUs) - len(b.GPUs) })
	return gpus, slices.Concat(levels[:]...)
}
