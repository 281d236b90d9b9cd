// Package nodelist reads the lists of machines that come with public traces.
package nodelist

import (
	"fmt"
	"path/filepath"
	"strings"

	"dryrack.example/dryrack/internal/models/figure"
	"dryrack.example/dryrack/internal/table"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
)

// List is a cluster that was read from a trace's own file.
type List struct {
	Cluster *models.Cluster
	// Format names the layout, and SHA256 is the file's hash.
	Format, SHA256 string
	// Quotas is nil unless the file gives the GPUs of virtual clusters by day.
	Quotas *Quotas
}

type layout struct {
	name    string
	matches func(*table.Header) bool
	read    func(*reader, *table.Header)
}

// find returns the layout and the header of f, or nil.
func find(f *textfile.File) (*layout, table.Header) {
	head, _ := f.Head() // whoever reads the file as something else will report it
	layouts := []layout{
		{"philly-machines", func(h *table.Header) bool { return h.Has("machine_id", "number_of_gpus") }, (*reader).philly},
		{"tiresias-cluster", func(h *table.Header) bool { return h.Has("num_node_p_switch", "num_gpu_p_node") }, (*reader).tiresias},
		{"openb-nodes", func(h *table.Header) bool { return h.Has("sn", "gpu", "model") }, (*reader).openb},
		{"pai-machines", matchesPAI, (*reader).pai},
		{"helios-vc", matchesHelios, (*reader).helios},
	}
	var above table.Header
	for h := range table.Headers(head) {
		for _, l := range layouts {
			// Below another table's header, a row is not the first of a list that has none.
			if h := h; l.matches(&h) && !h.Follows(&above) {
				return &l, h
			}
		}
		if h.IsFull() {
			above = h
		}
	}
	return nil, table.Header{}
}

// Is reports whether the regular file at path is such a list.
func Is(path string) bool {
	f, err := textfile.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	l, _ := find(f)
	return l != nil
}

// Read reads the list at path.
func Read(path string) (*List, error) {
	f, err := textfile.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	l, h := find(f)
	if l == nil {
		return nil, fmt.Errorf("%s is not a node list of Philly, Tiresias, Helios or Alibaba", f.Name)
	}
	c := &models.Cluster{Name: filepath.Base(path)}
	r := &reader{Table: table.Open(f, h, table.Style{Whole: true}), list: List{Cluster: c, Format: l.name}, types: map[string]*models.GPUType{}, names: map[string]bool{}}
	if l.read(r, &h); len(c.Nodes) == 0 {
		r.Fail("the list has no nodes: add a row for each")
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	c.MatchShares()
	r.list.SHA256, err = f.SHA256()
	return &r.list, err
}

type reader struct {
	*table.Table
	list  List
	types map[string]*models.GPUType
	names map[string]bool
	total models.Resources
}

// add adds a node with that many GPUs of the named type.
func (r *reader) add(node models.Node, gpus int, product string) {
	const mostTypes = 1000
	if gpus > 0 && product == "" {
		r.Fail("node %s has GPUs of no type: fill it in", textfile.Quote(node.Name))
	} else if gpus > 0 {
		node.GPUs = []models.GPUGroup{{Type: r.gpuType(product), Count: gpus}}
	}
	most := models.Resources{GPUs: models.MaxGPUs, CPUs: models.MaxCPUs, Memory: models.MaxMemory}
	switch r.total = r.total.Plus(node.Resources()); {
	case node.Name == "" || strings.ContainsAny(node.Name, ",[] \t\n"):
		r.Fail("the node's name %s is empty, or has a space, a comma or a bracket: write a plain one", textfile.Quote(node.Name))
	case r.names[node.Name]:
		r.Fail("node %s is listed twice: keep one", textfile.Quote(node.Name))
	case len(r.names) == models.MaxNodes || len(r.types) > mostTypes || !most.Covers(r.total):
		r.Fail("the cluster has more than can be simulated (%d nodes, %d GPU types, %s): check the units", models.MaxNodes, mostTypes, most)
	}
	r.names[node.Name] = true
	r.list.Cluster.Nodes = append(r.list.Cluster.Nodes, node)
}

// gpuType keeps the list's name for a type, since its trace goes by that, and takes the figures of the preset that it names.
func (r *reader) gpuType(name string) *models.GPUType {
	if r.types[name] == nil {
		preset := map[string]string{"P100": "p100-pcie", "V100": "v100-sxm2", "V100M16": "v100-sxm2", "V100M32": "v100-sxm2-32gb"}[strings.ToUpper(name)]
		if r.types[name] = models.GPUPreset(name); r.types[name] == nil {
			r.types[name] = figure.GPULike(name, preset)
		}
	}
	return r.types[name]
}

func (r *reader) gpus(c table.Column) int { return r.Count(c, models.MaxNodes) }

func (r *reader) cpus(c table.Column) models.CPUs {
	return models.CPUs(r.Amount(c, int64(models.MaxCPUs)))
}

func (r *reader) memory(c table.Column) models.Bytes {
	return models.Bytes(r.Bytes(c.Or(int64(models.GiB)), int64(models.MaxMemory)))
}

// need returns a column that the list must have.
func (r *reader) need(c table.Column) table.Column {
	r.Require(c)
	return c
}
