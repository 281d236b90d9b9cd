// Package validate sets the starts of replays against those that a log records.
package validate

import (
	"cmp"
	"io"
	"slices"
	"time"

	"dryrack.example/dryrack/internal/csvout"
	"dryrack.example/dryrack/internal/hostlist"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/traces"
)

// Log is the record, and what the first replay made of each job.
type Log struct {
	cluster *models.Cluster
	folder  *hostlist.Folder
	jobs    []job
	// runs are all that the log shows, of the jobs that are not compared too.
	runs []run
	// Replays go by phase.
	replays []*Replay
	warm    models.Time
}

type job struct {
	id, user, partition string
	size                models.Resources
	submit, start       models.Time
	// eligible is 0 unless the log shows a hold that the replay did not know of.
	eligible     models.Time
	nodes, state string
	reason       string

	simulated struct {
		nodes, refusal string
		state          sim.State
		// cause is the reason for which it waited longest.
		cause sim.Reason
	}
}

type run struct {
	start, end       models.Time
	held             models.Resources
	nodes, partition string
}

// Replay is one phase's starts. Each may be filled by a goroutine of its own.
type Replay struct {
	log   *Log
	seed  uint64
	first bool
	live  map[*models.Job]int
	// waits are in seconds. Those of jobs that never started are the wait so far.
	waits   []float64
	started []bool
}

// New returns an empty log. Jobs submitted before warm are not compared.
func New(cluster *models.Cluster, hosts *hostlist.Folder, warm models.Time) *Log {
	return &Log{cluster: cluster, folder: hosts, warm: warm}
}

// Replay adds a phase. The first one also reads the record.
func (l *Log) Replay(seed uint64) *Replay {
	r := &Replay{log: l, seed: seed, first: len(l.replays) == 0, live: map[*models.Job]int{}}
	l.replays = append(l.replays, r)
	return r
}

// Submit takes in a job on its way to the run. It had begun if the run takes its start from the record.
func (r *Replay) Submit(j *models.Job, rec *traces.Record, begun, held bool) {
	l := r.log
	for i := 0; r.first && i < len(rec.Runs); i++ {
		one := rec.Runs[i]
		l.runs = append(l.runs, run{one.Start, one.End, cmp.Or(one.Held, j.Resources), one.Nodes, j.Partition})
	}
	if begun || !rec.Replayable || len(rec.Runs) == 0 || j.Submit < l.warm {
		return
	}
	r.live[j], r.waits, r.started = len(r.waits), append(r.waits, 0), append(r.started, false)
	if !r.first {
		return
	}
	last := rec.Runs[len(rec.Runs)-1]
	row := job{id: j.ID, user: j.User, partition: j.Partition, size: j.Resources, submit: j.Submit, start: rec.Runs[0].Start, nodes: last.Nodes, reason: rec.Reason}
	if j.Fate != nil || last.Nodes != "" { // a trace without either has no states
		row.state = last.Ending.String()
	}
	if held {
		row.eligible = rec.Eligible
	}
	if row.partition == "" && len(l.cluster.Partitions) > 0 {
		row.partition = l.cluster.Partitions[0].Name
	}
	l.jobs = append(l.jobs, row)
}

// Done takes in a job's outcome.
func (r *Replay) Done(o *sim.Outcome) {
	i, compared := r.live[o.Job]
	if delete(r.live, o.Job); !compared {
		return
	}
	start := o.End
	if r.started[i] = len(o.Periods) > 0; r.started[i] {
		start = o.Periods[0].Start
	}
	if r.waits[i] = start.Sub(o.Job.Submit).Seconds(); !r.first {
		return
	}
	s := &r.log.jobs[i].simulated
	if s.state, s.refusal = o.State, o.Refusal; r.started[i] {
		s.nodes = string(r.log.folder.Append(nil, o.Periods[len(o.Periods)-1].Allocation.AppendNodes(nil)))
	}
	if len(o.Waits) > 0 {
		s.cause = slices.MaxFunc(o.Waits, func(a, b sim.Wait) int { return cmp.Compare(a.Time, b.Time) }).Reason
	}
}

// Len returns the number of jobs compared.
func (l *Log) Len() int { return len(l.jobs) }

func (j *job) wait() float64 { return j.start.Sub(j.submit).Seconds() }

func (j *job) sameNodes() bool {
	if j.nodes == j.simulated.nodes {
		return true
	}
	// A list that cannot be read equals nothing.
	recorded, _ := hostlist.Expand(j.nodes, models.MaxNodes)
	simulated, _ := hostlist.Expand(j.simulated.nodes, models.MaxNodes)
	slices.Sort(recorded)
	slices.Sort(simulated)
	return len(recorded) > 0 && slices.Equal(recorded, simulated)
}

// spread returns job i's shortest and longest wait over the phases that started it.
func (l *Log) spread(i int) (shortest, longest float64, known bool) {
	for _, r := range l.replays {
		if !r.started[i] {
			continue
		}
		if !known {
			shortest, known = r.waits[i], true
		}
		shortest, longest = min(shortest, r.waits[i]), max(longest, r.waits[i])
	}
	return shortest, longest, known
}

// WriteCSV writes a row for each job.
func (l *Log) WriteCSV(to io.Writer) error {
	w := csvout.New(to, "job_id", "user", "partition", "gpus", "cpus", "submit", "recorded_wait_s", "simulated_wait_s",
		"lowest_wait_s", "highest_wait_s", "recorded_nodes", "simulated_nodes", "recorded_state", "simulated_state")
	seconds := func(s float64, known bool) {
		if known {
			w.Seconds(time.Duration(max(s, 0)*1e3+0.5) * time.Millisecond)
		} else {
			w.Empty()
		}
	}
	for i := range l.jobs {
		j := &l.jobs[i]
		w.Text(j.id)
		w.Text(j.user)
		w.Text(j.partition)
		w.Thousandths(int64(j.size.GPUs))
		w.Thousandths(int64(j.size.CPUs))
		w.Seconds(time.Duration(j.submit))
		seconds(j.wait(), true)
		seconds(l.replays[0].waits[i], l.replays[0].started[i])
		shortest, longest, known := l.spread(i)
		seconds(shortest, known)
		seconds(longest, known)
		w.Text(j.nodes)
		w.Text(j.simulated.nodes)
		w.Word(j.state)
		w.Word(j.simulated.state.String())
		_ = w.End() // Flush reports it
	}
	return w.Flush()
}
