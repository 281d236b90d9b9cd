package slurmconf

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
)

// confReader reads a file in slurm.conf's syntax, with those that it includes, and hands each line to take.
type confReader struct {
	*loader
	take func(record)
	// open is the chain of includes that leads to the current file.
	open     []string
	included int
}

func (l *loader) readConf(path string, take func(record)) {
	(&confReader{loader: l, take: take}).parse(path, l.read(path))
}

func (c *confReader) parse(path, text string) {
	c.open = append(c.open, path)
	for number, line := range logicalLines(text) {
		if c.err != nil {
			return
		}
		if word, rest := cutWord(line); among(word, "Include") {
			c.include(pair{word, strings.Trim(strings.TrimSpace(rest), `"`), at(path, number)})
		} else if r, err := parseLine(line, at(path, number)); err != nil {
			c.keep(err)
		} else {
			c.take(r)
		}
	}
	c.open = c.open[:len(c.open)-1]
}

func (c *confReader) include(p pair) {
	const mostIncludes = 10_000 // files that each include the next twice are no loop, but as endless
	for _, path := range c.resolve(p) {
		if c.included++; c.included > mostIncludes {
			c.failf(p.where, "files are included over %d times: include each only once", mostIncludes)
		} else if slices.ContainsFunc(c.open, func(open string) bool { return sameFile(open, path) }) {
			c.failf(p.where, "include loop: %s includes %s again: remove this line", strings.Join(c.open, " includes "), path)
		}
		if c.err == nil {
			c.parse(path, c.read(path))
		}
	}
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// resolve returns the files that an Include names. A copy of a site's files
// is seldom where its absolute paths say, so their ends are tried beside it.
func (c *confReader) resolve(p pair) []string {
	cluster := strings.ToLower(c.settings.value("ClusterName"))
	if p.value == "" {
		c.failf(p.where, "Include names no file: write Include FILE")
		return nil
	} else if strings.Contains(p.value, "%c") && cluster == "" {
		c.failf(p.where, "Include %s uses %%c, the cluster's name: set ClusterName above it", p.value)
		return nil
	}
	name, here := strings.ReplaceAll(p.value, "%c", cluster), filepath.Dir(c.open[len(c.open)-1])
	if filepath.IsAbs(name) {
		if found := matches("", name); len(found) > 0 {
			return found
		}
	}
	for end, more := strings.TrimLeft(name, "/"), true; more; _, end, more = strings.Cut(end, "/") {
		found := matches(here, end)
		if len(found) == 0 {
			found = matches(c.folder, end)
		}
		if end != name && strings.Contains(end, "*") && !strings.Contains(end, "/") {
			// Without its folder, "*.conf" would take in slurm.conf and its companions too.
			found = slices.DeleteFunc(found, func(path string) bool {
				return sameFile(path, c.open[0]) || among(filepath.Base(path), "gres.conf", "topology.conf", "cgroup.conf", "slurmdbd.conf")
			})
		}
		if len(found) > 0 {
			if end != name {
				c.notef("%s, included at %s, is not there, so %s is read in its place.", name, p.where, strings.Join(found, ", "))
			}
			return found
		}
	}
	if strings.Contains(name, "*") {
		c.notef("Include %s (%s) matches no file.", name, p.where)
	} else {
		c.failf(p.where, "the included file %s is not there: copy it into %s", textfile.Quote(name), here)
	}
	return nil
}

func matches(folder, pattern string) []string {
	if path := filepath.Join(folder, pattern); isFile(path) {
		return []string{path}
	}
	literal := strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(folder)
	found, _ := filepath.Glob(filepath.Join(literal, pattern)) // a bad pattern matches nothing
	return slices.DeleteFunc(found, func(path string) bool { return !isFile(path) })
}

// take files one line of slurm.conf.
func (l *loader) take(r record) {
	switch first := r[0]; {
	case first.is("NodeName") && r.value("Name", "File", "AutoDetect") != "", first.is("SwitchName", "AutoDetect", "Name"):
		l.failf(first.where, "this line belongs in gres.conf or topology.conf: name the slurm.conf beside that file")
	case first.is("NodeName") && among(first.value, "DEFAULT"):
		l.nodeDefaults = l.nodeDefaults.then(r[1:])
	case first.is("NodeName"):
		l.defineNodes(first, &nodeLine{record: l.nodeDefaults.then(r), where: first.where})
	case first.is("PartitionName") && among(first.value, "DEFAULT"):
		l.partitionDefaults = l.partitionDefaults.then(r[1:])
	case first.is("PartitionName"):
		l.definePartition(slices.Concat(r[:1], l.settled(l.partitionDefaults.then(r[1:]))))
	case first.is("NodeSet"):
		l.listGaps("NodeSet ", r, []string{"NodeSet", "Nodes", "Feature"}, nil)
		l.nodeSets[first.value] = r
	case first.is("DownNodes"):
		l.downNodes = append(l.downNodes, r)
	case first.is("FrontendName"):
		l.unmodelled("FrontendName", first, "batch scripts run on front ends, which can hold jobs back; here they cannot")
	default:
		for _, p := range r {
			if p.is("NodeName", "PartitionName") {
				l.failf(p.where, "%s must begin its line: move it to the front, or look for a stray backslash above", p.key)
			} else if p.is("Nodes", "Gres", "CPUs", "RealMemory", "MaxTime", "State", "Default") {
				l.failf(p.where, "%s belongs to a line that begins with NodeName= or PartitionName=, and this one begins with %s=: correct that, or end the line above with a backslash", p.key, first.key)
			}
			if earlier := l.settings.get(p.key); earlier.value != "" && !among(earlier.value, p.value) && !p.is(plumbingKeys...) && p.is(settingKeys...) {
				l.notef("%s (%s) is ignored, as in Slurm, because it is set again at %s.", p.key, earlier.where, p.where)
			}
			l.set(p)
		}
	}
}

// settled drops the key that Slurm ignores where a file has two for one thing.
func (l *loader) settled(r record) record {
	for _, keys := range [][2]string{{"DefMemPerNode", "DefMemPerCPU"}, {"MaxMemPerNode", "MaxMemPerCPU"}, {"Priority", "PriorityTier"}, {"Priority", "PriorityJobFactor"}} {
		if wins, loses := r.get(keys[0]), r.get(keys[1]); wins.value != "" && loses.value != "" {
			l.notef("%s (%s) is ignored, as in Slurm, because %s is set too.", keys[1], loses.where, keys[0])
			r = r.without(keys[1])
		}
	}
	return r
}

// Slurm knows a few hundred keys. Each key or partition is compared with all before it.
const mostKeys, mostPartitions = 2000, 10_000

func (l *loader) set(p pair) {
	if len(l.settings) >= mostKeys {
		l.failf(p.where, "there are over %s different settings: check that it is the file you meant", quantity.Commas(mostKeys))
		return
	}
	if l.settings = append(l.settings.without(p.key), p); p.is("SchedulerParameters") {
		l.items = items(p)
	}
}

func (l *loader) defineNodes(names pair, line *nodeLine) {
	for _, name := range l.hosts(names) {
		if earlier := l.nodes[name]; earlier != nil {
			l.failf(names.where, "node %q is already defined at %s: keep one", name, earlier.where)
			return
		}
		l.nodes[name] = line
	}
	if len(l.nodes) > models.MaxNodes {
		l.failf(names.where, "there are too many nodes: the most is %d", models.MaxNodes)
	}
}

func (l *loader) definePartition(r record) {
	if len(l.partitions) >= mostPartitions {
		l.failf(r[0].where, "there are over %s partitions: keep those that jobs use", quantity.Commas(mostPartitions))
	} else if i := l.partitionNamed(r[0].value); i >= 0 {
		l.failf(r[0].where, "partition %q is already defined at %s: keep one", r[0].value, l.partitions[i][0].where)
	} else if r[0].value == "" {
		l.failf(r[0].where, "the partition has no name: write PartitionName=NAME")
	}
	l.partitions = append(l.partitions, r)
}

func (l *loader) partitionNamed(name string) int {
	return slices.IndexFunc(l.partitions, func(r record) bool { return r[0].value == name })
}
