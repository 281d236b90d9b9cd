// Package board keeps a run's unfinished jobs in the order that a policy ranks them, and hands out the
// cluster in that order. A pass costs in proportion to the running jobs and the distinct demands, however many wait.
package board

import (
	"fmt"
	"slices"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// Rank orders jobs field by field, least first. Equal ranks go by arrival.
type Rank struct {
	Level    int
	Key, Tie float64
}

// Entry is an unfinished job, with a policy's own Data. A job that is requeued gets a new one.
type Entry[T any] struct {
	Job    *sim.Job
	Domain *Domain[T]
	// Size is the job's GPUs. A job without any counts as its share of the CPUs would.
	Size float64
	// Rank of a waiting job may change only through Domain.Rerank or RerankAll.
	Rank
	// Choices are the demands on which it may start, best first. The default is its own.
	Choices []*sim.Demand
	// Least stands for Choices: if a job cannot start, no later one with the same Least is tried. Only Joined may set it.
	Least *sim.Demand
	// Held keeps a job that has joined from starting, until Domain.Release.
	Held bool
	// Move makes the next pass place a running job anew.
	Move bool
	Data T

	line       *line[T] // nil unless it waits its turn
	at         int      // in the line
	own        [1]*sim.Demand
	doneBefore time.Duration // when it last started
	running    bool
	out        bool           // in a pass: it has lost its place
	to         sim.Allocation // in a pass: where it is to start
}

func (e *Entry[T]) before(o *Entry[T]) bool {
	switch {
	case e.Level != o.Level:
		return e.Level < o.Level
	case e.Key != o.Key:
		return e.Key < o.Key
	case e.Tie != o.Tie:
		return e.Tie < o.Tie
	}
	return e.Job.Index() < o.Job.Index()
}

// Running reports whether the job runs.
func (e *Entry[T]) Running() bool { return e.running }

// Board follows one run. Its hooks may be nil.
type Board[T any] struct {
	// Joined ranks a new entry. Left is told of one that ended, was withdrawn or was requeued.
	Joined, Left func(e *Entry[T])
	// Started is told of each start, best first, and Stopped of each preemption, worst first. Both may change its Rank.
	// Neither is told of a move.
	Started, Stopped func(e *Entry[T])
	// Refresh updates the Rank of a running job before a pass compares it.
	Refresh func(e *Entry[T])
	// Recycles says that the policy keeps no entry, so that the memory of one that has left can serve the next.
	Recycles bool

	// C is the cluster, from the first Sync on.
	C *sim.Cluster

	entries     map[*sim.Job]*Entry[T]
	spare       []*Entry[T]
	domains     []*Domain[T]
	ofPartition []*Domain[T]
	changed     []*Domain[T]
	// spanning says that a job has named partitions of several domains, so that they are no longer independent.
	spanning    bool
	gpusPerCPU  float64
	withoutGPUs int
	plan        plan[T]
}

// Sync takes in the events of this instant.
func (b *Board[T]) Sync(c *sim.Cluster) {
	if b.C == nil {
		b.open(c)
		return
	}
	for _, j := range c.Ended() {
		b.leave(j)
	}
	for _, j := range c.Withdrawn() {
		b.leave(j)
	}
	for _, j := range c.Arrived() {
		b.join(j)
	}
	if c.Upset() || b.spanning {
		for _, d := range b.domains {
			d.Touch()
		}
	}
}

// open also serves a run that begins with jobs running and waiting.
func (b *Board[T]) open(c *sim.Cluster) {
	b.C, b.entries, b.gpusPerCPU = c, map[*sim.Job]*Entry[T]{}, 1
	if has := c.Hardware().Resources(); has.GPUs > 0 && has.CPUs > 0 {
		b.gpusPerCPU = has.GPUs.Float() / has.CPUs.Float()
	}
	b.divide(c.Hardware())
	for _, j := range slices.AppendSeq(c.Running(), c.Pending()) {
		b.join(j)
	}
}

// Changed returns the domains that were touched since it was last called. The list lasts until the next Touch.
func (b *Board[T]) Changed() []*Domain[T] {
	changed := b.changed
	for _, d := range changed {
		d.touched = false
	}
	b.changed = b.changed[:0]
	return changed
}

// Domains returns all the domains.
func (b *Board[T]) Domains() []*Domain[T] { return b.domains }

// Active returns the number of jobs that run or wait.
func (b *Board[T]) Active() int { return len(b.entries) }

func (b *Board[T]) join(j *sim.Job) {
	demand := j.Demand()
	d, asked := b.ofPartition[demand.Partition()], demand.Request()
	for _, p := range demand.Partitions()[1:] {
		b.spanning = b.spanning || b.ofPartition[p] != d
	}
	if len(b.spare) == 0 {
		b.spare = append(b.spare, new(Entry[T]))
	}
	e := b.spare[len(b.spare)-1]
	b.spare = b.spare[:len(b.spare)-1]
	*e = Entry[T]{Job: j, Domain: d, Size: asked.GPUs.Float(), Least: demand, own: [1]*sim.Demand{demand}}
	if e.Choices = e.own[:]; e.Size == 0 {
		e.Size = max(asked.CPUs.Float()*b.gpusPerCPU, 0.001)
		b.withoutGPUs++
	}
	b.entries[j] = e
	d.Touch()
	if call(b.Joined, e); j.State() == sim.Running {
		d.list(e)
	} else if !e.Held {
		d.Release(e)
	}
}

func (b *Board[T]) leave(j *sim.Job) {
	e := b.entries[j]
	if e == nil { // it was withdrawn before it could join
		return
	}
	delete(b.entries, j)
	d := e.Domain
	d.Touch()
	if e.running {
		at := slices.Index(d.running, e)
		d.running = slices.Delete(d.running, at, at+1)
	} else if e.line != nil {
		d.dequeue(e)
	}
	call(b.Left, e)
	if e.running = false; b.Recycles {
		b.spare = append(b.spare, e)
	}
}

func call[T any](hook func(*Entry[T]), e *Entry[T]) {
	if hook != nil {
		hook(e)
	}
}

// FreeRestarts ends a policy's report of its settings. The summary gives a restart's cost itself, if there is one.
func (b *Board[T]) FreeRestarts() string {
	if b.C != nil && b.C.RestartCost() > 0 {
		return ""
	}
	return " It adds no cost to a restart: see --restart-cost."
}

// Fallbacks says what was assumed of Size, for a policy that goes by it.
func (b *Board[T]) Fallbacks() []string {
	if b.withoutGPUs == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Fallback: for %s without GPUs, the policy counts a CPU as %s.",
		quantity.Plural(b.withoutGPUs, "job"), models.GPUs(max(1, b.gpusPerCPU*float64(models.GPU))))}
}
