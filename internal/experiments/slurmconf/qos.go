package slurmconf

import (
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/models"
)

const qosCommand = "sacctmgr -P show qos"

var qosKeys = withLimits("QOS Name ID Description Priority GraceTime Preempt PreemptExemptTime PreemptMode Flags UsageFactor")

func (l *loader) readQOS(path string) {
	rows := l.listing(path, l.read(path), qosCommand, "Name", "Priority")
	if len(rows) == 0 {
		l.failf(path, "it lists no QOS, though every site has one: write the file again with %q", qosCommand)
	}
	for _, row := range rows {
		for _, cell := range row {
			if !cell.is("Description") {
				l.whole(cell, qosCommand)
			}
		}
		if row.value("Name") == "" {
			l.failf(row[0].where, "the QOS has no name: write the file again with %q", qosCommand)
		}
		l.setQOS(strings.ToLower(row.value("Name")), row)
	}
}

func (l *loader) qosNamed(name string) int {
	return slices.IndexFunc(l.Cluster.Site.QOS, func(q models.QOS) bool { return q.Name == name })
}

func (l *loader) overrideQOS(r record) {
	l.requireKeys(r, withGaps(qosKeys, limitGaps))
	name := strings.ToLower(r[0].value)
	if l.qosNamed(name) < 0 && name != "normal" { // which every site has
		var names []string
		for _, q := range l.Cluster.Site.QOS {
			names = append(names, q.Name)
		}
		l.notef("QOS %s is new%s.", name, suggest.Hint(name, names))
	}
	l.setQOS(name, r)
}

// setQOS changes the QOS of that name, or adds it.
func (l *loader) setQOS(name string, r record) {
	site := l.Cluster.Site
	if l.qosNamed(name) < 0 {
		site.QOS = append(site.QOS, models.QOS{Name: name, UsageFactor: 1})
	}
	q := &site.QOS[l.qosNamed(name)]
	l.listGaps("QOS ", r, qosKeys, limitGaps)
	for _, p := range r {
		switch {
		case p.is("Preempt"):
			q.Preempts = edited(q.Preempts, strings.ToLower(p.value))
		case p.is("Flags"):
			l.setFlags(q, p)
		case p.value == "":
		case p.is("Priority"):
			q.Priority = l.number(p)
		case p.is("GraceTime"):
			q.GraceTime = l.seconds(p)
		case p.is("PreemptExemptTime"):
			if q.ExemptTime = l.span(p); q.ExemptTime == models.Unlimited { // -1 switches it off
				q.ExemptTime = 0
			}
		case p.is("PreemptMode"):
			q.PreemptMode = l.preemptMode(p)
		case p.is("UsageFactor"):
			q.UsageFactor = l.factor(p)
		default:
			l.setLimit(&q.Limits, p)
		}
	}
}

// edited returns the words of value or, if it begins with a sign, list with or without them.
func edited(list []string, value string) []string {
	named := words(strings.NewReplacer(",+", ",", ",-", ",").Replace("," + value))
	switch {
	case strings.HasPrefix(value, "+"):
		return append(list, named...)
	case strings.HasPrefix(value, "-"):
		return slices.DeleteFunc(list, func(word string) bool { return among(word, named...) })
	}
	return append([]string(nil), named...)
}

func (l *loader) setFlags(q *models.QOS, p pair) {
	flags := map[string]*bool{
		"denyonlimit": &q.DenyOnLimit, "noreserve": &q.NoReserve, "overpartqos": &q.OverPartQOS,
		"partitiontimelimit": &q.PartitionTimeLimit, "partitionminnodes": &q.PartitionMinNodes, "partitionmaxnodes": &q.PartitionMaxNodes,
	}
	var on []string
	for name, flag := range flags {
		if *flag {
			on = append(on, name)
		}
		*flag = false
	}
	for _, name := range edited(on, p.value) {
		if flag := flags[strings.ToLower(name)]; flag != nil {
			*flag = true
			continue
		}
		effect := map[string]string{
			"enforceusagethreshold": "jobs above the usage threshold are refused; here they run",
			"nodecay":               "the QOS's budgets are never refilled; here there are no budgets",
			"relative":              "the QOS's limits are percentages; here they are read as amounts, which is wrong",
			"requiresreservation":   "jobs of the QOS must name a reservation; here they need not",
			"usagefactorsafe":       "it changes how budgets are checked; here there are no budgets",
		}[strings.ToLower(name)]
		if effect == "" {
			effect = "this flag is not known, so it has no effect here"
		}
		l.unmodelled("QOS flag "+name, p.with(name), effect)
	}
}
