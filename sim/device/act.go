package device

import (
	"fmt"
	"slices"

	"dryrack.example/dryrack/models"
)

// piece is where one piece of input is.
type piece struct {
	// holder has its input and keeper its carried data. host is the node that it was last sent to.
	holder, keeper, host int32
	// ran says whether it was issued in this iteration.
	ran, flying bool
}

// shape is the memory that goes with a piece.
type shape struct{ input, intermediate, carried models.Bytes }

// hold is a job's part of a GPU.
type hold struct {
	thread
	streams        []*stream
	reserved, used models.Bytes
	// out and back lead from and to the receiving node. They are nil on it.
	out, back *route
	// pace is the nanoseconds that one kernel takes for a byte of mean cost.
	pace            float64
	multiprocessors int
}

// wrongAct unwinds a balancer.
type wrongAct string

func wrong(format string, args ...any) { panic(wrongAct(fmt.Sprintf(format, args...))) }

// outOfRange is a wrong act that is cheap to check for.
type outOfRange struct {
	what      string
	index, of int
}

func (r *Run) hold(gpu int) *hold {
	if uint(gpu) >= uint(len(r.holds)) {
		panic(outOfRange{"GPU", gpu, len(r.holds)})
	}
	return &r.holds[gpu]
}

func (r *Run) piece(i int) *piece {
	if uint(i) >= uint(len(r.pieces)) {
		panic(outOfRange{"piece", i, len(r.pieces)})
	}
	return &r.pieces[i]
}

func (r *Run) shape(piece int) *shape {
	if r.piece(piece); piece < r.longer {
		return &r.shapes[1]
	}
	return &r.shapes[0]
}

func (r *Run) offset(piece int) models.Bytes {
	return models.Bytes(piece)*r.shapes[0].input + models.Bytes(min(piece, r.longer))
}

func (r *Run) near(p *piece, h *hold) bool {
	return h.out == nil || int(p.host) == h.gpu.node || r.job.Staged && p.host == Nowhere
}

func (r *Run) name(gpu int) string {
	g := r.holds[gpu].gpu
	return fmt.Sprintf("GPU %d of %s", g.index, r.site.cluster.Nodes[g.node].Name)
}

func (h *hold) take(bytes models.Bytes) {
	h.used += bytes
	h.gpu.used += bytes
	h.gpu.peak = max(h.gpu.peak, h.gpu.used)
}

// Cut cuts the input into equal pieces, from 1 to the task's MostPieces. It is done once, before the first iteration.
func (r *Run) Cut(pieces int) {
	if r.pieces != nil {
		wrong("cut the input a second time")
	} else if most := r.job.MostPieces(); pieces < 1 || pieces > most {
		wrong("cut the input into %d pieces, where 1 to %d are possible", pieces, most)
	}
	r.pieces, r.longer = make([]piece, pieces), int(r.job.Input%models.Bytes(pieces))
	for i := range r.pieces {
		r.pieces[i] = piece{holder: Nowhere, keeper: Nowhere, host: Nowhere}
	}
	for i := range r.shapes {
		size := r.job.Input/models.Bytes(pieces) + models.Bytes(i)
		r.shapes[i] = shape{size, scaled(size, r.job.Intermediate), scaled(size, r.job.Carried)}
	}
}

// Reserve sets, in Plan, how much of a GPU's memory is the job's, the state included. With 0 it gives the GPU up.
func (r *Run) Reserve(gpu int, bytes models.Bytes) {
	h := r.hold(gpu)
	state := r.job.State * (min(bytes, 1) - min(h.reserved, 1))
	switch {
	case r.phase != planning:
		wrong("reserved memory during an iteration")
	case bytes < 0 || bytes > r.Available(gpu):
		wrong("reserved %d bytes on %s, where %d are available", bytes, r.name(gpu), r.Available(gpu))
	case bytes < h.used+state:
		wrong("reserved %d bytes on %s, where it needs %d for its state and data", bytes, r.name(gpu), h.used+state)
	}
	r.reserve(h, bytes)
	h.take(state)
}

func (r *Run) reserve(h *hold, bytes models.Bytes) {
	r.site.freed = r.site.freed || bytes < h.reserved
	h.gpu.tenants += int(min(bytes, 1) - min(h.reserved, 1))
	h.gpu.reserved += bytes - h.reserved
	h.reserved = bytes
}

// Evict frees the GPU memory of a piece's input. The host still has it, so nothing is copied.
func (r *Run) Evict(piece int) {
	p := r.piece(piece)
	if p.holder == Nowhere || p.flying {
		wrong("evicted piece %d, which is on no GPU or is in use", piece)
	}
	r.holds[p.holder].take(-r.shape(piece).input)
	p.holder = Nowhere
}

// Settle says, in Plan, that the balancer has stopped learning: what it does in this iteration and all later ones
// depends only on where the pieces are, for as long as no other job comes or goes. Iterations that repeat are then
// counted and not simulated.
func (r *Run) Settle() { r.settled = true }

// Issue has the host issue sub-tasks, in Dispatch. If any of their input must come over the network, it issues
// them when all of that has arrived. The slices of pieces are not kept.
func (r *Run) Issue(order Order, subTasks ...SubTask) {
	if r.phase != working {
		wrong("issued a sub-task before the state was sent")
	}
	r.batch = r.batch[:0]
	var waiting *delivery
	for i := range subTasks {
		f := r.accept(&subTasks[i])
		if r.batch = append(r.batch, f); f.fetch > 0 {
			if waiting == nil {
				waiting = &delivery{order: order}
			}
			o := r.newOp(Send, f.fetch)
			o.route, o.calls, o.sub, f.awaits = r.holds[f.GPU].out, 0, f, waiting
			waiting.messages++
			r.site.submit(o, f.stream)
		}
	}
	if waiting != nil {
		waiting.batch = slices.Clone(r.batch)
	} else {
		r.issueAll(order, r.batch)
	}
}
