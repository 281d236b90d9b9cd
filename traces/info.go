package traces

import (
	"encoding/json"
	"fmt"
	"slices"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

// Info describes a trace. Its totals cover the replayable jobs: the runs with a start, an end
// and a length, of which a requeued job has several.
type Info struct {
	Format  string `json:"format"`
	SHA256  string `json:"sha256"`
	Records int    `json:"records"`
	Skipped []Skip `json:"skipped"`
	// LeftOut is the number of jobs outside the window or the filter.
	LeftOut int `json:"left_out_jobs"`
	// Jobs is how many Trace.Jobs yields, which includes those that never ran or had not ended.
	Jobs           int `json:"jobs"`
	ReplayableJobs int `json:"replayable_jobs"`

	GPUSeconds           float64 `json:"gpu_seconds"`
	ProcessorSeconds     float64 `json:"processor_seconds"`
	LargestJobGPUs       float64 `json:"largest_job_gpus"`
	LargestJobProcessors float64 `json:"largest_job_processors"`
	LongestRunSeconds    float64 `json:"longest_run_s"`
	// GPUsRequested and Steps are sums over the jobs, or over the rows of a table without times.
	GPUsRequested float64 `json:"total_gpus_requested"`
	Steps         float64 `json:"total_steps"`
	// Modelled says that the trace has no run times, so those here come from a model. Its JSON gives them other keys.
	Modelled           bool    `json:"run_times_modelled"`
	FirstSubmitSeconds float64 `json:"first_submit_s"`
	LastSubmitSeconds  float64 `json:"last_submit_s"`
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
	// Trains says that some job has a Training.
	Trains bool `json:"-"`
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
	// Guesses say which units had to be guessed. They are among the notes too.
	Guesses []string `json:"guesses"`
	// Changes say what the window, the filter and the load scale did.
	Changes []string `json:"selection"`
	// JobTableSHA256 is the hash of Options.JobTable.
	JobTableSHA256 string `json:"-"`
}

// MarshalJSON implements json.Marshaler. It keeps modelled run times from passing for recorded ones.
func (i Info) MarshalJSON() ([]byte, error) {
	type plain Info
	if !i.Modelled {
		return json.Marshal(plain(i))
	}
	return json.Marshal(struct {
		plain
		GPUSeconds         *float64 `json:"gpu_seconds"`
		LongestRun         *float64 `json:"longest_run_s"`
		ModelledGPUSeconds float64  `json:"modelled_gpu_seconds"`
		ModelledLongestRun float64  `json:"modelled_longest_run_s"`
	}{plain(i), nil, nil, i.GPUSeconds, i.LongestRunSeconds})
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

// describe fills in the description of a trace that has just been read, but for its notes.
func (t *Trace) describe(r *format.Reading) {
	t.takeTotals()
	info := &t.Info
	info.Format, info.Records, info.Dated, info.Epoch, info.Processors = r.Format, r.Records, r.Dated, r.Epoch, r.Processors
	info.StatesLimits, info.Anonymized, info.Partitions = r.StatesLimits || info.JobsWithoutLimit < info.Jobs, r.Anonymized, r.Partitions
	info.LogBegin, info.LogEnd = r.LogBegin, max(r.LogEnd, t.totals.logEnd, t.last)
	if info.Modelled, info.Changes, t.generated = r.Modelled, []string{}, r.Generated; info.Jobs == 0 {
		info.GPUsRequested = r.Untimed.GPUs.Float()
		info.FirstSubmitSeconds, info.LastSubmitSeconds = r.Untimed.First.Seconds(), r.Untimed.Last.Seconds()
	}
}

func (i *Info) takeNotes(r *format.Reading) {
	i.Skipped, i.Guesses = []Skip{}, append([]string{}, r.Guesses...)
	i.Notes = append(slices.Clone(i.Guesses), r.Notes...)
	for _, s := range r.Skipped {
		i.Skipped = append(i.Skipped, Skip(s))
	}
	for _, s := range r.Remarks {
		i.Notes = append(i.Notes, fmt.Sprintf("%s (%s, the first at line %d).", s.Reason, quantity.Plural(s.Count, "record"), s.FirstLine))
	}
}
