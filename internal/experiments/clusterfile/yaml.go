// Package clusterfile turns a cluster's name or YAML description into its model.
package clusterfile

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"dryrack.example/dryrack/internal/hostlist"
	"dryrack.example/dryrack/internal/models/figure"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/models"
)

const mostPartitions, mostMembers = 1000, 8 * models.MaxNodes

type reader struct {
	cluster *models.Cluster
	types   map[string]*models.GPUType
	numbers map[string]int // of nodes, by name
	total   models.Resources
	members int // of all partitions
	// preset is the cluster that the file changes, or nil, and layout what it says of all nodes.
	preset *models.Cluster
	layout yamlfile.Value
}

// FromYAML returns the cluster that v describes.
func FromYAML(v yamlfile.Value, name string) (*models.Cluster, error) {
	f := v.Fields("version", "name", "preset", "nodes", "partitions", "gpu_types", "layout", "cpus_per_gpu", "memory_per_gpu", "network", "storage", "launch")
	f["version"].CheckVersion()
	c := &models.Cluster{Name: name, Origin: "as given in its file"}
	if f["name"].Given() {
		c.Name = f["name"].Text()
	}
	r := &reader{cluster: c, types: gpuTypes(f["gpu_types"]), numbers: map[string]int{}, layout: f["layout"]}
	if r.preset = models.Preset(oneOf(f["preset"], models.Presets()...)); r.preset != nil {
		c.Network, c.Storage, c.Origin = r.preset.Network, r.preset.Storage, "the preset "+r.preset.Name+", with the changes in its file"
	}
	if r.preset != nil && !f["nodes"].IsList() {
		r.addPresetNodes(f["nodes"])
	} else {
		for _, item := range f["nodes"].List() {
			if r.addNodes(item); v.Err() != nil {
				break
			}
		}
	}
	if len(c.Nodes) == 0 {
		f["nodes"].Fail(`the cluster has no nodes: add a list like nodes: [{names: "n[01-48]", gpus: {p100-pcie: 8}}]`)
	}
	if v.Err() != nil {
		return c, v.Err()
	}
	r.readStorage(f["storage"])
	r.readNetwork(f["network"])
	if v.Err() == nil {
		r.checkPorts(f["network"], f["nodes"])
	}
	if f["launch"].Given() {
		c.Launch = c.LaunchOrDefault()
		override(f["launch"], figure.Of(c.Launch))
	}
	c.MatchShares()
	if f["cpus_per_gpu"].Given() {
		c.CPUsPerGPU = cpus(f["cpus_per_gpu"])
	}
	if f["memory_per_gpu"].Given() {
		c.MemoryPerGPU = memory(f["memory_per_gpu"])
	}
	for _, item := range f["partitions"].List() {
		if r.addPartition(item); v.Err() != nil {
			break
		}
	}
	return c, v.Err()
}

func (r *reader) addNodes(item yamlfile.Value) {
	c, f := r.cluster, item.Fields("names", "cpus", "memory", "gpus", "weight", "features", "layout")
	like := models.Node{CPUs: cpus(f["cpus"]), Memory: memory(f["memory"]), Weight: int(f["weight"].Count(0, math.MaxInt32))}
	// A resource counts on all nodes or on none: a forgotten figure must not read as zero.
	for i, ignore := range []*bool{&c.IgnoreCPUs, &c.IgnoreMemory} {
		v := f[[]string{"cpus", "memory"}[i]]
		if len(c.Nodes) > 0 && *ignore == v.Given() {
			v.Fail("some nodes give %s and others do not: give it for all, or for none if it should not limit jobs", v.Key())
		}
		*ignore = !v.Given()
	}
	like.GPUs, like.Features = r.gpus(f["gpus"]), features(f["features"])
	if like.CPUs == 0 && len(like.GPUs) == 0 {
		item.Fail("these nodes have no CPUs and no GPUs: add cpus or gpus")
	}
	if item.Err() == nil {
		r.setLayout(&like, f["layout"])
	}
	most := models.Resources{GPUs: models.MaxGPUs, CPUs: models.MaxCPUs, Memory: models.MaxMemory}
	for _, like.Name = range names(f["names"], models.MaxNodes-len(c.Nodes)) {
		if _, taken := r.numbers[like.Name]; taken {
			f["names"].Fail("node %q is listed twice: keep one", like.Name)
		}
		if r.total = r.total.Plus(like.Resources()); !most.Covers(r.total) {
			item.Fail("the cluster has more than can be simulated (%s): check the units", most)
			return
		}
		r.numbers[like.Name] = len(c.Nodes)
		c.Nodes = append(c.Nodes, like)
	}
}

