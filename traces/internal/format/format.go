// Package format is what every trace reader is given, and gives back.
package format

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/table"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
)

// NoWait stands for a wait that the trace does not record.
const NoWait time.Duration = -1

// The usual reasons to skip a record.
const (
	NoRunTime = "its run time is zero"
	NoGPUs    = "it uses no GPU"
)

// Reading is one trace being read.
type Reading struct {
	File  *textfile.File
	Style table.Style
	// Requested sizes SWF jobs by the processors they asked for, not those they got.
	Requested bool
	// Add takes a job that can be replayed, with its recorded wait.
	Add func(j *models.Job, wait time.Duration) error

	// The rest is filled in by the reader.

	Format  string
	Records int
	Skipped []Skip
	Notes   []string
	// Dated says that times are Unix times. Otherwise Epoch is the Unix time of zero, if known.
	Dated bool
	Epoch int64
	// Processors is the size of the machine, if the trace states it.
	Processors int
}

// Skip counts the records left out for one reason.
type Skip struct {
	Reason    string
	Count     int
	FirstLine int
}

// Skip counts the record at line as left out.
func (r *Reading) Skip(line int, reason string) {
	for i := range r.Skipped {
		if r.Skipped[i].Reason == reason {
			r.Skipped[i].Count++
			return
		}
	}
	r.Skipped = append(r.Skipped, Skip{reason, 1, line})
}

// Notef adds a remark for the user.
func (r *Reading) Notef(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// Rows reads every row of t. The function fills in a job and returns its
// recorded wait, or a reason to skip it. A job without an id gets its row's number.
func (r *Reading) Rows(t *table.Table, read func(j *models.Job) (wait time.Duration, skip string)) error {
	var j models.Job
	for t.Next() {
		r.Records++
		j = models.Job{}
		wait, skip := read(&j)
		if t.Err() != nil {
			break
		}
		if err := r.Take(&j, t.Line(), wait, skip); err != nil {
			return err
		}
	}
	if unused := t.Unused(); len(unused) > 0 {
		r.Notef("Ignored %s: %s.", quantity.Plural(len(unused), "column"), strings.Join(unused, ", "))
	}
	if t.Asides() > 0 {
		r.Notef("Passed over %s of titles, comments, repeated headers or totals.", quantity.Plural(t.Asides(), "line"))
	}
	r.Dated = t.Dated()
	return t.Err()
}

// Take adds the latest record's job, or counts it as skipped.
func (r *Reading) Take(j *models.Job, line int, wait time.Duration, skip string) error {
	if skip == "" && j.Duration == 0 {
		skip = NoRunTime
	}
	if skip != "" {
		r.Skip(line, skip)
		return nil
	}
	if j.Submit.Add(j.Duration) == models.Never {
		return r.File.Errorf(line, "submit time %s and run time %.0f s end past the clock's 292 years: check their units", j.Submit, j.Duration.Seconds())
	}
	if j.ID == "" {
		j.ID = strconv.Itoa(r.Records)
	}
	return r.Add(j, wait)
}
