package native

import (
	"cmp"
	"errors"
	"time"

	"dryrack.example/dryrack/internal/table"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

// extrasReader reads the optional columns that a table has.
type extrasReader struct {
	*format.Reading
	table   *table.Table
	row     extras
	columns []column
	cells   map[string]table.Column
}

func findExtras(r *format.Reading, t *table.Table, h *table.Header) *extrasReader {
	x := &extrasReader{Reading: r, table: t, cells: map[string]table.Column{}}
	for _, c := range x.row.columns(false) {
		// Without an array, a column of either name is about something else.
		if (c.name == "task" || c.name == "throttle") && !h.Has("array") {
			continue
		}
		if cell := c.find(t, c.name); cell.Present() {
			x.columns, x.cells[c.name] = append(x.columns, c), cell
		}
	}
	return x
}

// rows is Reading.Rows for a table with optional columns.
func (x *extrasReader) rows(plain func(*models.Job) (wait time.Duration, skip string)) error {
	for x.table.Next() {
		x.Records++
		var j models.Job
		wait, skip := plain(&j)
		rec := x.read(&j, wait)
		if x.table.Err() != nil {
			break
		}
		ok, err := x.Admit(&j, x.table.Line(), skip)
		if ok {
			format.CountRuns(&j, rec, x.Count)
			err = x.Keep(&j, rec)
		}
		if err != nil {
			return err
		}
	}
	return x.Finish(x.table)
}

// read completes j from the current row, and returns its record.
func (x *extrasReader) read(j *models.Job, wait time.Duration) *format.Record {
	t, row := x.table, &x.row
	*row = extras{}
	for _, c := range x.columns {
		c.read(t, x.cells[c.name])
	}
	x.LogBegin, x.LogEnd = max(x.LogBegin, row.logBegin), max(x.LogEnd, row.logEnd)
	x.Epoch, x.Processors = cmp.Or(x.Epoch, int64(row.epoch)), cmp.Or(x.Processors, row.processors)
	if ending, ok := format.ParseEnding(row.state); ok && ending != models.Requeued {
		row.fate.Ending = ending
	} else if row.state != "" {
		x.Remark(t.Line(), "The state is not one in which Slurm ends a job, such as FAILED or TIMEOUT, so it is taken as COMPLETED")
	} else if row.fate.Cancel != 0 {
		row.fate.Ending = models.Cancelled
	}
	if row.fate.Cancel != 0 && row.fate.Cancel < j.Submit {
		t.Bad(x.cells["cancel"], errors.New("is before the job's submit time: correct it, or leave it empty"))
	}
	if row.options != (models.Options{}) {
		j.Options = &row.options
	}
	if row.fate.Ending != models.Completed || row.fate.Cancel != 0 || row.fate.Earlier != nil {
		j.Fate = &row.fate
	}
	x.readTraining(j)
	rec := &row.record
	if rec.Replayable = !row.unreplayable; row.runs != "" {
		var err error
		if rec.Runs, err = parseRuns(j, row.runs); err != nil {
			t.Bad(x.cells[runsColumn], err)
		}
	} else if rec.Runs = format.PlainRecord(j, wait).Runs; rec.Runs != nil {
		rec.Runs[0].Nodes = row.nodeList
	}
	return rec
}

// set fills x from a job that is to be written.
func (x *extras) set(j *models.Job, rec *format.Record) {
	*x = extras{record: *rec, unreplayable: !rec.Replayable}
	if j.Options != nil {
		x.options = *j.Options
	}
	if j.Training != nil {
		x.training = *j.Training
	}
	if j.Fate != nil {
		if x.fate, x.state = *j.Fate, j.Fate.Ending.String(); x.fate.Ending == models.Unended && x.fate.Cancel != 0 {
			x.state = "PENDING"
		}
	}
	if len(rec.Runs) == 0 {
		return
	}
	if x.nodeList = rec.Runs[0].Nodes; !format.IsPlain(j, rec.Runs[0]) || len(rec.Runs) > 1 {
		x.runs = runsText(j, rec.Runs)
	}
}
