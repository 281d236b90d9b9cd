package traces

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
	"dryrack.example/dryrack/traces/internal/spool"
)

// each passes copies of the jobs and their records to use.
func (t *Trace) each(use func(*models.Job, *Record) error) error {
	for cursor := t.spool.Jobs(); ; {
		var rec Record
		j, err := cursor.Recorded(&rec)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = use(j, &rec)
		}
		if err != nil {
			return err
		}
	}
}

// rewrite keeps the jobs for which change returns true, as it leaves them, and adds them up anew.
// Without records, it then drops what the log says of when they ran.
func (t *Trace) rewrite(records bool, change func(*models.Job, *Record) bool) error {
	kept := spool.New(spool.InMemory)
	totals := tally{mixed: t.totals.mixed}
	if err := t.each(func(j *models.Job, rec *Record) error {
		if !change(j, rec) {
			return nil
		}
		totals.job(j)
		if format.CountRuns(j, rec, totals.run); !records {
			*rec = Record{Replayable: rec.Replayable}
		}
		return kept.Keep(j, rec)
	}); err != nil {
		kept.Close()
		return err
	}
	if kept.Sort(); !records {
		totals.waits = 0
	}
	t.spool.Close()
	t.spool, t.totals = kept, totals
	t.takeTotals()
	return nil
}

// narrow leaves out the jobs that are outside the window or fail the filter.
func (t *Trace) narrow(r *format.Reading, p plan, o Options) error {
	if o.Window == "" && o.Filter == "" || t.Info.Jobs == 0 {
		return nil
	}
	from, until, err := p.window.on(t)
	if err != nil {
		return r.File.Wrap(err)
	}
	zone := cmp.Or(r.Style.Dates.Zone, time.UTC)
	span := fmt.Sprintf("its submissions run from %s to %s", t.timeText(t.first, zone), t.timeText(t.last, zone))
	all, inside, borrowed, partitions := t.Info.Jobs, 0, slices.Contains(r.Heeded, "states"), map[string]bool{}
	cut := from > t.first
	t.awaited = nil
	if err := t.rewrite(true, func(j *models.Job, rec *Record) bool {
		if j.Submit < from || j.Submit >= until {
			return false
		}
		if inside++; !p.filter.holds(j) {
			return false
		}
		if borrowed { // a filter on the state must not change how the jobs are replayed
			if j.Fate = nil; len(rec.Runs) > 0 {
				rec.Runs[0].Ending = models.Completed
			}
		}
		for name := range strings.SplitSeq(j.Partition, ",") {
			partitions[name] = true
		}
		t.awaited.collect(j)
		return true
	}); err != nil {
		return err
	}
	maps.DeleteFunc(r.Partitions, func(name string, _ int) bool { return !partitions[name] })
	info := &t.Info
	switch info.LeftOut = all - info.Jobs; {
	case inside == 0:
		return fmt.Errorf("no job of %s is in the window %s: %s", r.File.Name, o.Window, span)
	case info.Jobs == 0:
		return errors.New(strings.Join(append([]string{fmt.Sprintf("no job of %s meets the filter %s: loosen it.", r.File.Name, textfile.Quote(o.Filter))}, p.filter.unseen()...), " "))
	}
	if o.Window != "" {
		text := fmt.Sprintf("The window %s keeps %s of %s.", o.Window, quantity.Commas(inside), quantity.Plural(all, "job"))
		if cut {
			text += " Earlier jobs that would still be running are missing, so the cluster starts empty: see --warm-up."
		}
		info.Changes = append(info.Changes, text)
	}
	if o.Filter != "" {
		info.Changes = append(info.Changes, fmt.Sprintf("The filter %s keeps %s of %s; the others take up no room.", o.Filter, quantity.Commas(info.Jobs), quantity.Plural(inside, "job")))
		r.Notes = append(r.Notes, p.filter.unseen()...)
	}
	return nil
}
