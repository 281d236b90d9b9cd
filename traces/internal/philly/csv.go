// Package philly reads Microsoft's Philly job log (Jeon et al., USENIX ATC 2019):
// the original JSON, and the JSON and CSV that others derived from it.
package philly

import (
	"time"

	"dryrack.example/dryrack/internal/table"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

// Matches reports whether h is the header of the derived CSV.
func Matches(h *table.Header) bool { return h.Has("timestamp", "duration", "num_gpus") }

// Read reads the table below h. It has no job ids, so jobs get their row numbers.
func Read(r *format.Reading, h table.Header) error {
	r.Format = "philly-csv"
	t := table.Open(r.File, h, r.Style)
	submit, duration, gpus, vc := t.TimeColumn("timestamp"), t.TimeColumn("duration"), t.Column("num_gpus"), t.Column("cluster")
	t.Column("gpu_time") // the product of two others, so not worth reporting as ignored
	t.Require(submit)
	t.Require(duration)
	t.Require(gpus)
	return r.Rows(t, func(j *models.Job) (time.Duration, string) {
		j.Account, j.Submit, j.Duration = t.Name(vc), models.Time(t.Time(submit)), t.Duration(duration)
		if j.GPUs = models.GPUs(t.Amount(gpus, int64(models.MaxGPUs))); j.GPUs == 0 {
			return format.NoWait, format.NoGPUs
		}
		return format.NoWait, ""
	})
}
