package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"time"

	"dryrack.example/dryrack/internal/depend"
	"dryrack.example/dryrack/models"
)

// Config is everything about a run but its jobs.
type Config struct {
	Cluster *models.Cluster
	Policy  Policy
	// PolicyName names the policy in errors. The default is its Go type.
	PolicyName string
	// Placement may be nil if the policy chooses nodes itself.
	Placement Placement
	// Epoch is the Unix time, in seconds, at which the clock reads zero.
	Epoch    int64
	Seed     uint64
	Observer Observer
	// From is when the policy takes over. Until then jobs only queue, and those with a Past do as it says.
	// Jobs that end by then are not reported.
	From models.Time
	Pace Pace
	// Timeout, unless 0, ends the run if one call of the policy takes longer on the wall clock.
	Timeout time.Duration
	// Reuse, if set, is given jobs that have ended, so that the source can fill them anew. The engine then does the
	// same with its own. That is safe only if neither policy nor observer looks at a job after the instant of its end.
	Reuse func(*models.Job)
}

// Source yields jobs in order of submission.
type Source interface {
	// Next returns io.EOF after the last job. The run keeps each job until it is done.
	Next() (*models.Job, error)
}

// mostIdleWakeUps ends a run in which a policy keeps waking on an empty cluster and starts nothing.
const mostIdleWakeUps = 1 << 20

// Run simulates until every job is done, or until nothing more can happen.
// Jobs that are left then are reported as unfinished. It is an error if the policy has left them without cause.
// A policy that is an io.Closer is closed, however the run ends.
func Run(ctx context.Context, config Config, jobs Source) (err error) {
	var abandoned error
	defer func() {
		if closer, ok := config.Policy.(io.Closer); ok {
			err = cmp.Or(err, closer.Close())
		}
		err = cmp.Or(err, abandoned) // the policy's own account comes first
	}()
	if config.Cluster == nil || len(config.Cluster.Nodes) == 0 || config.Policy == nil {
		return errors.New("a run needs a cluster with nodes, and a policy")
	}
	c := newCluster(config)
	if c.ctx = ctx; config.Timeout > 0 {
		err = c.guarded(func() error { return c.play(jobs) })
	} else {
		err = c.play(jobs)
	}
	if err != nil {
		return err
	}
	abandoned = c.abandoned()
	c.reportUnfinished()
	return c.err
}

// play steps from event to event.
func (c *Cluster) play(jobs Source) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = c.policyError(cause)
		}
	}()
	coming, err := c.read(jobs, nil)
	for idle, steps := 0, 0; err == nil && idle < mostIdleWakeUps; steps++ {
		next := min(c.ends.Next(), c.cancels.Next(), c.releases.Next(), c.nextPace())
		if coming != nil {
			next = min(next, coming.Submit)
		} else if c.pending == 0 && next == models.Never && c.opened {
			break
		}
		if next != models.Never { // failures alone must not keep a run going
			next = min(next, c.failures.coming.At)
		}
		if next = min(next, c.outages.next(), c.failures.repairs.Next()); !c.opened {
			next = min(next, c.config.From)
		}
		if idle++; next != models.Never {
			idle = 0
		}
		if next = min(next, c.wakeUps.Next()); next == models.Never {
			break
		}
		coming, err = c.step(next, coming, jobs)
		if err == nil && steps%16 == 0 {
			err = c.ctx.Err()
		}
	}
	return err
}

func newCluster(config Config) *Cluster {
	if config.PolicyName == "" {
		config.PolicyName = fmt.Sprintf("%T", config.Policy)
	}
	c := &Cluster{config: config, observer: config.Observer, free: newPool(config.Cluster), changes: 1, fewDemands: fewDemands, kin: newKin()}
	c.opened, c.outages = config.From == 0, newOutages(config.Cluster)
	c.pacing, c.caches, c.failures.coming.At = newPacing(&config.Pace), caches{}, models.Never
	if config.Pace.Failures != nil {
		c.failures.coming = config.Pace.Failures()
	}
	c.admission = newAdmission(c)
	c.free.live = true
	_, c.oracle = config.Policy.(Oracle)
	c.enforcer, _ = config.Policy.(Enforcer)
	if o, ok := config.Policy.(Orderer); ok {
		c.order = o.Compare
	}
	return c
}

