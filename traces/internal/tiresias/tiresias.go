// Package tiresias reads the job tables of the Tiresias simulator (Gu et al., NSDI 2019), and of those that grew
// from it: Chronus (SoCC 2021), Muri (SIGCOMM 2022) and ElasticFlow (ASPLOS 2023).
package tiresias

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/table"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

// Matches reports whether h is such a header.
func Matches(h *table.Header) bool {
	return h.Has("num_gpu", "duration") && (h.Has("submit_time") || h.Has("submission_time"))
}

// Read reads the table below h.
func Read(r *format.Reading, h table.Header) error {
	r.Format = "tiresias-csv"
	t := table.Open(r.File, h, r.Style)
	id, user, gpus, model := t.Column("job_id"), t.Column("user"), t.Column("num_gpu"), t.Column("model_name")
	submit, duration := t.TimeColumn("submit_time"), t.TimeColumn("duration")
	if !submit.Present() && h.Has("submission_time") {
		submit = t.TimeColumn("submission_time")
	}
	deadline, deadlines, bestEffort := t.TimeColumn("deadline"), t.Column("expect_time_list"), t.Column("best_effort")
	t.Require(submit)
	t.Require(duration)
	t.Require(gpus)
	unit := r.Style.TimeUnit
	return r.Rows(t, func(j *models.Job) (time.Duration, string) {
		if r.Records == 1 {
			if !duration.HasUnit() && inMilliseconds(r, &h, t.Numbers(duration)) {
				unit = time.Millisecond
				submit, duration, deadline = submit.Or(int64(unit)), duration.Or(int64(unit)), deadline.Or(int64(unit))
			}
			if unit == time.Millisecond {
				r.Format = "tiresias-csv-ms"
			}
		}
		j.ID, j.User, j.GPUs = t.Name(id), t.Name(user), models.GPUs(t.Amount(gpus, int64(models.MaxGPUs)))
		j.Submit, j.Duration = models.Time(t.Time(submit)), t.Duration(duration)
		format.Label(j, t.Text(model))
		switch {
		case t.Given(bestEffort) && strings.Trim(t.Text(bestEffort), "0.,") != "" && !strings.EqualFold(t.Text(bestEffort), "false"):
		case t.Given(deadlines):
			readDeadlines(r, t, deadlines, j, cmp.Or(unit, time.Second))
		case t.Given(deadline) && !strings.HasPrefix(t.Text(deadline), "-"):
			if at := models.Time(t.Time(deadline)); at > j.Submit {
				_ = format.Deadline(j, min(at.Sub(j.Submit), 1<<61).Seconds()) // 73 years are within its range
			} else {
				r.Remark(t.Line(), "The deadline is not after the submission, so the job has none")
			}
		}
		return format.NoWait, format.UnlessGPUs(j, "")
	})
}

// inMilliseconds guesses the unit of these durations, in rising order, which no such file states.
func inMilliseconds(r *format.Reading, h *table.Header, durations []float64) bool {
	const override = "--time-unit s overrides that"
	const day = 24 * 3600
	if len(durations) == 0 {
		durations = []float64{0}
	}
	switch longest := durations[len(durations)-1]; {
	case h.Has("resource_time_0"):
		r.Guessf("Times are guessed to be milliseconds, since the columns are those of Muri: %s.", override)
	case longest > 365*day:
		r.Guessf("Times are guessed to be milliseconds, since in seconds a job would run for %s: %s.", quantity.Roughly(longest), override)
	case longest > 60*day || durations[len(durations)/2] > day:
		r.Guessf("Times are guessed to be seconds, although the median job then runs for %s and the longest for %s: --time-unit ms overrides that.",
			quantity.Roughly(durations[len(durations)/2]), quantity.Roughly(longest))
		return false
	default:
		return false
	}
	return true
}

// readDeadlines reads Chronus's list, such as "159-189-229", whose times count from the submission.
func readDeadlines(r *format.Reading, t *table.Table, c table.Column, j *models.Job, unit time.Duration) {
	first, _, several := strings.Cut(t.Text(c), "-")
	if several {
		r.Remark(t.Line(), "Of several deadlines with falling rewards, the first is taken")
	}
	d, err := quantity.Duration(first, unit)
	if err != nil && len(first) > 0 && !several {
		d, err = t.Duration(c.Or(int64(unit))), nil
	}
	if err != nil || format.Deadline(j, d.Seconds()) != nil {
		t.Bad(c, errors.New("is not a list of deadlines: write times from the submission, like 159-189"))
	}
}
