package sacct

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/models"
)

// window works out which stretch of time a log covers. sacct -S leaves out the jobs that had ended by
// then, so those that it does show from before waited for others that no replay can see.
type window struct {
	end, firstEnd, firstStart models.Time
	// atFirstStart counts the jobs that had waited and then have that very Start.
	atFirstStart int
	// cut says that the export names its -S, and stated is that time if it could be read.
	cut    bool
	stated models.Time

	// early spans the ids of the jobs submitted before firstEnd, and all is every id from the first of those.
	early, all idRange
	// earlyTasks are the raw ids of the early arrays' tasks, or 0 where unknown. laterTasks counts the others.
	earlyTasks []int64
	laterTasks int64
}

type idRange struct{ low, high, present int64 }

func (w *window) see(r *row) {
	w.end = max(w.end, r.submit, r.end, cmp.Or(r.start, r.submit).Add(r.length))
	if r.end != 0 {
		w.firstEnd = min(cmp.Or(w.firstEnd, r.end), r.end)
	}
	if r.start != 0 && (w.firstStart == 0 || r.start < w.firstStart) {
		w.firstStart, w.atFirstStart = r.start, 0
	}
	if r.start == w.firstStart && r.start.Sub(r.submit) > time.Minute {
		w.atFirstStart++
	}
}

// seeIDs takes the rows of one number. The numbers rise.
func (w *window) seeIDs(group []row) {
	number := group[0].id.number
	early := slices.ContainsFunc(group, func(r row) bool { return r.submit < w.firstEnd })
	if w.all.present == 0 {
		if !early {
			return
		}
		w.all.low = number
	}
	if w.all.high, w.all.present = number, w.all.present+1; early {
		w.early = w.all
	}
	for i := range group {
		switch r := &group[i]; {
		case r.id.mark == 0 || r.raw == number || r.raw == 0 && i == 0:
		case early:
			w.earlyTasks = append(w.earlyTasks, r.raw)
		default:
			w.laterTasks++
		}
	}
}

// hasGaps reports whether clearly more of the early ids are missing than of the later ones.
// An export of one user or partition has gaps throughout.
func (w *window) hasGaps() bool {
	const fewestMissing, leastShare = 3, 0.2
	earlyIDs, laterIDs := w.early.high-w.early.low+1, w.all.high-w.early.high
	earlyMissing, laterMissing := earlyIDs-w.early.present, laterIDs-(w.all.present-w.early.present)-w.laterTasks
	for _, raw := range w.earlyTasks {
		if raw <= w.early.high {
			earlyMissing--
		} else if raw <= w.all.high {
			laterMissing--
		}
	}
	share := float64(earlyMissing) / float64(earlyIDs)
	return laterIDs > 0 && earlyMissing >= fewestMissing && share >= leastShare && share > 2*float64(laterMissing)/float64(laterIDs)
}

// truncated reports whether sacct -T has moved several starts to its -S, which people choose on the hour.
func (w *window) truncated() bool {
	const several = 3
	return w.atFirstStart >= several && time.Duration(w.firstStart)%(30*time.Minute) == 0 && w.firstEnd >= w.firstStart
}

func (r *reader) noteBegin() {
	w, why := &r.window, ""
	switch {
	case w.stated != 0: // in the wrong time zone it may be hours late
		r.LogBegin, why = min(w.stated, cmp.Or(w.firstEnd, w.end)), "sacct was run with -S"
	case w.cut:
		r.LogBegin, why = w.firstEnd, "sacct was run with -S"
	case w.truncated():
		r.LogBegin, why = w.firstStart, "several jobs start just then, as with sacct -T, which cuts their run times"
	case len(r.clusters) == 1 && w.hasGaps():
		r.LogBegin, why = w.firstEnd, "many earlier job ids are missing, as with sacct -S"
	}
	if r.LogBegin != 0 {
		r.Notef("The log is taken to be complete only from %s: %s.", time.Unix(0, int64(r.LogBegin)).UTC().Format("2006-01-02 15:04:05 UTC"), why)
	}
}

func (r *reader) noteClusters() {
	const mostNamed = 10
	if names := slices.DeleteFunc(slices.Sorted(maps.Keys(r.clusters)), func(name string) bool { return name == "" }); len(names) > 1 {
		r.Notef("The jobs are from %d clusters (%s) and are replayed as if on one: export each with sacct -M NAME.",
			len(names), strings.Join(names[:min(len(names), mostNamed)], ", "))
	}
}
