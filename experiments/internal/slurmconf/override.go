package slurmconf

import (
	"maps"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/hostlist"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/internal/textfile"
)

// override applies the what-ifs to the lines that were read.
func (l *loader) override(o Options) {
	for _, text := range o.Set {
		text = strings.TrimSpace(text)
		where := "--set " + textfile.Quote(text)
		// Items of SchedulerParameters come as a list, and a flag has no equals sign.
		if list := items(pair{value: text, where: where}); len(list) > 0 && (list[0].is(schedulerItems...) || !strings.Contains(text, "=")) {
			l.overrideItems(list, strings.HasSuffix(text, "="))
			continue
		}
		r, err := parseLine(text, where)
		if l.keep(err); len(r) == 0 {
			l.failf(where, "it is empty: write KEY=VALUE")
			return
		}
		l.overrideLine(r)
	}
	if o.Version != "" {
		l.set(pair{"version", o.Version, "the policy's options"})
	}
}

var lineKinds = strings.Fields("NodeName PartitionName NodeSet DownNodes RemoveNodes QOS Account User")

func (l *loader) overrideLine(r record) {
	first := r[0]
	if first.is(lineKinds...) && (first.value == "" || among(first.value, "DEFAULT")) {
		l.failf(first.where, "%s needs the name of what is to change, or ALL for all nodes or partitions", first.key)
	}
	switch {
	case first.is("NodeName"):
		l.requireKeys(r, withGaps(append([]string{"Like"}, nodeKeys...), nodeGaps))
		l.overrideNodes(r)
	case first.is("RemoveNodes"):
		l.requireKeys(r, []string{"RemoveNodes"})
		for _, name := range l.hosts(first) {
			if l.nodes[name] == nil {
				l.failf(first.where, "there is no node %q%s: correct the name", name, l.nodeHint(name))
				return
			}
			delete(l.nodes, name)
			delete(l.added, name)
			l.removed[name] = true
		}
	case first.is("PartitionName"):
		l.requireKeys(r, withGaps(partitionKeys, partitionGaps))
		l.overridePartition(r)
	case first.is("NodeSet", "DownNodes"):
		l.requireKeys(r[1:], map[bool][]string{true: {"Nodes", "Feature"}, false: {"State", "Reason"}}[first.is("NodeSet")])
		l.take(r)
	case first.is("QOS", "Account", "User"):
		l.accountChanges = append(l.accountChanges, r)
	default:
		l.requireKeys(r, withGaps(slices.Concat(settingKeys, schedulerItems, lineKinds), settingGaps))
		for _, p := range r {
			if p.is(lineKinds...) {
				l.failf(p.where, "%s must come first: give it a --set of its own", p.key)
			} else if p.is(plumbingKeys...) {
				l.notef("%s has no effect: it does not change who runs when.", p.where)
			}
			if p.is(schedulerItems...) {
				l.overrideItems(record{p}, p.value == "")
			} else {
				l.set(p)
			}
		}
	}
}

// requireKeys refuses what a file would only have listed: a what-if that changed nothing would mislead.
func (l *loader) requireKeys(r record, known []string) {
	for _, p := range r {
		if p.is(known...) {
			continue
		}
		hint := suggest.Hint(p.key, known)
		if p == r[0] && p.is(partitionKeys...) {
			hint = " (for a partition, begin with PartitionName=NAME)"
		} else if p == r[0] && p.is(nodeKeys...) {
			hint = " (for nodes, begin with NodeName=NAMES)"
		}
		l.failf(p.where, "unknown key %q%s: spell it as Slurm does", p.key, hint)
	}
}

// overrideItems changes those items of SchedulerParameters and keeps the others. With unset, the last is only taken out.
func (l *loader) overrideItems(list record, unset bool) {
	l.requireKeys(list, slices.Concat(schedulerItems, settingKeys))
	for i, p := range list {
		if !p.is(schedulerItems...) {
			l.failf(p.where, "%s is not an item of SchedulerParameters: write %s=VALUE in a --set of its own", p.key, p.key)
		}
		if l.items = l.items.without(p.key); !unset || i < len(list)-1 {
			l.items = append(l.items, p)
		}
	}
}

func (l *loader) overridePartition(r record) {
	name := r[0].value
	if l.partitionNamed(name) < 0 && !among(name, "ALL") {
		var names []string
		for _, other := range l.partitions {
			names = append(names, other[0].value)
		}
		if r.value("Nodes") == "" {
			l.failf(r[0].where, "%w; to add one, give it Nodes=", suggest.Unknown("partition", name, names))
		}
		l.notef("Partition %s is new%s.", name, suggest.Hint(name, names))
		l.definePartition(slices.Concat(r[:1], l.partitionDefaults))
	}
	all := l.partitionNamed(name) < 0
	for i, other := range l.partitions {
		if all || other[0].value == name {
			l.partitions[i] = slices.Concat(other, r[1:])
		} else if l.yes(r.get("Default")) {
			l.partitions[i] = other.without("Default")
		}
	}
}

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
			if p.is("Nodes") && strings.HasPrefix(p.where, "--set") && !strings.HasPrefix(p.value, "-") {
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
			p.Nodes = l.members(append(slices.Clone(l.partitions[i]), pair{"Nodes", "+" + strings.Join(joining, ","), "--set"}))
		}
	}
}
