// Package profiled reads the traces of Gavel (Narayanan et al., OSDI 2020) and Pollux (Qiao et al., OSDI 2021).
// They state each job's work, so its run time comes from package profile.
package profiled

import (
	"math"
	"strconv"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/models/profile"
	"dryrack.example/dryrack/internal/table"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

// MatchesGavel reports whether h is a row in one of Gavel's two layouts, which have no header, and names its columns.
func MatchesGavel(h *table.Header) bool {
	for _, names := range [][]string{
		{"job_type", "command", "step_flag", "needs_data", "steps", "arrival", "gpus"},
		{"job_type", "command", "directory", "step_flag", "needs_data", "steps", "gpus", "weight", "slo", "arrival"},
	} {
		bare, ok := h.Bare(names...)
		if ok && strings.HasPrefix(strings.TrimLeft(h.Names[bare.Index("step_flag")], "' "), "-") &&
			strings.Trim(h.Names[bare.Index("needs_data")], "01., ") == "" && strings.ContainsAny(h.Names[bare.Index("steps")], "0123456789") {
			*h = bare
			return true
		}
	}
	return false
}

// ReadGavel reads the rows from h on. A job's id is its place from 0, as in Gavel.
func ReadGavel(r *format.Reading, h table.Header) error {
	r.Format, r.Modelled = "gavel", true
	t := table.Open(r.File, h, r.Style)
	kind, steps, gpus, submit := t.Column("job_type"), t.Column("steps"), t.Column("gpus"), t.TimeColumn("arrival")
	weight, slo := t.Column("weight"), t.Column("slo")
	for _, name := range []string{"command", "directory", "step_flag", "needs_data"} {
		t.Column(name) // they only tell Gavel how to launch the job
	}
	return r.Rows(t, func(j *models.Job) (time.Duration, string) {
		j.ID, j.Submit = strconv.Itoa(r.Records-1), models.Time(t.Time(submit))
		work := t.Real(steps)
		if work == 0 {
			return format.NoWait, format.NoRunTime
		}
		if skip := describe(t, j, kind, gpus, 0, work); j.Training == nil {
			return format.NoWait, skip
		}
		if t.Given(weight) && t.Real(weight) != 1 {
			j.Training.Weight = t.Real(weight)
		}
		if t.Given(slo) && strings.IndexAny(t.Text(slo), "-−") != 0 {
			r.Remark(t.Line(), "The deadline is read as Gavel reads it: as a multiple of the job's run time, from its submission")
			if err := format.Deadline(j, t.Real(slo)*j.Duration.Seconds()); err != nil {
				t.Bad(slo, err)
			}
		}
		return format.NoWait, ""
	})
}

// MatchesPollux reports whether h is the header of one of Pollux's workloads.
func MatchesPollux(h *table.Header) bool { return h.Has("time", "application", "num_replicas") }

// ReadPollux reads the table below h.
func ReadPollux(r *format.Reading, h table.Header) error {
	r.Format, r.Modelled = "pollux", true
	t := table.Open(r.File, h, r.Style)
	id, submit, application, gpus, batch := t.Column("name"), t.TimeColumn("time"), t.Column("application"), t.Column("num_replicas"), t.Column("batch_size")
	t.Require(submit)
	t.Require(application)
	t.Require(gpus)
	return r.Rows(t, func(j *models.Job) (time.Duration, string) {
		j.ID, j.Submit = t.Name(id), models.Time(t.Time(submit))
		total := 0
		if t.Given(batch) {
			total = t.Count(batch, math.MaxInt32)
		}
		return format.NoWait, describe(t, j, application, gpus, total, 0)
	})
}

// describe gives j its size, its training and its run time, or returns a reason to skip it.
func describe(t *table.Table, j *models.Job, model, gpus table.Column, batch int, steps float64) (skip string) {
	count := t.Count(gpus, models.MaxGPUs.Whole())
	if j.GPUs = models.GPUs(count) * models.GPU; count == 0 {
		return format.NoGPUs
	}
	var err error
	if j.Training, j.Duration, err = profile.Describe(strings.Join(strings.Fields(t.Text(model)), " "), batch, count, steps); err != nil {
		t.Fail("%w", err)
	}
	return ""
}