// addPresetNodes adds the preset's nodes, or as many like them as v says.
func (r *reader) addPresetNodes(v yamlfile.Value) {
	like, count := r.preset.Nodes[0], len(r.preset.Nodes)
	if v.Given() {
		count = int(v.Count(1, models.MaxNodes/8))
	}
	like.GPUs = []models.GPUGroup{{Type: r.types[like.GPUs[0].Type.Name], Count: like.GPUs[0].Count}}
	if v.Err() == nil {
		r.setLayout(&like)
	}
	for i := range count {
		like.Name = fmt.Sprintf("n%0*d", max(2, len(strconv.Itoa(count))), i+1)
		r.numbers[like.Name], r.cluster.Nodes = i, append(r.cluster.Nodes, like)
	}
}

func (r *reader) gpus(v yamlfile.Value) []models.GPUGroup {
	if v.Given() && !v.IsMap() {
		if v.Text() != "0" {
			v.Fail("gpus %q has no type: write it like gpus: {p100-pcie: %s}", v.Text(), v.Text())
		}
		return nil
	}
	var groups []models.GPUGroup
	for _, entry := range v.Entries() {
		t, count := r.types[strings.ToLower(entry.Key())], int(entry.Count(0, mostGPUsInNode))
		switch {
		case t == nil:
			entry.Fail("%w; describe any other under gpu_types", suggest.Unknown("GPU type", entry.Key(), slices.Sorted(maps.Keys(r.types))))
		case !entry.Given():
			entry.Fail("%s has no count: write it like {%s: 8}", entry.Key(), entry.Key())
		case count > 0:
			groups = append(groups, models.GPUGroup{Type: t, Count: count})
		}
	}
	return groups
}

func (r *reader) addPartition(item yamlfile.Value) {
	f := item.Fields("name", "nodes")
	p := models.Partition{Name: f["name"].Text()}
	if p.Name == "" || slices.ContainsFunc(r.cluster.Partitions, func(o models.Partition) bool { return o.Name == p.Name }) {
		f["name"].Fail("partition name %q is empty or taken: give each a name of its own", p.Name)
	}
	for _, name := range names(f["nodes"], models.MaxNodes) {
		number, known := r.numbers[name]
		if !known {
			f["nodes"].Fail("partition %q has the node %q, which is not under nodes: add it there, or correct the name", p.Name, name)
		}
		p.Nodes, r.members = append(p.Nodes, number), r.members+1
	}
	slices.Sort(p.Nodes)
	p.Nodes = slices.Compact(p.Nodes)
	r.cluster.Partitions = append(r.cluster.Partitions, p)
	if len(r.cluster.Partitions) > mostPartitions || r.members > mostMembers {
		item.Fail("there are over %s partitions, or over %s nodes in all of them together: merge some", quantity.Commas(mostPartitions), quantity.Commas(mostMembers))
	}
}

func names(v yamlfile.Value, most int) []string {
	var lists []string
	if v.IsList() {
		for _, item := range v.List() {
			lists = append(lists, item.Text())
		}
	} else if lists = []string{v.Text()}; !v.Given() {
		v.Fail(`%s is missing: add it, as in %s: "n[01-48]"`, v.Key(), v.Key())
	}
	expanded, err := hostlist.Expand(strings.Join(lists, ","), most)
	if err != nil {
		v.Fail("%w", err)
	}
	return expanded
}

// features reads a list, or names separated by commas as in slurm.conf.
func features(v yamlfile.Value) []string {
	items := []yamlfile.Value{v}
	if v.IsList() {
		items = v.List()
	}
	var all []string
	for _, item := range items {
		if strings.ContainsAny(item.Text(), "&|[]()*") {
			item.Check(errors.New("has a sign that constraints use: write plain names, as in features: [ib, nvlink]"))
		}
		all = append(all, strings.Fields(strings.ReplaceAll(item.Text(), ",", " "))...)
	}
	return all
}

func cpus(v yamlfile.Value) models.CPUs {
	if !v.Given() {
		return 0
	}
	n, err := quantity.Scaled(v.Text(), int64(models.CPU))
	if n > int64(models.MaxCPUs) {
		n, err = 0, quantity.ErrTooLarge
	}
	v.Check(err)
	return models.CPUs(n)
}

func memory(v yamlfile.Value) models.Bytes {
	if !v.Given() {
		return 0
	}
	n, err := quantity.Bytes(v.Text(), 0)
	if n > int64(models.MaxMemory) {
		n, err = 0, quantity.ErrTooLarge
	}
	v.Check(err)
	return models.Bytes(n)
}

func oneOf(v yamlfile.Value, choices ...string) string {
	name := strings.ToLower(v.Text())
	if v.Given() && !slices.Contains(choices, name) {
		v.Fail("%w", suggest.Unknown(v.Key(), v.Text(), choices))
	}
	return name
}
