package device

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/internal/timers"
)

// Config is everything about a simulation but its jobs.
type Config struct {
	Cluster *models.Cluster
	// Balancer returns a balancer for one job. BalancerName names it in errors.
	Balancer     func() Balancer
	BalancerName string
	// Seed decides where a job's skew falls.
	Seed uint64
	// Observe, if set, is told of each simulated operation as it ends.
	Observe func(Span)
	// InFull is the number of operations to simulate before any iteration is counted as a repeat.
	InFull int
}

// Totals is the bytes that moved, state included. A total stops at 8 EiB.
type Totals struct{ HostToGPU, GPUToHost, Network models.Bytes }

// Result is what a simulation came to.
type Result struct {
	Totals
	// Jobs is in the order given. GPUs has each one that any job could use, in the cluster's order.
	Jobs []Outcome
	GPUs []Usage
	// Operations counts the kernels, copies and messages that were simulated.
	Operations int
}

// Outcome is how one job went.
type Outcome struct {
	Start, End models.Time
	// First and Last are the times of those iterations, and GPUs the number used in the last.
	First, Last time.Duration
	GPUs        int
	// Repeated counts iterations that were not simulated because they repeat earlier ones exactly.
	// Estimated counts those that were taken to be like the few before them.
	Repeated, Estimated int
}

// Usage is how much a GPU was used. It is busy while any kernel runs.
type Usage struct {
	Place
	Type       *models.GPUType
	Busy       time.Duration
	PeakMemory models.Bytes
}

// mostEffort, in operations, ends after about a minute a simulation that could go on for days.
// mostLive keeps the operations that are issued and not ended within a few gigabytes.
const mostEffort, mostLive = 100_000_000, 5_000_000

// overrun unwinds a run that has passed a limit, through no fault of its balancer.
type overrun struct{ error }

type simulation struct {
	*site
	config  Config
	wakeUps timers.Heap[*Run]
	// stirredRuns have something to act on at this instant, and it is the turn of one. waiting ones lack memory.
	stirredRuns, waiting []*Run
	turn                 int
	freed                bool
	// running counts the jobs within an iteration, left those not done, and changes their arrivals and ends.
	running, left, changes int
	// simulated counts the operations that ended, and pieces those issued. Ten pieces cost about as much as an operation.
	simulated, pieces int
	totals            Totals
}

func newSimulation(config Config, jobs []Job) (*simulation, []*Run, error) {
	if config.Cluster == nil || len(jobs) == 0 {
		return nil, nil, errors.New("a simulation needs a cluster and a job")
	}
	s := &simulation{site: newSite(config.Cluster), config: config, left: len(jobs)}
	runs := make([]*Run, len(jobs))
	for i := range jobs {
		var err error
		if runs[i], err = s.newRun(&jobs[i], i); err != nil {
			return nil, nil, err
		}
	}
	return s, runs, nil
}

// Simulate runs jobs to their ends. They share GPUs, memory and links, and each has a balancer of its own.
func Simulate(ctx context.Context, config Config, jobs ...Job) (_ *Result, err error) {
	s, runs, err := newSimulation(config, jobs)
	if err != nil {
		return nil, err
	} else if config.Balancer == nil {
		return nil, errors.New("a simulation needs a balancer")
	}
	s.ended, s.config.BalancerName = s.opEnded, cmp.Or(config.BalancerName, "(unnamed)")
	for _, r := range runs {
		s.wakeUps.Set(&r.timer, r.job.Arrival)
	}
	defer func() {
		if s.turn < len(s.stirredRuns) { // otherwise a panic is not a balancer's
			if cause := recover(); cause != nil {
				err = s.stirredRuns[s.turn].fault(cause)
			}
		}
	}()
	for steps := 0; s.left > 0; steps++ {
		switch next := min(s.settle(), s.wakeUps.Next()); {
		case next == models.Never && len(s.waiting) == s.left:
			return nil, s.waiting[0].fault(wrongAct("reserved no memory, and no other task is left to free any"))
		case next == models.Never:
			return nil, errTooLong
		case steps%checkEvery == 0 && ctx.Err() != nil:
			return nil, ctx.Err()
		case s.simulated+s.pieces/10 > mostEffort:
			return nil, fmt.Errorf("stopped at %s, after %s operations: tasks that overlap are simulated in full, so give fewer iterations or kernels",
				s.now, quantity.Commas(s.simulated))
		default:
			s.step(next)
		}
	}
	return s.result(runs), nil
}

