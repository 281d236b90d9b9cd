package show

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/hostlist"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

// ClusterInfo is what inspect --json gives for a cluster.
type ClusterInfo struct {
	Name       string                   `json:"name"`
	Nodes      int                      `json:"nodes"`
	CPUs       float64                  `json:"cpus"`
	GPUs       int                      `json:"gpus"`
	Memory     int64                    `json:"memory_bytes"`
	GPUsByType map[string]int           `json:"gpus_by_type"`
	Partitions map[string]PartitionInfo `json:"partitions"`
	Origin     string                   `json:"origin"`
}

// PartitionInfo describes a partition. MaxTime is nil where there is no limit.
type PartitionInfo struct {
	Nodes   int      `json:"nodes"`
	GPUs    int      `json:"gpus"`
	MaxTime *float64 `json:"max_time_s"`
}

// Describe adds up a cluster.
func Describe(c *models.Cluster) ClusterInfo {
	has := c.Resources()
	info := ClusterInfo{c.Name, len(c.Nodes), has.CPUs.Float(), has.GPUs.Whole(), int64(has.Memory), map[string]int{}, map[string]PartitionInfo{}, c.Origin}
	for i := range c.Nodes {
		for _, g := range c.Nodes[i].GPUs {
			info.GPUsByType[g.Type.Name] += g.Count
		}
	}
	for _, p := range c.Partitions {
		info.Partitions[p.Name] = PartitionInfo{Nodes: len(p.Nodes), GPUs: c.ResourcesOf(p.Nodes).GPUs.Whole()}
	}
	return info
}

// size says in one line what a cluster has that can limit a job.
func size(c *models.Cluster) string {
	info := Describe(c)
	var parts []string
	if !c.Pooled {
		parts = append(parts, quantity.Plural(info.Nodes, "node"))
	}
	for _, name := range slices.Sorted(maps.Keys(info.GPUsByType)) {
		parts = append(parts, quantity.Plural(info.GPUsByType[name], name+" GPU"))
	}
	if !c.IgnoreCPUs {
		parts = append(parts, quantity.Plural(int(info.CPUs), "CPU"))
	}
	if !c.IgnoreMemory {
		parts = append(parts, models.Bytes(info.Memory).String())
	}
	return strings.Join(parts, ", ")
}

// Cluster returns the description of a cluster.
func Cluster(c *models.Cluster) string {
	var p page
	p.field("Cluster", "%s: %s", c.Name, size(c))
	var names, kinds []string
	nodesOf := map[string][]int{}
	for i := range c.Nodes {
		kind := describeNode(&c.Nodes[i])
		if nodesOf[kind] == nil {
			kinds = append(kinds, kind)
		}
		names, nodesOf[kind] = append(names, c.Nodes[i].Name), append(nodesOf[kind], i)
	}
	folder := hostlist.NewFolder(names)
	for _, kind := range kinds {
		p.field("Nodes", "%s: %s", folder.Append(nil, nodesOf[kind]), kind)
	}
	for _, partition := range c.Partitions {
		p.field("Partition", "%s: %s", partition.Name, folder.Append(nil, partition.Nodes))
	}
	if c.IgnoreCPUs {
		p.field("CPUs", "never limit a job")
	}
	if c.IgnoreMemory {
		p.field("Memory", "never limits a job")
	}
	if share := c.Counted(models.Resources{CPUs: c.CPUsPerGPU, Memory: c.MemoryPerGPU}); share != (models.Resources{}) {
		p.field("With each GPU", "%s, unless the job names its own", share)
	}
	for _, t := range c.GPUTypes() {
		p.field("GPU power", "%s: limit %g W, idle %g W (%s)", t.Name, t.PowerLimit, t.IdlePower, t.Origin)
	}
	if c.Network != "" {
		p.field("Network", "%s (does not change run times)", c.Network)
	}
	if c.Storage != "" {
		p.field("Storage", "%s (does not change run times)", c.Storage)
	}
	p.field("Origin", "%s", c.Origin)
	return p.String()
}

func describeNode(n *models.Node) string {
	var parts []string
	for _, g := range n.GPUs {
		parts = append(parts, fmt.Sprintf("%d %s", g.Count, g.Type.Name))
	}
	if rest := (models.Resources{CPUs: n.CPUs, Memory: n.Memory}); rest != (models.Resources{}) {
		parts = append(parts, rest.String())
	}
	if n.Weight != 0 {
		parts = append(parts, fmt.Sprint("weight ", n.Weight))
	}
	return strings.Join(parts, ", ")
}
