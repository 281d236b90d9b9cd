package experiment

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/experiments/slurmconf"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies"
)

// checkPartitions refuses a trace that names a partition which the site lacks: all its jobs would be lost.
func (e *Experiment) checkPartitions() error {
	if e.Site == nil || e.Trace == nil || e.Trace.Anonymized {
		return nil
	}
	var known []string
	for _, p := range e.Cluster.Partitions {
		known = append(known, p.Name)
	}
	lines := e.Trace.Partitions
	for _, list := range slices.SortedFunc(maps.Keys(lines), func(a, b string) int { return lines[a] - lines[b] }) {
		for name := range strings.SplitSeq(list, ",") {
			if name != "" && !slices.Contains(known, name) {
				return fmt.Errorf("%s:%d: partition %s is not defined in %s%s: use the configuration of the log's time, or add it with --set 'PartitionName=NAME Nodes=ALL'",
					e.Scenario.Trace, lines[list], textfile.Quote(name), e.Scenario.Cluster, suggest.Hint(name, known))
			}
		}
	}
	return nil
}

// prepareHistory reads the usage, outages and reservations that the scenario names.
func (e *Experiment) prepareHistory() error {
	s, c := &e.Scenario, e.Cluster
	// What repeats must go on while the last jobs wait, and a forecast looks a year ahead.
	until := e.last.Add(time.Duration(e.epoch) * time.Second).Add(400 * quantity.Day)
	for _, in := range []struct {
		role, path string
		read       func(string) (slurmconf.File, []string, error)
	}{
		{"sshare", s.Shares, func(path string) (slurmconf.File, []string, error) {
			if c.Site == nil {
				c.Site = &models.Site{}
			}
			return slurmconf.ReadShares(path, c.Site)
		}},
		{"events", s.Events, func(path string) (slurmconf.File, []string, error) { return slurmconf.ReadEvents(path, c, e.zone()) }},
		{"reservations", s.Reservations, func(path string) (slurmconf.File, []string, error) {
			return slurmconf.ReadReservations(path, c, e.zone(), until)
		}},
	} {
		if in.path == "" {
			continue
		}
		file, notes, err := in.read(in.path)
		if err != nil {
			return s.Located(in.role, in.path, err)
		}
		e.inputs, e.Notes = append(e.inputs, scenario.NewInput(in.role, file.Path, file.SHA256)), append(e.Notes, notes...)
	}
	if err := e.readCalendar(until); err != nil {
		return err
	}
	e.alignCalendar()
	return nil
}

func (e *Experiment) readCalendar(until models.Time) error {
	s := &e.Scenario
	if s.CalendarYAML == "" {
		return nil
	}
	root, err := yamlfile.Parse(s.Calendar())
	if err != nil {
		return err
	}
	lists := map[string]yamlfile.Value{}
	for _, entry := range root.Entries() {
		if entry.IsList() {
			lists[entry.Key()] = entry
		}
	}
	slurmconf.ReadCalendar(lists["outages"], lists["reservations"], e.Cluster, e.zone(), until)
	return root.Err()
}

// alignCalendar puts the outages and reservations on the trace's clock, and warns if none falls within the trace.
func (e *Experiment) alignCalendar() {
	given, within := 0, 0
	align := func(from, to *models.Time) {
		if *from == 0 && *to == models.Never {
			return
		}
		*from, *to = e.onClock(*from), e.onClock(*to)
		if given++; *to > e.first && *from <= max(e.last, e.logEnd()).Add(30*quantity.Day) {
			within++
		}
	}
	for i := range e.Cluster.Outages {
		align(&e.Cluster.Outages[i].From, &e.Cluster.Outages[i].To)
	}
	for i := 0; e.Cluster.Site != nil && i < len(e.Cluster.Site.Reservations); i++ {
		align(&e.Cluster.Site.Reservations[i].Start, &e.Cluster.Site.Reservations[i].End)
	}
	if given > 0 && within == 0 {
		e.notef("No outage or reservation falls within the trace, which runs from %s to %s: check their dates.", e.Clock().Format(e.first), e.Clock().Format(e.last))
	}
}

// review lets the policy look at the site.
func (e *Experiment) review() error {
	policy, err := e.newPolicy()
	if err != nil {
		return err
	}
	if p, ok := policy.(interface{ Preempts(*models.Cluster) bool }); ok {
		e.preempts = p.Preempts(e.Cluster)
	}
	reviewer, ok := policy.(policies.Reviewer)
	if !ok {
		if e.Cluster.Site != nil {
			e.notef("Policy %s goes by the site's nodes, partitions and outages alone: not by its priorities, limits, reservations or preemption.", e.Policy.Name)
		}
		return nil
	}
	notes, err := reviewer.Review(e.Cluster)
	e.Notes = append(e.Notes, notes...)
	return e.Scenario.Located("policy", e.Scenario.Policy, err)
}
