package traces

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/dates"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
)

// window is a stretch of submit times. Either end may be open.
type window struct{ from, until bound }

type bound struct {
	given, relative, date bool
	at                    models.Time
}

func parseWindow(text string, parser dates.Parser) (w window, err error) {
	if text == "" {
		return w, nil
	}
	from, until, ok := strings.Cut(text, "..")
	if !ok || strings.TrimSpace(from+until) == "" {
		return w, fmt.Errorf("the window %s is not FROM..UNTIL: write it like 2024-03-01..2024-03-08, +7d..+14d or ..+1d", textfile.Quote(text))
	}
	if w.from, err = parseBound(from, parser); err == nil {
		w.until, err = parseBound(until, parser)
	}
	return w, err
}

func parseBound(text string, parser dates.Parser) (b bound, err error) {
	text, b.relative = strings.CutPrefix(strings.TrimSpace(text), "+")
	if b.given = text != "" || b.relative; !b.given {
		return b, nil
	}
	n, err := parser.Parse(text)
	if b.date = !errors.Is(err, dates.ErrNotDate) && !b.relative; !b.date {
		var d time.Duration
		if d, err = quantity.Duration(text, time.Second); err != nil {
			err = errors.New("is not a time: write a date like 2024-03-04T08:00, or +2h from the first submission")
		}
		n = int64(d)
	}
	if b.at = models.Time(n); err != nil {
		return b, fmt.Errorf("the window's %s %w", textfile.Quote(text), err)
	}
	return b, nil
}

// on returns the window on t's clock.
func (w window) on(t *Trace) (from, until models.Time, err error) {
	epoch := models.Time(t.Info.Epoch) * models.Time(time.Second)
	place := func(b bound, open models.Time) models.Time {
		switch {
		case !b.given:
			return open
		case b.relative:
			return t.first.Add(time.Duration(b.at))
		case b.date && !t.Info.Dated && epoch == 0:
			err = errors.New("the window has a date, and the trace has none: write times on its own clock, like 3600..7200, or from its first submission, like +1d..+2d")
		case !b.date && t.Info.Dated && b.at < 365*models.Time(quantity.Day) && b.at < t.first:
			return t.first.Add(time.Duration(b.at)) // nobody means a day in 1970
		case b.date || b.at >= epoch:
			return b.at - epoch
		}
		return b.at
	}
	if from, until = place(w.from, 0), place(w.until, models.Never); err == nil && until <= from && w.from.given {
		err = errors.New("the window ends before it begins: write FROM..UNTIL, where a time like +2d counts from the trace's first submission")
	}
	return from, until, err
}

// timeText writes a time of the trace's as a user would give it.
func (t *Trace) timeText(at models.Time, zone *time.Location) string {
	if !t.Info.Dated && t.Info.Epoch == 0 {
		return string(quantity.AppendSeconds(nil, time.Duration(at))) + " s"
	}
	return time.Unix(t.Info.Epoch, int64(at)).In(zone).Format("2006-01-02 15:04:05 MST")
}
