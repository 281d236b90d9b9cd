package slurmconf

import (
	"maps"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/hostlist"
)

var geometryKeys = strings.Fields("Boards Sockets SocketsPerBoard CoresPerSocket ThreadsPerCore")

// overrideNodes changes the nodes that exist, and adds the others as copies of one that does.
func (l *loader) overrideNodes(r record) {
	existing := slices.SortedFunc(maps.Keys(l.nodes), hostlist.Compare)
	names := existing
	if !among(r[0].value, "ALL") {
		names = l.hosts(r[0])
	}
	changed, copies := map[*nodeLine]*nodeLine{}, map[string][]string{}
	for _, name := range names {
		if l.nodes[name] == nil {
			like := l.model(name, r.get("Like"), existing)
			copies[like] = append(copies[like], name)
			continue
		}
		old := l.nodes[name]
		if changed[old] == nil {
			changed[old] = old.changedBy(r)
		}
		l.nodes[name] = changed[old]
	}
	if len(copies) == 0 && r.value("Like") != "" {
		l.failf(r[0].where, "Like= is for new nodes, and these exist: give the values to change")
	}
	for _, like := range slices.Sorted(maps.Keys(copies)) {
		if l.err != nil {
			return
		}
		line := (&nodeLine{record: l.nodes[like].without("State")}).changedBy(r)
		l.defineNodes(r[0].with(strings.Join(copies[like], ",")), line)
		l.notef("Added, and like %s where nothing else is given: %s.", like, someNodes(copies[like]))
		for l.added[like] != "" {
			like = l.added[like]
		}
		for _, name := range copies[like] {
			l.added[name] = like
		}
	}
}

// model returns the node that a new one copies: the one named, or its neighbour by name.
func (l *loader) model(name string, like pair, existing []string) string {
	if like.value != "" || len(existing) == 0 {
		if l.nodes[like.value] == nil {
			l.failf(like.where, "there is no node %q%s to copy: name one that exists with Like=", like.value, l.nodeHint(like.value))
		}
		return like.value
	}
	series := func(name string) string { return strings.TrimRight(name, "0123456789") }
	i, _ := slices.BinarySearchFunc(existing, name, hostlist.Compare)
	if i == 0 || i < len(existing) && series(existing[i]) == series(name) && series(existing[i-1]) != series(name) {
		return existing[i]
	}
	return existing[i-1]
}

func (n *nodeLine) changedBy(r record) *nodeLine {
	kept := n.record
	// Slurm would reset a count of CPUs that the old sockets and cores contradict.
	if cpus, geometry := r.value("CPUs", "Procs") != "", r.value(geometryKeys...) != ""; cpus && !geometry {
		kept = kept.without(geometryKeys[:len(geometryKeys)-1]...)
	} else if geometry && !cpus {
		kept = kept.without("CPUs", "Procs")
	}
	return &nodeLine{record: kept.then(r.without("Like")), where: r[0].where, seenState: n.seenState}
}

// placeAdded puts each added node in the partitions of the one it copies, unless an override names it in a partition.
func (l *loader) placeAdded() {
	if len(l.added) == 0 {
		return
	}
	named := map[int]bool{}
	for _, r := range l.partitions {
		for _, p := range r {
			if p.is("Nodes") && p.overrides() && !strings.HasPrefix(p.value, "-") {
				for _, node := range l.numbers(p.with(strings.TrimPrefix(p.value, "+")), "") {
					named[node] = true
				}
			}
		}
	}
	for i := range l.Cluster.Partitions {
		p := &l.Cluster.Partitions[i]
		var joining []string
		for name, like := range l.added {
			model, exists := l.index[like]
			if _, in := slices.BinarySearch(p.Nodes, model); exists && in && !named[l.index[name]] {
				joining = append(joining, name)
			}
		}
		if len(joining) > 0 {
			l.notef("Partition %s gains %s.", p.Name, someNodes(joining))
			p.Nodes = l.members(append(slices.Clone(l.partitions[i]), pair{"Nodes", "+" + strings.Join(joining, ","), setFlag}))
		}
	}
}
