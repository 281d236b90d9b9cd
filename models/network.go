package models

import (
	"slices"
	"time"
)

// Network is the adapters' link and the fabric that joins them: one switch, or a tree of two levels.
type Network struct {
	Name string
	// Bandwidth is what one adapter reaches with large messages, and Latency the time of a small one.
	Bandwidth Bandwidth
	Latency   time.Duration
	// AllReduce is the bus bandwidth of a large all-reduce between nodes, for each adapter.
	AllReduce Bandwidth
	// Ports is the size of the one switch, or of each leaf of a tree. Zero means as many as are needed.
	Ports int
	// NodesPerLeaf makes the fabric a tree, whose leaves take the nodes in order. Zero means one switch.
	NodesPerLeaf int
	// Oversubscription is the bandwidth of a leaf's nodes over that of its uplink.
	Oversubscription float64
	Origins          Origins
}

// NetworkNames returns the names of the network presets.
func NetworkNames() []string { return []string{"10gbe", "fdr", "edr", "hdr100", "hdr", "ndr"} }

// NetworkPreset returns a new copy of the preset of that name, on a fabric that does not block, or nil.
func NetworkPreset(name string) *Network {
	n := &Network{Name: name, Latency: time.Microsecond, Oversubscription: 1, Origins: Origins{}}
	link := Origin{Measured, "StackHPC's OSU benchmarks"}
	switch name {
	case "10gbe":
		n.Bandwidth, n.Latency, link = 0.95*1.25*GBps, 50*time.Microsecond, Origin{Assumed, "TCP at 95% of 10 Gb/s"}
		n.AllReduce, n.Origins["all_reduce"] = 0.57*GBps, Origin{Assumed, "the rate fitted for Azure's Ethernet"}
	case "fdr":
		n.Bandwidth, n.Latency, link = 6.36*GBps, 2*time.Microsecond, Origin{Measured, "OSU benchmarks on Hoffman2"}
		n.AllReduce, n.Origins["all_reduce"] = 2.6*GBps, Origin{Fitted, deepBench}
	case "edr":
		n.Bandwidth = 12.1 * GBps
	case "hdr100":
		n.Bandwidth = 12.3 * GBps
	case "hdr":
		n.Bandwidth, link = 0.95*25*GBps, Origin{Assumed, "95% of 200 Gb/s"}
	case "ndr":
		n.Bandwidth, link = 0.95*50*GBps, Origin{Assumed, "95% of 400 Gb/s"}
	default:
		return nil
	}
	n.Origins.set(link, "bandwidth", "latency")
	if n.AllReduce == 0 {
		n.AllReduce, n.Origins["all_reduce"] = 0.8*n.Bandwidth, Origin{Assumed, "80% of the link, with RDMA from the GPUs"}
	}
	return n
}

// NetworkOrDefault returns c.Network, or a new one that is assumed: the InfiniBand of its newest GPU's time.
func (c *Cluster) NetworkOrDefault() *Network {
	if c.Network != nil {
		return c.Network
	}
	var fastest Bandwidth
	for _, t := range c.GPUTypes() {
		fastest = max(fastest, t.PinnedBandwidth)
	}
	name := "fdr"
	if fastest > 36*GBps {
		name = "ndr"
	} else if fastest > 18*GBps {
		name = "hdr"
	}
	n := NetworkPreset(name)
	n.Origins.set(Origin{Assumed, "no network was named, so that of " + name}, "bandwidth", "latency", "all_reduce")
	return n
}

// Leaves returns the leaf switch of each node and the bandwidth of each leaf's uplink. The leaves are
// those of NodesPerLeaf, or else of the site's topology. With one switch, both are nil.
func (c *Cluster) Leaves() (leafOf []int, uplinks []Bandwidth) {
	network, count := c.NetworkOrDefault(), 0
	leafOf = make([]int, len(c.Nodes))
	if per := network.NodesPerLeaf; per > 0 {
		for node := range leafOf {
			leafOf[node], count = node/per, node/per+1
		}
	} else if c.Site != nil {
		for _, s := range c.Site.Switches {
			for _, node := range s.Nodes {
				leafOf[node] = count
			}
			count += min(len(s.Nodes), 1)
		}
	}
	if count < 2 {
		return nil, nil
	}
	uplinks = make([]Bandwidth, count)
	for node, leaf := range leafOf {
		uplinks[leaf] += Bandwidth(c.Nodes[node].adapters()) * network.Bandwidth / Bandwidth(network.Oversubscription)
	}
	// Leaves are built alike, so one that is partly filled has the uplink of the fullest.
	widest := slices.Max(uplinks)
	for leaf := range uplinks {
		uplinks[leaf] = widest
	}
	return leafOf, uplinks
}

func (n *Node) adapters() int {
	if n.Layout == nil {
		return 1
	}
	return n.Layout.Adapters
}
