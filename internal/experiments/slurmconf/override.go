package slurmconf

import (
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/internal/textfile"
)

// setFlag begins the place of each pair that comes from an override.
const setFlag = "--set"

func (p pair) overrides() bool { return strings.HasPrefix(p.where, setFlag) }

// override applies the what-ifs to the lines that were read.
func (l *loader) override(o Options) {
	for _, text := range o.Set {
		text = strings.TrimSpace(text)
		where := setFlag + " " + textfile.Quote(text)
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
	case first.is("NodeSet"):
		l.requireKeys(r[1:], []string{"Nodes", "Feature"})
		l.take(r)
	case first.is("DownNodes"):
		l.requireKeys(r[1:], []string{"State", "Reason"})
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
