package slurmconf

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/lazy"
)

// parts says which of scontrol's outputs a text holds.
type parts uint8

const (
	configPart parts = 1 << iota
	nodePart
	partitionPart
	topologyPart
)

// partMarks are in the order of parts. None of them is valid in slurm.conf.
var partMarks = []func() *regexp.Regexp{
	lazy.Regexp(`(?m)^[ \t]*(?:Configuration data as of |SLURM_VERSION\s+= )`),
	lazy.Regexp(`(?m)^[ \t]*(?:NodeName=[^#\n]* )?CPUAlloc=\d`),
	lazy.Regexp(`(?m)^[ \t]*(?:PartitionName=[^#\n]* )?State=\w+\s+TotalCPUs=\d`),
	lazy.Regexp(`(?m)^[ \t]*SwitchName=\S+\s+Level=\d`),
}

func partsOf(text string) (has parts) {
	for i, mark := range partMarks {
		if mark().MatchString(text) {
			has |= 1 << i
		}
	}
	return has
}

// completeSnapshot reads the other outputs of scontrol in path's folder, if path lacks the nodes or the settings.
func (l *loader) completeSnapshot(path string, has parts) {
	if needed := configPart | nodePart; has&needed != needed {
		for _, other := range snapshotsIn(l.folder) {
			var scratch report // a file that is passed over is not an input
			more := partsOf(scratch.read(other))
			if more&has == 0 {
				l.readSnapshot(other, l.read(other))
				l.notef("More of scontrol's output is read from %s.", other)
				has |= more
			} else if !sameFile(other, path) {
				l.notef("%s is passed over: it repeats a part of scontrol's output that was read already.", other)
			}
		}
	}
	if has&configPart == 0 {
		l.notef("There is no output of \"scontrol show config\", so Slurm's defaults are assumed, with select/cons_tres.")
		l.set(pair{"SelectType", "select/cons_tres", path})
	}
	if has&partitionPart == 0 {
		l.partitionsFromNodes()
	}
}

var (
	settingLine = lazy.Regexp(`^(\w+)(?:\[\d+\])?\s+=(?:\s+(.*))?$`)
	withUnit    = lazy.Regexp(`^(\d+) (?:sec|min|usec|percent|nodes/min)$`)
)

func (l *loader) readSnapshot(path, text string) {
	for _, r := range blocks(path, text, "NodeName", "PartitionName", "SwitchName", "BlockName", "ReservationName") {
		switch r[0].key {
		case "NodeName":
			l.snapshotNode(r)
		case "PartitionName":
			l.snapshotPartition(r)
		case "SwitchName":
			if r.value("Switches") != "" { // scontrol adds all the nodes below
				r = r.without("Nodes")
			}
			l.switches = append(l.switches, r.without("Level"))
		case "ReservationName":
			l.notef("The reservations in %s are not read as part of the cluster: pass the file with --reservations too.", path)
		}
	}
	ofPlugin := false // the sections after Slurm's own are those of cgroup.conf and the like
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if m := settingLine().FindStringSubmatch(line); m != nil && !ofPlugin {
			l.snapshotSetting(pair{m[1], m[2], at(path, i+1)})
		} else if m == nil {
			ofPlugin = strings.HasSuffix(line, "Configuration:") || ofPlugin && !strings.Contains(line, "Configuration data")
		}
	}
	if partsOf(text)&configPart != 0 && l.settings.value("version") == "" {
		l.notef("%s lacks SLURM_VERSION, so it may be cut off. Slurm's defaults stand in for the settings that it does not show.", path)
	}
}

