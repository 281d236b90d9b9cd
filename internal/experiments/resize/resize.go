// Package resize describes a cluster with more or fewer nodes, in the terms in which it was given,
// so that the result is a scenario which anyone can run.
package resize

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dryrack.example/dryrack/internal/experiments/clusterfile"
	"dryrack.example/dryrack/internal/hostlist"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/models"
)

// Spec is a cluster as a scenario has it.
type Spec struct {
	Name, YAML string
	Set        []string
}

// Pool is the nodes whose number changes: those of one partition, and of them only those with GPUs, or only those without.
type Pool struct {
	Spec
	// Kind, if given, says how new nodes differ from the model: as a node's keys in YAML, or in slurm.conf's words.
	Kind yamlfile.Value

	cluster   *models.Cluster
	isSite    bool
	partition string
	members   []int
	// which tells the members from the rest of their partition, if there is any.
	which string
	// model is the node that new ones copy.
	model int
}

// New returns the pool of a cluster. An empty partition is the default one, and an empty like is the last node.
func New(spec Spec, c *models.Cluster, isSite bool, partition, like string) (*Pool, error) {
	p := &Pool{Spec: spec, cluster: c, isSite: isSite}
	var names []string
	for i := range c.Nodes {
		p.members = append(p.members, i)
	}
	for _, part := range c.Partitions {
		if names = append(names, part.Name); part.Name == partition || partition == "" && len(names) == 1 {
			p.partition, p.members = part.Name, slices.Clone(part.Nodes)
		}
	}
	if partition != "" && p.partition == "" {
		return nil, suggest.Unknown("partition", partition, names)
	}
	all, withGPUs := len(p.members), c.ResourcesOf(p.members).GPUs > 0
	if at := slices.Index(p.names(p.members), like); at >= 0 {
		withGPUs = c.Nodes[p.members[at]].Resources().GPUs > 0
	} else if like != "" {
		return nil, fmt.Errorf("there is no node %q to copy: name one of %s", like, fold(p.names(p.members)))
	}
	if p.members = slices.DeleteFunc(p.members, func(i int) bool { return c.Nodes[i].Resources().GPUs > 0 != withGPUs }); len(p.members) < all {
		p.which = map[bool]string{true: "with GPUs", false: "without GPUs"}[withGPUs]
	}
	if len(p.members) == 0 {
		return nil, fmt.Errorf("partition %s has no node to copy: name another with --partition", p.partition)
	}
	if p.model = p.members[len(p.members)-1]; like != "" {
		p.model = p.members[slices.Index(p.names(p.members), like)]
	}
	if named, _ := clusterfile.Named(spec.Name); named == nil && spec.YAML == "" && !isSite {
		return nil, fmt.Errorf("the nodes of %s cannot be changed: describe the cluster in a YAML file or a slurm.conf", spec.Name)
	}
	return p, nil
}

// Size returns the number of nodes today. Each processor of cpus:N counts as one.
func (p *Pool) Size() int {
	if p.cluster.Pooled {
		return int(p.cluster.Resources().CPUs / models.CPU)
	}
	return len(p.members)
}

// Node returns what each new node has, unless there is a Kind.
func (p *Pool) Node() models.Resources {
	if p.cluster.Pooled {
		return models.Resources{CPUs: models.CPU}
	}
	return p.cluster.Counted(p.cluster.Nodes[p.model].Resources())
}

// Which says in words which nodes these are, unless they are all.
func (p *Pool) Which() string {
	if p.partition == "" {
		return p.which
	}
	return strings.TrimSpace(p.which + " in partition " + p.partition)
}

func (p *Pool) names(nodes []int) (names []string) {
	for _, i := range nodes {
		names = append(names, p.cluster.Nodes[i].Name)
	}
	return names
}

