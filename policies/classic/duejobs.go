package classic

import (
	"slices"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// dueJobs is a binary heap, written out because container/heap would allocate for each job. It may hold jobs that have stopped.
type dueJobs []dueJob

// dueJob is one period of a job, which start and index tell from a later one.
type dueJob struct {
	key, start models.Time
	index      int
	job        *sim.Job
}

func (d dueJob) over() bool {
	return d.job.State() != sim.Running || d.job.Start() != d.start || d.job.Index() != d.index
}

func (h *dueJobs) push(d dueJob) {
	*h = append(*h, d)
	list, at := *h, len(*h)-1
	for ; at > 0 && d.key < list[(at-1)/2].key; at = (at - 1) / 2 {
		list[at] = list[(at-1)/2]
	}
	list[at] = d
}

func (h *dueJobs) pop() dueJob {
	first, last := (*h)[0], len(*h)-1
	(*h)[0], *h = (*h)[last], (*h)[:last]
	h.sink(0)
	return first
}

func (h *dueJobs) sink(at int) {
	list := *h
	for child := 2*at + 1; child < len(list); at, child = child, 2*child+1 {
		if child+1 < len(list) && list[child+1].key < list[child].key {
			child++
		}
		if list[at].key <= list[child].key {
			return
		}
		list[at], list[child] = list[child], list[at]
	}
}

// any reports whether a running job is left, and brings it to the front.
func (h *dueJobs) any() bool {
	for len(*h) > 0 && (*h)[0].over() {
		h.pop()
	}
	return len(*h) > 0
}

func (h *dueJobs) sweep() {
	*h = slices.DeleteFunc(*h, dueJob.over)
	for at := len(*h)/2 - 1; at >= 0; at-- {
		h.sink(at)
	}
}

// moveFirst moves all the jobs that tie for first to a heap of the opposite order, and shows each one's allocation to see.
func (h *dueJobs) moveFirst(to *dueJobs, see func(sim.Allocation)) {
	for key := (*h)[0].key; h.any() && (*h)[0].key == key; {
		d := h.pop()
		d.key = -key
		to.push(d)
		see(d.job.Allocation())
	}
}
