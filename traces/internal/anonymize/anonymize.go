// Package anonymize replaces a trace's names and dates, so that it can be shared.
// Pseudonyms are numbered in order of appearance: a hash could be undone by trying likely names.
package anonymize

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/depend"
	"dryrack.example/dryrack/internal/hostlist"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

const week = 7 * 24 * time.Hour

// Kinds returns what is replaced, unless it is kept.
func Kinds() []string {
	return []string{"id", "user", "account", "name", "partition", "qos", "reservation", "feature", "node", "label", "dataset", "date"}
}

type anonymizer struct {
	keep []string
	// numbers has each kind's names so far.
	numbers map[string]map[string]int
	// ids has the new ids of arrays and awaited jobs, the only ones that are needed twice.
	ids map[string]string
	// singletons are the users' job names that a singleton dependency goes by.
	singletons       map[[2]string]bool
	shift            models.Time
	feature, reasons *regexp.Regexp
}

// Log returns log with everything replaced but the kinds in keep.
func Log(log format.Log, keep []string) (format.Log, error) {
	a := &anonymizer{
		keep: keep, numbers: map[string]map[string]int{}, ids: map[string]string{}, singletons: map[[2]string]bool{},
		feature: regexp.MustCompile(`\*\d+\b|[^&|,()\[\]*!\s]+`),
		reasons: regexp.MustCompile(`^((Assoc|QOS)(Grp|Max|Min)[A-Za-z]*|Dependency(NeverSatisfied)?|JobHeld(User|Admin)|JobArrayTaskLimit|BeginTime|` +
			`Priority|Resources|Reservation|Partition(Down|Inactive|NodeLimit|TimeLimit|Config)|ReqNodeNotAvail|Licenses|Prolog|BadConstraints)\b`),
	}
	earliest, err := a.survey(&log)
	if err != nil {
		return log, err
	}
	if !a.keeps("date") {
		// Whole weeks keep the rhythm and the phase of Slurm's timers. No time may become 0, which stands for none.
		a.shift = max(earliest-1, 0) / models.Time(week) * models.Time(week)
		log.Epoch %= int64(week.Seconds())
	}
	a.move(&log.LogBegin, &log.LogEnd)
	each := log.Each
	log.Anonymized = log.Anonymized || !a.keeps("partition")
	log.Each = func(use func(*models.Job, *format.Record) error) error {
		count := 0
		return each(func(j *models.Job, rec *format.Record) error {
			count++
			a.job(j, count)
			a.record(rec)
			return use(j, rec)
		})
	}
	return log, nil
}

func (a *anonymizer) keeps(kind string) bool { return slices.Contains(a.keep, kind) }

// survey numbers the jobs that others refer to, and returns the earliest time.
func (a *anonymizer) survey(log *format.Log) (models.Time, error) {
	earliest, count := models.Never, 0
	see := func(times ...models.Time) {
		for _, t := range times {
			if t != 0 {
				earliest = min(earliest, t)
			}
		}
	}
	see(log.LogBegin, log.LogEnd)
	err := log.Each(func(j *models.Job, rec *format.Record) error {
		count++
		earliest = min(earliest, j.Submit)
		o := j.Options
		if see(rec.Eligible); o == nil {
			return nil
		}
		if see(o.Begin); o.Array != "" && a.ids[o.Array] == "" {
			a.ids[strings.Clone(o.Array)] = strconv.Itoa(count)
		}
		if o.Awaited && a.ids[j.ID] == "" {
			a.ids[strings.Clone(j.ID)] = a.id(j, count)
		}
		if list, _ := depend.Parse(o.Dependency); slices.Contains(list.Terms, depend.Term{Kind: depend.Singleton}) {
			a.singletons[[2]string{strings.Clone(j.User), strings.Clone(o.Name)}] = true
		}
		return nil
	})
	return earliest, err
}

