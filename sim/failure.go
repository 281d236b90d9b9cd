package sim

import (
	"math"
	"time"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/internal/timers"
)

// Failure takes a node out of service until it is repaired. One that finds its node out already is dropped.
type Failure struct {
	At     models.Time
	Node   int
	Repair time.Duration
	// GPU, counted from 1, is the one that failed. Only its jobs stop, and the node drains. With 0 all its jobs stop.
	GPU int
}

// mostSetbacks ends a job that fails so often without reaching a checkpoint.
const mostSetbacks = 100

type failures struct {
	coming  Failure
	repairs timers.Heap[int]
}

// applyFailures repairs nodes, and then breaks others.
func (c *Cluster) applyFailures() {
	f := &c.failures
	for f.repairs.Next() == c.now {
		c.changeDepth(f.repairs.Pop(), -1)
	}
	for ; f.coming.At <= c.now; f.coming = c.config.Pace.Failures() {
		// One that is overdue fell while nothing was running or still to come.
		if f.coming.At < c.now || !c.free.Up(f.coming.Node) {
			continue
		}
		victims := c.victims(f.coming)
		c.changeDepth(f.coming.Node, +1)
		f.repairs.Set(&timers.Timer[int]{Owner: f.coming.Node}, c.now.Add(max(f.coming.Repair, time.Second)))
		for _, j := range victims {
			c.evict(j)
		}
		if c.observer.Failed != nil {
			c.observer.Failed(f.coming, len(victims))
		}
	}
}

// victims returns the jobs that f stops. A node's GPUs are counted, not numbered, so jobs hold them in order of arrival.
func (c *Cluster) victims(f Failure) (jobs []*Job) {
	passed, slots := 0, map[gpuSlot]int{}
	for _, j := range c.runningOn(f.Node) {
		hit := f.GPU == 0
		for _, s := range j.allocation {
			switch key := (gpuSlot{s.Node, s.Group, s.Slot}); {
			case s.Node != f.Node:
			case s.GPUs.Fraction() == 0:
				hit, passed = hit || passed < f.GPU && f.GPU <= passed+s.GPUs.Whole(), passed+s.GPUs.Whole()
			default:
				if slots[key] == 0 {
					passed++
					slots[key] = passed
				}
				hit = hit || slots[key] == f.GPU
			}
		}
		if hit {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// evict stops the running job j, whose node has gone down. It returns to the queue and to its last checkpoint, if it may.
func (c *Cluster) evict(j *Job) {
	c.note(j, Note{Kind: NoteStopped, Name: NodeFailed.String()})
	c.ended = append(c.ended, j)
	if j.Options().NoRequeue || j.pace != nil && j.pace.setbacks >= mostSetbacks {
		c.kill(j, NodeFailed)
		return
	}
	if !c.interrupt(j) {
		return
	}
	if c.pacing.on || j.pace != nil {
		p := c.paceOf(j)
		kept := p.saved
		if every := float64(c.config.Pace.Checkpoint); every > 0 {
			kept = max(kept, math.Floor(p.done/every)*every)
		}
		if p.setbacks++; kept > p.saved {
			p.setbacks = 0
		}
		p.rewind(kept)
		p.failed = true
	}
	j.ran = 0
	c.join(j)
}
