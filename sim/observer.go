package sim

import (
	"math/bits"
	"time"

	"dryrack.example/dryrack/models"
)

// Observer receives a run's results as they happen. Any function may be nil,
// and then costs nothing. What is passed is valid only during the call.
type Observer struct {
	// Done is called once for every job. An error ends the run.
	Done func(o *Outcome) error
	// NodeChanged is called after something was taken from a node or given back, or it went down or came back.
	NodeChanged func(now models.Time, node int, free *Pool)
	// NodeSwitched is called when a node goes down or comes back.
	NodeSwitched func(now models.Time, node int, up bool)
	// Loaded is called with what a resource of Pace.Capacities now carries in a second. The last call of an instant holds.
	Loaded func(now models.Time, resource int, load float64)
	// Failed is called after a failure, with the number of jobs that it stopped.
	Failed func(f Failure, stopped int)
	// ReasonChanged is called when a job begins to wait and when its reason changes.
	ReasonChanged func(now models.Time, job *models.Job, reason Reason)
	// Reserved is called when a policy publishes a reservation. A start of Never withdraws it.
	Reserved func(now models.Time, job *models.Job, start models.Time, nodes []int)
	// Noted is called with a scheduler's own account of a job.
	Noted func(now models.Time, job *models.Job, note Note)
	// Watch picks the jobs for which the last three are called. Nil picks all.
	Watch func(job *models.Job) bool
}

// Outcome is what became of a job.
type Outcome struct {
	Job    *models.Job
	Demand *Demand
	// State is Pending or Running for a job that was unfinished when the run ended.
	State State
	// End is when the job ended, was rejected, or was left unfinished.
	End models.Time
	// Periods are the times for which it held resources. There are several after a preemption or a requeue.
	Periods []Period
	// Waits add up to all the time that it spent in the queue.
	Waits []Wait
	// Costs add up to the seconds of its periods, and GPUCosts to their GPU-seconds. Both are nil if it simply ran as recorded.
	Costs, GPUCosts Costs
	// Refusal says why it was rejected.
	Refusal string
}

// Period is one stretch of running.
type Period struct {
	Start, End models.Time
	Allocation Allocation
}

// Wait is the time that a job waited for one reason.
type Wait struct {
	Reason Reason
	Time   time.Duration
}

// report hands j's outcome to the observer. If j ran until now, that is its last period.
func (c *Cluster) report(j *Job, state State, end models.Time, ran bool, refusal string) {
	if c.observer.Done == nil || c.err != nil {
		return
	}
	o := &c.outcome
	o.Job, o.Demand, o.State, o.End, o.Refusal = j.spec, j.demand, state, end, refusal
	if o.Periods, o.Waits = o.Periods[:0], o.Waits[:0]; j.earlier != nil {
		o.Periods = append(o.Periods, j.earlier...)
	}
	if o.Costs, o.GPUCosts = nil, nil; j.pace != nil {
		o.Costs, o.GPUCosts = j.pace.costs, j.pace.gpuCosts
	}
	if ran {
		o.Periods = append(o.Periods, Period{j.start, c.now, j.allocation})
	}
	for booked := j.wait.booked; booked != 0; booked &= booked - 1 {
		reason := Reason(bits.TrailingZeros16(booked))
		o.Waits = append(o.Waits, Wait{reason, j.wait.totals[reason]})
	}
	c.err = c.observer.Done(o)
}
