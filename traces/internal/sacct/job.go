package sacct

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/depend"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

// takeJob makes one job of its attempts.
func (r *reader) takeJob(chain []row, throttle int) error {
	first, last := &chain[0], &chain[len(chain)-1]
	// The job is what it was at its last start. If it then changed size, it had queued for the first one.
	sized := last
	for i := range chain {
		if chain[i].started && (i == 0 || chain[i-1].phase != resized) {
			sized = &chain[i]
		}
	}
	j := &models.Job{ID: first.id.String(), User: last.user, Account: last.account, Request: sized.request, Submit: first.submit, Limit: last.limit}
	rec := &format.Record{Eligible: first.eligible, Priority: first.priority, Reason: last.reason}
	skip := ""
	if j.GPUs == 0 && j.CPUs == 0 {
		skip = "the log does not give its size"
	} else if !last.started && last.phase != pending && last.end == 0 && len(chain) == 1 {
		skip = "it left the queue without starting, and the log does not say when"
	}
	if skip != "" {
		if first.id.tasks == "" || first.line != r.lastSkipped {
			for i := range chain {
				r.Skip(chain[i].line, skip)
			}
		}
		r.lastSkipped = first.line
		return nil
	}
	if fate := r.live(j, rec, chain); fate.Ending != models.Completed || fate.Cancel != 0 || fate.Earlier != nil {
		j.Fate = &fate
	}
	o := sized.options
	o.Begin, o.Throttle, o.Dependency = first.options.Begin, 0, r.resolve(o.Dependency)
	if o.Array = r.alias(first); o.Array != "" {
		o.Task, o.Throttle = first.id.index, throttle
	}
	if first.id.mark == '+' {
		r.Remark(first.line, "The parts of a heterogeneous job are replayed as separate jobs")
	}
	if !sized.started && first.id.mark != '_' && o.Dependency == "" && o.Begin == 0 && heldBack(last) {
		o.Begin = models.Never
		r.Remark(last.line, "A job that never started was held, or waited for a dependency that the log does not show, so it is held throughout")
	}
	if o != (models.Options{}) {
		j.Options = &o
	}
	if ok, err := r.Admit(j, first.line, ""); !ok {
		return err
	}
	return r.Keep(j, rec)
}

func heldBack(w *row) bool {
	return w.eligible == models.Never || strings.HasPrefix(w.reason, "JobHeld") || strings.HasPrefix(w.reason, "Dependency")
}

// live fills in the job's run time and its recorded runs, counts those in the totals, and returns its fate.
func (r *reader) live(j *models.Job, rec *format.Record, chain []row) (fate models.Fate) {
	for i := range chain {
		w, isLast := &chain[i], i == len(chain)-1
		if w.started {
			j.Duration += r.run(j, rec, w)
		}
		switch {
		case isLast:
		case w.phase == resized:
			r.Remark(w.line, "A job that changed size is replayed at its first size for its whole run")
		case !w.started:
			r.Skip(w.line, "it is a wait that ended in a requeue")
		default:
			ending := w.ending
			if ending != models.Preempted && ending != models.NodeFailed {
				ending = models.Requeued
			}
			fate.Earlier, j.Duration = append(fate.Earlier, models.Attempt{Duration: max(j.Duration, time.Second), Ending: ending}), 0
			r.Remark(w.line, "A run that ended in a requeue counts in the totals, and is replayed as an earlier attempt of its job")
		}
	}
	last := &chain[len(chain)-1]
	if fate.Ending = last.ending; last.ending == models.Requeued { // the log does not show what came next
		fate.Ending = models.Cancelled
	}
	if !last.started {
		if last.phase <= running {
			fate.Cancel = r.window.end.Add(time.Second)
			r.remarkOnce(last, "A job that was still waiting is not in the totals; it stays queued until the log's end")
		} else {
			if fate.Cancel = max(last.end, last.submit); fate.Ending != models.Failed {
				fate.Ending = models.Cancelled
			}
			r.remarkOnce(last, "A job that left the queue without starting is not in the totals; it stays queued until then")
		}
		// Should the replay start it after all, it cannot outlast its stay.
		j.Duration = min(cmp.Or(j.Limit, models.Unlimited), cmp.Or(last.end, r.window.end).Sub(j.Submit))
	}
	j.Duration = max(j.Duration, time.Second)
	return fate
}

// remarkOnce counts a row that stands for many tasks as the one record that it is.
func (r *reader) remarkOnce(w *row, sentence string) {
	if w.id.tasks == "" || w.line != r.lastRemarked {
		r.Remark(w.line, sentence)
	}
	if w.id.tasks != "" {
		r.lastRemarked = w.line
	}
}

// run records a row that started, and returns how long it ran.
func (r *reader) run(j *models.Job, rec *format.Record, w *row) time.Duration {
	length, wait := w.length, format.NoWait
	if w.phase == running && !w.whole && w.start != 0 {
		length = r.window.end.Sub(w.start)
	}
	if w.start != 0 {
		run := format.Run{Submit: w.submit, Start: w.start, End: w.start.Add(length), Nodes: w.nodes, Ending: w.ending}
		if w.held != j.Resources {
			run.Held = w.held
		}
		rec.Runs, wait = append(rec.Runs, run), w.start.Sub(w.submit)
	}
	switch {
	case w.whole && length > 0:
		rec.Replayable = true
		r.Count(w.held, length, wait)
	case w.whole:
		r.Remark(w.line, "A run of 0 s is not in the totals; it is replayed as one of 1 s")
	case w.phase == running:
		r.Remark(w.line, "A job that was still running is not in the totals; it is replayed for as long as it had run")
	default:
		r.Remark(w.line, "A run without a proper End is not in the totals; it is replayed for its Elapsed")
	}
	return length
}

// resolve puts jobs' own ids for the raw ones in a dependency.
func (r *reader) resolve(dependency string) string {
	if dependency == "" {
		return ""
	}
	list, _ := depend.Parse(dependency) // the parser has checked it
	for i, term := range list.Terms {
		if number, ok := whole(term.Job); ok {
			list.Terms[i].Job = cmp.Or(r.named[number], term.Job)
		}
	}
	list.Terms = slices.Compact(list.Terms)
	return list.String()
}
