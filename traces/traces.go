// Package traces reads job traces: it tells the format, counts what it skips,
// and gives the jobs in order of submission. docs/traces.md describes the formats.
package traces

import (
	"io"
	"time"

	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/traces/internal/alibaba"
	"dryrack.example/dryrack/traces/internal/format"
	"dryrack.example/dryrack/traces/internal/native"
	"dryrack.example/dryrack/traces/internal/spool"
)

// Trace is a trace that has been read and checked. Close it after use.
type Trace struct {
	Info        Info
	spool       *spool.Spool
	first, last models.Time
	totals      tally
	awaited     awaited
	generated   bool
}

// Load reads the trace at path, or standard input for "-".
func Load(path string, options Options) (*Trace, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	f, err := textfile.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	t := &Trace{spool: spool.New(spool.InMemory)}
	if err := t.read(f, options); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Trace) read(f *textfile.File, options Options) error {
	var clocks clockWatch
	totals := &t.totals
	r := &format.Reading{File: f, Partitions: map[string]int{}, Count: totals.run}
	r.Add = func(j *models.Job, wait time.Duration) error {
		totals.add(j, wait)
		clocks.see(j.Submit, wait)
		return t.spool.Add(j, wait)
	}
	r.Keep = func(j *models.Job, rec *Record) error {
		totals.job(j)
		totals.logEnd = max(totals.logEnd, rec.End())
		clocks.see(j.Submit, format.NoWait)
		t.awaited.collect(j)
		return t.spool.Keep(j, rec)
	}
	p, err := options.apply(r)
	if r.Style.Dates.Seen = &clocks.seen; err == nil && options.JobTable != "" {
		t.Info.JobTableSHA256, err = alibaba.JoinJobs(r, options.JobTable)
	}
	if err == nil {
		err = readAs(p, r)
	}
	if err == nil {
		t.Info.SHA256, err = f.SHA256()
	}
	if err != nil {
		return err
	}
	t.spool.Sort()
	t.describe(r)
	if err := t.narrow(r, p, options); err != nil {
		return err
	}
	if err := totals.noteRepeats(r, t.spool.Jobs()); err != nil {
		return err
	}
	if err := t.awaited.noteAbsent(r, t.spool.Jobs()); err != nil {
		return err
	}
	clocks.note(r)
	options.noteUnheeded(r)
	t.Info.takeNotes(r)
	return t.ScaleLoad(options.LoadScale)
}

// Jobs returns the jobs in order of submission, ties in the file's order or, from sacct, in that of their ids.
// Each call starts again, with new copies.
func (t *Trace) Jobs() sim.Source {
	if len(t.awaited) > 0 {
		return marked{t.spool.Jobs(), t.awaited}
	}
	return t.spool.Jobs()
}

// Span returns the first and the last submit time.
func (t *Trace) Span() (first, last models.Time) { return t.first, t.last }

// Close releases the trace.
func (t *Trace) Close() { t.spool.Close() }

// WriteGenerated writes jobs from package synth as a native trace, marked as generated. Each call of jobs must start again.
func WriteGenerated(to io.Writer, jobs func() sim.Source) error {
	return native.WriteGenerated(to, jobs)
}

// IsGenerated reports whether WriteGenerated wrote the file at path.
func IsGenerated(path string) bool { return native.IsGenerated(headOf(path)) }

// headOf returns the first lines of the file at path, or nil if it cannot be read.
func headOf(path string) []byte {
	f, err := textfile.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	head, err := f.Head()
	if err != nil {
		return nil
	}
	return head
}
