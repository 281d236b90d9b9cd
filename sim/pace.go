package sim

import (
	"slices"
	"time"

	"dryrack.example/dryrack/models"
)

// Pace says what changes run times. A job's Duration is then its work, which it gets through at
// some rate. With the zero Pace that rate is 1, and a replay is exact.
type Pace struct {
	// Pacer may be nil.
	Pacer Pacer
	// Capacities are what each resource that legs use can carry in a second. Changes are in order of time.
	Capacities []float64
	Changes    []CapacityChange
	// RestartCost is how long a job holds its GPUs without progress, each time that it is resumed or resized.
	RestartCost time.Duration
	// Crowding, if set, gives k for a job on a type of GPU. It takes 1 + k*f times as long where others hold f of its GPU.
	Crowding func(*models.Job, *models.GPUType) float64
	// Failures, if set, yields failures in order of time. They may go on for ever.
	Failures func() Failure
	// Checkpoint is the work between two checkpoints, to the last of which a job returns if its node goes down.
	// With 0 there are none. Recovery is what that restart costs, in place of RestartCost.
	Checkpoint, Recovery time.Duration
}

// CapacityChange sets a resource's capacity from some time on.
type CapacityChange struct {
	At       models.Time
	Resource int
	Capacity float64
}

// Pacer says how fast jobs run with nothing else running. A value serves one run.
type Pacer interface {
	// Refusal says why a job with a Training cannot run at all, or is empty.
	Refusal(job *models.Job) string
	// Legs appends the stretches of a period that is beginning. The last goes on until the job's work is done.
	// With none, the job runs at its recorded pace, in proportion to its GPUs if it is elastic.
	Legs(legs []Leg, s *Stint) []Leg
	// Speed returns the rate that a policy may expect of s once it is under way, or 0 where Legs gives none.
	Speed(s *Stint) float64
}

// Stint is a job on an allocation. It is valid only during a call.
type Stint struct {
	Job        *models.Job
	Demand     *Demand
	Allocation Allocation
	// Done is the job's work so far, and Resumed says that it has run before.
	Done    time.Duration
	Resumed bool
}

// Cached returns how much of the job's data set node holds in memory.
func (s *Stint) Cached(node int) models.Bytes {
	return s.Demand.cluster.Cached(node, s.Job.Training.DataSet)
}

// Hardware returns the cluster that d was worked out for. It must not be changed.
func (d *Demand) Hardware() *models.Cluster { return d.cluster.config.Cluster }

// Allows reports whether the job may use one of node's groups of GPUs.
func (s *Stint) Allows(node, group int) bool {
	return s.Demand.cluster.free.Allows(node, group, s.Demand)
}

// Linear returns the rate of a job whose speed is in proportion to its GPUs. It is 1 unless the job is elastic.
func (s *Stint) Linear() float64 { return linear(s.Job, s.Allocation) }

// Leg is a stretch at one rate. Its figures hold with nothing else running. Its slices are not copied.
type Leg struct {
	Time time.Duration
	// Rate is the work that each second gets done. It is 0 while a job starts up.
	Rate float64
	// Split gives the shares of its time, which add up to 1. The zero value is all Computing.
	Split Costs
	// Network and Storage are two flows, each of which gets a max-min share of its resources.
	// The job goes at the pace of the one that is held back more.
	Network, Storage []Use
}

// Use is how much of a resource of Pace.Capacities a leg takes in each second.
type Use struct {
	Resource int
	Amount   float64
}

// Cause is something on which a running job spends time.
type Cause uint8

// The causes.
const (
	Computing Cause = iota
	// Input is waiting for the CPUs to decode, or for copies to the GPUs.
	Input
	// Network and Storage are the waits that the job would have with nothing else running.
	Network
	Storage
	// SharedNetwork, SharedStorage and SharedGPU are what other jobs, or faults of the storage, add.
	SharedNetwork
	SharedStorage
	SharedGPU
	Launch
	// Restart is all that comes before the work of a later period, and Lost the time of work that had to be done again.
	Restart
	Lost

	causeCount
)

