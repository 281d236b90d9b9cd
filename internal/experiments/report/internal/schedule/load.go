package schedule

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"dryrack.example/dryrack/internal/experiments/explain"
	"dryrack.example/dryrack/internal/experiments/runfiles"
	"dryrack.example/dryrack/internal/hostlist"
	"dryrack.example/dryrack/sim"
)

// longestTime is beyond the end of the engine's clock, and bounds every number in the files.
const longestTime = 1e10

type loader struct {
	*Schedule
	folder string
	index  map[string]int
	words  map[string]string
	// periods go by the row of jobs.csv, and waits are in the order of its rows.
	periods map[int][]Period
	waits   []waited
}

type waited struct {
	id string
	Wait
}

// Load reads the run in folder. has says which files it wrote, and makespan is its summary's.
func Load(folder string, has func(name string) bool, makespan float64) (*Schedule, error) {
	l := &loader{Schedule: &Schedule{ByCPUs: true}, folder: folder, index: map[string]int{}, words: map[string]string{}, periods: map[int][]Period{}}
	for _, file := range []struct {
		name   string
		needed bool
		read   func(explain.Row)
	}{
		{runfiles.Nodes, true, l.node}, {runfiles.Outages, has(runfiles.Outages), l.outage},
		{runfiles.Periods, true, l.period}, {runfiles.Waits, true, l.wait}, {runfiles.Jobs, true, l.job},
	} {
		if !file.needed {
			continue
		}
		if err := explain.Scan(folder, file.name, file.read); err != nil {
			return nil, err
		}
	}
	l.handOutWaits()
	order(l.Jobs)
	l.findWindow(makespan)
	if has(runfiles.Events) {
		return l.Schedule, l.readEvents()
	}
	return l.Schedule, nil
}

// order sorts by submission. The files do not keep the order of jobs that came at once, so their starts and ids stand in.
func order(jobs []Job) {
	start := func(j *Job) float64 {
		if j.Started() {
			return j.Start
		}
		return math.Inf(1)
	}
	slices.SortFunc(jobs, func(a, b Job) int {
		if a.Submit != b.Submit {
			return cmp.Compare(a.Submit, b.Submit)
		}
		return cmp.Or(cmp.Compare(start(&a), start(&b)), hostlist.Compare(a.ID, b.ID))
	})
}

// findWindow counts back from the last end, which also finds the end of a warm-up.
func (l *loader) findWindow(makespan float64) {
	first := math.Inf(1)
	for i := range l.Jobs {
		j := &l.Jobs[i]
		// A job still pending may have been withdrawn by the log's end, and is then in no figure. If not, the makespan tells.
		if j.Started() {
			first, l.To = min(first, j.Submit), max(l.To, j.Last())
		}
	}
	if math.IsInf(first, 1) && len(l.Jobs) > 0 {
		first = l.Jobs[0].Submit
	} else if len(l.Jobs) == 0 {
		first = 0
	}
	if l.From = l.To - makespan; l.From < first+1e-3 {
		l.From, l.To = first, max(l.To, first+makespan)
	}
}

// word keeps one copy of a text that repeats, and lets go of the line that it came in.
func (l *loader) word(text string) string {
	kept, ok := l.words[text]
	if !ok {
		kept = strings.Clone(text)
		l.words[kept] = kept
	}
	return kept
}

// number reads a cell that may be empty.
func number(r explain.Row, column string) float64 {
	n := r.Number(column)
	if n < 0 || n > longestTime {
		r.Bad(column, "is out of range")
	}
	return n
}

func needed(r explain.Row, column string) float64 {
	n := number(r, column)
	if math.IsNaN(n) {
		r.Bad(column, "is not a number")
	}
	return n
}

func (l *loader) node(r explain.Row) {
	n := Node{Name: strings.Clone(r.Text("node")), Types: l.word(r.Text("gpu_types")), Size: thousandths(needed(r, "gpus"))}
	if n.Size == 0 {
		n.Size, n.ByCPUs = thousandths(needed(r, "cpus")), true
	}
	l.index[n.Name], l.Nodes, l.ByCPUs = len(l.Nodes), append(l.Nodes, n), l.ByCPUs && n.ByCPUs
}

// nodes returns the nodes of a row's host list, in rising order.
func (l *loader) nodes(r explain.Row) (nodes []int) {
	list := r.Text("nodes")
	if node, alone := l.index[list]; alone {
		return []int{node}
	} else if list == "" {
		return nil
	}
	names, err := hostlist.Expand(list, len(l.Nodes))
	for _, name := range names {
		if node, known := l.index[name]; known {
			nodes = append(nodes, node)
		}
	}
	if err != nil || len(nodes) < len(names) {
		r.Bad("nodes", "is not a list of the nodes in "+runfiles.Nodes)
	}
	slices.Sort(nodes)
	return nodes
}

