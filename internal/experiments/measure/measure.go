// Package measure adds up a run's outcomes into its summary.
package measure

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"time"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

const (
	// slowdownFloor keeps very short jobs from dominating the slowdown (Feitelson et al., JSSPP 1997).
	slowdownFloor = 10.0
	// mostReasons bounds the list of reasons for rejection; jobs.csv has each job's.
	mostReasons = 20
)

// Collector observes one run.
type Collector struct {
	// Undisturbed, if set, gives the run time of a job that did not simply run as recorded.
	Undisturbed func(*sim.Outcome) float64

	cluster       *models.Cluster
	has           models.Resources
	summary       results.Summary
	classes       [sizeClasses]class
	samples       []sample
	spare         []float64
	waits         []float64 // by reason
	from, warm    models.Time
	first, last   models.Time
	used          usage
	usedArriving  usage
	extraJoules   float64
	backlog       backlog
	fragmentation *fragmentation
	fairness      fairness
	loss          loss
}

// seconds is Duration.Seconds with one division for its two. It is exact for whole seconds.
func seconds(d time.Duration) float64 { return float64(d) / 1e9 }

// usage is thousandths of a GPU, and of a CPU, times seconds.
type usage struct{ gpu, cpu float64 }

func (u *usage) add(r models.Resources, held float64) {
	u.gpu += float64(r.GPUs) * held
	u.cpu += float64(r.CPUs) * held
}

type class struct {
	jobs              int
	smallest, largest float64
	used              usage
}

const (
	classesOfUnit = 33
	sizeClasses   = 2 * classesOfUnit
)

// classOf returns a request's class and size: below 1, 1, 2, 3-4, 5-8 and so on, GPUs before CPUs.
func classOf(r models.Resources) (index int, size float64) {
	thousandths := uint(r.GPUs)
	if thousandths == 0 {
		index, thousandths = classesOfUnit, uint(r.CPUs)
	}
	if size = float64(thousandths) / 1000; thousandths >= 1000 {
		index += 1 + bits.Len((thousandths-1)/1000)
	}
	return index, size
}

// Window is the stretch of a run that is measured.
type Window struct {
	// First and Last are the submissions'.
	First, Last models.Time
	// Since is when the policy takes over, and Warm when a warm-up ends. Both may be 0.
	Since, Warm models.Time
}

// New returns a collector for that many jobs.
func New(cluster *models.Cluster, jobs int, w Window) *Collector {
	from := max(w.First, w.Since, w.Warm)
	c := &Collector{cluster: cluster, has: cluster.Resources(), from: from, warm: w.Warm, first: models.Never, backlog: backlog{first: from, last: w.Last}}
	c.samples = make([]sample, 0, jobs)
	c.summary.Rejections = []results.Rejection{}
	if c.has.GPUs > 0 {
		c.fragmentation = newFragmentation(cluster, from)
		c.loss.gpus, c.loss.idle = float64(c.has.GPUs), make([]mark, 0, min(2*jobs+2, mostMarks))
	}
	return c
}

// NodeChanged returns the function for sim.Observer, or nil if there is nothing to measure.
func (c *Collector) NodeChanged() func(models.Time, int, *sim.Pool) {
	if c.fragmentation == nil {
		return nil
	}
	return func(now models.Time, node int, free *sim.Pool) {
		c.fragmentation.nodeChanged(now, node, free)
		c.loss.change(c.since(now), float64(free.Total().GPUs))
	}
}

// count takes in o's state, and reports whether it was ever in the queue for a start.
func (c *Collector) count(o *sim.Outcome) bool {
	s := &c.summary
	s.Jobs++
	switch f := o.Job.Fate; {
	case o.State == sim.Rejected:
		c.reject(o)
		return false
	case len(o.Periods) == 0 && (o.State.Ended() || f != nil && f.Cancel != 0 && o.End >= f.Cancel):
		s.Unfinished, s.Withdrawn = s.Unfinished+1, s.Withdrawn+1
		return false
	case !o.State.Ended():
		s.Unfinished++
		return true
	case o.State == sim.Timeout:
		s.TimedOut++
	case o.State != sim.Completed:
		s.Failed++
	}
	s.Completed++
	return true
}

// Add counts one job.
func (c *Collector) Add(o *sim.Outcome) {
	if c.addDeadline(o); !c.count(o) {
		return
	}
	index, size := classOf(o.Job.Resources)
	k, start, run := &c.classes[index], o.End, seconds(o.Job.Duration)
	ran := c.addPeriods(o, k)
	paced := o.Costs != nil && c.Undisturbed != nil
	if paced {
		run = c.Undisturbed(o)
	}
	// Such a job may have been cut short.
	if (o.State == sim.Timeout || o.Job.Fate != nil && o.State.Ended()) && (!paced || ran < run) {
		run = ran
	}
	if len(o.Periods) > 0 {
		start = o.Periods[0].Start
		c.summary.Preemptions += len(o.Periods) - 1
	}
	c.first, c.last = min(c.first, max(o.Job.Submit, c.from)), max(c.last, o.End)
	reason, held := c.addWaits(o, !c.unmeasured(o))
	if c.unmeasured(o) {
		c.summary.Unmeasured++
		c.fairness.others = append(c.fairness.others, stretch{from: c.since(o.Job.Submit), to: c.since(o.End)})
		return
	}
	if k.jobs++; k.jobs == 1 {
		k.smallest = size
	}
	k.smallest, k.largest = min(k.smallest, size), max(k.largest, size)
	wait, jct := seconds(start.Sub(o.Job.Submit)), seconds(o.End.Sub(o.Job.Submit))
	c.samples = append(c.samples, sample{
		[...]float64{wait, jct}, c.since(o.Job.Submit), run, float32(1000 * size), uint8(index), reason,
	})
	c.fairness.queueing, c.fairness.sinceEligible = c.fairness.queueing+max(jct-ran, 0), c.fairness.sinceEligible+max(wait-held, 0)
	for _, w := range o.Waits {
		for len(c.waits) <= int(w.Reason) {
			c.waits = append(c.waits, 0)
		}
		c.waits[w.Reason] += seconds(w.Time)
	}
	c.backlog.add(o.Job.Submit, start, o.Demand.Total(), run, c.has)
	if c.fragmentation != nil {
		c.fragmentation.count(o.Demand, index)
	}
}