// difference returns the nodes to add, named on from the model, or the last ones to take out.
func (p *Pool) difference(size int) (added, removed []string) {
	if size <= len(p.members) {
		return nil, p.names(p.members[size:])
	}
	model := p.cluster.Nodes[p.model].Name
	series, last := strings.TrimRight(model, "0123456789"), 0
	for i := range p.cluster.Nodes {
		if digits, ok := strings.CutPrefix(p.cluster.Nodes[i].Name, series); ok {
			number, _ := strconv.Atoi(digits) // a name of another series counts as 0
			last = max(last, number)
		}
	}
	for i := range size - len(p.members) {
		added = append(added, fmt.Sprintf("%s%0*d", series, len(model)-len(series), last+1+i))
	}
	return added, nil
}

// To returns the cluster with size nodes in the pool.
func (p *Pool) To(size int) (Spec, error) {
	to := p.Spec
	switch {
	case size == p.Size():
	case p.isSite && p.Kind.IsMap():
		return to, fmt.Errorf("%s: the cluster is a slurm.conf, so write the new nodes in its words, as in add: Gres=gpu:h100:8 RealMemory=1T", p.Kind.Where())
	case p.isSite:
		added, removed := p.difference(size)
		line := "RemoveNodes=" + fold(removed)
		if len(added) > 0 {
			line = strings.TrimSpace(fmt.Sprintf("NodeName=%s Like=%s %s", fold(added), p.cluster.Nodes[p.model].Name, p.Kind.Text()))
		}
		to.Set = append(slices.Clone(to.Set), line)
	case p.YAML != "" || models.Preset(strings.ToLower(p.Name)) != nil || p.Kind.Given():
		return p.inYAML(size)
	case p.cluster.Pooled:
		to.Name = fmt.Sprintf("cpus:%d", size)
	default:
		to.Name = fmt.Sprintf("%dx%d", size, p.Node().GPUs.Whole())
	}
	return to, nil
}

// Lines says what to change in slurm.conf for that size. There are none for any other cluster.
func (p *Pool) Lines(size int) []string {
	if !p.isSite || size == p.Size() {
		return nil
	}
	added, removed := p.difference(size)
	model := p.cluster.Nodes[p.model].Name
	lines := []string{"# Take out " + fold(removed) + "."}
	if len(added) > 0 {
		lines = []string{strings.Join(strings.Fields(fmt.Sprintf("NodeName=%s %s", fold(added), p.Kind.Text())), " ") + "  # and the rest as for " + model}
	}
	for _, part := range p.cluster.Partitions {
		if was := p.names(part.Nodes); len(added) == 0 || slices.Contains(was, model) {
			if now := without(slices.Concat(was, added), removed); len(now) != len(was) {
				lines = append(lines, fmt.Sprintf("PartitionName=%s Nodes=%s  # and the rest as now", part.Name, fold(now)))
			}
		}
	}
	return lines
}

func without(names, removed []string) []string {
	gone := map[string]bool{}
	for _, name := range removed {
		gone[name] = true
	}
	return slices.DeleteFunc(names, func(name string) bool { return gone[name] })
}

// fold returns a host list of the names, in their order.
func fold(names []string) string {
	all := make([]int, len(names))
	for i := range all {
		all[i] = i
	}
	list := string(hostlist.NewFolder(names).Append(nil, all))
	if again, err := hostlist.Expand(list, len(names)); err != nil || !slices.Equal(again, names) {
		return strings.Join(names, ",")
	}
	return list
}

// Keys returns the cluster as the keys of a YAML file.
func (s Spec) Keys() (yamlfile.Value, error) {
	text := s.YAML
	if name := strings.ToLower(s.Name); text == "" && models.Preset(name) != nil {
		text = "preset: " + name
	} else if text == "" {
		return yamlfile.Value{}, errors.New("the cluster " + s.Name + " has no keys to change: start from a preset or a YAML file")
	}
	root, err := yamlfile.Parse(yamlfile.Source{Name: s.Name, Text: text})
	if err != nil {
		return root, err
	}
	return root.Plain(), root.Err()
}
