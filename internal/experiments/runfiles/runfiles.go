// Package runfiles writes the CSV files of a run's folder as the run goes.
package runfiles

import (
	"errors"
	"io"
	"time"

	"dryrack.example/dryrack/internal/csvout"
	"dryrack.example/dryrack/internal/hostlist"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// The files' names.
const (
	Jobs    = "jobs.csv"
	Waits   = "waits.csv"
	Periods = "periods.csv"
	Events  = "events.csv"
	Nodes   = "nodes.csv"
	Outages = "outages.csv"
)

// The kinds of event beside those of a scheduler's notes.
const (
	Waiting    sim.NoteKind = "waiting"
	Reserved   sim.NoteKind = "reserved"
	Unreserved sim.NoteKind = "unreserved"
)

// Writer writes one run's files.
type Writer struct {
	jobs, waits, periods, events, sizes *csvout.Writer

	create  func(name string) (io.Writer, error)
	outages []outage
	down    map[int]int // the outage of each node that is down
	rows    int64

	folder *hostlist.Folder
	alone  []string // each node's name
	byCPUs []bool   // for each node, that it has no GPUs
	held   []int64
	nodes  []int
	list   []byte
	// promised is each waiting job's last published reservation, since only changes are stored.
	promised map[*models.Job]promise
}

type promise struct {
	start models.Time
	nodes string
}

// New creates the files. Events are stored only if full is set.
func New(create func(name string) (io.Writer, error), cluster *models.Cluster, full bool) (_ *Writer, err error) {
	open := func(name string, header ...string) *csvout.Writer {
		to, failure := create(name)
		err = errors.Join(err, failure)
		return csvout.New(to, header...)
	}
	w := &Writer{create: create, down: map[int]int{}, promised: map[*models.Job]promise{}}
	for i := range cluster.Nodes {
		w.alone, w.byCPUs = append(w.alone, cluster.Nodes[i].Name), append(w.byCPUs, cluster.Nodes[i].Resources().GPUs == 0)
	}
	w.folder = hostlist.NewFolder(w.alone)
	w.jobs = open(Jobs, "job_id", "user", "submit", "start", "end", "gpus", "cpus", "nodes", "state", "time_limit", "account", "note")
	w.waits = open(Waits, "job_id", "reason", "seconds")
	w.periods = open(Periods, "job_id", "start", "end", "nodes", "held", "row")
	if full {
		w.events = open(Events, "time", "job_id", "event", "reason", "planned_start", "nodes", "other_job_id", "text")
	}
	if w.sizes = open(Nodes, "node", "gpus", "cpus", "gpu_types"); err == nil {
		writeNodes(w.sizes, cluster)
	}
	return w, err
}

// Listen sets the functions of o that the files need, beside Done.
func (w *Writer) Listen(o *sim.Observer) {
	o.NodeSwitched = w.nodeSwitched
	if w.events != nil {
		o.ReasonChanged, o.Reserved, o.Noted = w.reasonChanged, w.reserved, w.noted
	}
}

// Add writes one job.
func (w *Writer) Add(o *sim.Outcome) error {
	if w.rows++; w.events != nil {
		delete(w.promised, o.Job)
	}
	// A write error stays with its file, so the last End or Flush on each reports it.
	for _, wait := range o.Waits {
		w.waits.Text(o.Job.ID)
		w.waits.Word(wait.Reason.String())
		w.waits.Seconds(wait.Time)
		_ = w.waits.End()
	}
	if n := len(o.Periods); n > 1 || n == 1 && !w.plain(o) {
		for _, p := range o.Periods {
			w.periods.Text(o.Job.ID)
			w.periods.Seconds(time.Duration(p.Start))
			w.periods.Seconds(time.Duration(p.End))
			w.periods.Text(w.hostsOf(p.Allocation))
			w.periods.Word(w.heldText(p.Allocation))
			w.periods.Thousandths(1000 * w.rows)
			_ = w.periods.End()
		}
	}
	return w.addRow(o)
}

func (w *Writer) addRow(o *sim.Outcome) error {
	row, hosts := w.jobs, ""
	row.Text(o.Job.ID)
	row.Text(o.Job.User)
	row.Seconds(time.Duration(o.Job.Submit))
	if len(o.Periods) == 0 {
		row.Empty()
	} else {
		row.Seconds(time.Duration(o.Periods[0].Start))
		hosts = w.hostsOf(o.Periods[len(o.Periods)-1].Allocation)
	}
	if o.State.Ended() && o.State != sim.Rejected {
		row.Seconds(time.Duration(o.End))
	} else {
		row.Empty()
	}
	request := o.Demand.Request()
	row.Thousandths(int64(request.GPUs))
	row.Thousandths(int64(request.CPUs))
	row.Text(hosts)
	row.Word(o.State.String())
	if o.Job.Limit == 0 || o.Job.Limit == models.Unlimited {
		row.Empty()
	} else {
		row.Seconds(o.Job.Limit)
	}
	row.Text(o.Job.Account)
	row.Text(o.Refusal)
	return row.End()
}

func (w *Writer) hostsOf(a sim.Allocation) string {
	w.nodes = a.AppendNodes(w.nodes[:0])
	return w.hosts(w.nodes)
}

func (w *Writer) hosts(nodes []int) string {
	if len(nodes) == 1 {
		return w.alone[nodes[0]]
	}
	w.list = w.folder.Append(w.list[:0], nodes)
	return string(w.list)
}

func (w *Writer) reasonChanged(now models.Time, job *models.Job, reason sim.Reason) {
	w.event(now, job, sim.Note{Kind: Waiting, Name: reason.String()}, promise{start: models.Never})
}

func (w *Writer) noted(now models.Time, job *models.Job, note sim.Note) {
	w.event(now, job, note, promise{start: models.Never})
}

func (w *Writer) reserved(now models.Time, job *models.Job, start models.Time, nodes []int) {
	old, had := w.promised[job]
	if start == models.Never {
		if delete(w.promised, job); had {
			w.event(now, job, sim.Note{Kind: Unreserved}, promise{start: start})
		}
	} else if p := (promise{start, w.hosts(nodes)}); p != old {
		w.promised[job] = p
		w.event(now, job, sim.Note{Kind: Reserved}, p)
	}
}

func (w *Writer) event(now models.Time, job *models.Job, n sim.Note, p promise) {
	w.events.Seconds(time.Duration(now))
	w.events.Text(job.ID)
	w.events.Text(string(n.Kind))
	w.events.Text(n.Name)
	if p.start == models.Never {
		w.events.Empty()
	} else {
		w.events.Seconds(time.Duration(p.start))
	}
	w.events.Text(p.nodes)
	if n.Other == nil {
		w.events.Empty()
	} else {
		w.events.Text(n.Other.ID())
	}
	w.events.Text(n.Text)
	_ = w.events.End() // Flush reports it
}

// Flush writes out what is left once the run has ended, and returns any file's first error.
func (w *Writer) Flush() error {
	for _, file := range []*csvout.Writer{w.jobs, w.waits, w.periods, w.events, w.sizes} {
		if file == nil {
			continue
		}
		if err := file.Flush(); err != nil {
			return err
		}
	}
	return w.writeOutages()
}
