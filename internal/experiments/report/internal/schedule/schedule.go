// Package schedule rebuilds from a run's folder what ran where and when, and what waited meanwhile.
// Times are seconds on the run's clock, and NaN where there is none.
package schedule

import (
	"iter"
	"math"
)

// Unit is one GPU or one CPU. Amounts are thousandths, as in the engine.
const Unit = 1000

// instant is below what a float64 can tell apart at a Unix time, with room for a few sums.
const instant = 1e-5

// Schedule is a whole run.
type Schedule struct {
	Nodes []Node
	// Jobs are in order of submission.
	Jobs    []Job
	Outages []Outage
	// Events is empty unless Detailed: the run was recorded in full, and no two jobs share an id.
	Events   []Event
	Detailed bool
	// ByCPUs says that the cluster has no GPUs, so that its CPUs are what counts.
	ByCPUs bool
	// From and To are the stretch that the run's summary measures.
	From, To float64
}

// Node is one machine. Its Size is its GPUs or, if it has none, its CPUs.
type Node struct {
	Name, Types string
	Size        int64
	ByCPUs      bool
}

// Job is a row of jobs.csv, with its waits and periods.
type Job struct {
	ID, User, State, Note     string
	Hosts                     string
	Submit, Start, End, Limit float64
	GPUs, CPUs                float64
	Waits                     []Wait
	Periods                   []Period
}

// Wait is a job's total for one reason.
type Wait struct {
	Reason  string
	Seconds float64
}

// Period is one stretch of running.
type Period struct {
	Start, End float64
	Holds      []Hold
}

// Hold is an amount of a node's Size.
type Hold struct {
	Node   int
	Amount int64
}

// Outage is a stretch in which some nodes take no job. Its End may be infinite.
type Outage struct {
	Start, End float64
	Nodes      []int
}

// Event is a row of events.csv. Job and Other index the jobs, and Other may be -1.
type Event struct {
	At, Planned      float64
	Job, Other       int
	Kind, Name, Text string
	Nodes            []int
}

// Counts reports whether a node is in the cluster's utilisation. A node without GPUs is not, where others have some.
func (s *Schedule) Counts(node int) bool { return s.Nodes[node].ByCPUs == s.ByCPUs }

// Capacity returns the size of the nodes that count.
func (s *Schedule) Capacity() (sum int64) {
	for i, node := range s.Nodes {
		if s.Counts(i) {
			sum += node.Size
		}
	}
	return sum
}

// UnitName returns "GPU" or "CPU".
func (s *Schedule) UnitName() string {
	if s.ByCPUs {
		return "CPU"
	}
	return "GPU"
}

// Asked returns how much of the capacity a job asked for.
func (s *Schedule) Asked(j *Job) int64 {
	if s.ByCPUs {
		return thousandths(j.CPUs)
	}
	return thousandths(j.GPUs)
}

// Held returns how much of the capacity a period held.
func (s *Schedule) Held(p *Period) (sum int64) {
	for _, h := range p.Holds {
		if s.Counts(h.Node) {
			sum += h.Amount
		}
	}
	return sum
}

func thousandths(n float64) int64 { return int64(math.Round(n * Unit)) }

// Started reports whether the job ever ran.
func (j *Job) Started() bool { return len(j.Periods) > 0 }

// Wait is until the first start, or for a job without one the time that it was queued.
func (j *Job) Wait() float64 {
	if j.Started() {
		return j.Start - j.Submit
	}
	return j.queuedFor()
}

func (j *Job) queuedFor() (sum float64) {
	for _, w := range j.Waits {
		sum += w.Seconds
	}
	return sum
}

// Queued yields each stretch that the job spent in the queue.
func (j *Job) Queued() iter.Seq2[float64, float64] {
	return func(yield func(from, to float64) bool) {
		from, left := j.Submit, j.queuedFor()
		for _, p := range j.Periods {
			if p.Start > from && !yield(from, p.Start) {
				return
			}
			from, left = p.End, left-(p.Start-from)
		}
		if left > instant && !(from >= j.End) {
			yield(from, from+left)
		}
	}
}

// Working returns when a period's work ended. A killed job holds its nodes for longer, which no figure counts as use.
func (j *Job) Working(p *Period) float64 {
	if j.End < p.End {
		return max(j.End, p.Start)
	}
	return p.End
}

// Last returns when the job last ran or waited.
func (j *Job) Last() float64 {
	last := j.Submit
	for _, to := range j.Queued() {
		last = to
	}
	if j.Started() {
		last = max(last, j.Working(&j.Periods[len(j.Periods)-1]))
	}
	return last
}

// Span returns the stretch in which anything ran or waited. It is never empty.
func (s *Schedule) Span() (from, to float64) {
	from, to = s.From, s.To
	for i := range s.Jobs {
		to = max(to, s.Jobs[i].Last())
	}
	if len(s.Jobs) > 0 && !(to > from) {
		from = s.Jobs[0].Submit
	}
	if !(to > from) {
		to = from + 1
	}
	return from, to
}
