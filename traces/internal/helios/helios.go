// Package helios reads SenseTime's Helios job logs (Hu et al., SC 2021), in
// their own layout and in the one that the Lucid simulator derived from it.
package helios

import (
	"time"

	"dryrack.example/dryrack/internal/table"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

// Matches reports whether h is a Helios header. Acme's logs look alike but have
// no vc, and their durations mean something else.
func Matches(h *table.Header) bool { return h.Has("vc", "gpu_num", "submit_time") }

// Read reads the table below h. A job runs for as long as it did, whatever its final state.
func Read(r *format.Reading, h table.Header) error {
	t := table.Open(r.File, h, r.Style)
	id, user, vc := t.Column("job_id"), t.Column("user"), t.Column("vc")
	gpus, cpus, nodes := t.Column("gpu_num"), t.Column("cpu_num"), t.Column("node_num")
	submit := t.TimeColumn("submit_time")
	t.Require(gpus)
	t.Require(submit)
	recorded := h.Has("start_time", "end_time")
	var start, end, duration table.Column
	if r.Format = "helios"; recorded {
		start, end = t.TimeColumn("start_time"), t.TimeColumn("end_time")
	} else {
		r.Format, duration = "helios-lucid", t.TimeColumn("duration")
		t.Require(duration)
	}
	return r.Rows(t, func(j *models.Job) (time.Duration, string) {
		j.ID, j.User, j.Account = t.Text(id), t.Text(user), t.Text(vc)
		j.Submit, j.GPUs = models.Time(t.Time(submit)), models.GPUs(t.Amount(gpus, int64(models.MaxGPUs)))
		if t.Given(cpus) {
			j.CPUs = models.CPUs(t.Amount(cpus, int64(models.MaxCPUs)))
		}
		if t.Given(nodes) {
			j.Nodes = t.Count(nodes, models.MaxNodes)
		}
		wait := format.NoWait
		switch {
		case !recorded:
			j.Duration = t.Duration(duration)
		case !t.Given(start) || !t.Given(end):
			return wait, "it has no start or no end"
		default:
			began := models.Time(t.Time(start))
			wait, j.Duration = began.Sub(j.Submit), models.Time(t.Time(end)).Sub(began)
		}
		if j.Duration < 0 {
			return wait, "it ends before it starts"
		}
		if j.GPUs == 0 {
			return wait, format.NoGPUs
		}
		return wait, ""
	})
}
