package models

import "cmp"

// Layout is a node's inner topology. GPUs are numbered in the order of Node.GPUs. They fill PCIe switches in that
// order, and the switches are shared evenly between the sockets. A switch has one uplink, as fast as one GPU's
// PinnedBandwidth. GPUs whose type has NVLink are joined by it.
type Layout struct {
	Sockets       int
	GPUsPerSwitch int
	// SocketLink joins the sockets.
	SocketLink Bandwidth
	// Adapters is the number of network adapters. Each takes a switch port.
	Adapters int
	// AllReduce is the bus bandwidth of a large all-reduce among the node's GPUs, as nccl-tests prints it.
	AllReduce Bandwidth
	// Decode is how many ImageNet images all the node's CPUs can decode and prepare.
	Decode PerSecond
	// PageCache is the share of the node's memory that can hold files.
	PageCache Share
	Origins   Origins
}

// LayoutOrDefault returns n.Layout, or a new one that is assumed from n's CPUs and GPUs.
func (n *Node) LayoutOrDefault() *Layout {
	if n.Layout != nil {
		return n.Layout
	}
	gpus := n.Resources().GPUs.Whole()
	l := &Layout{
		Sockets: 2, GPUsPerSwitch: 1, SocketLink: 6 * GBps, Adapters: 1, AllReduce: 5.8 * GBps, PageCache: 0.75,
		Decode: PerSecond(cmp.Or(n.CPUs.Float(), 24) * 4000 / 24),
		Origins: Origins{
			"socket_link": {Published, "NCCL's planning rate for Broadwell's QPI"},
			"all_reduce":  {Fitted, deepBench},
			"decode":      {Assumed, "4,000 for 24 cores; a DGX-1 of 40 fed 7,105"},
		},
	}
	if gpus > 4 { // two sockets have lanes for four cards and an adapter
		l.GPUsPerSwitch, l.Origins["gpus_per_switch"] = 2, Origin{Assumed, "the layout of DeepBench's nodes"}
	}
	if gpus == 0 {
		return l
	}
	nvlink, pinned := n.GPUs[0].Type.NVLink, n.GPUs[0].Type.PinnedBandwidth
	for _, g := range n.GPUs {
		nvlink, pinned = min(nvlink, g.Type.NVLink), min(pinned, g.Type.PinnedBandwidth)
	}
	scale := cmp.Or(pinned, 12*GBps) / (12 * GBps)
	if scale != 1 {
		l.SocketLink, l.Origins["socket_link"] = l.SocketLink*scale, Origin{Assumed, "half of a GPU's host link, as on Broadwell"}
	}
	switch {
	case nvlink > 0:
		l.AllReduce, l.Origins["all_reduce"] = 0.75*nvlink, Origin{Assumed, "75% of NVLink, as nccl-tests gave on 8 A100"}
	case scale != 1 || n.GPUs[0].Type.Preset != "p100-pcie":
		l.AllReduce, l.Origins["all_reduce"] = l.AllReduce*scale, Origin{Assumed, "48% of the host link, as fitted for P100"}
	}
	return l
}

// PageCache returns how much of the node's memory can cache files. A node whose memory is not given is assumed to have 256 GiB.
func (n *Node) PageCache() Bytes {
	return Bytes(float64(n.LayoutOrDefault().PageCache) * float64(cmp.Or(n.Memory, 256*GiB)))
}