// step applies the events of one instant: ends of operations, then arrivals. Each job that they touched then acts, in that order.
func (s *simulation) step(now models.Time) {
	for s.advance(now); s.wakeUps.Next() == now; s.changes++ {
		s.stirRun(s.wakeUps.Pop())
	}
	for s.turn = 0; s.turn < len(s.stirredRuns); s.turn++ {
		r := s.stirredRuns[s.turn]
		r.stirred = false
		if r.proceed(); s.freed {
			for _, waiting := range s.waiting {
				s.stirRun(waiting)
			}
			s.waiting, s.freed = s.waiting[:0], false
		}
	}
	s.stirredRuns, s.turn = s.stirredRuns[:0], math.MaxInt
}

func (s *simulation) stirRun(r *Run) {
	if !r.stirred {
		r.stirred, s.stirredRuns = true, append(s.stirredRuns, r)
	}
}

func (s *simulation) opEnded(o *op) {
	s.simulated++
	if o.kind != Kernel {
		total := [...]*models.Bytes{CopyIn: &s.totals.HostToGPU, CopyOut: &s.totals.GPUToHost, Send: &s.totals.Network}[o.kind]
		*total += min(o.bytes, math.MaxInt64-*total)
	}
	r := o.run
	if s.config.Observe != nil {
		span := o.span(s.now)
		span.Job, span.Iteration, span.State = r.index, r.iteration, o.sub == nil
		s.config.Observe(span)
	}
	switch {
	case o.final:
		r.land(o.sub)
	case o.sub != nil && o.kind == Send:
		r.delivered(o.sub.awaits)
		return
	case o.sub != nil:
		return
	}
	r.pending--
	s.stirRun(r)
}

func (s *simulation) result(runs []*Run) *Result {
	result, reached := &Result{Totals: s.totals, Operations: s.simulated}, map[*gpu]bool{}
	for _, r := range runs {
		result.Jobs = append(result.Jobs, r.outcome)
		for i := range r.holds {
			reached[r.holds[i].gpu] = true
		}
	}
	for _, index := range slices.Sorted(maps.Keys(s.nodes)) {
		for _, g := range s.nodes[index].gpus {
			if reached[g] {
				result.GPUs = append(result.GPUs, Usage{Place{g.node, g.index}, g.GPUType, g.busy, g.peak})
			}
		}
	}
	return result
}

// Pace is how fast a job goes when it has its GPUs to itself.
type Pace struct {
	// First is the time of the first iteration, and Steady that of one after the balancer has settled.
	First, Steady time.Duration
	// Settling is what the iterations between them take beyond Steady, in all.
	Settling time.Duration
	// Busy is the share of the time in which its GPUs ran a kernel.
	Busy float64
}

// Measure returns a job's pace. Its cost hardly grows with the job's iterations, but a balancer may plan by them.
// The job takes exactly First + Settling + (Iterations-1)*Steady. With one iteration, Steady is First.
func Measure(ctx context.Context, config Config, job Job) (Pace, error) {
	result, err := Simulate(ctx, config, job)
	if err != nil {
		return Pace{}, err
	}
	o := result.Jobs[0]
	later, rest := o.End.Sub(o.Start)-o.First, time.Duration(job.Iterations-1)
	if rest > 0 {
		o.Last = min(o.Last, later/rest)
	}
	pace := Pace{First: o.First, Steady: o.Last, Settling: later - rest*o.Last}
	for _, g := range result.GPUs {
		pace.Busy += float64(g.Busy) / float64(o.End.Sub(o.Start)) / float64(len(result.GPUs))
	}
	return pace, nil
}
