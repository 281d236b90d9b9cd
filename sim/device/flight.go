package device

import (
	"fmt"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

// flight is a sub-task between its issue and its end.
type flight struct {
	Ended
	stream *stream
	// fetch, load and spill are the bytes that it moves, and calls the copies that load takes.
	fetch, load, spill models.Bytes
	calls              int
	// freed is the memory that it gives back.
	freed  models.Bytes
	awaits *delivery
}

// delivery is some sub-tasks that wait for messages.
type delivery struct {
	batch    []*flight
	order    Order
	messages int
}

// accept checks a sub-task, takes its memory and works out its operations.
func (r *Run) accept(s *SubTask) *flight {
	h := r.hold(s.GPU)
	switch {
	case h.reserved == 0:
		wrong("issued a sub-task to %s, where it has reserved no memory", r.name(s.GPU))
	case len(s.Pieces) == 0 || s.Stream < 0 || s.Stream > MaxStreams || s.After > SpillAll:
		wrong("issued a sub-task of %d pieces to stream %d: it needs a piece, a stream from 0 to %d and a known After", len(s.Pieces), s.Stream, MaxStreams)
	}
	f := r.newFlight(s)
	f.stream = h.stream(s.Stream)
	var need, intermediate, carried models.Bytes
	cost, from, lastLoaded := 0.0, s.Pieces[0], -2
	for i, number := range s.Pieces {
		p, size := r.piece(number), r.shape(number)
		r.checkPiece(number, s.GPU)
		if !r.near(p, h) {
			f.fetch += size.input
		}
		loaded := f.load
		if int(p.holder) != s.GPU {
			if p.holder != Nowhere {
				r.Evict(number)
			}
			f.load, need = f.load+size.input, need+size.input
		}
		if p.keeper == Nowhere {
			need += size.carried
			f.load += size.carried * models.Bytes(min(r.iteration, 1))
		}
		if f.load > loaded {
			if number != lastLoaded+1 && number != lastLoaded-1 {
				f.calls++
			}
			lastLoaded = number
		}
		intermediate, carried = intermediate+size.intermediate, carried+size.carried
		if h.used+need+intermediate > h.reserved {
			wrong("issued a sub-task that needs at least %d bytes to %s, where %d of its reservation are free", need+intermediate, r.name(s.GPU), h.reserved-h.used)
		}
		*p = piece{holder: int32(s.GPU), keeper: Nowhere, host: int32(h.gpu.node), ran: true, flying: true}
		if s.After == Keep && size.carried > 0 {
			p.keeper = p.holder
		}
		if i+1 == len(s.Pieces) || s.Pieces[i+1] != number+1 {
			cost += r.costs.of(r.offset(from), r.offset(number+1), r.job.Input)
			from = s.Pieces[min(i+1, len(s.Pieces)-1)]
		}
	}
	h.take(need + intermediate)
	f.freed, f.Time = intermediate, max(nanoseconds(cost*h.pace), time.Duration(r.job.Kernels))
	if s.After != Keep {
		if f.freed += carried; r.iteration+1 < r.job.Iterations {
			f.spill = carried
		}
	}
	if s.After == SpillAll {
		f.spill += intermediate
	}
	r.unissued, r.pending = r.unissued-len(s.Pieces), r.pending+1
	return f
}

func (r *Run) checkPiece(number, gpu int) {
	switch p := &r.pieces[number]; {
	case p.ran:
		wrong("issued piece %d twice in one iteration", number)
	case r.job.Carried == 0 || r.iteration == 0:
	case p.keeper != Nowhere && int(p.keeper) != gpu || int(p.host) != r.holds[gpu].gpu.node:
		wrong("issued piece %d to %s, away from its carried data", number, r.name(gpu))
	}
}

func (r *Run) newFlight(s *SubTask) *flight {
	var f *flight
	if last := len(r.spare) - 1; last >= 0 {
		f, r.spare = r.spare[last], r.spare[:last]
	} else {
		f = &flight{}
	}
	*f = flight{Ended: Ended{SubTask: SubTask{s.GPU, s.Stream, append(f.Pieces[:0], s.Pieces...), s.After}}}
	return f
}

// stream returns a stream, which is created with all before it. Streams go to the GPU's queues in turn as they are
// created. NVIDIA does not document that; it is assumed.
func (h *hold) stream(number int) *stream {
	for len(h.streams) <= number {
		s := &stream{host: &h.thread, number: len(h.streams)}
		if s.number != DefaultStream {
			s.queue = h.gpu.streams % len(h.gpu.queues)
			h.gpu.streams++
		}
		h.streams = append(h.streams, s)
	}
	return h.streams[number]
}

func (r *Run) delivered(d *delivery) {
	if d.messages--; d.messages == 0 {
		r.issueAll(d.order, d.batch)
	}
}

// issueAll submits each sub-task's steps: a copy in, its kernels and a copy out.
func (r *Run) issueAll(order Order, batch []*flight) {
	steps := r.job.Kernels + 2
	if r.site.live+steps*len(batch) > mostLive {
		panic(overrun{fmt.Errorf("over %s operations would be queued at once: give fewer kernels or streams", quantity.Commas(mostLive))})
	}
	for i := range steps * len(batch) {
		if order == BreadthFirst {
			r.issue(batch[i%len(batch)], i/len(batch))
		} else {
			r.issue(batch[i/steps], i%steps)
		}
	}
}

// issue submits one step of a sub-task, if it has that step.
func (r *Run) issue(f *flight, step int) {
	var o *op
	h, kernels, kernel := &r.holds[f.GPU], time.Duration(r.job.Kernels), time.Duration(step-1)
	switch {
	case step == 0 && f.load > 0:
		o = r.newOp(CopyIn, f.load)
		o.calls = f.calls
	case kernel >= 0 && kernel < kernels:
		o = r.newOp(Kernel, 0)
		o.duration, o.multiprocessors, o.final = f.Time/kernels, h.multiprocessors, kernel == kernels-1 && f.spill == 0
		if kernel >= kernels-f.Time%kernels {
			o.duration++
		}
	case kernel == kernels && f.spill > 0:
		o = r.newOp(CopyOut, f.spill)
		o.final = true
	default:
		return
	}
	o.sub = f
	r.site.submit(o, f.stream)
}

func (r *Run) newOp(kind Kind, bytes models.Bytes) *op {
	o := r.site.newOp(kind, bytes)
	o.run, o.pageable = r, r.job.Pageable && (kind == CopyIn || kind == CopyOut)
	return o
}

func (r *Run) land(f *flight) {
	r.holds[f.GPU].take(-f.freed)
	for _, number := range f.Pieces {
		r.pieces[number].flying = false
	}
	r.ended, r.landed = append(r.ended, f.Ended), append(r.landed, f)
}
