package models

import (
	"slices"
	"strings"
)

// Cluster is the hardware on which jobs are placed.
type Cluster struct {
	Name string
	// Nodes are in the order that placements and Slurm's runs of neighbours use.
	Nodes []Node
	// Partitions may overlap. The first is the default. With none, every job may use every node.
	Partitions []Partition
	// CPUsPerGPU and MemoryPerGPU go to a job that asks for GPUs and names no amount of its own.
	CPUsPerGPU   CPUs
	MemoryPerGPU Bytes
	// IgnoreCPUs and IgnoreMemory keep that resource from ever holding a job back.
	IgnoreCPUs   bool
	IgnoreMemory bool
	// Pooled says that processors are interchangeable, so a job's node count means nothing.
	Pooled bool
	// Outages hold under every policy.
	Outages []Outage
	// Site is nil for a cluster without rules of its own.
	Site *Site
	// Network, Storage and Launch are nil where nothing was said of them. Read them through
	// NetworkOrDefault, StorageOrDefault and LaunchOrDefault.
	Network *Network
	Storage *Storage
	Launch  *Launch
	// Origin says where the figures come from.
	Origin string
}

// Node is one machine.
type Node struct {
	Name   string
	CPUs   CPUs
	Memory Bytes
	GPUs   []GPUGroup
	// Weight is Slurm's: its node selection prefers lighter nodes.
	Weight int
	// Features are what a job's constraint can ask for.
	Features []string
	// Layout is nil where nothing was said of the node's inside. Read it through LayoutOrDefault.
	Layout *Layout
}

// GPUGroup is a node's GPUs of one type.
type GPUGroup struct {
	Type  *GPUType
	Count int
}

// Partition is a named set of nodes, as indexes into Cluster.Nodes.
type Partition struct {
	Name  string
	Nodes []int
	PartitionRules
}

// Resources returns all that the node has.
func (n *Node) Resources() Resources {
	r := Resources{CPUs: n.CPUs, Memory: n.Memory}
	for _, g := range n.GPUs {
		r.GPUs += GPUs(g.Count) * GPU
	}
	return r
}

// Resources returns all that the cluster has.
func (c *Cluster) Resources() Resources {
	var sum Resources
	for i := range c.Nodes {
		sum = sum.Plus(c.Nodes[i].Resources())
	}
	return sum
}

// ResourcesOf returns all that some nodes have.
func (c *Cluster) ResourcesOf(nodes []int) Resources {
	var sum Resources
	for _, node := range nodes {
		sum = sum.Plus(c.Nodes[node].Resources())
	}
	return sum
}

// GPUTypes returns the types in the cluster, in the order of their first nodes.
func (c *Cluster) GPUTypes() []*GPUType {
	var types []*GPUType
	for i := range c.Nodes {
		for _, g := range c.Nodes[i].GPUs {
			if !slices.ContainsFunc(types, func(t *GPUType) bool { return t.Name == g.Type.Name }) {
				types = append(types, g.Type)
			}
		}
	}
	return types
}

// Counted returns r without what the cluster ignores.
func (c *Cluster) Counted(r Resources) Resources {
	if c.IgnoreCPUs {
		r.CPUs = 0
	}
	if c.IgnoreMemory {
		r.Memory = 0
	}
	return r
}

// MatchShares sets CPUsPerGPU and MemoryPerGPU to the most that every node can
// give each of its GPUs, so that jobs which ask only for GPUs can fill any node.
func (c *Cluster) MatchShares() {
	first := true
	for i := range c.Nodes {
		has := c.Nodes[i].Resources()
		if has.GPUs == 0 {
			continue
		}
		cpus, memory := has.CPUs/CPUs(has.GPUs.Whole()), has.Memory/Bytes(has.GPUs.Whole())
		if !first {
			cpus, memory = min(cpus, c.CPUsPerGPU), min(memory, c.MemoryPerGPU)
		}
		c.CPUsPerGPU, c.MemoryPerGPU, first = cpus, memory, false
	}
}

// WithShares returns r with the cluster's share of CPUs and memory for its GPUs, where r names none.
func (c *Cluster) WithShares(r Resources) Resources {
	if r.CPUs == 0 {
		r.CPUs = CPUs(forGPUs(int64(c.CPUsPerGPU), r.GPUs, int64(MaxCPUs)))
	}
	if r.Memory == 0 {
		r.Memory = Bytes(forGPUs(int64(c.MemoryPerGPU), r.GPUs, int64(MaxMemory)))
	}
	return r
}

// forGPUs multiplies an amount for each GPU by g, stopping at most.
func forGPUs(each int64, g GPUs, most int64) int64 {
	whole, fraction := int64(g.Whole()), int64(g.Fraction())
	if whole > 0 && each > most/whole {
		return most
	}
	return each*whole + each/int64(GPU)*fraction + each%int64(GPU)*fraction/int64(GPU)
}

// GPUTypesNamed returns the cluster's types that a Request.GPUType accepts. "V100" stands for both
// v100-pcie and v100-sxm2, unless a type has just that name.
func (c *Cluster) GPUTypesNamed(list string) []*GPUType {
	have := c.GPUTypes()
	return slices.DeleteFunc(slices.Clone(have), func(t *GPUType) bool {
		family, _, _ := strings.Cut(t.Name, "-")
		return list != "" && !slices.ContainsFunc(strings.Split(list, "|"), func(name string) bool {
			name = strings.TrimSpace(name)
			return strings.EqualFold(name, t.Name) ||
				strings.EqualFold(name, family) && !slices.ContainsFunc(have, func(o *GPUType) bool { return strings.EqualFold(name, o.Name) })
		})
	})
}
