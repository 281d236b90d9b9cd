package sacct

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/hostlist"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
)

// parser turns one record's cells into a row. The first error stays.
type parser struct {
	*reader
	*cells
	err      error
	remarked []string
}

// bad records that a cell is wrong, in words that complete the sentence "VALUE ...".
func (p *parser) bad(f field, problem error) {
	if p.err == nil {
		p.err = p.File.Errorf(p.line, "%s %s %w", p.names[f], textfile.Quote(p.values[f]), problem)
	}
}

// remark counts the record once under sentence.
func (p *parser) remark(sentence string) {
	if !slices.Contains(p.remarked, sentence) {
		p.remarked = append(p.remarked, sentence)
		p.Remark(p.line, sentence)
	}
}

func (p *parser) unmodelled(what string) {
	const mostRemarks = 60
	if sentence := "Not modelled, so ignored: " + what; len(p.Remarks) < mostRemarks {
		p.remark(sentence)
	} else {
		p.remark("Not modelled, so ignored: further options and resources")
	}
}

// span reads a length of time from its column or else from its raw twin, which counts in unit.
func (p *parser) span(f, raw field, unit time.Duration) time.Duration {
	if p.has(f) {
		unit = 0
	} else {
		f = raw
	}
	d, err := parseSpan(p.values[f], unit)
	if err != nil {
		p.bad(f, err)
	}
	return d
}

func (p *parser) count(f field, most int64) int64 {
	if p.values[f] == "" {
		return 0
	}
	n, err := parseCount(p.values[f], most)
	if err != nil {
		p.bad(f, err)
	}
	return n
}

// countHosts returns the number of names in a host list, or 0 if it is none.
func countHosts(list string) int {
	n, _ := hostlist.Count(list, models.MaxNodes)
	return n
}

// checkNodes drops a NodeList that is no host list. The job can be replayed without it.
func (p *parser) checkNodes(w *row) {
	if !strings.ContainsAny(w.nodes, "[]") {
		return
	}
	if _, err := hostlist.Count(w.nodes, models.MaxNodes); errors.Is(err, hostlist.ErrTooMany) {
		p.bad(fieldNodeList, errors.New("has more nodes than any cluster: mend or remove the row"))
	} else if err != nil {
		w.nodes = ""
		p.remark("NodeList is not a host list, so it is ignored")
	}
}

// row returns the record's row, or a reason to skip it.
func (p *parser) row() (w row, skip string) {
	v := &p.values
	w = row{line: p.line, cluster: v[fieldCluster], user: v[fieldUser], account: v[fieldAccount], reason: v[fieldReason], nodes: v[fieldNodeList]}
	if w.reason == "None" {
		w.reason = ""
	}
	if strings.HasPrefix(w.nodes, "None") || w.nodes == "(null)" {
		w.nodes = ""
	}
	p.identify(&w)
	w.priority, w.limit = p.count(fieldPriority, math.MaxInt64), p.span(fieldLimit, fieldLimitRaw, time.Minute)
	if w.submit = p.submitted(w.id); p.has(fieldEligible) {
		eligible, _ := p.moment(fieldEligible, w.submit)
		w.eligible = cmp.Or(eligible, models.Never)
	}
	skip = p.timeRun(&w)
	p.checkNodes(&w)

	w.request.Partition, w.options.Name, w.options.QOS = v[fieldPartition], v[fieldName], v[fieldQOS]
	w.options.Constraint, w.options.Reservation, w.options.Throttle = v[fieldConstraints], v[fieldReservation], cmp.Or(p.throttle, throttleOf(w.id.tasks))
	line := p.submission(&w)
	p.size(&w, &line)
	return w, skip
}

func (p *parser) identify(w *row) {
	w.id.number = int64(p.Records)
	for _, f := range [...]field{fieldRawID, fieldID} {
		if !p.has(f) {
			continue
		}
		var err error
		if w.id, err = parseID(p.values[f]); err == nil && w.id.tasks != "" {
			err = p.countTasks(w.id)
		}
		if err != nil {
			p.bad(f, err)
		}
		if f == fieldRawID {
			w.raw = w.id.number
		}
	}
}

// countTasks checks a range of waiting tasks, and bounds the jobs that all ranges add to the trace.
func (p *parser) countTasks(id jobID) error {
	const most = 2_000_000
	tasks, _, err := expandTasks(id.tasks)
	if p.expanded += len(tasks); p.expanded > most && p.err == nil {
		p.err = p.File.Errorf(p.line, "with array %d, ranges stand for over %s tasks that never started: remove the rows of the largest", id.number, quantity.Commas(most))
	}
	return err
}
