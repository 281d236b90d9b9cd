// Package sim runs a cluster over time: the life of each job, the allocation
// of nodes, and the interface through which a policy decides.
//
// The engine owns the facts and checks every act; a policy owns the choices.
// A job runs for its recorded time, unless the run has a Pace.
package sim

import (
	"time"

	"dryrack.example/dryrack/models"
)

// Policy decides which jobs run. A value serves one run.
type Policy interface {
	// Schedule is called once for each instant at which a job ended, a node went down or came
	// back, a job arrived or was cancelled, or a wake-up was due, after all of those were applied in that order.
	Schedule(c *Cluster)
}

// Orderer is a Policy that declares its queue order. Ties, and the queues of
// other policies, are in the order in which jobs joined.
type Orderer interface {
	// Compare is negative if a goes before b. Its answer must not change while both wait.
	Compare(a, b *Job) int
}

// Oracle is a Policy that may call Job.Remaining. Its results are marked.
type Oracle interface {
	Oracle()
}

// Enforcer is a Policy with its own rule for time limits. Under other
// policies a job is killed exactly at Job.Due.
type Enforcer interface {
	// Deadline is asked as j starts. If j still runs at the time returned it is
	// signalled, and keeps its resources while it exits, for grace at most.
	Deadline(j *Job) (at models.Time, grace time.Duration)
}

// Placement chooses nodes.
type Placement interface {
	// Place appends to the empty a what d should take from free, and leaves free as it is.
	// It is called only if free.Fits(d).
	Place(a Allocation, d *Demand, free *Pool) Allocation
}

// Scatterer is a Placement that cuts a job into single GPUs or CPUs, where the job
// allows it. Under other placements a job waits until its Demand.Parts fit.
type Scatterer interface {
	Scatters()
}
