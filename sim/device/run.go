package device

import (
	"fmt"
	"runtime/debug"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/internal/timers"
)

// phase is the part of an iteration that a job is in.
type phase uint8

const (
	planning   phase = iota
	scattering       // the state goes to the nodes
	loading          // and then to the GPUs
	working
	unloading
	gathering
	skipping
	done
)

// Run is one job, as its balancer sees it.
type Run struct {
	site     *simulation
	job      *Job
	index    int
	balancer Balancer
	costs    *costs
	gpus     []GPU
	links    []Link
	holds    []hold

	pieces []piece
	// The first longer pieces have the second shape.
	shapes [2]shape
	longer int

	phase     phase
	iteration int
	began     models.Time
	// pending counts the sub-tasks or transfers of state that have not ended.
	unissued, pending    int
	batch, landed, spare []*flight
	ended                []Ended

	timer            timers.Timer[*Run]
	stirred, settled bool
	marks            []mark
	outcome          Outcome
}

func (s *simulation) newRun(j *Job, index int) (*Run, error) {
	reach, err := s.reach(j)
	if err != nil {
		return nil, j.blame(err)
	}
	r := &Run{site: s, job: j, index: index, holds: make([]hold, len(reach)), costs: drawCosts(j.Skew, s.config.Seed, index)}
	r.timer.Owner = r
	r.gpus, r.links = s.describe(j, reach)
	for i, g := range reach {
		h := &r.holds[i]
		h.gpu, h.pace = g, 1e9/j.speed(g.GPUType)
		h.multiprocessors, _ = j.lanes(g.GPUType)
		if i > 0 && reach[i-1].node == g.node {
			h.out, h.back = r.holds[i-1].out, r.holds[i-1].back
		} else if here, there := s.node(j.Receiver), s.node(g.node); here != there {
			h.out, h.back = s.route(here, there, g.node), s.route(there, here, g.node)
		}
	}
	return r, nil
}

func (j *Job) blame(err error) error {
	if j.Name == "" {
		return err
	}
	return fmt.Errorf("task %q: %w", j.Name, err)
}

// proceed takes the job through every phase that has nothing left to wait for.
func (r *Run) proceed() {
	if r.phase == working {
		r.dispatch()
	}
	for r.pending == 0 && r.phase != done {
		switch r.phase {
		case planning:
			if !r.plan() {
				return
			}
			r.phase = scattering
			r.sendState(func(h *hold) *route { return h.out })
		case scattering:
			r.phase = loading
			r.copyState(CopyIn)
		case loading:
			r.phase = working
			r.dispatch()
		case working:
			r.phase = unloading
			r.copyState(CopyOut)
		case unloading:
			r.phase = gathering
			r.sendState(func(h *hold) *route { return h.back })
		case gathering:
			if r.endIteration(); r.phase == skipping {
				return
			}
		case skipping:
			r.phase = planning
		}
	}
}

// plan reports whether the iteration can begin.
func (r *Run) plan() bool {
	s := r.site
	if r.balancer == nil {
		r.balancer = s.config.Balancer()
	}
	r.settled = false
	r.balancer.Plan(r)
	using := 0
	for i := range r.holds {
		using += int(min(r.holds[i].reserved, 1))
	}
	if using == 0 {
		s.waiting = append(s.waiting, r)
		return false
	}
	if r.pieces == nil {
		wrong("began an iteration without cutting the input")
	}
	for i := range r.pieces {
		r.pieces[i].ran = false
	}
	if r.unissued, r.began, r.outcome.GPUs = len(r.pieces), s.now, using; r.iteration == 0 {
		r.outcome.Start = s.now
	}
	s.running, s.pieces = s.running+1, s.pieces+len(r.pieces)
	return true
}

func (r *Run) dispatch() {
	r.balancer.Dispatch(r)
	r.ended, r.spare, r.landed = r.ended[:0], append(r.spare, r.landed...), r.landed[:0]
	if r.pending == 0 && r.unissued > 0 {
		wrong("left %d of %d pieces unissued, with nothing running", r.unissued, len(r.pieces))
	}
}

// sendState sends the state once for each other node in use. A node's host merges its GPUs' states.
func (r *Run) sendState(way func(*hold) *route) {
	var last *route
	for i := 0; i < len(r.holds) && r.job.State > 0; i++ {
		if h := &r.holds[i]; h.reserved > 0 && way(h) != nil && way(h) != last {
			o := r.newOp(Send, r.job.State)
			last, o.route, o.ready = way(h), way(h), r.site.now
			r.pending++
			r.site.send(o)
		}
	}
}

func (r *Run) copyState(kind Kind) {
	for i := 0; i < len(r.holds) && r.job.State > 0; i++ {
		if h := &r.holds[i]; h.reserved > 0 {
			r.pending++
			r.site.submit(r.newOp(kind, r.job.State), h.stream(1))
		}
	}
}

func (r *Run) endIteration() {
	s := r.site
	s.running--
	if r.outcome.Last = s.now.Sub(r.began); r.iteration == 0 {
		r.outcome.First = r.outcome.Last
	}
	if r.iteration++; r.iteration < r.job.Iterations {
		r.phase = planning
		r.skip()
		return
	}
	for i := range r.holds {
		h := &r.holds[i]
		h.take(-h.used)
		r.reserve(h, 0)
	}
	r.phase, r.outcome.End, s.left = done, s.now, s.left-1
	r.balancer, r.pieces, r.spare, r.marks = nil, nil, nil, nil
	s.changes++
}

// fault words what unwound the balancer.
func (r *Run) fault(cause any) error {
	var what string
	switch cause := cause.(type) {
	case overrun:
		return r.job.blame(cause.error)
	case wrongAct:
		what = string(cause)
	case outOfRange:
		what = fmt.Sprintf("named %s %d, and there are %d", cause.what, cause.index, cause.of)
	}
	if what == "" {
		what = fmt.Sprintf("panicked: %v\n%s", cause, debug.Stack())
	}
	return r.job.blame(fmt.Errorf("at %s, in iteration %d, balancer %s %s", r.site.now, r.iteration+1, r.site.config.BalancerName, what))
}
