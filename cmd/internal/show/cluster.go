package show

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/experiments/nodelist"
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
	Hardware   []HardwareInfo           `json:"hardware"`
}

// PartitionInfo describes a partition. MaxTime is nil where there is no limit.
type PartitionInfo struct {
	Nodes   int      `json:"nodes"`
	GPUs    int      `json:"gpus"`
	MaxTime *float64 `json:"max_time_s"`
}

// Describe adds up a cluster, and lists its figures.
func Describe(c *models.Cluster) ClusterInfo {
	info := totals(c)
	info.Hardware = hardware(c)
	return info
}

func totals(c *models.Cluster) ClusterInfo {
	has := c.Resources()
	info := ClusterInfo{c.Name, len(c.Nodes), has.CPUs.Float(), has.GPUs.Whole(), int64(has.Memory), map[string]int{}, map[string]PartitionInfo{}, c.Origin, nil}
	for i := range c.Nodes {
		for _, g := range c.Nodes[i].GPUs {
			info.GPUsByType[g.Type.Name] += g.Count
		}
	}
	for _, p := range c.Partitions {
		info.Partitions[p.Name] = PartitionInfo{len(p.Nodes), c.ResourcesOf(p.Nodes).GPUs.Whole(), secondsIfSet(p.MaxTime)}
	}
	return info
}

func secondsIfSet(d time.Duration) *float64 {
	if d == 0 {
		return nil
	}
	return new(d.Seconds())
}

// size says in one line what a cluster has that can limit a job.
func size(c *models.Cluster) string {
	info := totals(c)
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
	p.cluster(c, func(*models.Partition) string { return "" })
	p.field("Origin", "%s", c.Origin)
	p.figures(c)
	return p.String()
}

// NodeListInfo is what inspect --json gives for a trace's node list.
type NodeListInfo struct {
	Format   string `json:"format"`
	SHA256   string `json:"sha256"`
	GPUNodes int    `json:"gpu_nodes"`
	*nodelist.Quotas
	ClusterInfo
}

// DescribeNodeList is Describe for a trace's node list.
func DescribeNodeList(l *nodelist.List) NodeListInfo {
	info := NodeListInfo{l.Format, l.SHA256, 0, l.Quotas, Describe(l.Cluster)}
	for i := range l.Cluster.Nodes {
		info.GPUNodes += min(len(l.Cluster.Nodes[i].GPUs), 1)
	}
	return info
}

// NodeList returns the description of a trace's node list. It leaves out the figures, which are all assumed.
func NodeList(l *nodelist.List) string {
	var p page
	p.cluster(l.Cluster, func(*models.Partition) string { return "" })
	p.field("Format", "%s", l.Format)
	if q := l.Quotas; q != nil {
		p.field("By day", "%s to %s GPUs on %s from %s, in %s", quantity.Commas(q.Least), quantity.Commas(q.Most),
			quantity.Plural(q.Days, "day"), q.FirstDay, quantity.Plural(q.VirtualClusters, "virtual cluster"))
		var shares []string
		for _, name := range slices.Sorted(maps.Keys(q.ByName)) {
			shares = append(shares, fmt.Sprintf("%s=%d", name, q.ByName[name]))
		}
		p.field("Last day", "%s", strings.Join(shares, ", "))
	}
	p.field("Origin", "%s", l.Cluster.Origin)
	return p.String()
}

// cluster describes the hardware. rules gives what follows each partition's name.
func (p *page) cluster(c *models.Cluster, rules func(*models.Partition) string) {
	p.field("Cluster", "%s: %s", c.Name, size(c))
	var names, kinds []string
	nodesOf := map[string][]int{}
	weighted := slices.ContainsFunc(c.Nodes, func(n models.Node) bool { return n.Weight != c.Nodes[0].Weight })
	for i := range c.Nodes {
		kind := describeNode(&c.Nodes[i], weighted)
		if nodesOf[kind] == nil {
			kinds = append(kinds, kind)
		}
		names, nodesOf[kind] = append(names, c.Nodes[i].Name), append(nodesOf[kind], i)
	}
	folder := hostlist.NewFolder(names)
	for _, kind := range kinds {
		p.field("Nodes", "%s: %s", hosts(folder, nodesOf[kind]), kind)
	}
	for _, partition := range c.Partitions {
		p.field("Partition", "%s: %s%s", partition.Name, hosts(folder, partition.Nodes), rules(&partition))
	}
	features := map[string]bool{}
	for i := range c.Nodes {
		for _, name := range c.Nodes[i].Features {
			features[name] = true
		}
	}
	if len(features) > 0 {
		p.field("Features", "%s", strings.Join(slices.Sorted(maps.Keys(features)), ", "))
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
	if c.Resources().GPUs > 0 {
		p.field("Network", "%s", describeNetwork(c))
		p.field("Storage", "%s", describeStorage(c))
	}
}

// hosts gives a host list, or the beginning of one that would fill the screen.
func hosts(folder *hostlist.Folder, nodes []int) string {
	const longest = 60
	list := string(folder.Append(nil, nodes))
	if cut := strings.LastIndexByte(list[:min(len(list), longest)], ','); len(list) > longest && cut > 0 {
		return fmt.Sprintf("%s,... (%s)", list[:cut], quantity.Plural(len(nodes), "node"))
	}
	return cmp.Or(list, "no nodes")
}

func describeNode(n *models.Node, withWeight bool) string {
	var parts []string
	for _, g := range n.GPUs {
		parts = append(parts, fmt.Sprintf("%d %s", g.Count, g.Type.Name))
	}
	if rest := (models.Resources{CPUs: n.CPUs, Memory: n.Memory}); rest != (models.Resources{}) {
		parts = append(parts, rest.String())
	}
	if n.Weight != 0 && withWeight {
		parts = append(parts, fmt.Sprint("weight ", n.Weight))
	}
	return strings.Join(parts, ", ")
}
