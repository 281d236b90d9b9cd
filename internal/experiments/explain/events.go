package explain

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/runfiles"
	"dryrack.example/dryrack/sim"
)

// story follows one job through a run's events, up to its first start.
type story struct {
	*findings.Explanation
	// since is the time up to which the wait has been booked, and until its end.
	since, until                  results.Figure
	cause, reason, detail, behind string

	reasons, causes, ahead, reserved totals
	// ofPeriod and aheadInPeriod are for the last of Periods.
	ofPeriod, aheadInPeriod totals
}

// Events adds to x what a full record says of its job.
func Events(events io.Reader, name string, x *findings.Explanation) error {
	s := &story{Explanation: x, since: x.Submit, until: x.Submit + x.Wait, reasons: totals{}, causes: totals{}, ahead: totals{}, reserved: totals{}}
	before := sim.BeforeRun.String()
	if at := slices.IndexFunc(x.Causes, func(c findings.Reason) bool { return c.Reason == before }); at >= 0 {
		s.cause, s.reason = before, before
		s.book(x.Submit + x.Causes[at].Seconds)
	}
	s.cause, s.reason = sim.SchedulerCycle.String(), "None"
	err := scan(events, name, func(r *row) {
		if r.text("job_id") == x.JobID {
			s.book(r.figure("time"))
			s.take(r)
		}
	})
	s.book(s.until)
	x.Detailed, x.Reasons, x.Causes = true, s.reasons.list(), s.causes.list()
	for _, job := range s.ahead.list() {
		if len(x.Ahead) < mostObstacles {
			x.Ahead = append(x.Ahead, findings.Obstacle{JobID: job.Reason, Seconds: job.Seconds, Reserved: s.reserved[job.Reason]})
		}
	}
	return err
}

func (s *story) take(r *row) {
	now, name := r.figure("time"), r.text("reason")
	switch kind := sim.NoteKind(r.text("event")); {
	case kind == sim.NoteStopped:
		s.Stops = append(s.Stops, findings.Stop{At: now, Reason: name, By: r.text("other_job_id")})
	case now > s.until:
	case kind == runfiles.Waiting:
		s.cause = name
	case kind == sim.NoteReason:
		s.reason, s.detail, s.behind = name, r.text("text"), r.text("other_job_id")
	case kind == sim.NoteStarted:
		s.StartedBy = cmp.Or(s.StartedBy, name)
	case kind == sim.NotePriority:
		p := findings.Priority{At: now, Value: int64(r.figure("reason")), Parts: map[string]int64{}}
		for word := range strings.FieldsSeq(r.text("text")) {
			part, points, _ := strings.Cut(word, "=")
			p.Parts[part], _ = strconv.ParseInt(points, 10, 64) // another policy's words count as 0
		}
		s.Priorities = append(slices.DeleteFunc(s.Priorities, func(o findings.Priority) bool { return o.At == now }), p)
	case kind == runfiles.Reserved:
		if s.Plans++; s.Plans == 1 {
			s.FirstPlannedStart = r.figure("planned_start")
		}
	}
}

// book gives the time up to now to the reasons that hold.
func (s *story) book(now results.Figure) {
	seconds := min(now, s.until) - s.since
	if !(seconds > 0) { // or unknown
		return
	}
	if n := len(s.Periods); n == 0 || s.Periods[n-1].Reason != s.reason || s.Periods[n-1].Detail != s.detail {
		s.Periods = append(s.Periods, findings.Period{Start: s.since, Reason: s.reason, Detail: s.detail})
		s.ofPeriod, s.aheadInPeriod = totals{}, totals{}
	}
	p := &s.Periods[len(s.Periods)-1]
	s.since, p.Seconds = min(now, s.until), p.Seconds+seconds
	s.reasons[s.reason] += seconds
	s.causes[s.cause] += seconds
	s.ofPeriod[s.cause] += seconds
	if p.Causes = s.ofPeriod.list(); s.behind == "" {
		return
	}
	s.ahead[s.behind] += seconds
	if s.aheadInPeriod[s.behind] += seconds; s.aheadInPeriod[s.behind] > s.aheadInPeriod[p.Behind] {
		p.Behind = s.behind
	}
	if s.cause == sim.Reservation.String() {
		s.reserved[s.behind] += seconds
	}
}
