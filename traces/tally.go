package traces

import (
	"slices"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
	"dryrack.example/dryrack/traces/internal/spool"
)

// tally adds up the jobs as they are read.
type tally struct {
	Info
	first, last, logEnd models.Time
	gpus                int64
	waits, waited       float64
	lastID              string
	// mixed says that the ids did not always rise, so some may repeat.
	mixed bool
}

// add takes a job that simply ran once.
func (t *tally) add(j *models.Job, wait time.Duration) {
	t.job(j)
	t.run(j.Resources, j.Duration, wait)
	if wait >= 0 {
		t.logEnd = max(t.logEnd, j.Submit.Add(wait).Add(j.Duration))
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
	if t.gpus += int64(j.GPUs); j.Training != nil {
		t.Steps, t.Trains = t.Steps+j.Training.Steps, true
	}
	if j.Limit == 0 {
		t.JobsWithoutLimit++
	} else if j.Duration > j.Limit {
		t.JobsOverLimit++
	}
	t.mixed = t.mixed || len(j.ID) < len(t.lastID) || len(j.ID) == len(t.lastID) && j.ID <= t.lastID
	t.lastID = j.ID
}

// noteRepeats warns of ids that repeat. Hashes are exact enough for that, and small.
func (t *tally) noteRepeats(r *format.Reading, jobs *spool.Cursor) error {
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
		jobs.Reuse(j)
	}
	slices.Sort(ids)
	if repeats := len(ids) - len(slices.Compact(ids)); repeats > 0 {
		r.Notef("%s had the id of an earlier one; each is replayed as a job of its own.", quantity.Plural(repeats, "job"))
	}
	return nil
}

// takeTotals copies the tally into the description.
func (t *Trace) takeTotals() {
	info, sum := &t.Info, &t.totals
	t.first, t.last = sum.first, sum.last
	info.Jobs, info.ReplayableJobs, info.JobsWithoutLimit, info.JobsOverLimit = sum.Jobs, sum.ReplayableJobs, sum.JobsWithoutLimit, sum.JobsOverLimit
	info.GPUSeconds, info.ProcessorSeconds, info.LongestRunSeconds = sum.GPUSeconds, sum.ProcessorSeconds, sum.LongestRunSeconds
	info.LargestJobGPUs, info.LargestJobProcessors = sum.LargestJobGPUs, sum.LargestJobProcessors
	info.GPUsRequested, info.Steps, info.Trains = models.GPUs(sum.gpus).Float(), sum.Steps, sum.Trains
	info.FirstSubmitSeconds, info.LastSubmitSeconds = t.first.Seconds(), t.last.Seconds()
	if info.RecordedMeanWait = nil; sum.waits > 0 {
		info.RecordedMeanWait = new(sum.waited / sum.waits)
	}
}
