package sim

import (
	"fmt"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/bitset"
	"dryrack.example/dryrack/internal/hostlist"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/internal/feature"
)

// restrict sets the nodes and GPU types that d may use.
func (a *admission) restrict(d *Demand) (refusal string) {
	if refusal = a.restrictPartitions(d); refusal == "" {
		refusal = a.restrictTypes(d)
	}
	if refusal != "" {
		return refusal
	}
	key := demandKey{models.Request{Partition: d.request.Partition}, d.asked.NodeNeeds}
	if key.Exclusive, key.AllMemory, key.Splits = false, false, false; d.types != nil {
		key.GPUType = d.request.GPUType
	}
	if a.scopes[key] == nil {
		a.scopes[key] = &scope{nodes: a.nodesOf(d), at: -1}
	}
	if d.scope, d.nodes = a.scopes[key], a.scopes[key].nodes; d.nodes == nil && d.types == nil {
		d.scope = nil
	}
	return ""
}

func (a *admission) restrictPartitions(d *Demand) (refusal string) {
	d.partitions = []int{0}
	if len(a.partitions) == 0 || d.request.Partition == "" {
		return ""
	}
	var found []int
	for name := range strings.SplitSeq(d.request.Partition, ",") {
		at := slices.IndexFunc(a.cluster.Partitions, func(p models.Partition) bool { return p.Name == name })
		if at < 0 {
			return fmt.Sprintf("the cluster has no partition %q", name)
		}
		if !slices.Contains(found, at) {
			found = append(found, at)
		}
	}
	d.partitions = found
	return ""
}

// nodesOf returns the nodes that d may use, or nil for all. A cluster that names no feature
// ignores constraints, and one that lacks a listed node ignores that list: the job is from another.
func (a *admission) nodesOf(d *Demand) bitset.Set {
	all := a.cluster.Nodes
	nodes := bitset.Full(len(all))
	if len(a.partitions) > 0 {
		clear(nodes)
		for _, p := range d.partitions {
			nodes.AddAll(a.partitions[p])
		}
	}
	if only, known := a.listed(d.asked.Only); known {
		nodes.SetBoth(nodes, only)
	}
	excluded, _ := a.listed(d.asked.Exclude)
	nodes.RemoveAll(excluded)
	if d.asked.Constraint != "" && slices.ContainsFunc(all, func(n models.Node) bool { return len(n.Features) > 0 }) {
		for i := range all {
			nodes.Put(i, nodes.Has(i) && feature.Holds(d.asked.Constraint, all[i].Features))
		}
	}
	if nodes.Count() == len(all) {
		return nil
	}
	return nodes
}

// listed returns the nodes of a host list, and whether it names some and the cluster has them all.
func (a *admission) listed(list string) (nodes bitset.Set, known bool) {
	nodes = bitset.New(len(a.cluster.Nodes))
	if list == "" {
		return nodes, false
	}
	if a.numbers == nil {
		a.numbers = map[string]int{}
		for i := range a.cluster.Nodes {
			a.numbers[a.cluster.Nodes[i].Name] = i
		}
	}
	names, err := hostlist.Expand(list, models.MaxNodes)
	known = err == nil
	for _, name := range names {
		if node, ok := a.numbers[name]; ok {
			nodes.Add(node)
		} else {
			known = false
		}
	}
	return nodes, known
}

func (a *admission) restrictTypes(d *Demand) (refusal string) {
	if d.request.GPUType == "" || d.request.GPUs == 0 {
		return ""
	}
	have := a.empty.layout.typeNames
	if d.types = a.types[d.request.GPUType]; d.types == nil {
		d.types = make([]bool, len(have))
		for _, t := range a.cluster.GPUTypesNamed(d.request.GPUType) {
			d.types[slices.Index(have, t.Name)] = true
		}
		a.types[d.request.GPUType] = d.types
	}
	if !slices.Contains(d.types, true) {
		return fmt.Sprintf("the cluster has no GPU of type %q%s", d.request.GPUType, suggest.Hint(d.request.GPUType, have))
	}
	return ""
}

// Typed returns d kept to the GPUs of one type, or nil if it cannot run on that type alone.
func (c *Cluster) Typed(d *Demand, gpuType string) *Demand {
	have := c.free.layout.typeNames
	if number := slices.Index(have, gpuType); number < 0 || d.request.GPUs == 0 || !d.allowsType(number) {
		return nil
	}
	if key := d.asked; len(have) > 1 {
		key.GPUType = gpuType
		d = c.admission.lookUp(key)
	}
	if d.refusal != "" {
		return nil
	}
	return d
}
