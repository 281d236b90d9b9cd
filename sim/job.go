package sim

import (
	"time"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/internal/timers"
)

// State is where a job is in its life. The names are Slurm's, where it has one.
type State uint8

// The states. A job that has run for its time ends as its Fate says, or else as Completed.
const (
	Pending State = iota
	Running
	Completed
	Timeout
	Rejected
	Failed
	Cancelled
	OutOfMemory
	NodeFailed
	Preempted
)

var stateNames = [...]string{"PENDING", "RUNNING", "COMPLETED", "TIMEOUT", "REJECTED", "FAILED", "CANCELLED", "OUT_OF_MEMORY", "NODE_FAIL", "PREEMPTED"}

func (s State) String() string { return stateNames[s] }

// Ended reports whether the job is over.
func (s State) Ended() bool { return s > Running }

// stateOf returns the state for an ending, or plain for models.Completed.
func stateOf(e models.Ending, plain State) State {
	return [...]State{
		models.Completed: plain, models.Failed: Failed, models.Cancelled: Cancelled, models.TimedOut: Timeout, models.OutOfMemory: OutOfMemory,
		models.NodeFailed: NodeFailed, models.Preempted: Preempted, models.Requeued: Cancelled, models.Unended: Cancelled,
	}[e]
}

// Job is a job as a scheduler sees it. A policy may keep it after it has ended.
type Job struct {
	spec   *models.Job
	demand *Demand
	index  int
	turn   int // numbers the jobs as they join the queue
	state  State
	begun  bool

	start, due models.Time
	ran        time.Duration // in periods that have ended
	allocation Allocation
	oneShare   [1]Share // most allocations fit here and need no memory of their own

	*life
}

// life is what the engine needs only until a job ends. It is then reused, so a run touches less memory.
type life struct {
	wait      waitAccount
	blocks    [2]*block   // where the job sits in the cluster's queue and in its demand's
	killed    models.Time // when its limit stops it, or Never
	earlier   []Period
	end       timers.Timer[*Job]
	runningAt int
	eligible  models.Time
	pace      *pace // nil while the job has only run as recorded
	watch

	*extra
}

// ID returns the job's id in the trace.
func (j *Job) ID() string { return j.spec.ID }

// User returns who submitted the job.
func (j *Job) User() string { return j.spec.User }

// Account returns the job's account, group or virtual cluster.
func (j *Job) Account() string { return j.spec.Account }

// Index numbers the jobs from 0, in order of arrival.
func (j *Job) Index() int { return j.index }

// Submit returns when the job arrived.
func (j *Job) Submit() models.Time { return j.spec.Submit }

// Eligible returns when the waiting job last joined the queue: at Submit, unless it was held or requeued.
func (j *Job) Eligible() models.Time { return j.eligible }

// Options returns what else the job asked for. It is never nil, and must not be changed.
func (j *Job) Options() *models.Options {
	if j.spec.Options == nil {
		return &j.demand.cluster.noOptions
	}
	return j.spec.Options
}

// Training returns what the job does with its GPUs. It is nil if the trace does not say, and must not be changed.
// Its Steps are 0 unless the policy is an Oracle.
func (j *Job) Training() *models.Training {
	t := j.spec.Training
	if t != nil && t.Steps != 0 && !j.demand.cluster.oracle {
		t = new(*t)
		t.Steps = 0
	}
	return t
}

// Limit returns the job's time limit, which may be models.Unlimited. One that was only assumed doubles when the job reaches it.
func (j *Job) Limit() time.Duration {
	if j.spec.Limit == 0 {
		return models.Unlimited
	}
	if j.spec.LimitAssumed && j.life != nil && j.pace != nil {
		return j.spec.Limit + j.pace.extension
	}
	return j.spec.Limit
}

// Demand returns what the job needs on this cluster.
func (j *Job) Demand() *Demand { return j.demand }

// State returns where the job is in its life.
func (j *Job) State() State { return j.state }

// Start returns when the job last started.
func (j *Job) Start() models.Time { return j.start }

// Allocation returns what the job holds, or last held, by rising node. It must not be changed.
func (j *Job) Allocation() Allocation { return j.allocation }

// Ran returns how long the job has run so far, over all its periods.
func (j *Job) Ran() time.Duration {
	if j.state == Running {
		return j.ran + j.demand.cluster.now.Sub(j.start)
	}
	return j.ran
}

// Due returns when the job's latest period reaches its limit.
func (j *Job) Due() models.Time { return j.due }

// Remaining returns the job's true work still to come, as time at its recorded pace. It ends the run
// with an error unless the policy is an Oracle.
func (j *Job) Remaining() time.Duration {
	if !j.demand.cluster.oracle {
		j.demand.cluster.fail(j, "asked for its true run time without being a sim.Oracle")
	}
	return max(j.length()-j.Done(), 0)
}

// length returns how long the job's present attempt runs if nothing stops it.
func (j *Job) length() time.Duration {
	if j.hasAttemptsLeft() {
		return j.spec.Fate.Earlier[j.attempt].Duration
	}
	return j.spec.Duration
}

func (j *Job) hasAttemptsLeft() bool {
	return j.spec.Fate != nil && j.life != nil && j.attempt < len(j.spec.Fate.Earlier)
}
