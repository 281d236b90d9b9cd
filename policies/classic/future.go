package classic

import (
	"slices"
	"sort"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// future is what will be free at one later time if running jobs end at their limits.
// It is kept between passes and moved, since the shadow time seldom moves far.
type future struct {
	pool *sim.Pool
	at   models.Time
	// jobs are the running ones by due time. The first gone of them are due by at.
	jobs []dueJob
	gone int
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

type dueJob struct {
	due models.Time
	job *sim.Job
}

// after returns the place behind the last job that is due by t.
func (f *future) after(t models.Time) int {
	return sort.Search(len(f.jobs), func(i int) bool { return f.jobs[i].due > t })
}

func (f *future) add(j *sim.Job) {
	due := j.Due()
	f.jobs = slices.Insert(f.jobs, f.after(due), dueJob{due, j})
	f.sought = nil
	if due <= f.at {
		f.gone++
	} else {
		f.pool.Take(j.Allocation())
	}
}

func (f *future) remove(j *sim.Job) {
	i := f.after(j.Due()) - 1
	for f.jobs[i].job != j {
		i--
	}
	f.jobs = slices.Delete(f.jobs, i, i+1)
	f.sought = nil
	if i < f.gone {
		f.gone--
	} else {
		f.pool.Give(j.Allocation())
	}
}

// seek moves to the earliest due time at which d fits. It must not fit now.
func (f *future) seek(d *sim.Demand) {
	if f.sought == d {
		return
	}
	f.sought = d
	for f.gone > 0 && f.pool.Fits(d) {
		for due := f.jobs[f.gone-1].due; f.gone > 0 && f.jobs[f.gone-1].due == due; f.gone-- {
			f.pool.Take(f.jobs[f.gone-1].job.Allocation())
		}
	}
	f.hopeless = false
	for fits := false; !fits; fits = f.pool.Fits(d) {
		if f.hopeless = f.gone == len(f.jobs); f.hopeless {
			return
		}
		for f.at = f.jobs[f.gone].due; f.gone < len(f.jobs) && f.jobs[f.gone].due == f.at; f.gone++ {
			f.pool.Give(f.jobs[f.gone].job.Allocation())
		}
	}
}