// addPeriods counts what the job held, and returns for how many seconds.
func (c *Collector) addPeriods(o *sim.Outcome, k *class) (ran float64) {
	for _, p := range o.Periods {
		// What a killed job holds while it exits is left out, as it is in Slurm's accounting.
		start, end := max(p.Start, c.from), min(p.End, o.End)
		held, arriving := seconds(max(end.Sub(start), 0)), seconds(max(min(end, c.backlog.last).Sub(start), 0))
		for i := range p.Allocation {
			s := &p.Allocation[i]
			c.used.add(s.Resources, held)
			c.usedArriving.add(s.Resources, arriving)
			k.used.add(s.Resources, held)
			if s.GPUs > 0 {
				t := c.cluster.Nodes[s.Node].GPUs[s.Group].Type
				c.extraJoules += max(float64(t.BusyPower)*float64(t.PowerLimit)-float64(t.IdlePower), 0) * s.GPUs.Float() * held * busyShare(o)
			}
		}
		ran += seconds(end.Sub(p.Start))
	}
	return ran
}

func (c *Collector) reject(o *sim.Outcome) {
	c.summary.Rejected++
	list, reason := c.summary.Rejections, o.Refusal
	same := func(r results.Rejection) bool { return r.Reason == reason }
	if len(list) >= mostReasons && !slices.ContainsFunc(list, same) {
		reason = "other reasons"
	}
	if !slices.ContainsFunc(list, same) {
		list = append(list, results.Rejection{Reason: reason, FirstJob: o.Job.ID})
	}
	list[slices.IndexFunc(list, same)].Jobs++
	c.summary.Rejections = list
}

// Summary returns the figures, once the run has ended.
func (c *Collector) Summary() results.Summary {
	s := c.summary
	c.first = min(c.first, c.last)
	makespan := c.last.Sub(c.first).Seconds()
	s.Makespan = results.Figure(makespan)
	s.GPUUtilization, s.CPUUtilization = c.shares(c.used, makespan)
	gpu, cpu := c.shares(c.usedArriving, c.backlog.last.Sub(c.first).Seconds())
	if s.ArrivalUtilization = gpu; c.has.GPUs == 0 {
		s.ArrivalUtilization = cpu
	}
	if c.backlog.last <= c.first {
		s.ArrivalUtilization = results.Figure(math.NaN())
	}
	s.Energy = results.Figure((c.extraJoules + c.idleWatts()*makespan) / 3.6e6)
	c.backlog.summarise(&s)
	s.WaitByReason = map[string]results.Figure{}
	for reason, total := range c.waits {
		if total > 0 {
			s.WaitByReason[sim.Reason(reason).String()] = results.Figure(total)
		}
	}
	slices.SortStableFunc(s.Rejections, func(a, b results.Rejection) int { return cmp.Compare(b.Jobs, a.Jobs) })
	c.summariseClasses(&s, makespan)
	c.summariseLoss(&s, c.summariseFairness(&s), makespan)
	return s
}

func (c *Collector) summariseClasses(s *results.Summary, makespan float64) {
	lost := c.fragmentation.finish(c.first, c.last)
	s.FragmentedGPUs, s.Fragmentation = results.Figure(lost.overall/makespan), results.Figure(lost.overall/lost.free)
	s.BySize = []results.SizeClass{}
	overall, ofClass := c.times()
	s.Times = overall
	for index := range c.classes {
		k := &c.classes[index]
		if k.jobs == 0 {
			continue
		}
		size := results.SizeClass{Unit: "GPU", Smallest: k.smallest, Largest: k.largest, Jobs: k.jobs, Times: ofClass[index]}
		gpu, cpu := c.shares(k.used, makespan)
		if size.Utilization = gpu; index >= classesOfUnit {
			size.Unit, size.Utilization = "CPU", cpu
		}
		size.Fragmentation = results.Figure(lost.byClass[index] / lost.free)
		s.BySize = append(s.BySize, size)
	}
}

// shares returns u over what the cluster had in that time. CPUs that are ignored were never allocated, so have none.
func (c *Collector) shares(u usage, span float64) (gpu, cpu results.Figure) {
	if u.gpu > 0 {
		gpu = results.Figure(u.gpu / (float64(c.has.GPUs) * span))
	}
	if c.cluster.IgnoreCPUs {
		cpu = results.Figure(math.NaN())
	} else if u.cpu > 0 {
		cpu = results.Figure(u.cpu / (float64(c.has.CPUs) * span))
	}
	return gpu, cpu
}

func (c *Collector) idleWatts() (watts float64) {
	for i := range c.cluster.Nodes {
		for _, g := range c.cluster.Nodes[i].GPUs {
			watts += float64(g.Type.IdlePower) * float64(g.Count)
		}
	}
	return watts
}
