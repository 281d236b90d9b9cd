package show

import (
	"fmt"
	"slices"

	"dryrack.example/dryrack/internal/hostlist"
	"dryrack.example/dryrack/internal/models/figure"
	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

// HardwareInfo is the figures of one part of a cluster. Part is the key under which a cluster's YAML changes them.
type HardwareInfo struct {
	Part    string       `json:"part"`
	Name    string       `json:"name"`
	Figures []FigureInfo `json:"figures"`
}

// FigureInfo is one figure. Value is in Unit, and Text is as a cluster's YAML would give it.
type FigureInfo struct {
	Key    string            `json:"key"`
	Value  float64           `json:"value"`
	Unit   string            `json:"unit"`
	Text   string            `json:"text"`
	Origin models.OriginKind `json:"origin"`
	Source string            `json:"source"`
}

func describeFigures(figures []figure.Figure) (list []FigureInfo) {
	for _, f := range figures {
		value, unit := f.Value()
		list = append(list, FigureInfo{f.Key, value, unit, f.String(), f.Origin().Kind, f.Origin().Source})
	}
	return list
}

// hardware lists a cluster's figures, with those that are assumed for want of any. Only GPU jobs use them.
func hardware(c *models.Cluster) []HardwareInfo {
	all := []HardwareInfo{}
	if c.Resources().GPUs == 0 {
		return all
	}
	for _, t := range c.GPUTypes() {
		all = append(all, HardwareInfo{"gpu_types", t.Name, describeFigures(figure.Of(t))})
	}
	var names []string
	var layouts [][]FigureInfo
	var nodesOf [][]int
	kind := -1
	for i := range c.Nodes {
		n := &c.Nodes[i]
		if names = append(names, n.Name); len(n.GPUs) == 0 {
			continue
		}
		if last := &c.Nodes[max(i-1, 0)]; kind < 0 || n.Layout != last.Layout || n.CPUs != last.CPUs || !slices.Equal(n.GPUs, last.GPUs) {
			figures := describeFigures(figure.Of(n.LayoutOrDefault()))
			if kind = slices.IndexFunc(layouts, func(l []FigureInfo) bool { return slices.Equal(l, figures) }); kind < 0 {
				kind, layouts, nodesOf = len(layouts), append(layouts, figures), append(nodesOf, nil)
			}
		}
		nodesOf[kind] = append(nodesOf[kind], i)
	}
	folder := hostlist.NewFolder(names)
	for kind, figures := range layouts {
		all = append(all, HardwareInfo{"layout", string(folder.Append(nil, nodesOf[kind])), figures})
	}
	network, storage := c.NetworkOrDefault(), c.StorageOrDefault()
	return append(all, HardwareInfo{"network", network.Name, describeFigures(figure.Of(network))},
		HardwareInfo{"storage", storage.Name, describeFigures(figure.Of(storage))}, HardwareInfo{"launch", "", describeFigures(figure.Of(c.LaunchOrDefault()))})
}

func (p *page) figures(c *models.Cluster) {
	for _, part := range hardware(c) {
		p.gap()
		p.paragraph("", part.Part+": "+part.Name)
		for _, f := range part.Figures {
			if lead := fmt.Sprintf("  %-20s%-13s %s", f.Key, f.Text, f.Origin); f.Source == "" {
				p.WriteString(lead + "\n")
			} else {
				p.paragraph(fmt.Sprintf("%-47s", lead+" "), f.Source)
			}
		}
	}
}

func describeNetwork(c *models.Cluster) string {
	n := c.NetworkOrDefault()
	text := n.Name
	if c.Network == nil {
		text += " (assumed)"
	}
	switch _, uplinks := c.Leaves(); {
	case uplinks != nil:
		return fmt.Sprintf("%s, a tree of %d leaves, oversubscribed %g:1", text, len(uplinks), n.Oversubscription)
	case n.Ports > 0:
		return fmt.Sprintf("%s, one switch of %s", text, quantity.Plural(n.Ports, "port"))
	}
	return text + ", assumed to have enough ports and never to block"
}

func describeStorage(c *models.Cluster) string {
	text := c.StorageOrDefault().Name
	if c.Storage == nil {
		text += " (assumed)"
	}
	s := perf.NewMachine(c).Service(perf.Faults{})
	return fmt.Sprintf("%s: %s usable, %s read or %s written, %s opens/s", text, s.Usable, s.Read, s.Write, quantity.Commas(int64(s.Opens)))
}
