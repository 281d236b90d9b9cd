package report

import (
	"context"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"dryrack.example/dryrack/internal/csvout"
	"dryrack.example/dryrack/internal/experiments/outdir"
	"dryrack.example/dryrack/internal/experiments/report/internal/schedule"
	"dryrack.example/dryrack/internal/quantity"
)

const batsimHeader = "job_id,workload_name,profile,submission_time,requested_number_of_resources,requested_time,success,final_state," +
	"starting_time,execution_time,finish_time,waiting_time,turnaround_time,stretch,allocated_resources,consumed_energy,metadata"

// batsimWorkload is every row's workload_name, by which the file is known as ours and not Batsim's.
const batsimWorkload = "dryrack"

// SaveBatsim is WriteBatsim to a file, whole or not at all. It replaces only a file that it wrote.
func SaveBatsim(ctx context.Context, path, folder string) (notes []string, err error) {
	ours := func(path string) bool {
		_, row, _ := strings.Cut(head(path), batsimHeader+"\n")
		row, _, _ = strings.Cut(row, "\n")
		return strings.HasPrefix(head(path), batsimHeader) && (row == "" || strings.Contains(row, ","+batsimWorkload+","))
	}
	if isFolder(path) {
		return nil, fmt.Errorf("--out %s is a folder: name a file, such as %s", path, filepath.Join(path, "batsim_jobs.csv"))
	}
	err = outdir.WriteFile(path, ours, func(to io.Writer) (err error) {
		if notes, err = WriteBatsim(to, folder); err != nil {
			return err
		}
		return ctx.Err()
	})
	return notes, err
}

// WriteBatsim writes the run in folder in the layout of Batsim's jobs.csv, which evalys reads. A resource is a GPU, or on
// a cluster without any a CPU. The notes say what the layout could not hold.
func WriteBatsim(to io.Writer, folder string) (notes []string, _ error) {
	r, err := readRun(folder)
	if err != nil {
		return nil, err
	}
	resources, w := r.resources(), csvout.New(to, batsimHeader)
	var unstarted, unended, split, shared, without int
	for i := range r.Jobs {
		j := &r.Jobs[i]
		count := func(n *int, is bool) {
			if is {
				*n++
			}
		}
		count(&split, len(j.Periods) > 1)
		count(&shared, r.Asked(j)%schedule.Unit != 0)
		count(&without, j.Started() && r.Held(&j.Periods[0]) == 0)
		count(&unended, j.Started() && math.IsNaN(j.End))
		if count(&unstarted, !j.Started() && j.State != "REJECTED"); j.State == "REJECTED" && !j.Started() {
			r.batsimRow(w, j, 0, nil)
		}
		for n := range j.Periods {
			r.batsimRow(w, j, n, resources[[2]int32{int32(i), int32(n)}])
		}
	}
	for _, note := range []struct {
		jobs int
		text string
	}{
		{unstarted, "left out, having never started"}, {unended, "not ended, and written as COMPLETED_KILLED"},
		{split, "started more than once, with a row for each start: ID, ID#1 and so on"},
		{shared, "with a part of a " + r.UnitName() + ", written as all of it, so that jobs overlap"}, {without, "with no " + r.UnitName() + ", and so no resources"},
	} {
		if note.jobs > 0 {
			notes = append(notes, quantity.Plural(note.jobs, "job")+" "+note.text+".")
		}
	}
	return notes, w.Flush()
}

// resources numbers the cluster's from 0, node by node, and returns each period's as closed intervals.
func (r *run) resources() map[[2]int32][][2]int64 {
	first := make([]int64, len(r.Nodes)+1)
	for node := range r.Nodes {
		if first[node+1] = first[node]; r.Counts(node) {
			first[node+1] += wholeUnits(r.Nodes[node].Size)
		}
	}
	all := map[[2]int32][][2]int64{}
	for _, b := range r.Bars() {
		if !r.Counts(int(b.Node)) {
			continue
		}
		key, from, to := [2]int32{b.Job, b.Period}, first[b.Node]+b.From/schedule.Unit, first[b.Node]+wholeUnits(b.To)-1
		if set := all[key]; len(set) > 0 && from <= set[len(set)-1][1]+1 {
			set[len(set)-1][1] = to
		} else {
			all[key] = append(set, [2]int64{from, to})
		}
	}
	return all
}

func wholeUnits(amount int64) int64 { return (amount + schedule.Unit - 1) / schedule.Unit }

func (r *run) batsimRow(w *csvout.Writer, j *schedule.Job, period int, resources [][2]int64) {
	id, submit, state := j.ID, j.Submit, "COMPLETED_KILLED"
	if period > 0 { // Batsim's name for a job that is submitted again
		id, submit = fmt.Sprintf("%s#%d", id, period), j.Periods[period-1].End
	}
	switch last := period == len(j.Periods)-1; {
	case !j.Started():
		state = "REJECTED"
	case last && j.State == "COMPLETED":
		state = "COMPLETED_SUCCESSFULLY"
	case last && j.State == "TIMEOUT":
		state = "COMPLETED_WALLTIME_REACHED"
	case last && (j.State == "FAILED" || j.State == "OUT_OF_MEMORY"):
		state = "COMPLETED_FAILED"
	}
	start, end, limit := math.NaN(), math.NaN(), j.Limit
	if j.Started() {
		start, end = j.Periods[period].Start, j.Working(&j.Periods[period])
	}
	if math.IsNaN(limit) {
		limit = -1
	}
	numbers := func(values ...float64) {
		for _, v := range values {
			if math.IsNaN(v) || math.IsInf(v, 0) {
				w.Empty()
			} else {
				w.Word(strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(v, 'f', 6, 64), "0"), "."))
			}
		}
	}
	w.Text(id)
	w.Word(batsimWorkload)
	w.Word("delay")
	numbers(submit, float64(wholeUnits(r.Asked(j))), limit)
	w.Word(map[bool]string{false: "0", true: "1"}[state == "COMPLETED_SUCCESSFULLY"])
	w.Word(state)
	numbers(start, end-start, end, start-submit, end-submit, (end-submit)/(end-start))
	w.Word(strings.Join(each(resources, func(in [2]int64) string {
		if in[0] == in[1] {
			return fmt.Sprint(in[0])
		}
		return fmt.Sprintf("%d-%d", in[0], in[1])
	}), " "))
	w.Word("-1")
	w.Text(j.User)
	_ = w.End() // Flush reports it
}
