package traces

import (
	"fmt"
	"slices"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/traces/internal/format"
)

// Info describes a trace. Its totals cover the replayable jobs: the runs with a start, an end
// and a length, of which a requeued job has several.
type Info struct {
	Format         string `json:"format"`
	SHA256         string `json:"sha256"`
	Records        int    `json:"records"`
	ReplayableJobs int    `json:"replayable_jobs"`
	// Jobs is how many Trace.Jobs yields, which includes those that never ran or had not ended.
	Jobs    int    `json:"jobs"`
	Skipped []Skip `json:"skipped"`

	GPUSeconds           float64 `json:"gpu_seconds"`
	ProcessorSeconds     float64 `json:"processor_seconds"`
	LargestJobGPUs       float64 `json:"largest_job_gpus"`
	LargestJobProcessors float64 `json:"largest_job_processors"`
	LongestRunSeconds    float64 `json:"longest_run_s"`
	FirstSubmitSeconds   float64 `json:"first_submit_s"`
	LastSubmitSeconds    float64 `json:"last_submit_s"`
	// RecordedMeanWait is nil if the trace records no starts.
	RecordedMeanWait *float64 `json:"recorded_mean_wait_s"`
	JobsWithoutLimit int      `json:"jobs_without_time_limit"`
	JobsOverLimit    int      `json:"jobs_over_time_limit"`

	// Dated says that the trace's times are Unix times. Otherwise Epoch is the Unix time of its zero, or 0.
	Dated bool  `json:"dated"`
	Epoch int64 `json:"epoch_unix_s"`
	// Processors is the size of the machine that the trace states, or 0.
	Processors int `json:"stated_processors"`
	// StatesLimits says that the trace gives time limits at all.
	StatesLimits bool `json:"-"`
	// Anonymized says that its partitions have pseudonyms, which no cluster will know.
	Anonymized bool `json:"-"`
	// Partitions gives the first line that names each partition.
	Partitions map[string]int `json:"-"`
	// LogBegin, unless 0, is the time before which jobs that had ended are missing from the log.
	// LogEnd is the latest moment that the log shows.
	LogBegin models.Time `json:"-"`
	LogEnd   models.Time `json:"-"`
	// Notes say what was ignored or had to be interpreted.
	Notes []string `json:"notes"`
}

// SkippedRecords returns the number of records left out.
func (i *Info) SkippedRecords() (n int) {
	for _, s := range i.Skipped {
		n += s.Count
	}
	return n
}

// Skip counts the records left out for one reason.
type Skip struct {
	Reason    string `json:"reason"`
	Count     int    `json:"count"`
	FirstLine int    `json:"first_line"`
}

func (s Skip) String() string {
	return fmt.Sprintf("Skipped %s (the first at line %d): %s.", quantity.Plural(s.Count, "record"), s.FirstLine, s.Reason)
}

// tally adds up the jobs as they are read.
type tally struct {
	Info
	first, last   models.Time
	waits, waited float64
	lastID        string
	// mixed says that the ids did not always rise, so some may repeat.
	mixed bool
}

// add takes a job that simply ran once.
func (t *tally) add(j *models.Job, wait time.Duration) {
	t.job(j)
	t.run(j.Resources, j.Duration, wait)
	if wait >= 0 {
		t.LogEnd = max(t.LogEnd, j.Submit.Add(wait).Add(j.Duration))
	}
}

func (t *tally) run(held models.Resources, length, wait time.Duration) {
	run := length.Seconds()
	t.ReplayableJobs++
	t.GPUSeconds += float64(held.GPUs.Float() * run) // the conversion forbids a fused multiply-add
	t.ProcessorSeconds += float64(held.CPUs.Float() * run)
	t.LargestJobGPUs, t.LargestJobProcessors = max(t.LargestJobGPUs, held.GPUs.Float()), max(t.LargestJobProcessors, held.CPUs.Float())
	t.LongestRunSeconds = max(t.LongestRunSeconds, run)
	if wait >= 0 {
		t.waits, t.waited = t.waits+1, t.waited+wait.Seconds()
	}
}

func (t *tally) job(j *models.Job) {
	if t.Jobs++; t.Jobs == 1 {
		t.first = j.Submit
	}
	t.first, t.last = min(t.first, j.Submit), max(t.last, j.Submit)
	if j.Limit == 0 {
		t.JobsWithoutLimit++
	} else if j.Duration > j.Limit {
		t.JobsOverLimit++
	}
	t.mixed = t.mixed || len(j.ID) < len(t.lastID) || len(j.ID) == len(t.lastID) && j.ID <= t.lastID
	t.lastID = j.ID
}

// noteRepeats warns of ids that repeat. Hashes are exact enough for that, and small.
func (t *tally) noteRepeats(r *format.Reading, jobs sim.Source) error {
	if !t.mixed {
		return nil
	}
	ids := make([]uint64, t.Jobs)
	for i := range ids {
		j, err := jobs.Next()
		if err != nil {
			return err
		}
		ids[i] = rng.Hash(0, j.ID)
	}
	slices.Sort(ids)
	if repeats := len(ids) - len(slices.Compact(ids)); repeats > 0 {
		r.Notef("%s had the id of an earlier one; each is replayed as a job of its own.", quantity.Plural(repeats, "job"))
	}
	return nil
}

func (t *tally) info(r *format.Reading) Info {
	info := t.Info
	info.FirstSubmitSeconds, info.LastSubmitSeconds = t.first.Seconds(), t.last.Seconds()
	info.Format, info.Records, info.Dated, info.Epoch, info.Processors = r.Format, r.Records, r.Dated, r.Epoch, r.Processors
	info.StatesLimits, info.Anonymized, info.Partitions = r.StatesLimits || t.JobsWithoutLimit < t.Jobs, r.Anonymized, r.Partitions
	info.LogBegin, info.LogEnd = r.LogBegin, max(r.LogEnd, t.LogEnd, t.last)
	info.Skipped, info.Notes = []Skip{}, append([]string{}, r.Notes...)
	for _, s := range r.Skipped {
		info.Skipped = append(info.Skipped, Skip(s))
	}
	for _, s := range r.Remarks {
		info.Notes = append(info.Notes, fmt.Sprintf("%s (%s, the first at line %d).", s.Reason, quantity.Plural(s.Count, "record"), s.FirstLine))
	}
	if t.waits > 0 {
		info.RecordedMeanWait = new(t.waited / t.waits)
	}
	return info
}
