// Package sacct reads Slurm's accounting log in the forms that sacct prints, and tables derived from it.
//
// Each form is cut into cells, and cells become a row. The rows are sorted by job id on disk,
// which brings a job's attempts and an array's tasks together, and only then become jobs.
package sacct

import (
	"errors"
	"io"
	"time"

	"dryrack.example/dryrack/internal/depend"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
	"dryrack.example/dryrack/traces/internal/spool"
)

// exportAgain ends the errors that another export would cure. Each free text stands between typed
// columns, so that a delimiter in it leaves no doubt.
const exportAgain = "export it with: SLURM_TIME_FORMAT=%s SLURM_BITSTR_LEN=0 sacct -a -X -D -P --noconvert -S 2024-03-01 -E now -o " +
	"JobID,JobName,JobIDRaw,Cluster,User,Account,Partition,QOS,Reservation,Submit,Eligible,Start,End,Elapsed,Timelimit,State,Reason," +
	"ReqTRES,AllocTRES,NodeList,Constraints,Priority,SubmitLine"

// mostRows bounds the attempts and tasks of one job number, which are held together.
const mostRows = 1_000_000

type reader struct {
	*format.Reading
	rows   *spool.Spool
	window window
	// named has the numbers that dependencies name, and for a raw id the job's own once that is known.
	named    map[int64]string
	clusters map[string]bool
	// tasksShareID says that the log gives an array's tasks the array's id and no index.
	tasksShareID bool
	// expanded counts the tasks made from ranges.
	expanded int
	// lastSkipped and lastRemarked are the lines of the latest such rows to be counted.
	lastSkipped, lastRemarked int
	// lastNumber and lastSubmit are those of the job above, which has had repeats rows in a run.
	lastNumber, repeats int64
	lastSubmit          models.Time
}

// read makes jobs of the cells that cut passes to take.
func read(reading *format.Reading, cut func(r *reader) error) error {
	r := &reader{Reading: reading, rows: spool.New(spool.InMemory), named: map[int64]string{}, clusters: map[string]bool{}}
	defer r.rows.Close()
	if err := cut(r); err != nil {
		return err
	}
	r.Dated, r.LogEnd = true, r.window.end
	r.rows.Sort()
	var group []row
	for cursor := r.rows.Jobs(); ; {
		var next row
		err := cursor.Get(next.code)
		atEnd := errors.Is(err, io.EOF)
		if err != nil && !atEnd {
			return err
		}
		if len(group) > 0 && (atEnd || next.id.number != group[0].id.number) {
			if err := r.takeGroup(group); err != nil {
				return err
			}
			group = group[:0]
		}
		if atEnd {
			r.noteClusters()
			r.noteBegin()
			return nil
		}
		if group = append(group, next); len(group) > mostRows {
			return r.tooManyRows(&next)
		}
	}
}

func (r *reader) tooManyRows(w *row) error {
	return r.File.Errorf(w.line, "over %s rows have the job number %d: remove those that repeat, or export the array in parts", quantity.Commas(mostRows), w.id.number)
}

// take reads one record.
func (r *reader) take(c *cells) error {
	r.Records++
	if c.isStep() {
		r.Skip(c.line, "it is a step of a job")
		return nil
	}
	p := parser{reader: r, cells: c}
	row, skip := p.row()
	if p.err != nil {
		return p.err
	}
	if r.window.see(&row); r.repeats > mostRows { // before they are gathered, where they follow each other
		return r.tooManyRows(&row)
	}
	if skip != "" {
		r.Skip(c.line, skip)
		return nil
	}
	r.clusters[row.cluster] = true
	if row.options.Dependency != "" {
		list, _ := depend.Parse(row.options.Dependency) // the parser has checked it
		for _, term := range list.Terms {
			if number, ok := whole(term.Job); ok {
				r.named[number] = ""
			}
		}
	}
	return r.rows.Put(row.id.number, row.code)
}

// phase is how far a row's job had come.
type phase uint8

const (
	pending phase = iota
	running
	resized
	ended
)

// row is one record of a job: an attempt, or a wait that led to none.
type row struct {
	line                   int
	id                     jobID
	raw                    int64
	cluster, user, account string
	request                models.Request
	options                models.Options
	// held is the allocation, or the request where the log has none.
	held models.Resources

	phase  phase
	ending models.Ending
	// started says that the job got nodes, and whole that the log has the run's length.
	started, whole bool
	// start and end are 0 where the log has none.
	submit, eligible, start, end models.Time
	length, limit                time.Duration
	nodes, reason                string
	priority                     int64
}

func (w *row) code(c *spool.Coder) {
	spool.Number(c, &w.line, &w.id.index, &w.request.Nodes)
	spool.Number(c, &w.id.number, &w.raw, &w.priority)
	spool.Number(c, &w.id.mark)
	spool.Number(c, &w.phase)
	spool.Number(c, &w.ending)
	spool.Number(c, &w.submit, &w.eligible, &w.start, &w.end)
	spool.Number(c, &w.length, &w.limit)
	c.Text(&w.id.tasks, &w.cluster, &w.user, &w.account, &w.request.GPUType, &w.request.Partition, &w.nodes, &w.reason)
	c.Flags(&w.started, &w.whole)
	c.Resources(&w.request.Resources)
	c.Resources(&w.held)
	c.Options(&w.options)
}
