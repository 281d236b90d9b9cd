package resize

import (
	"fmt"
	"slices"
	"strconv"

	"dryrack.example/dryrack/internal/experiments/clusterfile"
	"dryrack.example/dryrack/internal/hostlist"
	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/models"
)

func (p *Pool) inYAML(size int) (Spec, error) {
	root, err := p.Keys()
	if err != nil {
		return Spec{}, err
	}
	if p.Kind.Given() && !p.Kind.IsMap() {
		return Spec{}, fmt.Errorf("%s: write the new nodes with the keys of a cluster file, as in add: {gpus: {h100-sxm: 8}, memory: 1TiB}", p.Kind.Where())
	}
	added, removed := p.difference(size)
	model := p.cluster.Nodes[p.model].Name
	var nodes, partitions []yamlfile.Value
	var fresh yamlfile.Value
	for _, item := range p.nodeItems(root) {
		names := hosts(item.Get("names"))
		if slices.Contains(names, model) {
			fresh = item.With(item.Holding(fold(added)), "names")
		}
		if names = without(names, removed); len(names) > 0 {
			nodes = append(nodes, item.With(item.Holding(fold(names)), "names"))
		}
	}
	if len(added) > 0 {
		for _, entry := range p.Kind.Entries() {
			fresh = fresh.With(entry, entry.Key())
		}
		nodes = append(nodes, fresh)
	}
	for _, item := range root.Get("partitions").List() {
		names := hosts(item.Get("nodes"))
		if slices.Contains(names, model) {
			names = append(names, added...)
		}
		if names = without(names, removed); len(names) > 0 {
			partitions = append(partitions, item.With(item.Holding(fold(names)), "nodes"))
		}
	}
	if root = root.With(root.Listing(nodes), "nodes"); len(partitions) > 0 {
		root = root.With(root.Listing(partitions), "partitions")
	}
	return Spec{Name: p.Name, YAML: p.withPorts(root).YAML(), Set: p.Set}, nil
}

// withPorts takes a switch that is too small for the new nodes to be as large as they need.
func (p *Pool) withPorts(root yamlfile.Value) yamlfile.Value {
	if n := p.cluster.Network; n == nil || n.Ports == 0 || n.NodesPerLeaf > 0 {
		return root
	}
	c, err := clusterfile.FromYAML(root.Without(), p.Name)
	if err == nil {
		return root
	}
	storage := c.StorageOrDefault()
	ports := storage.IndexControllers + storage.DataControllers
	for i := range c.Nodes {
		ports += c.Nodes[i].LayoutOrDefault().Adapters
	}
	figure := root.Get("none").With(root.Holding(strconv.Itoa(ports)), "value").With(root.Holding("assumed"), "origin")
	return root.With(figure, "network", "ports")
}

// nodeItems returns the items of nodes, or one that stands for the nodes of a preset.
func (p *Pool) nodeItems(root yamlfile.Value) []yamlfile.Value {
	if nodes := root.Get("nodes"); nodes.IsList() {
		return nodes.List()
	}
	n, item := p.cluster.Nodes[0], root.Get("none")
	for _, key := range [][]string{
		{fold(p.names(p.members)), "names"},
		{strconv.FormatFloat(n.CPUs.Float(), 'f', -1, 64), "cpus"},
		{n.Memory.String(), "memory"},
		{strconv.Itoa(n.GPUs[0].Count), "gpus", n.GPUs[0].Type.Name},
	} {
		item = item.With(root.Holding(key[0]), key[1:]...)
	}
	return []yamlfile.Value{item}
}

// hosts expands a host list, or a list of them, that the cluster's reader has checked.
func hosts(v yamlfile.Value) (names []string) {
	lists := []yamlfile.Value{v}
	if v.IsList() {
		lists = v.List()
	}
	for _, list := range lists {
		more, _ := hostlist.Expand(list.Text(), models.MaxNodes)
		names = append(names, more...)
	}
	return names
}
