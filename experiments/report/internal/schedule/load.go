package schedule

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"dryrack.example/dryrack/experiments/internal/explain"
	"dryrack.example/dryrack/experiments/internal/runfiles"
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
	// periods and waits are the rows that no job has taken yet. All three files are in the order in which jobs ended.
	periods []owned[Period]
	waits   []owned[Wait]
}

type owned[T any] struct {
	id    string
	value T
}

// Load reads the run in folder. has says which files it wrote, and makespan is its summary's.
func Load(folder string, has func(name string) bool, makespan float64) (*Schedule, error) {
	l := &loader{Schedule: &Schedule{ByCPUs: true}, folder: folder, index: map[string]int{}, words: map[string]string{}}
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
	l.periods = append(l.periods, owned[Period]{r.Text("job_id"), p})
}

func (l *loader) wait(r explain.Row) {
	l.waits = append(l.waits, owned[Wait]{r.Text("job_id"), Wait{l.word(r.Text("reason")), needed(r, "seconds")}})
}

func (l *loader) job(r explain.Row) {
	j := Job{
		ID: strings.Clone(r.Text("job_id")), User: l.word(r.Text("user")), State: l.word(r.Text("state")), Note: l.word(r.Text("note")),
		Submit: needed(r, "submit"), Start: number(r, "start"), End: number(r, "end"), Limit: number(r, "time_limit"),
		GPUs: needed(r, "gpus"), CPUs: needed(r, "cpus"), Hosts: l.word(r.Text("nodes")),
	}
	if l.takePeriods(&j); !j.Started() && !math.IsNaN(j.Start) {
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
	l.takeWaits(&j)
	l.Jobs = append(l.Jobs, j)
}

// takePeriods and takeWaits go by the times as well as the id, since a trace may give two jobs the same one.
func (l *loader) takePeriods(j *Job) {
	for ; len(l.periods) > 0 && l.periods[0].id == j.ID; l.periods = l.periods[1:] {
		p, n := l.periods[0].value, len(j.Periods)
		if n == 0 && p.Start != j.Start || n > 0 && (p.Start < j.Periods[n-1].End || j.Periods[n-1].End >= j.End && p.End > j.End) {
			return
		}
		j.Periods = append(j.Periods, p)
	}
}

func (l *loader) takeWaits(j *Job) {
	left := j.End - j.Submit // unknown for a job that has not ended
	for _, p := range j.Periods {
		left -= j.Working(&p) - p.Start
	}
	for ; len(l.waits) > 0 && l.waits[0].id == j.ID && !(left < instant && l.waits[0].value.Seconds > 2*instant); l.waits = l.waits[1:] {
		w := l.waits[0].value
		if slices.ContainsFunc(j.Waits, func(had Wait) bool { return had.Reason == w.Reason }) {
			return
		}
		j.Waits, left = append(j.Waits, w), left-w.Seconds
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
