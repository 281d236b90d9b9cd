package models

import (
	"fmt"
	"strconv"
)

// GPUType is a GPU product.
type GPUType struct {
	Name       string
	PowerLimit Watts
	IdlePower  Watts
	// Origin says where the figures come from.
	Origin string
}

// GPUTypes returns the known GPU products. Power limits are NVIDIA's ratings.
// Idle power is from published nvidia-smi output, the middle where that gives a range.
func GPUTypes() []GPUType {
	const published = "published"
	return []GPUType{
		{"k80", 149, 28, published},
		{"p100-pcie", 250, 25.5, published},
		{"p100-sxm2", 300, 33, published},
		{"v100-pcie", 250, 26, published},
		{"v100-sxm2", 300, 40, "power limit published, idle power assumed"},
		{"a100-sxm", 400, 62.5, published},
		{"h100-sxm", 700, 69, published},
		{"h200-sxm", 700, 77, published},
	}
}

// CNICP100 returns the cnic-p100 preset: 48 nodes of two 12-core Xeons and eight PCIe P100s.
func CNICP100() *Cluster {
	c := p100Nodes(48, 8)
	c.Name = "cnic-p100"
	c.Origin = "nodes, CPUs and GPUs published; 256 GiB a node assumed"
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
	c := &Cluster{Network: "fdr", Storage: "parastor"}
	for _, t := range GPUTypes() {
		if t.Name == "p100-pcie" {
			c.Nodes = numbered(nodes, Node{CPUs: 24 * CPU, Memory: 256 * GiB, GPUs: []GPUGroup{{&t, gpus}}})
		}
	}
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