// step applies all events of one instant, calls the policy, and returns the next job to arrive.
func (c *Cluster) step(now models.Time, coming *models.Job, jobs Source) (_ *models.Job, err error) {
	c.now, c.upset = now, false
	for i := 0; c.config.Reuse != nil && i < len(c.ended); i++ {
		if j := c.ended[i]; j.life == nil && j.spec.Options == nil && j.spec.Fate == nil {
			c.config.Reuse(j.spec)
			c.spareJobs = append(c.spareJobs, j)
		}
	}
	c.submitted, c.arrived, c.ended, c.withdrawn = c.submitted[:0], c.arrived[:0], c.ended[:0], c.withdrawn[:0]
	for c.ends.Next() == now {
		j := c.ends.Pop()
		c.finish(j)
		if c.ended = append(c.ended, j); j.state.Ended() {
			c.spareLives, j.life = append(c.spareLives, j.life), nil
		}
	}
	if c.pacing.turns.Next() == now {
		c.takeTurns()
	}
	if c.outages.next() == now {
		c.applyOutages()
	}
	if c.config.Pace.Failures != nil {
		c.applyFailures()
	}
	for coming != nil && coming.Submit == now {
		c.arrive(coming)
		if coming, err = c.read(jobs, coming); err != nil {
			return nil, err
		}
	}
	if len(c.stirred) > 0 || min(c.cancels.Next(), c.releases.Next()) == now {
		c.releaseDue()
		c.cancelDue()
		c.releaseDue()
		c.arrived = slices.DeleteFunc(c.arrived, func(j *Job) bool { return j.state != Pending })
	}
	if !c.opened && now >= c.config.From {
		c.open()
	}
	due := len(c.ended)+len(c.arrived)+len(c.submitted)+len(c.withdrawn) > 0 || c.upset
	for ; c.wakeUps.Next() == now; due = true {
		c.wakeUps.Pop()
	}
	if due && c.opened {
		c.schedule()
		if c.walks > 0 {
			panic(badAct("returned while still walking the queue: stop the iterator of Pending"))
		}
		if len(c.stirred) > 0 {
			c.stirSoon()
		}
		c.judgeWaits()
	}
	if c.pacing.on || len(c.pacing.stirred) > 0 {
		c.contend()
	}
	return coming, c.err
}

func (c *Cluster) policyError(cause any) error {
	err, aborted := cause.(abort)
	if act, ok := cause.(badAct); ok {
		err, aborted = abort{errors.New(string(act))}, true
	}
	if aborted {
		return fmt.Errorf("policy %s, at %s: %w", c.config.PolicyName, c.now, err.error)
	}
	return fmt.Errorf("the run under policy %s crashed at %s: %v\n%s", c.config.PolicyName, c.now, cause, debug.Stack())
}

// read returns the job after last, or nil at the end.
func (c *Cluster) read(jobs Source, last *models.Job) (*models.Job, error) {
	j, err := jobs.Next()
	if err != nil {
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return nil, err
	}
	most := models.Resources{GPUs: models.MaxGPUs, CPUs: models.MaxCPUs, Memory: models.MaxMemory}
	switch {
	case j.Submit < 0 || j.Duration <= 0 || j.Limit < 0 || j.Nodes < 0 || !j.Covers(models.Resources{}):
		return nil, fmt.Errorf("job %q has no run time, or a negative time or amount", j.ID)
	case j.Submit == models.Never || j.Nodes > models.MaxNodes || !most.Covers(j.Resources):
		return nil, fmt.Errorf("job %q has a time or an amount beyond what can be simulated", j.ID)
	case last != nil && j.Submit < last.Submit:
		return nil, fmt.Errorf("job %q is submitted before job %q but comes after it: sort the jobs", j.ID, last.ID)
	case j.Fate != nil && j.Fate.Past != nil && (j.Fate.Past.Start < j.Submit || j.Fate.Past.Start >= c.config.From):
		return nil, fmt.Errorf("job %q has a past that does not start between its submission and the run's beginning", j.ID)
	case j.Options != nil:
		if _, err := depend.Parse(j.Options.Dependency); err != nil {
			return nil, fmt.Errorf("job %q: the dependency %q %w", j.ID, j.Options.Dependency, err)
		}
	}
	return j, nil
}

func (c *Cluster) arrive(spec *models.Job) {
	j := renew(&c.spareJobs)
	j.spec, j.demand, j.index, j.life = spec, c.admission.demand(spec), c.jobs, renew(&c.spareLives)
	c.jobs++
	j.end.Owner = j
	if o := &c.observer; o.ReasonChanged != nil || o.Reserved != nil || o.Noted != nil {
		j.watched = o.Watch == nil || o.Watch(spec)
	}
	refusal := j.demand.refusal
	if pacer := c.config.Pace.Pacer; refusal == "" && spec.Training != nil && pacer != nil {
		refusal = pacer.Refusal(spec)
	}
	switch {
	case refusal != "":
		if j.state = Rejected; !overBy(spec, c.config.From) {
			c.report(j, Rejected, c.now, false, refusal)
		}
		return
	case spec.Options == nil && spec.Fate == nil:
		c.join(j)
	default:
		c.submit(j)
	}
	c.submitted = append(c.submitted, j)
}

// renew returns a zero value, in the memory of a spare one if there is any.
func renew[T any](spare *[]*T) *T {
	last := len(*spare) - 1
	if last < 0 {
		return new(T)
	}
	used := (*spare)[last]
	*used = *new(T)
	*spare = (*spare)[:last]
	return used
}

// overBy reports whether j is known to have left by t.
func overBy(j *models.Job, t models.Time) bool {
	f := j.Fate
	return f != nil && (f.Past != nil && len(f.Earlier) == 0 && f.Past.Start.Add(j.Duration) <= t || f.Cancel != 0 && f.Cancel <= t)
}

func (c *Cluster) reportUnfinished() {
	slices.SortFunc(c.held, func(a, b *Job) int { return cmp.Compare(a.index, b.index) })
	for _, j := range append(slices.AppendSeq(c.Running(), c.queue.walk), c.held...) {
		if j.state == Pending {
			j.wait.settle(j.demand.reading(c.now))
		} else if j.pace != nil {
			j.pace.settle(c.now)
		}
		c.report(j, j.state, c.now, j.state == Running, "")
	}
}
