package sacct

import (
	"errors"
	"strings"
	"time"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

// moment reads a time that follows earlier, or 0 for none. second is its other reading in an hour that the clocks repeat, or else the same.
func (p *parser) moment(f field, earlier models.Time) (t, second models.Time) {
	parser := &p.Style.Dates
	t, err := parseMoment(p.values[f], parser)
	if err != nil {
		if n, problem := parser.ParseDayNumber(p.values[f]); problem == nil {
			t, err = models.Time(n), nil
		}
	}
	if err == nil && t.Seconds() > noValue {
		err = errors.New("is too far in the future: mend or remove the row")
	}
	if err != nil {
		p.bad(f, err)
	}
	return models.Time(parser.NotBefore(int64(t), int64(earlier))), models.Time(parser.Second(int64(t)))
}

// submitted reads Submit, which rises with the job's number except where a job was requeued.
func (p *parser) submitted(id jobID) models.Time {
	var earlier models.Time
	if id.number > p.lastNumber {
		earlier = p.lastSubmit
	}
	t, _ := p.moment(fieldSubmit, earlier)
	if t == 0 {
		p.bad(fieldSubmit, errors.New("is no time, and every job needs one: mend or remove the row"))
	}
	if p.repeats++; id.number != p.lastNumber {
		p.lastNumber, p.lastSubmit, p.repeats = id.number, t, 1
	}
	return t
}

// startAndEnd reads those two, with elapsed to settle what their dates leave open.
func (p *parser) startAndEnd(submit models.Time, elapsed time.Duration) (start, end models.Time) {
	start, secondStart := p.moment(fieldStart, submit)
	end, secondEnd := p.moment(fieldEnd, start)
	if start == 0 || end == 0 || elapsed == 0 || end.Sub(start) == elapsed {
		return start, end
	}
	for _, other := range [][2]models.Time{{start, secondEnd}, {secondStart, end}} {
		if other[1].Sub(other[0]) == elapsed {
			return other[0], other[1]
		}
	}
	if (end.Sub(start)-elapsed).Abs() < time.Minute && strings.Count(p.values[fieldEnd], ":") == 1 {
		p.remark("The dates have no seconds, as when a spreadsheet saves them, so waits are good to a minute and Elapsed gives the run time")
		end = start.Add(elapsed)
	}
	return start, end
}

// timeRun works out whether and when the job ran. Any two of Start, End and Elapsed will do, or the last alone.
func (p *parser) timeRun(w *row) (skip string) {
	elapsed := p.span(fieldElapsed, fieldElapsedRaw, time.Second)
	if elapsed == models.Unlimited {
		elapsed = 0
	}
	w.start, w.end = p.startAndEnd(w.submit, elapsed)
	p.setState(w, elapsed)
	// Slurm gives a job that it cancels in the queue a Start equal to its End, or none.
	gotNodes := w.nodes != "" || p.values[fieldAllocTRES] != "" || !p.has(fieldNodeList, fieldAllocTRES) && w.ending != models.Cancelled
	switch {
	case w.phase == pending: // any Start is a forecast
		w.start, w.end = 0, 0
	case !p.has(fieldStart):
		if w.started = elapsed > 0 || gotNodes; w.started && w.end != 0 {
			w.start = max(w.end-models.Time(elapsed), 1)
		}
	case w.start != 0:
		if !p.has(fieldEnd) && w.phase != running {
			w.end = w.start.Add(elapsed)
		}
		w.started = w.end != w.start || gotNodes
	}
	if !w.started {
		w.start = 0
		return ""
	}
	w.length, w.whole = elapsed, !p.has(fieldStart) && w.phase != running
	if w.start != 0 && w.end != 0 {
		if gap := (w.end.Sub(w.start) - elapsed).Abs(); gap == time.Hour && elapsed > 0 && p.textDates() {
			p.remark("End minus Start is an hour off Elapsed, as when clocks change: pass --timezone, or export Unix times")
		}
		backBy := w.start.Sub(w.end)
		if w.whole = backBy <= 0; w.whole {
			w.length = w.end.Sub(w.start)
		} else if w.end = 0; elapsed == 0 {
			return format.Backwards(w.start, backBy, p.textDates())
		}
	}
	if w.phase != running && !w.whole && elapsed == 0 {
		return "it ended, but the log does not say when"
	}
	if w.start != 0 && w.start < w.submit {
		p.startAtSubmit(w)
	}
	return ""
}

func (p *parser) startAtSubmit(w *row) {
	sign := "Start is before Submit, as when clocks change, so the recorded wait is taken as 0"
	if p.textDates() && p.Style.Dates.Zone == nil {
		sign += ": pass --timezone if that was for daylight saving"
	}
	p.remark(sign)
	if w.start = w.submit; w.end != 0 {
		w.end = w.start.Add(w.length)
	}
}

// textDates reports whether the export has local dates, not Unix times.
func (p *parser) textDates() bool {
	_, unix := whole(p.values[fieldSubmit])
	return !unix
}

func (p *parser) setState(w *row, elapsed time.Duration) {
	var ok bool
	switch {
	case p.has(fieldState):
		if w.phase, w.ending, ok = parseState(p.values[fieldState]); !ok {
			p.bad(fieldState, errors.New("is not one of Slurm's states, such as COMPLETED: mend or remove the row"))
		}
	case p.has(fieldEnd) && w.end == 0 && (w.start != 0 || elapsed > 0):
		w.phase, w.ending = running, models.Unended
	case p.has(fieldEnd) && w.end == 0, !p.has(fieldEnd) && w.start == 0 && elapsed == 0:
		w.phase, w.ending = pending, models.Unended
	case w.start == 0 && elapsed == 0:
		w.phase, w.ending = ended, models.Cancelled
	default:
		w.phase = ended
	}
}
