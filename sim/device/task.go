package device

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
)

// Task is an iterative computation. An iteration has three steps, each of which ends before the next begins:
// the state goes to every GPU in use, every byte of input is worked on once, and the state comes back.
type Task struct {
	Iterations int
	Input      models.Bytes
	// FlopsPerByte is the FP32 work for each input byte. A sub-task takes the time of that work at the GPU's peak,
	// or of reading its input once, whichever is longer, shared equally among its Kernels.
	FlopsPerByte float64
	Kernels      int
	// Intermediate and Carried are bytes that a sub-task makes for each input byte. The first are dead
	// when it ends. The second are needed with the same input in the next iteration.
	Intermediate, Carried float64
	State                 models.Bytes
	// Multiprocessors is the most that one kernel can use. With 0 it fills any GPU.
	Multiprocessors int
	// Record is the smallest part into which the input can be cut. With 0 it is a byte.
	Record models.Bytes
	// Pageable says that the host's memory is not pinned.
	Pageable bool
}

// Job is a task given to a cluster.
type Job struct {
	Task
	Name    string
	Arrival models.Time
	// Receiver is the node whose host memory holds the input, as an index into the cluster's nodes.
	Receiver int
	// Skew is the deviation over the mean of the cost of 1,024 blocks of input. No balancer is told it.
	Skew float64
	// GPUs, if set, is an allocation. Otherwise the job may use the receiver's GPUs, or every GPU if it has none.
	GPUs []Place
	// Staged says that the host memory of every node already holds the input that its GPUs will need.
	Staged bool
}

// Place names a GPU: an index into the cluster's nodes, and one among that node's GPUs.
type Place struct{ Node, Index int }

// The limits of a task.
const (
	maxPieces  = 1 << 20
	MaxKernels = 1000
	// MaxSkew is short of the 32 at which one block has all the cost.
	MaxSkew = 30
	blocks  = 1024
)

// MostPieces returns the most pieces into which the input can be cut.
func (t *Task) MostPieces() int { return int(min(max(t.Input/max(t.Record, 1), 1), maxPieces)) }

// Footprint returns the GPU memory that a sub-task of one piece of that size needs, beside the state.
func (t *Task) Footprint(size models.Bytes) models.Bytes {
	return size + scaled(size, t.Intermediate) + scaled(size, t.Carried)
}

// smallest returns the largest piece of the finest cut.
func (t *Task) smallest() models.Bytes { return (t.Input-1)/models.Bytes(t.MostPieces()) + 1 }

// hugeBytes is above any memory, and leaves room to add a few of them.
const hugeBytes = 1 << 60

func scaled(size models.Bytes, by float64) models.Bytes {
	return models.Bytes(min(math.Ceil(float64(size)*by), hugeBytes))
}

func (j *Job) check(c *models.Cluster) error {
	within := func(x, most float64) bool { return x >= 0 && x <= most }
	switch {
	case j.Iterations < 1 || j.Input < 1 || j.Kernels < 1 || j.Kernels > MaxKernels:
		return fmt.Errorf("it needs an iteration, a byte of input, and 1 to %d kernels", MaxKernels)
	case !within(j.FlopsPerByte, math.MaxFloat64) || !within(j.Intermediate, math.MaxFloat64) || !within(j.Carried, math.MaxFloat64) ||
		min(j.State, j.Record) < 0 || max(j.State, j.Input) > hugeBytes || j.Multiprocessors < 0 || j.Arrival < 0:
		return errors.New("one of its figures is negative or too large")
	case !within(j.Skew, MaxSkew):
		return fmt.Errorf("its skew of %g is not from 0 to %d", j.Skew, MaxSkew)
	case j.Receiver < 0 || j.Receiver >= len(c.Nodes):
		return fmt.Errorf("it is received by node %d, and %s has %d", j.Receiver, c.Name, len(c.Nodes))
	}
	return nil
}

// lanes returns the multiprocessors that each of the task's kernels takes on a GPU, and how many can run at once.
func (t *Task) lanes(g *models.GPUType) (each, lanes int) {
	each = min(cmp.Or(t.Multiprocessors, g.Multiprocessors), g.Multiprocessors)
	return each, min(g.Multiprocessors/each, g.ResidentKernels)
}

// speed returns the bytes of mean cost that one kernel's multiprocessors get through in a second.
func (t *Task) speed(g *models.GPUType) float64 {
	each, _ := t.lanes(g)
	return min(float64(g.FP32)/t.FlopsPerByte, float64(g.MemoryBandwidth)) * float64(each) / float64(g.Multiprocessors)
}

// costs is the true cost of a job's input: of each block, and of all before each. It is nil without skew.
type costs struct{ each, before []float64 }

// drawCosts returns independent log-normal costs, whose spread is set so that the sample has just the job's skew.
func drawCosts(skew float64, seed uint64, job int) *costs {
	if skew == 0 {
		return nil
	}
	r, normal := rng.Stream(seed, fmt.Sprint("skew ", job)), make([]float64, blocks)
	top := math.Inf(-1)
	for i := range normal {
		normal[i] = math.Round(r.NormFloat64()*1e6) / 1e6
		top = max(top, normal[i])
	}
	c := &costs{make([]float64, blocks), make([]float64, blocks+1)}
	spread := func(sigma float64) float64 {
		sum, squares := 0.0, 0.0
		for i, z := range normal {
			c.each[i] = math.Round(math.Exp(sigma*(z-top))*1e9) + 1
			sum += c.each[i]
		}
		for i := range c.each {
			c.each[i] *= blocks / sum
			squares += (c.each[i] - 1) * (c.each[i] - 1)
			c.before[i+1] = c.before[i] + c.each[i]
		}
		return math.Sqrt(squares / blocks)
	}
	spread(least(skew/4, 1e-5, func(sigma float64) bool { return sigma > 1e7 || spread(sigma) >= skew }))
	return c
}

// of returns the cost of the bytes in [from, to) of the input, in bytes of mean cost.
func (c *costs) of(from, to, input models.Bytes) float64 {
	if c == nil {
		return float64(to - from)
	}
	block := float64(input) / blocks
	upTo := func(offset models.Bytes) float64 {
		at := float64(offset) / block
		i := min(int(at), blocks-1)
		return c.before[i] + float64(c.each[i]*(at-float64(i)))
	}
	return (upTo(to) - upTo(from)) * block
}

// least returns a number that is not enough, and within a share of the least that is. It starts from a guess above 0.
func least(guess, share float64, enough func(float64) bool) float64 {
	low, high := 0.0, max(guess, 1e-12)
	for !enough(high) {
		if low, high = high, 2*high; high > 1e30 {
			return low
		}
	}
	for high-low > share*high && high > 1e-12 {
		if middle := (low + high) / 2; enough(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return low
}

func seconds(s float64) time.Duration { return nanoseconds(s * 1e9) }
