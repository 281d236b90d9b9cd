package format

import (
	"cmp"
	"time"

	"dryrack.example/dryrack/models"
)

// Record is what a log says became of a job. It is the answer to a replay, so it is kept apart from the job.
type Record struct {
	// Replayable says that the job has a run with a start, an end and a length.
	Replayable bool
	// Eligible is when nothing but the scheduler held the job back: 0 if the log does not say, Never if that never came.
	Eligible models.Time
	// Runs are the job's attempts that started, in order. There are none if the trace records no start.
	Runs []Run
	// Priority is 0 if the log does not say.
	Priority int64
	// Reason is Slurm's last reason for the job's wait, or empty.
	Reason string
}

// End returns the end of the last run, or 0.
func (r *Record) End() models.Time {
	if len(r.Runs) == 0 {
		return 0
	}
	return r.Runs[len(r.Runs)-1].End
}

// Run is one attempt. For one that was still running, End is when the log was taken.
// A job that changed size has a Run for each size, all but the last Completed.
type Run struct {
	Submit, Start, End models.Time
	// Nodes is a host list, or empty.
	Nodes  string
	Ending models.Ending
	// Held is the run's allocation where that is not the job's Request, and zero otherwise.
	Held models.Resources
}

// PlainRecord is the record of a job of which the trace gives at most the wait.
func PlainRecord(j *models.Job, wait time.Duration) *Record {
	rec := &Record{Replayable: true}
	if wait >= 0 {
		start := j.Submit.Add(wait)
		rec.Runs = []Run{{Submit: j.Submit, Start: start, End: start.Add(j.Duration)}}
		if j.Fate != nil {
			rec.Runs[0].Ending = j.Fate.Ending
		}
	}
	return rec
}

// CountRuns passes each whole run of a job to count, as the readers count them.
func CountRuns(j *models.Job, rec *Record, count func(held models.Resources, run, wait time.Duration)) {
	if !rec.Replayable {
		return
	}
	if len(rec.Runs) > 1 || len(rec.Runs) == 1 && !IsPlain(j, rec.Runs[0]) {
		for _, run := range rec.Runs {
			if run.End > run.Start && (run.Ending != models.Unended || len(rec.Runs) == 1) {
				count(cmp.Or(run.Held, j.Resources), run.End.Sub(run.Start), run.Start.Sub(run.Submit))
			}
		}
		return
	}
	wait := NoWait
	if len(rec.Runs) > 0 {
		wait = rec.Runs[0].Start.Sub(j.Submit)
	}
	for i := 0; j.Fate != nil && i < len(j.Fate.Earlier); i++ {
		count(j.Resources, j.Fate.Earlier[i].Duration, wait)
		wait = NoWait
	}
	count(j.Resources, j.Duration, wait)
}

// IsPlain reports whether run says no more than j's start and its nodes.
func IsPlain(j *models.Job, run Run) bool {
	plain := PlainRecord(j, max(run.Start.Sub(j.Submit), 0)).Runs[0]
	plain.Nodes = run.Nodes
	return run == plain
}
