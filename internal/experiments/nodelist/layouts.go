package nodelist

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/dates"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/table"
	"dryrack.example/dryrack/models"
)

// philly reads cluster_machine_list, which tells its GPUs apart only by their memory.
func (r *reader) philly(*table.Header) {
	c := r.list.Cluster
	c.IgnoreCPUs, c.IgnoreMemory = true, true
	c.Origin = "machines and GPUs as in Philly's list, which names no product; all else assumed to be as on cnic-p100"
	name, gpus, memory := r.Column("machine_id"), r.Column("number_of_gpus"), r.SizeColumn("single_gpu_mem")
	for r.Next() {
		product, size := "gpu", models.Bytes(0)
		if r.Given(memory) {
			size = r.memory(memory)
			if size%1e9 == 0 { // GPU memory is sold in GB, and comes in GiB
				size = size / 1e9 * models.GiB
			}
			product = fmt.Sprintf("%dGB", size/models.GiB)
		}
		if t := r.gpuType(product); size > 0 {
			t.Memory, t.Origins["memory"] = size, models.Origin{Kind: models.Given}
		}
		r.add(models.Node{Name: r.Text(name)}, r.gpus(gpus), product)
	}
}

// tiresias reads a cluster_spec, whose row describes switches of equal nodes.
func (r *reader) tiresias(*table.Header) {
	c := r.list.Cluster
	c.Origin = "size as in the Tiresias file; GPUs assumed to be p100-pcie"
	switches, each, gpus := r.need(r.Column("num_switch")), r.Column("num_node_p_switch"), r.Column("num_gpu_p_node")
	cpus, memory := r.Column("num_cpu_p_node"), r.SizeColumn("mem_p_node")
	c.IgnoreCPUs, c.IgnoreMemory = !cpus.Present(), !memory.Present()
	if !r.Next() {
		return
	}
	var node models.Node
	if cpus.Present() {
		node.CPUs = r.cpus(cpus)
	}
	if memory.Present() {
		node.Memory = r.memory(memory)
	}
	perLeaf, count := r.Count(each, models.MaxNodes), r.gpus(gpus)
	nodes := perLeaf * r.Count(switches, models.MaxNodes/max(perLeaf, 1))
	for i := 0; i < nodes && r.Err() == nil; i++ {
		node.Name = numbered(i, nodes)
		r.add(node, count, "p100-pcie")
	}
	if nodes > perLeaf {
		c.Network = c.NetworkOrDefault()
		c.Network.NodesPerLeaf, c.Network.Origins["nodes_per_leaf"] = perLeaf, models.Origin{Kind: models.Given}
	}
	if r.Next() {
		r.Fail("a Tiresias cluster has one row: keep one, or describe unequal nodes in YAML")
	}
}

func numbered(i, of int) string { return fmt.Sprintf("n%0*d", max(2, len(strconv.Itoa(of))), i+1) }

const alibaba = "nodes as in Alibaba's list; P100 and V100 assumed to be the presets of those names, and any other GPU to be as p100-pcie"

func (r *reader) openb(*table.Header) {
	r.list.Cluster.Origin = alibaba
	name, gpus, product := r.Column("sn"), r.Column("gpu"), r.Column("model")
	cpus, memory := r.need(r.Column("cpu_milli")), r.need(r.SizeColumn("memory"))
	for r.Next() {
		r.add(models.Node{Name: r.Text(name), CPUs: models.CPUs(r.Count(cpus, int(models.MaxCPUs))), Memory: r.memory(memory)}, r.gpus(gpus), r.Text(product))
	}
}

// matchesPAI also names the columns of pai_machine_spec, which is published without a header.
func matchesPAI(h *table.Header) bool {
	names := []string{"machine", "gpu_type", "cap_cpu", "cap_mem", "cap_gpu"}
	bare, ok := h.Bare(names...)
	if ok && len(h.Names[0]) >= 8 && regexp.MustCompile(`(?i)^\S+ +(CPU|MISC|[APTV]\d\w*)( +\d[\d.,e+]*){3}$`).MatchString(strings.TrimSpace(strings.Join(h.Names, " "))) {
		*h = bare
	}
	return h.Has(names...)
}

func (r *reader) pai(*table.Header) {
	r.list.Cluster.Origin = alibaba
	name, product, cpus, memory, gpus := r.Column("machine"), r.Column("gpu_type"), r.Column("cap_cpu"), r.SizeColumn("cap_mem"), r.Column("cap_gpu")
	for r.Next() {
		r.add(models.Node{Name: r.Text(name), CPUs: r.cpus(cpus), Memory: r.memory(memory)}, r.gpus(gpus), r.Text(product))
	}
}

// Quotas sums up Helios's table of each virtual cluster's GPUs on each day.
type Quotas struct {
	Days            int    `json:"days"`
	VirtualClusters int    `json:"virtual_clusters"`
	FirstDay        string `json:"first_day"`
	LastDay         string `json:"last_day"`
	Least           int    `json:"gpus_min"`
	Most            int    `json:"gpus_max"`
	Last            int    `json:"gpus_last_day"`
	// ByName has the GPUs of each virtual cluster that has any on the last day.
	ByName map[string]int `json:"gpus_by_virtual_cluster"`
}

func isVirtualCluster(name string) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(name)), "vc")
}

func matchesHelios(h *table.Header) bool {
	return h.Has("date", "total") && slices.ContainsFunc(h.Names, isVirtualCluster)
}

// helios reads cluster_gpu_number.csv. The cluster is that of the last day.
func (r *reader) helios(h *table.Header) {
	const perNode = 8
	q := &Quotas{Least: models.MaxGPUs.Whole()}
	date, total, parts := r.TimeColumn("date"), r.Column("total"), map[string]table.Column{}
	for i, name := range h.Names {
		if isVirtualCluster(name) {
			parts[strings.TrimSpace(name)] = h.At(i) // two names may differ only in case
		}
	}
	var first, last int64
	for r.Next() {
		day, gpus := r.Time(date), r.Count(total, perNode*models.MaxNodes)
		if !r.Dated() {
			r.Bad(date, dates.ErrNotDate)
		}
		if q.Days++; q.Days == 1 || day < first {
			first = day
		}
		if q.Least, q.Most = min(q.Least, gpus), max(q.Most, gpus); day < last {
			continue
		}
		last, q.Last, q.ByName = day, gpus, map[string]int{}
		for _, name := range h.Names {
			if c, ok := parts[strings.TrimSpace(name)]; ok && r.Given(c) && r.Count(c, perNode*models.MaxNodes) > 0 {
				q.ByName[strings.TrimSpace(name)] = r.Count(c, perNode*models.MaxNodes)
			}
		}
	}
	q.VirtualClusters, q.FirstDay, q.LastDay = len(parts), time.Unix(0, first).UTC().Format(time.DateOnly), time.Unix(0, last).UTC().Format(time.DateOnly)
	c, nodes := r.list.Cluster, (q.Last+perNode-1)/perNode
	c.IgnoreCPUs, c.IgnoreMemory, r.list.Quotas = true, true, q
	c.Origin = fmt.Sprintf("the %s GPUs of %s, the last day in Helios's table, as one pool; nodes of %d v100-sxm2 assumed", quantity.Commas(q.Last), q.LastDay, perNode)
	for i := range nodes {
		r.add(models.Node{Name: numbered(i, nodes)}, min(perNode, q.Last-i*perNode), "v100-sxm2")
	}
}
