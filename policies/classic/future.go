package classic

import (
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// future is what will be free at one later time if running jobs end at their limits.
// It is kept between passes and moved, since the shadow time seldom moves far.
type future struct {
	pool *sim.Pool
	at   models.Time
	// gone are the running jobs that are due by at, the latest first, and staying the others, the earliest first.
	gone, staying dueJobs
	running       int
	// sought is the demand for which at is known to be the shadow time.
	sought *sim.Demand
	// hopeless says that it needs nodes that are down, so there is no promise to keep.
	hopeless bool
}

func newFuture(c *sim.Cluster) future {
	f := future{pool: c.Free().Clone()}
	for _, j := range c.Running() {
		f.pool.Give(j.Allocation())
		f.add(j)
	}
	return f
}

func (f *future) add(j *sim.Job) {
	due := j.Due()
	if f.sought, f.running = nil, f.running+1; due <= f.at {
		f.gone.push(dueJob{-due, j.Start(), j.Index(), j})
		return
	}
	f.staying.push(dueJob{due, j.Start(), j.Index(), j})
	f.pool.Take(j.Allocation())
}

// remove leaves j in its heap, to be dropped when it comes first or when such jobs are the most.
func (f *future) remove(j *sim.Job) {
	const slack = 16
	if f.sought, f.running = nil, f.running-1; j.Due() > f.at {
		f.pool.Give(j.Allocation())
	}
	if len(f.gone)+len(f.staying) > 2*f.running+slack {
		f.gone.sweep()
		f.staying.sweep()
	}
}

// seek moves to the earliest due time at which d fits. It must not fit now.
func (f *future) seek(d *sim.Demand) {
	if f.sought == d {
		return
	}
	f.sought = d
	fits := f.pool.Fits(d)
	for ; fits && f.gone.any(); fits = f.pool.Fits(d) {
		if f.at = -f.gone[0].key; f.needs(d, f.gone[0].job.Allocation()) { // the usual case, which spares a step back and forth
			break
		}
		f.at--
		f.gone.moveFirst(&f.staying, f.pool.Take)
	}
	for ; !fits && f.staying.any(); fits = f.pool.Fits(d) {
		f.at = f.staying[0].key
		f.staying.moveFirst(&f.gone, f.pool.Give)
	}
	f.hopeless = !fits
}

// needs reports whether there would be too little for d in all, were a still held.
func (f *future) needs(d *sim.Demand, a sim.Allocation) bool {
	left := f.pool.Total()
	for i := range a {
		if f.pool.Up(a[i].Node) {
			left = left.Minus(a[i].Resources)
		}
	}
	return !left.Covers(d.Total())
}

// lacks reports whether there would be too little in all for both.
func (f *future) lacks(a, b *sim.Demand) bool {
	return !f.pool.Total().Covers(a.Total().Plus(b.Total()))
}
