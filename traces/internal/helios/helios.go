// Package helios reads SenseTime's Helios job logs (Hu et al., SC 2021), in their own layout and in the one that
// the Lucid simulator derived from it, and Shanghai AI Lab's Acme logs (Hu et al., NSDI 2024), which follow them.
package helios

import (
	"strings"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/table"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

// Matches reports whether h is a Helios header.
func Matches(h *table.Header) bool { return h.Has("vc", "gpu_num", "submit_time") }

// MatchesAcme reports whether h is an Acme header, if it is not one of Helios.
func MatchesAcme(h *table.Header) bool {
	return h.Has("gpu_num", "submit_time") && (h.Has("duration") || h.Has("start_time", "end_time"))
}

// log has the columns that both have.
type log struct {
	*table.Table
	reading                            *format.Reading
	id, user, gpus, cpus, nodes, state table.Column
	submit, start, end, duration       table.Column
	recorded                           bool
	// stated is the place of the duration that stands beside a start and an end, or -1.
	stated int
}

func open(r *format.Reading, h table.Header) *log {
	t := table.Open(r.File, h, r.Style)
	l := &log{
		Table: t, reading: r, id: t.Column("job_id"), user: t.Column("user"), gpus: t.Column("gpu_num"), cpus: t.Column("cpu_num"),
		nodes: t.Column("node_num"), submit: t.TimeColumn("submit_time"), recorded: h.Has("start_time", "end_time"),
	}
	t.Require(l.gpus)
	t.Require(l.submit)
	if l.recorded {
		l.start, l.end, l.stated = t.TimeColumn("start_time"), t.TimeColumn("end_time"), h.Index("duration")
	} else {
		l.duration = t.TimeColumn("duration")
		t.Require(l.duration)
	}
	if r.Heed("cpu-jobs"); r.WantsStates {
		l.state = t.Column("state")
	}
	return l
}

// read fills in j, which runs for as long as it did, whatever its final state.
func (l *log) read(j *models.Job) (wait time.Duration, skip string) {
	j.ID, j.User = l.Name(l.id), l.Name(l.user)
	j.Submit, j.GPUs = models.Time(l.Time(l.submit)), models.GPUs(l.Amount(l.gpus, int64(models.MaxGPUs)))
	j.CPUs, j.Nodes = format.Amount(l.Table, l.cpus, 1000, models.MaxCPUs), format.Count(l.Table, l.nodes)
	if l.reading.WantsStates && l.state.Present() {
		l.reading.End(j, l.Text(l.state))
	}
	if l.recorded {
		if wait, skip = format.Ran(l.Table, j, l.start, l.end); skip == "" {
			wait = l.checkClocks(j, wait)
		}
		return wait, skip
	}
	j.Duration = l.Duration(l.duration)
	return format.NoWait, ""
}

// checkClocks deals with dates that are an hour off the stated duration, and returns the wait.
func (l *log) checkClocks(j *models.Job, wait time.Duration) time.Duration {
	n, err := quantity.Scaled(l.TextAt(l.stated), int64(time.Second))
	stated := time.Duration(n)
	if err != nil || !l.Dated() || (j.Duration-stated).Abs() != time.Hour || stated == j.Duration+wait {
		return wait
	}
	start := int64(j.Submit.Add(wait))
	switch end := start + int64(j.Duration); {
	case l.TimeAfter(l.end, start+n) == start+n:
		j.Duration = stated
	case l.TimeAfter(l.start, end-n) == end-n:
		j.Duration, wait = stated, wait+time.Hour
	default:
		l.reading.Remark(l.Line(), "end_time minus start_time is an hour off duration, as when clocks change for daylight saving: see --timezone")
	}
	return wait
}

// Read reads the Helios table below h.
func Read(r *format.Reading, h table.Header) error {
	l := open(r, h)
	if r.Format = "helios"; !l.recorded {
		r.Format = "helios-lucid"
	}
	vc := l.Column("vc")
	return r.Rows(l.Table, func(j *models.Job) (time.Duration, string) {
		j.Account = l.Name(vc)
		wait, skip := l.read(j)
		return wait, format.UnlessGPUs(j, skip)
	})
}

// ReadAcme reads the Acme table below h. It goes by the dates where it can, since Kalos counts the wait in its durations.
func ReadAcme(r *format.Reading, h table.Header) error {
	l := open(r, h)
	kind, memory := l.Column("type"), l.SizeColumn("mem_per_pod").Or(1e9)
	var queue table.Column
	if r.Format = "acme"; !l.recorded {
		r.Format, queue = "acme-subset", l.TimeColumn("queue")
	}
	return r.Rows(l.Table, func(j *models.Job) (time.Duration, string) {
		if !l.recorded && queue.Present() && r.Records == 1 {
			l.settleDuration()
		}
		wait, skip := l.read(j)
		j.Memory = format.Memory(l.Table, memory, max(j.Nodes, 1))
		format.Label(j, l.Text(kind))
		switch {
		case l.recorded || !queue.Present():
		case !l.Given(queue):
			skip = "its wait is unknown"
		default:
			if wait = l.Duration(queue); r.DurationFrom == "submit" {
				j.Duration -= wait
			}
			if j.Duration < 0 {
				skip = "its wait is longer than its duration: see --duration-from"
			}
		}
		return wait, format.UnlessGPUs(j, skip)
	})
}

// settleDuration tells the two clusters apart by their ids: those of Seren are Slurm's numbers.
func (l *log) settleDuration() {
	r := l.reading
	if r.Heed("duration-from"); r.DurationFrom != "" {
		return
	}
	if l.Any(l.id, func(id string) bool { return strings.Trim(id, "0123456789.") != "" }) {
		r.DurationFrom = "submit"
		r.Guessf("The durations are guessed to include the wait, as on Acme's Kalos, whose job ids are text too: --duration-from start overrides that.")
	} else {
		r.DurationFrom = "start"
		r.Guessf("The durations are guessed to be run times, as on Acme's Seren; on Kalos they include the wait: --duration-from submit says so.")
	}
}