// blocks returns the records of scontrol's output that begin with one of the keys, on one line or on many.
// Values are not quoted there, so only a value's first word is kept, and a key's first use.
func blocks(path, text string, keys ...string) []record {
	var all []record
	open := false
	for i, line := range strings.Split(text, "\n") {
		fields, where := strings.Fields(line), at(path, i+1)
		if len(fields) == 0 {
			continue
		}
		// A reservation of cores has a line for each of its nodes.
		if key, _, ok := strings.Cut(fields[0], "="); ok && slices.Contains(keys, key) && !strings.Contains(line, "CoreIDs=") {
			all, open = append(all, nil), true
		} else if !ok && len(fields) > 1 && fields[1] == "=" {
			open = false
		}
		for _, field := range fields {
			if key, value, ok := strings.Cut(field, "="); ok && open && all[len(all)-1].get(key).where == "" {
				all[len(all)-1] = append(all[len(all)-1], pair{key, unset(value), where})
			}
		}
	}
	return all
}

// unset returns nothing for scontrol's ways of showing that a value was not set.
func unset(value string) string {
	if among(value, "(null)", "(null type)", "N/A") {
		return ""
	}
	return value
}

// snapshotSetting takes a setting as slurm.conf would have it.
func (l *loader) snapshotSetting(p pair) {
	p.value = withUnit().ReplaceAllString(unset(p.value), "$1")
	switch {
	case p.value == "", p.is("AccountingStorageEnforce") && among(p.value, "none"), p.is(memoryKeys...) && unlimited(p.value):
	case p.is("SLURM_VERSION"):
		l.set(pair{"version", p.value, p.where})
	case p.is("JobDefaults"):
		for _, item := range items(p) {
			l.set(item)
		}
	case p.is("PriorityCalcPeriod"):
		l.set(p.with(strconv.Itoa(int(l.timeLimit(p) / time.Minute))))
	case p.key == strings.ToUpper(p.key): // BOOT_TIME and its like are not settings
	case among(p.value, "yes", "no"):
		l.set(p.with(strings.ToUpper(p.value)))
	default:
		l.set(p)
	}
}

func (l *loader) snapshotNode(r record) {
	for _, key := range []string{"CPUTot", "RealMemory", "State"} {
		if r.value(key) == "" {
			l.failf(r[0].where, "node %s has no %s: the output is cut off, so save \"scontrol show node\" again", r[0].value, key)
		}
	}
	line := &nodeLine{where: r[0].where, seenState: r.value("State"), seenIn: words(r.value("Partitions"))}
	for _, p := range r {
		switch {
		case p.is("CPUTot"):
			line.record = append(line.record, pair{"CPUs", p.value, p.where})
		case p.is("AvailableFeatures", "Features"):
			line.record = append(line.record, pair{"Features", p.value, p.where})
		case p.is("Sockets", "CoresPerSocket", "ThreadsPerCore", "RealMemory", "Gres", "Weight", "CoreSpecCount", "CPUSpecList", "MemSpecLimit"):
			line.record = append(line.record, p)
		}
	}
	l.defineNodes(r[0], line)
}

func (l *loader) snapshotPartition(r record) {
	if r.value("State") == "" {
		l.failf(r[0].where, "partition %s has no State: the output is cut off, so save \"scontrol show partition\" again", r[0].value)
	}
	r = append(r.without("TotalCPUs", "TotalNodes", "TRES", "JobDefaults", "NodeSets", "NodeIndices"), items(r.get("JobDefaults"))...)
	l.definePartition(slices.DeleteFunc(r, func(p pair) bool {
		return p.is(memoryKeys...) && unlimited(p.value) || p.is("OverTimeLimit", "SelectTypeParameters") && p.value == "NONE"
	}))
}

func (l *loader) partitionsFromNodes() {
	members := map[string][]string{}
	for name, line := range l.nodes {
		for _, partition := range line.seenIn {
			members[partition] = append(members[partition], name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		where := l.nodes[slices.Min(members[name])].where
		l.definePartition(record{{"PartitionName", name, where}, {"Nodes", strings.Join(members[name], ","), where}})
	}
	if len(members) > 0 {
		l.notef("The partitions are rebuilt from the nodes, so their limits, defaults and tiers are unknown and taken as unset: add the output of \"scontrol show --all partition\".")
	}
}