// id returns the new id of the job that comes at that count.
func (a *anonymizer) id(j *models.Job, count int) string {
	switch o := j.Options; {
	case o != nil && o.Array != "":
		return a.ids[o.Array] + "_" + strconv.Itoa(o.Task)
	case o != nil && o.Awaited && a.ids[j.ID] != "":
		return a.ids[j.ID]
	}
	return strconv.Itoa(count)
}

func (a *anonymizer) move(times ...*models.Time) {
	for _, t := range times {
		if *t != 0 && *t != models.Never {
			*t -= a.shift
		}
	}
}

func (a *anonymizer) number(kind, name string) int {
	if a.numbers[kind] == nil {
		a.numbers[kind] = map[string]int{}
	}
	known := a.numbers[kind]
	if known[name] == 0 {
		known[strings.Clone(name)] = len(known) + 1
	}
	return known[name]
}

func (a *anonymizer) name(kind, name string) string {
	if name == "" || a.keeps(kind) {
		return name
	}
	return kind + strconv.Itoa(a.number(kind, name))
}

// list renames each of the names between commas.
func (a *anonymizer) list(kind, list string) string {
	names := strings.Split(list, ",")
	for i := range names {
		names[i] = a.name(kind, names[i])
	}
	return strings.Join(names, ",")
}

func (a *anonymizer) job(j *models.Job, count int) {
	if !a.keeps("id") {
		j.ID = a.id(j, count)
	}
	if j.Options == nil {
		j.Options = &models.Options{}
	}
	o := j.Options
	if key := [2]string{j.User, o.Name}; !a.keeps("name") {
		if o.Name = ""; a.singletons[key] {
			o.Name = "name" + strconv.Itoa(a.number("name", key[0]+"\n"+key[1]))
		}
	}
	j.User, j.Account, j.Partition = a.name("user", j.User), a.name("account", j.Account), a.list("partition", j.Partition)
	o.QOS, o.Reservation, o.Only, o.Exclude = a.name("qos", o.QOS), a.list("reservation", o.Reservation), a.hosts(o.Only), a.hosts(o.Exclude)
	o.Constraint = a.feature.ReplaceAllStringFunc(o.Constraint, func(word string) string {
		if word[0] == '*' { // a count of nodes
			return word
		}
		return a.name("feature", word)
	})
	if !a.keeps("id") {
		o.Array, o.Dependency = a.ids[o.Array], a.dependency(o.Dependency)
	}
	if a.move(&j.Submit, &o.Begin); j.Fate != nil {
		a.move(&j.Fate.Cancel)
	}
	if t := j.Training; t != nil {
		t.Label, t.DataSet = a.name("label", t.Label), a.name("dataset", t.DataSet)
		a.move(&t.Deadline)
	}
}

func (a *anonymizer) dependency(text string) string {
	list, _ := depend.Parse(text) // the reader has checked it
	for i, term := range list.Terms {
		if id := a.ids[term.Job]; id != "" {
			list.Terms[i].Job = id
		} else if term.Job != "" {
			list.Terms[i].Job = "0" // no job has it, as none had the real one
		}
	}
	return list.String()
}

func (a *anonymizer) record(rec *format.Record) {
	// Slurm's own word for a reason may be followed by nodes or an administrator's text.
	rec.Reason = a.reasons.FindString(rec.Reason)
	a.move(&rec.Eligible)
	for i := range rec.Runs {
		run := &rec.Runs[i]
		a.move(&run.Submit, &run.Start, &run.End)
		run.Nodes = a.hosts(run.Nodes)
	}
}

// hosts renames the nodes of a host list. One that cannot be read is dropped.
func (a *anonymizer) hosts(list string) string {
	if list == "" || a.keeps("node") {
		return list
	}
	names, _ := hostlist.Expand(list, models.MaxNodes)
	numbers, places := make([]int, len(names)), make([]int, len(names))
	for i, name := range names {
		numbers[i], places[i] = a.number("node", name), i
	}
	slices.Sort(numbers)
	for i, n := range numbers {
		names[i] = "node" + strconv.Itoa(n)
	}
	return string(hostlist.NewFolder(names).Append(nil, places))
}
