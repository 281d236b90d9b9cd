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

// mostRecords is the most that one trace may have.
const mostRecords = 1_000_000_000

// NoWait stands for a wait that the trace does not record.
const NoWait time.Duration = -1

// The usual reasons to skip a record.
const (
	NoRunTime = "its run time is zero"
	NoGPUs    = "it uses no GPU"
	NotWhole  = "it has no start or no end"
)

// Reading is one trace being read.
type Reading struct {
	File  *textfile.File
	Style table.Style
	// Requested sizes SWF jobs by the processors they asked for, not those they got.
	Requested bool
	// GPUUnit is the thousandths of a GPU that a 1 in the trace stands for, or 0 if the user has not said.
	GPUUnit int64
	// DurationFrom is "start" or "submit", or empty if the user has not said.
	DurationFrom string
	// CPUJobs keeps the jobs without GPUs of a GPU cluster's trace.
	CPUJobs bool
	// WantsStates asks for the jobs' final states, where a replay does without them.
	WantsStates bool
	// Submissions, unless nil, are those of another table, by job.
	Submissions map[string]Submission
	// Add takes a job that can be replayed, with its recorded wait.
	Add func(j *models.Job, wait time.Duration) error
	// Keep takes a job of which the trace records more. It leaves the totals to Count, which takes one run.
	Keep  func(j *models.Job, rec *Record) error
	Count func(held models.Resources, run, wait time.Duration)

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
	// Partitions gives the first line that names each partition.
	Partitions map[string]int
	// These are as in traces.Info.
	StatesLimits, Anonymized bool
	LogBegin, LogEnd         models.Time
	// Generated says that package synth made the jobs.
	Generated bool
	// Modelled says that the run times come from a model of the jobs.
	Modelled bool
	// Untimed is what a table that holds no jobs shows all the same.
	Untimed struct {
		GPUs        models.GPUs
		First, Last models.Time
	}
	// Heeded names the options that the reader went by, as their flags do.
	Heeded []string
	// Guesses say which units had to be guessed.
	Guesses []string
	// Remarks count the records of which something had to be interpreted or ignored.
	Remarks []Skip
}

// Submission says who submitted a job, and when.
type Submission struct {
	User string
	At   models.Time
}

// Skip counts the records left out for one reason.
type Skip struct {
	Reason    string
	Count     int
	FirstLine int
}

// Skip counts the record at line as left out.
func (r *Reading) Skip(line int, reason string) { r.Skipped = Counted(r.Skipped, line, reason) }

// Remark counts the record at line under a sentence, which has no full stop.
func (r *Reading) Remark(line int, sentence string) { r.Remarks = Counted(r.Remarks, line, sentence) }

// Counted returns list with one more for reason.
func Counted(list []Skip, line int, reason string) []Skip {
	for i := range list {
		if s := &list[i]; s.Reason == reason {
			s.Count, s.FirstLine = s.Count+1, min(s.FirstLine, line)
			return list
		}
	}
	return append(list, Skip{reason, 1, line})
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
	return r.Finish(t)
}

// Finish notes what was ignored of a table that has been read, and returns its error.
func (r *Reading) Finish(t *table.Table) error {
	r.Ignored(t.Unused(), t.Asides())
	if r.Dated = t.Dated(); t.DayNumbers() {
		r.Guessf("The times are guessed to be a spreadsheet's numbers of days: --time-unit s overrides that.")
	}
	r.Heed("time-unit")
	return t.Err()
}

// Ignored notes the columns that were not read, and the number of lines that were no records.
func (r *Reading) Ignored(columns []string, lines int) {
	const mostNamed = 20
	if n := len(columns); n > mostNamed {
		r.Notef("Ignored %d columns: %s and %d more.", n, strings.Join(columns[:mostNamed], ", "), n-mostNamed)
	} else if n > 0 {
		r.Notef("Ignored %s: %s.", quantity.Plural(n, "column"), strings.Join(columns, ", "))
	}
	if lines > 0 {
		r.Notef("Passed over %s of titles, comments, repeated headers or totals.", quantity.Plural(lines, "line"))
	}
}

// Take adds the latest record's job, or counts it as skipped.
func (r *Reading) Take(j *models.Job, line int, wait time.Duration, skip string) error {
	if ok, err := r.Admit(j, line, skip); !ok {
		return err
	}
	return r.Add(j, wait)
}

// Admit readies the job at line for Add or Keep, or counts it as skipped.
func (r *Reading) Admit(j *models.Job, line int, skip string) (bool, error) {
	if r.Records > mostRecords {
		return false, r.File.Errorf(line, "the trace has over %s records, which is the most: split it", quantity.Commas(mostRecords))
	}
	if skip == NoGPUs && r.CPUJobs && j.CPUs > 0 {
		skip = ""
	}
	if skip == "" && j.Duration == 0 {
		skip = NoRunTime
	}
	if skip != "" {
		r.Skip(line, skip)
		return false, nil
	}
	if j.Submit.Add(j.Duration) == models.Never {
		return false, r.File.Errorf(line, "submit time %s and run time %.0f s end past the clock's 292 years: check their units", j.Submit, j.Duration.Seconds())
	}
	if j.ID == "" {
		j.ID = strconv.Itoa(r.Records)
	}
	if j.Partition != "" {
		r.notePartitions(j.Partition, line)
	}
	return true, nil
}

func (r *Reading) notePartitions(list string, line int) {
	for name := range strings.SplitSeq(list, ",") {
		if first, seen := r.Partitions[name]; !seen || line < first {
			r.Partitions[strings.Clone(name)] = line
		}
	}
}
