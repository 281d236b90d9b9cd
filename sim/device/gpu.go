package device

import (
	"slices"
	"time"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/internal/share"
)

// gpu holds the three orders that an operation must respect: its stream's, its queue's, and the default stream's.
type gpu struct {
	*models.GPUType
	node, index int
	// queues take kernels, and engines take copies: one each way, or one for both. More add nothing, since the link is then full.
	queues, engines []line
	// uplinks are its PCIe switch's, in and out. They are nil if it has the switch to itself.
	uplinks [2][]share.Use

	// gate holds what was issued behind work that must run alone. past counts what has left it and not ended.
	gate  line
	past  int
	alone bool

	// ready are the kernels that wait only for multiprocessors.
	ready         []*op
	idle, running int
	stirred       bool
	busySince     models.Time
	busy          time.Duration

	reserved, used, peak models.Bytes
	tenants, streams     int
}

func newGPU(t *models.GPUType, node, index int) *gpu {
	return &gpu{
		GPUType: t, node: node, index: index, idle: t.Multiprocessors,
		queues: make([]line, t.WorkQueues), engines: make([]line, min(t.CopyEngines, 2)),
	}
}

// thread is the host thread that issues one program's work to one GPU.
type thread struct {
	gpu  *gpu
	free models.Time
}

type stream struct {
	host          *thread
	number, queue int
	first, last   *op
}

// line is a queue of operations.
type line struct{ first, last *op }

func (l *line) push(o *op) {
	if o.behind = nil; l.first == nil {
		l.first = o
	} else {
		l.last.behind = o
	}
	l.last = o
}

func (l *line) pop() *op {
	o := l.first
	l.first = o.behind
	return o
}

// submit has the host issue o to s, as soon as it has issued all before.
func (m *machine) submit(o *op, s *stream) {
	o.stream, o.gpu = s, s.host.gpu
	m.stamp(o)
	o.gpu.gate.push(o)
	m.admit(o.gpu)
}

func (m *machine) stamp(o *op) {
	host := o.stream.host
	host.free = max(host.free, m.now).Add(time.Duration(o.calls) * o.gpu.LaunchCost)
	o.issued = host.free
}

func (o *op) runsAlone() bool { return o.pageable || o.stream.number == DefaultStream }

// admit moves operations from the gate to their streams and queues.
func (m *machine) admit(g *gpu) {
	for g.gate.first != nil && (g.past == 0 || !g.alone && !g.gate.first.runsAlone()) {
		o := g.gate.pop()
		g.past, g.alone = g.past+1, o.runsAlone()
		s := o.stream
		if s.first == nil {
			s.first = o
		} else {
			s.last.next = o
		}
		s.last, o.ready, o.front = o, max(m.now, o.issued), m.now
		switch o.kind {
		case Kernel:
			o.queue, o.line = s.queue, &g.queues[s.queue]
		case CopyIn:
			o.line = &g.engines[0]
		case CopyOut:
			o.queue = len(g.engines) - 1
			o.line = &g.engines[o.queue]
		}
		if o.line != nil {
			o.line.push(o)
		}
		m.try(o)
	}
}

// try moves o on if it is first in both its stream and its queue. The second condition is all there is
// to a false dependency.
func (m *machine) try(o *op) {
	if o.stage != queued || o.stream.first != o || o.line != nil && o.line.first != o {
		return
	}
	if o.issued > m.now {
		m.wait(o, issuing, o.issued)
	} else {
		m.begin(o)
	}
}

func (m *machine) begin(o *op) {
	switch g := o.gpu; o.kind {
	case Kernel:
		o.stage, g.ready = eligible, append(g.ready, o)
		m.stir(g)
	case Send:
		m.send(o)
	default:
		o.start = m.now
		m.wait(o, starting, m.now.Add(time.Duration(o.calls)*g.CopyLatency))
	}
}

func (m *machine) stir(g *gpu) {
	if !g.stirred {
		g.stirred, m.stirred = true, append(m.stirred, g)
	}
}

// launch starts the kernels that fit, the earliest issued first.
func (m *machine) launch(g *gpu) {
	for g.running < g.ResidentKernels {
		pick := -1
		for i, o := range g.ready {
			if o.multiprocessors <= g.idle && (pick < 0 || o.serial < g.ready[pick].serial) {
				pick = i
			}
		}
		if pick < 0 {
			break
		}
		o := g.ready[pick]
		g.ready = slices.Delete(g.ready, pick, pick+1)
		if g.running == 0 {
			g.busySince = m.now
		}
		g.idle, g.running, o.start = g.idle-o.multiprocessors, g.running+1, m.now
		m.wait(o, ending, m.now.Add(o.duration))
		m.leave(o.line) // a kernel leaves its queue as it starts, and a copy as it ends
	}
	g.stirred = false
}

func (m *machine) leave(l *line) {
	if l.pop(); l.first != nil {
		l.first.front = m.now
		m.try(l.first)
	}
}

// retire frees what o held on its GPU.
func (m *machine) retire(o *op) {
	g, s := o.gpu, o.stream
	if s.first = o.next; s.first != nil {
		s.first.ready = max(m.now, s.first.issued)
	}
	if o.kind == Kernel {
		if g.idle, g.running = g.idle+o.multiprocessors, g.running-1; g.running == 0 {
			g.busy += m.now.Sub(g.busySince)
		}
		m.stir(g)
	} else if o.line != nil {
		m.leave(o.line)
	}
	if s.first != nil {
		m.try(s.first)
	}
	if o.pageable {
		m.resume(s.host)
	}
	g.past--
	m.admit(g)
}

// resume lets a thread that waited for a pageable copy issue its calls, up to the next such copy.
func (m *machine) resume(host *thread) {
	host.free = m.now
	for o := host.gpu.gate.first; o != nil; o = o.behind {
		if o.stream.host == host {
			if m.stamp(o); o.pageable {
				return
			}
		}
	}
}
