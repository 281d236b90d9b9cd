package models

import (
	"fmt"
	"strconv"
)

// Presets returns the names of the whole clusters. The first is the default.
func Presets() []string { return []string{"cnic-p100", "dgx-a100", "dgx-h100", "dgx-h200"} }

// Preset returns the whole cluster of that name, or nil.
func Preset(name string) *Cluster {
	switch name {
	case "cnic-p100":
		return cnicP100()
	case "dgx-a100":
		return dgx(name, "a100-sxm", "hdr", 128, 2)
	case "dgx-h100":
		return dgx(name, "h100-sxm", "ndr", 112, 1)
	case "dgx-h200":
		return dgx(name, "h200-sxm", "ndr", 112, 1)
	}
	return nil
}

// cnicP100 returns the cnic-p100 preset: 48 nodes of two 12-core Xeons and eight PCIe P100s, on one switch.
func cnicP100() *Cluster {
	c := p100Nodes(48, 8)
	c.Name = "cnic-p100"
	c.Origin = "nodes, CPUs and GPUs published; 256 GiB a node assumed"
	c.Network.Ports, c.Network.Origins["ports"] = 108, Origin{Published, paper}
	return c
}

// dgx returns 32 nodes of eight GPUs, each GPU with an adapter of its own, on a tree that does not block.
func dgx(name, gpu, network string, cores CPUs, gpusPerSwitch int) *Cluster {
	node := Node{CPUs: cores * CPU, Memory: 2048 * GiB, GPUs: []GPUGroup{{GPUPreset(gpu), 8}}}
	node.Layout = node.LayoutOrDefault()
	node.Layout.Adapters, node.Layout.GPUsPerSwitch = 8, gpusPerSwitch
	node.Layout.Origins.set(Origin{Assumed, "as in NVIDIA's DGX systems"}, "sockets", "adapters", "gpus_per_switch")
	c := &Cluster{Name: name, Nodes: numbered(32, node), Network: NetworkPreset(network), Storage: StoragePreset("parastor-flash")}
	c.Network.NodesPerLeaf = 4
	c.Network.Origins.set(Origin{Assumed, "leaves of 32 ports down and 32 up"}, "nodes_per_leaf", "oversubscription")
	c.Origin = "GPUs published; 32 nodes, their CPUs and their memory assumed, in the style of NVIDIA's DGX"
	c.MatchShares()
	return c
}

// Grid returns nodes of the preset's kind with gpus GPUs each, on which only GPUs limit jobs.
func Grid(nodes, gpus int) *Cluster {
	c := p100Nodes(nodes, gpus)
	c.Name = fmt.Sprintf("%dx%d", nodes, gpus)
	c.IgnoreCPUs, c.IgnoreMemory = true, true
	c.Origin = "size as given; hardware assumed to be that of cnic-p100"
	return c
}

// ProcessorPool returns cpus interchangeable processors, as one node named "pool".
func ProcessorPool(cpus int) *Cluster {
	return &Cluster{
		Name:         fmt.Sprintf("cpus:%d", cpus),
		Nodes:        []Node{{Name: "pool", CPUs: CPUs(cpus) * CPU}},
		IgnoreMemory: true,
		Pooled:       true,
		Origin:       "size as given",
	}
}

// ProcessorNodes returns the processors of ProcessorPool as nodes of one each,
// for a scheduler that reserves whole nodes and would otherwise reserve the whole pool.
func ProcessorNodes(cpus int) *Cluster {
	c := ProcessorPool(cpus)
	c.Nodes = numbered(cpus, Node{CPUs: CPU})
	return c
}

func p100Nodes(nodes, gpus int) *Cluster {
	node := Node{CPUs: 24 * CPU, Memory: 256 * GiB, GPUs: []GPUGroup{{GPUPreset("p100-pcie"), gpus}}}
	node.Layout = node.LayoutOrDefault()
	node.Layout.Origins["sockets"] = Origin{Published, paper}
	c := &Cluster{Nodes: numbered(nodes, node), Network: NetworkPreset("fdr"), Storage: StoragePreset("parastor")}
	c.MatchShares()
	return c
}

// numbered returns count copies of like, named n01, n02 and so on.
func numbered(count int, like Node) []Node {
	width := max(2, len(strconv.Itoa(count)))
	nodes := make([]Node, count)
	for i := range nodes {
		nodes[i] = like
		nodes[i].Name = fmt.Sprintf("n%0*d", width, i+1)
	}
	return nodes
}
