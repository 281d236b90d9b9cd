// Package traces reads job traces: it tells the format, counts what it skips,
// and gives the jobs in order of submission. docs/traces.md describes the formats.
package traces

import (
	"fmt"
	"io"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/dates"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/traces/internal/format"
	"dryrack.example/dryrack/traces/internal/native"
	"dryrack.example/dryrack/traces/internal/spool"
)

// Options settle what a file does not say. The zero value suits most files.
type Options struct {
	// Format is one of Formats. Empty detects it.
	Format string `json:"format,omitempty"`
	// Timezone, such as "Europe/Stockholm", is that of dates without one. Empty is UTC.
	Timezone string `json:"timezone,omitempty"`
	// DateOrder is "dmy" or "mdy".
	DateOrder string `json:"date_order,omitempty"`
	// Decimal is "point" or "comma".
	Decimal string `json:"decimal,omitempty"`
	// SWFSize is "allocated" (the default) or "requested".
	SWFSize string `json:"swf_size,omitempty"`
}

// Check returns an error if an option has a value that is not among its choices.
func (o Options) Check() error { return o.apply(&format.Reading{}) }

func (o Options) apply(r *format.Reading) (err error) {
	choose := func(kind, value string, choices ...string) int {
		for i, choice := range choices {
			if strings.EqualFold(value, choice) {
				return i + 1
			}
		}
		if value != "" && err == nil {
			err = suggest.Unknown(kind, value, choices)
		}
		return 0
	}
	if o.Timezone != "" {
		r.Style.Dates.Zone, err = time.LoadLocation(o.Timezone)
		if err != nil || o.Timezone == "Local" { // the same scenario must give the same result anywhere
			err = fmt.Errorf("unknown time zone %q: write a name such as UTC, Europe/Stockholm or America/Los_Angeles", o.Timezone)
		}
	}
	choose("format", familyOf(o.Format), Formats()...)
	r.Style.Dates.Order = [...]dates.Order{dates.Unknown, dates.DayFirst, dates.MonthFirst}[choose("date order", o.DateOrder, "dmy", "mdy")]
	r.Style.Decimal = [...]byte{0, '.', ','}[choose("decimal mark", o.Decimal, "point", "comma")]
	r.Requested = choose("SWF size", o.SWFSize, "allocated", "requested") == 2
	return err
}

// Trace is a trace that has been read and checked. Close it after use.
type Trace struct {
	Info        Info
	spool       *spool.Spool
	first, last models.Time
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

func (t *Trace) read(f *textfile.File, options Options) (err error) {
	var totals tally
	r := &format.Reading{File: f, Partitions: map[string]int{}, Count: totals.run}
	r.Add = func(j *models.Job, wait time.Duration) error {
		totals.add(j, wait)
		return t.spool.Add(j, wait)
	}
	r.Keep = func(j *models.Job, rec *Record) error {
		totals.job(j)
		totals.LogEnd = max(totals.LogEnd, rec.End())
		t.awaited.collect(j)
		return t.spool.Keep(j, rec)
	}
	if err := options.apply(r); err != nil {
		return err
	}
	if err := readAs(familyOf(options.Format), r); err != nil {
		return err
	}
	t.spool.Sort()
	if err := totals.noteRepeats(r, t.Jobs()); err != nil {
		return err
	}
	if err := t.awaited.noteAbsent(r, t.spool.Jobs()); err != nil {
		return err
	}
	if options.Timezone != "" && !r.Dated {
		r.Notef("The time zone is ignored: the trace has no dates.")
	}
	if options.SWFSize != "" && r.Format != "swf" {
		r.Notef("The SWF size is ignored: the trace is not SWF.")
	}
	t.Info, t.first, t.last, t.generated = totals.info(r), totals.first, totals.last, r.Generated
	t.Info.SHA256, err = f.SHA256()
	return err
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

// WriteGenerated writes jobs from package synth as a native trace, marked as generated.
func WriteGenerated(to io.Writer, jobs sim.Source) error { return native.WriteGenerated(to, jobs) }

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
