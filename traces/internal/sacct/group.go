package sacct

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

// takeGroup makes jobs of the rows that have one number: a job's attempts, an array's tasks, or strangers that reused it.
func (r *reader) takeGroup(group []row) error {
	rows := r.withTasks(group)
	slices.SortFunc(rows, func(a, b task) int {
		return cmp.Or(strings.Compare(a.cluster, b.cluster), cmp.Compare(a.id.mark, b.id.mark), cmp.Compare(a.index, b.index),
			cmp.Compare(a.submit, b.submit), cmp.Compare(min(a.phase, resized), min(b.phase, resized)), cmp.Compare(a.start, b.start), cmp.Compare(a.line, b.line))
	})
	// Slurm notes the throttle in some of an array's rows only.
	var throttles map[string]int
	for _, w := range group {
		if w.options.Throttle > 0 {
			if throttles == nil {
				throttles = map[string]int{}
			}
			throttles[w.cluster+" "+w.user] = w.options.Throttle
		}
	}
	r.window.seeIDs(group)
	for len(rows) > 0 {
		var chain []row
		chain, rows = r.nextChain(rows)
		first := &chain[0]
		if err := r.takeJob(chain, throttles[first.cluster+" "+first.user]); err != nil {
			return err
		}
	}
	return nil
}

// task is a row under one index. The tasks of a range share their row.
type task struct {
	*row
	index int
}

func (r *reader) withTasks(group []row) (tasks []task) {
	for i := range group {
		w := &group[i]
		if r.tasksShareID && len(group) > 1 && w.id.mark == 0 {
			w.id.mark, w.id.index = '_', i
			r.Remark(w.line, "Rows with one id are taken as an array's tasks, and numbered in the file's order")
		}
		if w.id.tasks == "" {
			tasks = append(tasks, task{w, w.id.index})
			continue
		}
		indexes, cut, _ := expandTasks(w.id.tasks) // the parser has checked them
		if cut {
			r.Remark(w.line, "sacct cut a list of waiting tasks short, so some are missing: export with SLURM_BITSTR_LEN=0")
		}
		for _, index := range indexes {
			tasks = append(tasks, task{w, index})
		}
	}
	return tasks
}

// nextChain returns the attempts of the first job in rows, and the rows that are left.
func (r *reader) nextChain(rows []task) (chain []row, rest []task) {
	for i, t := range rows {
		next := *t.row
		next.id.index = t.index
		if i == 0 {
			chain = append(chain, next)
			continue
		}
		last := &chain[len(chain)-1]
		switch {
		case next.cluster != last.cluster || next.id.mark != last.id.mark || next.id.index != last.id.index || next.user != last.user:
			return chain, rows[i:]
		case supersedes(&next, last):
			if last.id.tasks == "" {
				r.Skip(last.line, "another row gives the same job, as when exports overlap")
			}
			// sacct -T cuts a run into a piece for each export.
			if next.submit == last.submit && last.phase == running && last.start != 0 && last.start < next.start {
				next.start, next.length = last.start, next.length+next.start.Sub(last.start)
			}
			*last = next
		case follows(&next, last):
			chain = append(chain, next)
		default:
			return chain, rows[i:]
		}
	}
	return chain, nil
}

// supersedes reports whether next is last again, or a later view of it.
func supersedes(next, last *row) bool {
	if last.phase <= running {
		return next.submit == last.submit || next.options.Name == last.options.Name
	}
	return next.submit == last.submit && next.start == last.start && next.end == last.end && next.length == last.length
}

// follows tells a job's next attempt, whose Submit is the time of its requeue, from a job that got its id much later.
func follows(next, last *row) bool {
	requeued := last.phase == resized || last.ending == models.Requeued || last.ending == models.Preempted || last.ending == models.NodeFailed
	if last.end == 0 {
		return requeued && last.phase > running
	}
	// A job that has ended can be requeued for as long as the controller remembers it.
	slack := 10 * time.Minute
	if requeued {
		slack = quantity.Day
	}
	return next.submit <= last.end.Add(slack) && (next.start == 0 || next.start.Add(time.Minute) >= last.end)
}

// alias notes the id of a job that a dependency names by its raw one. The job that waits has a
// higher number, so it comes later. It returns the array under which the job can be awaited.
func (r *reader) alias(w *row) (array string) {
	if w.id.mark == 0 {
		return ""
	}
	array, id := strconv.FormatInt(w.id.number, 10), w.id.String()
	_, byRaw := r.named[w.raw]
	if w.id.mark == '+' {
		// "after:123+0" would be a delay, so the parts are awaited together.
		if _, byNumber := r.named[w.id.number]; !byNumber && !byRaw {
			return ""
		}
		id = array
	}
	if byRaw && w.raw != w.id.number {
		r.named[w.raw] = id
	}
	return array
}
