package traces

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/bits"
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

// scale is a fraction, so that "1/0.6" multiplies times by exactly 0.6.
type scale struct{ above, below int64 }

func parseScale(text string) (s scale, err error) {
	const one, most = 1_000_000_000, 1_000_000
	if text == "" {
		return s, nil
	}
	above, below, _ := strings.Cut(strings.TrimSuffix(strings.TrimSpace(text), "x"), "/")
	if s.above, err = quantity.Scaled(strings.TrimSpace(above), one); err == nil {
		s.below, err = quantity.Scaled(cmp.Or(strings.TrimSpace(below), "1"), one)
	}
	if err != nil || s.above == 0 || s.below == 0 || s.above/s.below > most || s.below/s.above > most {
		return s, fmt.Errorf("the load scale %s is not a factor from 0.000001 to 1,000,000: write 1.5 for half as much load again", textfile.Quote(text))
	}
	return s, nil
}

// shrink divides d by s, rounding down to grain.
func (s scale) shrink(d, grain time.Duration) time.Duration {
	high, low := bits.Mul64(uint64(d), uint64(s.below))
	if high >= uint64(s.above)/2 {
		return time.Duration(models.Never)
	}
	quotient, _ := bits.Div64(high, low, uint64(s.above))
	return time.Duration(quotient).Truncate(grain)
}

// ScaleLoad makes the jobs arrive that many times as fast, as Options.LoadScale does. Sources made before must not be used again.
func (t *Trace) ScaleLoad(factor string) error {
	s, err := parseScale(factor)
	if err != nil || s.above == s.below || t.Info.Jobs == 0 {
		return err
	}
	// Whole seconds stay whole, as Slurm's are, and as other simulators make them.
	first, grain := t.first, time.Second
	var longest time.Duration
	if err := t.each(func(j *models.Job, _ *Record) error {
		if longest = max(longest, j.Duration); j.Submit.Sub(first)%time.Second != 0 {
			grain = 1
		}
		return nil
	}); err != nil {
		return err
	}
	if first.Add(s.shrink(t.last.Sub(first), grain)).Add(longest) == models.Never {
		return fmt.Errorf("the load scale %s spreads the jobs past the clock's 292 years: raise it", factor)
	}
	recorded := t.Info.RecordedMeanWait != nil
	if err := t.rewrite(false, func(j *models.Job, _ *Record) bool {
		move(j, first.Add(s.shrink(j.Submit.Sub(first), grain)))
		return true
	}); err != nil {
		return err
	}
	text := fmt.Sprintf("The load is scaled by %s: the times between submissions are divided by that, and run times are kept.", factor)
	if recorded {
		text += " The recorded starts no longer apply."
	}
	t.Info.Changes, t.Info.LogBegin, t.Info.LogEnd = append(t.Info.Changes, text), 0, t.last
	return nil
}

// move submits j at another time, and moves its other moments along.
func move(j *models.Job, submit models.Time) {
	shift := func(t *models.Time) {
		if *t != 0 && *t != models.Never {
			*t = max(submit.Add(max(t.Sub(j.Submit), 0)), 1)
		}
	}
	if j.Options != nil {
		shift(&j.Options.Begin)
	}
	if j.Fate != nil {
		shift(&j.Fate.Cancel)
	}
	if j.Training != nil {
		shift(&j.Training.Deadline)
	}
	j.Submit = submit
}
