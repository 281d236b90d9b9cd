package slurmconf

import (
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/lazy"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
)

var dumpLine = lazy.Regexp(`(?i)^(Cluster|Parent|Account|User|QOS)\s*-\s*(\S.*)$`)

func (l *loader) readDump(path string, t *tree) {
	parent, usual, lines := root, map[member]bool{}, 0
	t.at(member{account: root}, "")
	for i, line := range strings.Split(l.read(path), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		lines++
		m := dumpLine().FindStringSubmatch(line)
		if m == nil {
			l.failf(at(path, i+1), "%s is not a line of a dump: write the file with \"sacctmgr dump CLUSTER file=%s\"", textfile.Quote(line), dumpFile)
			return
		}
		r := l.dumpFields(m[1]+"="+m[2], at(path, i+1))
		switch name := strings.ToLower(r[0].value); {
		case r[0].is("QOS"):
			l.setQOS(name, r[1:])
		case r[0].is("Cluster"):
			l.setAssociation(t.at(member{account: root}, ""), r)
			if ours := l.settings.value("ClusterName"); ours != "" && !among(name, ours) {
				l.notef("%s is the dump of cluster %s, and this is %s.", path, name, ours)
			}
		case r[0].is("Parent"):
			if parent = name; !t.has(member{account: name}) {
				l.failf(r[0].where, "the parent %q is undefined: put its Account line above this one", name)
			}
		case r[0].is("Account"):
			l.setAssociation(t.at(member{account: name}, parent), r)
		default:
			l.setAssociation(t.at(member{parent, r[0].value, r.value("Partition")}, ""), r)
			usual[member{strings.ToLower(r.value("DefaultAccount")), r[0].value, ""}] = true
		}
	}
	if lines == 0 {
		l.failf(path, "it is empty: write it with \"sacctmgr dump CLUSTER file=%s\", or remove it", dumpFile)
	}
	// Accounts keep their order, and each user's default account comes before that user's others.
	rank := func(a models.Association) int {
		if a.User == "" {
			return 0
		} else if usual[member{a.Account, a.User, ""}] {
			return 1
		}
		return 2
	}
	slices.SortStableFunc(t.site.Associations, func(a, b models.Association) int { return rank(a) - rank(b) })
	*t = *newTree(t.site)
}

var endsInGres = lazy.Regexp(`(?i)gres/[^,=:]+$`)

// dumpFields cuts a line at its colons, but not at those in quotes, in a GPU's type or in a time.
func (l *loader) dumpFields(line, where string) record {
	var r record
	quote := ""
	for piece := range strings.SplitSeq(line, ":") {
		key, value, ok := strings.Cut(piece, "=")
		if last := len(r) - 1; last >= 0 && (quote != "" || endsInGres().MatchString(r[last].value) || !ok && suffixed().MatchString(piece)) {
			r[last].value += ":" + piece
		} else if value = strings.TrimSpace(value); ok {
			if r = append(r, pair{strings.TrimSpace(key), value, where}); strings.HasPrefix(value, "'") || strings.HasPrefix(value, `"`) {
				quote, r[last+1].value = value[:1], value[1:]
			}
		} else if piece != "" {
			l.failf(where, "%s is not KEY=VALUE: put single quotes round a value with a colon", textfile.Quote(piece))
		}
		if p := &r[len(r)-1]; quote != "" && strings.HasSuffix(p.value, quote) {
			p.value, quote = strings.TrimSuffix(p.value, quote), ""
		}
	}
	if quote != "" {
		l.failf(where, "the value of %s has no closing quote: the file may be cut off", r[len(r)-1].key)
	}
	return r
}
