package slurmconf

import (
	"maps"
	"slices"
	"strings"

	"dryrack.example/dryrack/models"
)

func (l *loader) buildTopology() {
	plugin := l.settings.get("TopologyPlugin")
	if path := l.beside("topology.yaml"); path != "" {
		l.unmodelled("Topology", pair{value: "topology.yaml", where: path}, "Slurm 25.05 and later place jobs by this file; here only topology.conf is read")
	}
	path := l.beside("topology.conf")
	switch kind := strings.TrimPrefix(strings.ToLower(plugin.value), "topology/"); kind {
	case "tree":
	case "", "none", "default", "flat":
		if path != "" {
			l.notef("%s is not read: it needs TopologyPlugin=topology/tree.", path)
		}
		return
	default:
		l.choice(plugin.with(kind), "tree", "none", "default", "flat", "block", "3d_torus", "ring", "hypercube", "node_rank")
		l.unmodelled("TopologyPlugin", plugin, "Slurm places jobs by this topology; here nodes are chosen as without one")
		return
	}
	if len(l.switches) == 0 && path != "" {
		l.readConf(path, func(r record) {
			if !r[0].is("SwitchName") {
				l.failf(r[0].where, "the line begins with %s: for topology/tree write SwitchName=NAME with Nodes= or Switches=", r[0].key)
			}
			l.switches = append(l.switches, r)
		})
	}
	if len(l.switches) == 0 {
		l.notef("TopologyPlugin is topology/tree, but no switches are given, so nodes are chosen as without it: put topology.conf in %s.", l.folder)
		return
	}
	l.buildSwitches()
}

func (l *loader) buildSwitches() {
	site, numbers := l.Cluster.Site, map[string]int{}
	for i, r := range l.switches {
		if _, taken := numbers[r[0].value]; taken {
			l.failf(r[0].where, "switch %q is defined twice: keep one", r[0].value)
		}
		numbers[r[0].value] = i
	}
	stated := &Topology{Switches: len(l.switches)}
	listed, undefined := map[string]int{}, map[string]bool{}
	for i, r := range l.switches {
		l.listGaps("Switch ", r, []string{"SwitchName", "Nodes", "Switches", "LinkSpeed"}, nil)
		s, nodes, children := models.Switch{Name: r[0].value}, r.get("Nodes"), r.get("Switches")
		switch {
		case nodes.value != "" && children.value != "", nodes.where == "" && children.value == "":
			l.failf(r[0].where, "switch %s needs either Nodes= or Switches=", s.Name)
		case children.value != "":
			for _, name := range l.hosts(children) {
				child, known := numbers[name]
				if !known {
					l.failf(children.where, "switch %s has the undefined switch %q: add a SwitchName= line, or correct the name", s.Name, name)
				}
				s.Children = append(s.Children, child)
			}
		case nodes.value != "":
			stated.Leaves++
			for _, name := range l.hosts(nodes) {
				if node, known := l.index[name]; known {
					s.Nodes, listed[name] = append(s.Nodes, node), i
				} else if !l.removed[name] {
					undefined[name] = true
				}
			}
		}
		site.Switches = append(site.Switches, s)
	}
	var unlisted []string
	for i, n := range l.Cluster.Nodes {
		if _, ok := listed[n.Name]; ok {
			continue
		}
		if leaf, ok := listed[l.added[n.Name]]; ok {
			site.Switches[leaf].Nodes = append(site.Switches[leaf].Nodes, i)
			l.notef("The nodes added like %s are put on its switch, %s.", l.added[n.Name], site.Switches[leaf].Name)
		} else {
			unlisted = append(unlisted, n.Name)
		}
	}
	for i := range site.Switches {
		s := &site.Switches[i]
		slices.Sort(s.Nodes)
		s.Nodes = slices.Compact(s.Nodes)
	}
	l.checkLoops()
	stated.Listed, stated.Undefined, stated.Unlisted = len(listed)+len(undefined), len(undefined), len(unlisted)
	if l.Stated.Topology = stated; len(undefined) > 0 {
		l.notef("The switches list %s that no NodeName= defines, and these are left out.", someNodes(slices.Collect(maps.Keys(undefined))))
	}
	if len(unlisted) > 0 {
		l.notef("No switch lists %s.", someNodes(unlisted))
	}
}

func (l *loader) checkLoops() {
	const entered, left = 1, 2
	switches := l.Cluster.Site.Switches
	marks := make([]int, len(switches))
	var walk func(int)
	walk = func(i int) {
		if marks[i] == entered {
			l.failf(l.switches[i][0].where, "switch %s lies below itself: take it out of one Switches= list", switches[i].Name)
		}
		if marks[i] == 0 {
			marks[i] = entered
			for _, child := range switches[i].Children {
				walk(child)
			}
			marks[i] = left
		}
	}
	for i := range switches {
		walk(i)
	}
}
