package traces

import (
	"maps"
	"slices"
	"time"

	"dryrack.example/dryrack/internal/dates"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

const hour = models.Time(time.Hour)

// clockWatch looks for a daylight-saving change in local dates that were read as UTC.
type clockWatch struct {
	seen            dates.Seen
	jobs, backSteps int
	last            models.Time
	// stepped is a submission that came up to an hour before the one above it, and early one whose job started up to an hour before it.
	stepped, early models.Time
	// counts has the submissions in each early hour of the days on which clocks may change.
	counts map[models.Time]int
}

// see takes each job in the file's order, with its wait, which may be negative.
func (w *clockWatch) see(submit models.Time, wait time.Duration) {
	if w.seen.Local == 0 {
		return
	}
	back := w.last - submit
	if w.jobs, w.last = w.jobs+1, submit; back > models.Time(time.Minute) {
		w.backSteps++
	}
	if !dates.MayChange(int64(submit)) {
		return
	}
	if w.counts == nil {
		w.counts = map[models.Time]int{}
	}
	if w.counts[submit/hour]++; back > models.Time(time.Minute) && submit/hour == (submit+back)/hour {
		w.stepped = submit
	}
	if wait < -time.Minute && wait > -time.Hour {
		w.early = submit
	}
}

func (w *clockWatch) note(r *format.Reading) {
	const busy = 5 // by chance, one such hour in 150 would be empty
	warn := func(at models.Time, sign string) {
		r.Notef("On %s %s, as when clocks change for daylight saving. The dates were read as UTC: pass their --timezone.",
			time.Unix(0, int64(at)).UTC().Format(time.DateOnly), sign)
	}
	switch {
	case w.seen.Impossible > 0:
		r.Notef("The clocks of %s jumped over %s of the trace: check that this is its zone.", r.Style.Dates.Zone, quantity.Plural(w.seen.Impossible, "date"))
	case r.Style.Dates.Zone != nil:
	case w.early != 0:
		warn(w.early, "a job starts before it is submitted")
	case w.stepped != 0 && w.backSteps <= 2+w.jobs/1000:
		warn(w.stepped, "the submit times go back by up to an hour")
	default:
		for _, h := range slices.Sorted(maps.Keys(w.counts)) {
			if w.counts[h] >= busy && w.counts[h+1] == 0 && w.counts[h+2] >= busy {
				warn(h*hour, "one hour of a busy night has no submission")
				return
			}
		}
	}
}
