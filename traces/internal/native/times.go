package native

import (
	"errors"
	"time"

	"dryrack.example/dryrack/internal/table"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

// times are the columns that say when a job ran. Only a mapped table has an end or a wait.
type times struct {
	submit, start, duration, end, wait table.Column
	mapped, ends, waits                bool
}

func findTimes(t *table.Table, m Mapping) *times {
	c := &times{submit: t.TimeColumn("submit"), start: t.TimeColumn("start"), mapped: m != nil}
	t.Require(c.submit)
	if !m.has("end") || m.has("duration") {
		c.duration = t.TimeColumn("duration")
	}
	if c.waits = m.has("wait"); c.waits {
		c.wait = t.TimeColumn("wait")
	}
	if c.ends = c.mapped && !m.has("duration") && (m.has("end") || !c.duration.Present()); c.ends {
		c.end = t.TimeColumn("end")
	}
	switch {
	case c.ends && !c.end.Present():
		t.Fail("no column gives the run time: add duration=COLUMN to the map, or start=COLUMN,end=COLUMN")
	case c.ends && !c.waits && !c.start.Present():
		t.Fail("an end gives the run time only with a start: add start=COLUMN or wait=COLUMN to the map")
	case !c.ends:
		t.Require(c.duration)
	}
	return c
}

// read sets j's submit time and run time. It returns its wait, or a reason to skip it.
func (c *times) read(t *table.Table, j *models.Job) (wait time.Duration, skip string) {
	j.Submit, wait = models.Time(t.Time(c.submit)), format.NoWait
	if c.waits && t.Given(c.wait) {
		wait = t.Duration(c.wait)
	} else if t.Given(c.start) {
		if wait = models.Time(t.TimeAfter(c.start, int64(j.Submit))).Sub(j.Submit); wait < 0 && wait > -time.Hour && t.Dated() {
			t.Bad(c.start, errors.New("is before the job's submit time: if the clocks went back for daylight saving, pass --timezone; otherwise correct it"))
		} else if wait < 0 {
			t.Bad(c.start, errors.New("is before the job's submit time: correct it, or leave it empty"))
		}
	}
	switch start := j.Submit.Add(max(wait, 0)); {
	case !c.ends && c.mapped && !t.Given(c.duration):
		return wait, "it has no run time"
	case !c.ends:
		j.Duration = t.Duration(c.duration)
	case wait < 0 || !t.Given(c.end):
		return wait, format.NotWhole
	default:
		if j.Duration = models.Time(t.TimeAfter(c.end, int64(start))).Sub(start); j.Duration < 0 {
			return wait, format.Backwards(start, -j.Duration, t.Dated())
		}
	}
	return wait, ""
}
