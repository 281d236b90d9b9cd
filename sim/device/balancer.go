package device

import (
	"time"

	"dryrack.example/dryrack/models"
)

// Balancer decides how one job runs. It looks and acts through the Run, which checks every act:
// a wrong one unwinds the balancer and becomes the simulation's error.
type Balancer interface {
	// Plan is called before each iteration. It cuts the input, the first time, and reserves memory on the GPUs that
	// are to get the state. If it reserves none, the job waits, and Plan is called again when another job frees memory.
	Plan(r *Run)
	// Dispatch is called when the state has arrived, and then at each instant at which sub-tasks ended.
	// Each piece must be issued once in each iteration.
	Dispatch(r *Run)
}

// GPU is what a balancer knows of a GPU beforehand. Acts name it by its index in Run.GPUs.
type GPU struct {
	Place
	Type *models.GPUType
	// Speed is the input bytes of mean cost that it gets through in a second, when Lanes kernels run side by side.
	Speed float64
	Lanes int
	// CopyRate is that of its own link, for the task's kind of host memory.
	CopyRate models.Bandwidth
	// Remote says that it is not on the receiving node.
	Remote bool
}

// Link is a link that some GPUs share on the way from the receiving node's memory.
type Link struct {
	Rate models.Bandwidth
	GPUs []int
	// Network is false for a PCIe switch's uplink.
	Network bool
}

// SubTask is the task's kernels, run once over some pieces of the input. What of them is not on the
// GPU is copied there first, and what is not on its node is sent there before that.
type SubTask struct {
	GPU, Stream int
	Pieces      []int
	After       After
}

// After says what becomes of the data that a sub-task made.
type After uint8

const (
	// Keep frees the intermediate data and keeps the carried data. The pieces must then run on that GPU next.
	Keep After = iota
	// Spill frees the intermediate data and copies the carried data to the host. The pieces must then run on that node next.
	Spill
	// SpillAll is Spill that copies out the intermediate data too, as a host must that does not know it to be dead.
	SpillAll
)

// Order is the order in which the host issues the operations of several sub-tasks.
type Order uint8

const (
	// DepthFirst issues all of one sub-task, and then the next.
	DepthFirst Order = iota
	// BreadthFirst issues every copy in, then every first kernel, then every second, and so on.
	BreadthFirst
)

// Ended is a sub-task that has ended, with the time for which its kernels ran.
type Ended struct {
	SubTask
	Time time.Duration
}

// MaxStreams is the highest number of a stream.
const MaxStreams = 4096

// Nowhere is the Holder of a piece that is on no GPU.
const Nowhere = -1

// Task returns the task.
func (r *Run) Task() Task { return r.job.Task }

// Staged reports whether the input starts in the host memory of whichever node needs it.
func (r *Run) Staged() bool { return r.job.Staged }

// Elapsed returns the time since the first iteration began.
func (r *Run) Elapsed() time.Duration {
	if r.iteration == 0 && r.phase == planning {
		return 0
	}
	return r.site.now.Sub(r.outcome.Start)
}

// Iteration returns the number of iterations that have ended.
func (r *Run) Iteration() int { return r.iteration }

// GPUs returns the GPUs that the job may use, in the cluster's order. Do not change them.
func (r *Run) GPUs() []GPU { return r.gpus }

// Links returns the links on the way to those GPUs, the nearest to the GPUs first. Do not change them.
func (r *Run) Links() []Link { return r.links }

// Latency returns the time of a small message between nodes.
func (r *Run) Latency() time.Duration { return r.site.latency }

// Others returns the number of other jobs that use a GPU.
func (r *Run) Others(gpu int) int {
	h := r.hold(gpu)
	return h.gpu.tenants - int(min(h.reserved, 1))
}

// Available returns the most memory that the job could reserve on a GPU.
func (r *Run) Available(gpu int) models.Bytes {
	h := r.hold(gpu)
	return h.gpu.Memory - h.gpu.reserved + h.reserved
}

// Used returns how much of the job's reservation on a GPU is in use.
func (r *Run) Used(gpu int) models.Bytes { return r.hold(gpu).used }

// Size returns the bytes of a piece. Pieces are in the order of the input, and differ by a byte at most.
func (r *Run) Size(piece int) models.Bytes { return r.shape(piece).input }

// Holder returns the GPU that has a piece's input, or Nowhere. To run a piece elsewhere moves it.
func (r *Run) Holder(piece int) int { return int(r.piece(piece).holder) }

// Kept reports whether a piece's carried data is on a GPU.
func (r *Run) Kept(piece int) bool { return r.piece(piece).keeper != Nowhere }

// Near reports whether the host memory of a GPU's node has a piece.
func (r *Run) Near(piece, gpu int) bool { return r.near(r.piece(piece), r.hold(gpu)) }

// Needs returns the memory that a piece adds to a sub-task on a GPU. It is taken when the sub-task is issued.
func (r *Run) Needs(piece, gpu int) models.Bytes {
	p, s := r.piece(piece), r.shape(piece)
	need := s.intermediate
	if int(p.holder) != gpu {
		need += s.input
	}
	if int(p.keeper) != gpu {
		need += s.carried
	}
	return need
}

// Ended returns the sub-tasks that ended since the last Dispatch. They are good until it returns.
func (r *Run) Ended() []Ended { return r.ended }
