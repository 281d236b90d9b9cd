package models

import "time"

// Options are what a job asks of its scheduler beyond its Request. They mean what sbatch's options do.
type Options struct {
	NodeNeeds
	// Name matters only to singleton dependencies.
	Name string
	// QOS is empty for the user's default one.
	QOS  string
	Nice int
	// Begin is the earliest start. Never holds the job for good.
	Begin Time
	// Dependency is in Slurm's syntax. A job that it names counts as met unless that job is Awaited.
	Dependency string
	// KillInvalid cancels the job when its dependency can no longer be met.
	KillInvalid bool
	// Awaited says that a dependency names this job or its array, so its outcome must be kept.
	Awaited bool
	// Array is the id of the job's array, of whose tasks at most Throttle run at once (0 for any number).
	Array          string
	Task, Throttle int
	// Reservation names the advance reservation in which the job runs.
	Reservation string
	// MinLimit is the least to which backfill may cut the time limit.
	MinLimit time.Duration
	// LimitSupplied says that the user gave no time limit, so a QOS or an association may lower the job's.
	LimitSupplied bool
	NoRequeue     bool
	// OpenTasks says that the job asks for GPUs and does not fix its tasks on a node. Slurm then packs it by free CPUs.
	OpenTasks bool
	// Interactive is a job of srun or salloc.
	Interactive bool
	// Asked and AskedNodes are the request as submitted, where a log shows that the job was given
	// something else. Priorities go by them. They are zero otherwise.
	Asked      Resources
	AskedNodes int
}

// NodeNeeds narrow the nodes that a job can use, or widen what it takes of each.
type NodeNeeds struct {
	// Constraint is an expression over node features, with &, |, and brackets.
	Constraint string
	// Only and Exclude are host lists.
	Only, Exclude string
	// Exclusive takes all CPUs and GPUs of each node, and AllMemory all its memory.
	Exclusive, AllMemory bool
	// Splits lets the job's GPUs, or its CPUs if it has none, lie on any number of nodes, whatever Request.Nodes says.
	Splits bool
}

// Fate is how a job's life goes, where that is not simply to run once and complete. No scheduler can know it.
type Fate struct {
	// Ending is how the job ends once it has run for its Duration, or at Cancel.
	Ending Ending
	// Cancel, unless 0, is when the job is taken away, whether it waits or runs.
	Cancel Time
	// Earlier are the runs after each of which the job returned to the queue, before the one of its Duration.
	Earlier []Attempt
	// Past is set for a job that had started when the simulation begins.
	Past *Past
}

// Attempt is a run that ended in a requeue.
type Attempt struct {
	Duration time.Duration
	Ending   Ending
}

// Past is when and where a job started before the simulation begins. It may have ended by then too.
type Past struct {
	Start Time
	// Nodes are indexes into Cluster.Nodes. If the job does not fit there it goes wherever it does.
	Nodes []int
}

// Ending is the way in which a job's run ended.
type Ending uint8

// The endings. Requeued is for an Attempt only. Unended is a job that was still there when its log was taken.
const (
	Completed Ending = iota
	Failed
	Cancelled
	TimedOut
	OutOfMemory
	NodeFailed
	Preempted
	Requeued
	Unended
)

// String returns Slurm's name for the state.
func (e Ending) String() string {
	return [...]string{"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL", "PREEMPTED", "REQUEUED", "RUNNING"}[e]
}