func (l *loader) outage(r explain.Row) {
	o := Outage{needed(r, "start"), number(r, "end"), l.nodes(r)}
	if math.IsNaN(o.End) {
		o.End = math.Inf(1)
	}
	l.Outages = append(l.Outages, o)
}

func (l *loader) period(r explain.Row) {
	p, nodes := Period{Start: needed(r, "start"), End: needed(r, "end")}, l.nodes(r)
	for word := range strings.FieldsSeq(r.Text("held")) {
		amount, times, _ := strings.Cut(word, "x")
		each, err := strconv.ParseFloat(amount, 64)
		count, notCount := strconv.Atoi(cmp.Or(times, "1"))
		if err != nil || notCount != nil || !(each >= 0 && each < longestTime) || count > len(nodes)-len(p.Holds) {
			p.Holds = nil
			break
		}
		for range count {
			p.Holds = append(p.Holds, Hold{nodes[len(p.Holds)], thousandths(each)})
		}
	}
	if len(p.Holds) != len(nodes) {
		r.Bad("held", "does not give an amount for each node")
	}
	row := int(needed(r, "row"))
	l.periods[row] = append(l.periods[row], p)
}

func (l *loader) wait(r explain.Row) {
	l.waits = append(l.waits, waited{r.Text("job_id"), Wait{l.word(r.Text("reason")), needed(r, "seconds")}})
}

func (l *loader) job(r explain.Row) {
	j := Job{
		ID: strings.Clone(r.Text("job_id")), User: l.word(r.Text("user")), State: l.word(r.Text("state")), Note: l.word(r.Text("note")),
		Submit: needed(r, "submit"), Start: number(r, "start"), End: number(r, "end"), Limit: number(r, "time_limit"),
		GPUs: needed(r, "gpus"), CPUs: needed(r, "cpus"), Hosts: l.word(r.Text("nodes")),
	}
	if j.Periods = l.periods[len(l.Jobs)+1]; !j.Started() && !math.IsNaN(j.Start) {
		p, nodes := Period{Start: j.Start, End: needed(r, "end")}, l.nodes(r)
		p.Holds = make([]Hold, len(nodes))
		for i, node := range nodes {
			asked := j.GPUs
			if l.Nodes[node].ByCPUs {
				asked = j.CPUs
			}
			p.Holds[i] = Hold{node, thousandths(asked) / int64(len(nodes))}
		}
		j.Periods = []Period{p}
	}
	l.Jobs = append(l.Jobs, j)
}

// handOutWaits goes by the times as well as the id, since a trace may give two jobs the same one.
func (l *loader) handOutWaits() {
	rows, later := l.waits, map[string]int{} // how many jobs with a rejected one's id are still to come
	for i := range l.Jobs {
		if j := &l.Jobs[i]; j.State == sim.Rejected.String() || later[j.ID] > 0 {
			later[j.ID]++
		}
	}
	for i := range l.Jobs {
		j := &l.Jobs[i]
		for i > 0 && len(rows) > 0 && rows[0].id != j.ID && rows[0].id == l.Jobs[i-1].ID {
			rows = rows[1:] // the job before could not tell that it was its own
		}
		left := j.End - j.Submit // unknown for a job that has no end
		for _, p := range j.Periods {
			left -= j.Working(&p) - p.Start
		}
		if j.State == sim.Rejected.String() || later[j.ID] > 0 {
			if later[j.ID]--; later[j.ID] > 0 && j.State == sim.Rejected.String() {
				continue // nearly all are rejected as they arrive
			}
		}
		for ; len(rows) > 0 && rows[0].id == j.ID && !(left < instant && rows[0].Seconds > 2*instant); rows = rows[1:] {
			if slices.ContainsFunc(j.Waits, func(had Wait) bool { return had.Reason == rows[0].Reason }) {
				break
			}
			j.Waits, left = append(j.Waits, rows[0].Wait), left-rows[0].Seconds
		}
	}
}

func (l *loader) readEvents() error {
	jobs := make(map[string]int, len(l.Jobs))
	for i := range l.Jobs {
		jobs[l.Jobs[i].ID] = i
	}
	if l.Detailed = len(jobs) == len(l.Jobs); !l.Detailed {
		return nil
	}
	return explain.Scan(l.folder, runfiles.Events, func(r explain.Row) {
		job, known := jobs[r.Text("job_id")]
		if kind := r.Text("event"); known && kind != string(sim.NotePriority) {
			e := Event{needed(r, "time"), number(r, "planned_start"), job, -1, l.word(kind), l.word(r.Text("reason")), l.word(r.Text("text")), l.nodes(r)}
			if other, known := jobs[r.Text("other_job_id")]; known {
				e.Other = other
			}
			l.Events = append(l.Events, e)
		}
	})
}
