package device

import (
	"math"
	"time"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/internal/share"
	"dryrack.example/dryrack/sim/internal/timers"
)

// stage is what an operation is doing, and so what its timer means.
type stage uint8

const (
	queued   stage = iota
	issuing        // the host has yet to issue it
	eligible       // it waits for multiprocessors, or for the adapter
	starting       // a copy's latency
	moving
	ending // a kernel's run, or a message's latency
)

type op struct {
	work
	timer timers.Timer[*op]
	flow  share.Flow[*op]
}

// work is the part of an op that is cleared before it is used again.
type work struct {
	kind            Kind
	stage           stage
	pageable        bool
	serial          int
	calls           int // a copy of scattered bytes is one call for each run of them
	multiprocessors int
	duration        time.Duration
	bytes           models.Bytes

	gpu          *gpu
	stream       *stream
	line         *line
	queue        int
	next, behind *op // in its stream and in its line
	route        *route

	issued, ready, front, start models.Time
	// left is the bytes that it had to move at since, and rate is in bytes a nanosecond.
	left, rate float64
	since      models.Time

	run *Run
	// sub is nil for a transfer of state. final marks a sub-task's last operation.
	sub   *flight
	final bool
}

// route is the way from one node to another.
type route struct {
	from *adapter
	node int
	rate float64
	uses []share.Use
}

// adapter sends a node's messages in order, a few at a time.
type adapter struct {
	waiting line
	slots   int
}

// machine is the clock and all that runs by it.
type machine struct {
	now     models.Time
	timers  timers.Heap[*op]
	links   share.Network[*op]
	latency time.Duration
	stirred []*gpu
	// ended is told of each operation as it ends.
	ended        func(*op)
	serial, live int
	spare        []*op
}

func (m *machine) newOp(kind Kind, bytes models.Bytes) (o *op) {
	if last := len(m.spare) - 1; last >= 0 {
		o, m.spare = m.spare[last], m.spare[:last]
		o.work = work{}
	} else {
		o = &op{}
		o.timer.Owner, o.flow.Owner = o, o
	}
	m.serial, m.live = m.serial+1, m.live+1
	o.kind, o.bytes, o.serial, o.calls = kind, bytes, m.serial, 1
	return o
}

func (m *machine) wait(o *op, s stage, until models.Time) {
	o.stage = s
	m.timers.Set(&o.timer, until)
}

// advance applies all that is due at now.
func (m *machine) advance(now models.Time) {
	for m.now = now; m.timers.Next() == now; {
		switch o := m.timers.Pop(); {
		case o.stage == issuing:
			m.begin(o)
		case o.stage == starting && o.pageable:
			m.move(o, perNanosecond(o.gpu.PageableBandwidth), o.gpu.uplinks[o.kind-CopyIn])
		case o.stage == starting:
			m.move(o, perNanosecond(o.gpu.PinnedBandwidth), o.gpu.uplinks[o.kind-CopyIn])
		case o.stage == moving && o.kind == Send:
			m.links.Remove(&o.flow)
			m.wait(o, ending, now.Add(m.latency))
			o.route.from.slots++
			m.drain(o.route.from)
		default:
			m.end(o)
		}
	}
}

// settle starts the kernels that can start and shares out the links, once for all the changes of an instant.
// It returns when the next thing is due.
func (m *machine) settle() models.Time {
	for _, g := range m.stirred {
		m.launch(g)
	}
	m.stirred = m.stirred[:0]
	for _, f := range m.links.Solve() {
		o := f.Owner
		o.left -= float64(o.rate * float64(m.now-o.since))
		o.rate, o.since = f.Rate(), m.now
		m.timers.Set(&o.timer, m.now.Add(nanoseconds(o.left/o.rate)))
	}
	return m.timers.Next()
}

func (m *machine) move(o *op, limit float64, uses []share.Use) {
	if uses == nil {
		m.wait(o, moving, m.now.Add(nanoseconds(float64(o.bytes)/limit)))
		return
	}
	o.stage, o.left = moving, float64(o.bytes)
	m.links.Add(&o.flow, limit, uses)
}

func (m *machine) send(o *op) {
	o.stage = eligible
	o.route.from.waiting.push(o)
	m.drain(o.route.from)
}

func (m *machine) drain(a *adapter) {
	for ; a.slots > 0 && a.waiting.first != nil; a.slots-- {
		o := a.waiting.pop()
		o.start = m.now
		m.move(o, o.route.rate, o.route.uses)
	}
}

func (m *machine) end(o *op) {
	if o.stage == moving {
		m.links.Remove(&o.flow)
	}
	if o.stream != nil {
		m.retire(o)
	}
	m.ended(o)
	m.live, m.spare = m.live-1, append(m.spare, o)
}

func (o *op) span(end models.Time) Span {
	s := Span{Kind: o.kind, GPU: -1, Queue: o.queue, Bytes: o.bytes, Ready: o.ready, Start: o.start, End: end}
	if o.stream != nil {
		s.Node, s.GPU, s.Stream, s.Held = o.gpu.node, o.gpu.index, o.stream.number, max(o.front.Sub(o.ready), 0)
	} else {
		s.Node = o.route.node
	}
	return s
}

func perNanosecond(b models.Bandwidth) float64 { return float64(b) / 1e9 }

// nanoseconds rounds up, so that rounding cannot take a run under its lower bound.
func nanoseconds(n float64) time.Duration {
	if n >= math.MaxInt64 {
		return models.Unlimited
	}
	return time.Duration(math.Ceil(max(n, 0)))
}