func (c Cause) String() string {
	return [causeCount]string{
		"computing", "input", "network", "storage", "shared_network", "shared_storage", "shared_gpu", "launch", "restart", "lost",
	}[c]
}

// Costs holds a number for each Cause.
type Costs []float64

// NewCosts returns zeros.
func NewCosts() Costs { return make(Costs, causeCount) }

// Done returns the work that the job has got through, as time at its recorded pace.
func (j *Job) Done() time.Duration {
	if j.life == nil || j.pace == nil {
		return j.Ran()
	}
	return time.Duration(j.pace.doneAt(j.demand.cluster.now))
}

// Restarts returns how many periods the job, which has not ended, has had before its present or next one.
func (j *Job) Restarts() int {
	if j.life == nil {
		return 0
	}
	return len(j.earlier)
}

// RestartCost returns how long a job makes no progress after it is resumed or resized.
func (c *Cluster) RestartCost() time.Duration { return c.config.Pace.RestartCost }

// Speed returns the rate at which j would get through its work on a, once under way and with nothing
// else running. Its recorded pace is 1. a need not be free, but must exist.
func (c *Cluster) Speed(j *Job, a Allocation) float64 {
	if j == nil || j.life == nil || j.demand.cluster != c {
		panic(badAct("asked for the speed of a job that has ended, or is not of this run"))
	}
	for _, s := range a {
		if nodes := c.config.Cluster.Nodes; s.Node < 0 || s.Node >= len(nodes) ||
			s.GPUs > 0 && (s.Group < 0 || s.Group >= len(nodes[s.Node].GPUs) || s.GPUs.Whole() > nodes[s.Node].GPUs[s.Group].Count) {
			c.fail(j, "its speed was asked for on node %d, with GPUs that the cluster does not have", s.Node)
		}
	}
	if pacer := c.config.Pace.Pacer; pacer != nil {
		if speed := pacer.Speed(c.stint(j, a)); speed > 0 {
			return speed
		}
	}
	return linear(j.spec, a)
}

// linear is the rate of a job that no Pacer knows.
func linear(j *models.Job, a Allocation) float64 {
	if !j.Training.Elastic() || j.GPUs == 0 || j.GPUs.Fraction() != 0 || j.Options != nil && j.Options.Exclusive {
		return 1
	}
	return float64(a.GPUs()) / float64(j.GPUs)
}

func (c *Cluster) stint(j *Job, a Allocation) *Stint {
	c.pacing.stint = Stint{j.spec, j.demand, a, j.Done(), len(j.earlier) > 0}
	return &c.pacing.stint
}

// Sized returns the demand of the elastic job j for that many GPUs, with CPUs and memory in proportion.
// Start and Resize accept an allocation for it. It is nil if j cannot run on so many.
func (c *Cluster) Sized(j *Job, gpus int) *Demand {
	t, key := j.spec.Training, j.demand.asked
	switch want := models.GPUs(gpus) * models.GPU; {
	case want == key.GPUs:
		return j.demand
	case !t.Elastic() || key.GPUs == 0 || key.GPUs.Fraction() != 0 || gpus < max(t.MinGPUs, 1) || gpus > t.MaxGPUs:
		return nil
	default:
		scale := float64(want) / float64(key.GPUs)
		key.GPUs, key.Nodes = want, 0
		key.CPUs = models.CPUs(min(float64(key.CPUs)*scale, float64(models.MaxCPUs)))
		key.Memory = models.Bytes(min(float64(key.Memory)*scale, float64(models.MaxMemory)))
	}
	if d := c.admission.lookUp(key); d.refusal == "" {
		return d
	}
	return nil
}

// Resize moves the running job j to a, which may overlap what it holds. That costs a restart, unless a is what it holds.
func (c *Cluster) Resize(j *Job, a Allocation) {
	c.mustBe(j, Running, "resized")
	a = slices.Clone(a) // it may be the job's own, which Start overwrites
	if a.sortByNode(); slices.Equal(a, j.allocation) {
		return
	}
	if c.Preempt(j); j.state == Pending {
		c.Start(j, a)
	}
}
