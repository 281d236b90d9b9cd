package experiment

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/dates"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

// Clock returns how the run's times are written as dates.
func (e *Experiment) Clock() findings.Clock {
	return findings.Clock{Dated: e.Trace != nil && (e.Trace.Dated || e.epoch != 0), Epoch: e.epoch, Zone: e.zone()}
}

func (e *Experiment) zone() *time.Location { return zoneOf(e.Scenario.Timezone) }

func zoneOf(name string) *time.Location {
	if zone, err := time.LoadLocation(name); err == nil {
		return zone
	}
	return time.UTC
}

func (e *Experiment) logEnd() models.Time {
	if e.Trace == nil {
		return e.last
	}
	return e.Trace.LogEnd
}

// onClock moves a Unix time to the trace's clock. No trace is as long as its epoch is late, so a time on it stays.
func (e *Experiment) onClock(t models.Time) models.Time {
	if epoch := models.Time(e.epoch) * models.Time(time.Second); t != models.Never && t >= epoch {
		return t - epoch
	}
	return t
}

// moment reads a date, a time on the trace's clock, "+DURATION" from the first submission, or "end" for the log's end.
func (e *Experiment) moment(flag, text string) (t models.Time, err error) {
	clock := e.Clock()
	after, relative := strings.CutPrefix(strings.TrimSpace(text), "+")
	d, notDuration := quantity.Duration(after, time.Second)
	switch {
	case strings.EqualFold(after, "end"):
		t = e.logEnd()
	case notDuration == nil && relative:
		t = e.first.Add(d)
	case notDuration == nil:
		t = e.onClock(models.Time(d))
	default:
		t, err = e.date(after)
	}
	if err == nil && t < e.first {
		err = fmt.Errorf("is before the trace, which runs from %s to %s: write a time within it, or one like +2h from its beginning",
			clock.Format(e.first), clock.Format(e.logEnd()))
	}
	if err != nil {
		return 0, fmt.Errorf("--%s %q %w", flag, text, err)
	}
	return t, nil
}

func (e *Experiment) date(text string) (models.Time, error) {
	parser := dates.Parser{Zone: e.zone(), Order: dates.OrderNamed(e.Scenario.DateOrder)}
	unix, err := parser.Parse(text)
	if strings.EqualFold(text, "now") {
		unix, err = time.Now().Truncate(time.Second).UnixNano(), nil
	}
	switch {
	case err != nil:
		return 0, errors.New("is not a time: write a date like 2024-03-04T08:00, +2h from the first submission, or end")
	case !e.Clock().Dated:
		return 0, errors.New("is a date, and the trace has none: write a time on its own clock, like 3600 or 2h")
	}
	return models.Time(unix) - models.Time(e.epoch)*models.Time(time.Second), nil
}
