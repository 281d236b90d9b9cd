package models

import "time"

// Site is a cluster's rules, in Slurm's terms. Policy slurm follows them; others may.
type Site struct {
	// Settings are slurm.conf's, with each of SchedulerParameters as one. A later one overrides an earlier.
	Settings []Setting
	// Associations list parents before their children. The account "root" may be left out.
	Associations []Association
	QOS          []QOS
	// Switches are those of topology/tree, or none.
	Switches     []Switch
	Reservations []Reservation
}

// Setting is one value under Slurm's name for it.
type Setting struct {
	Name, Value string
	// Where is its file and line.
	Where string
}

// PartitionRules are a partition's part of a Site. A zero is no limit, or the cluster's setting.
type PartitionRules struct {
	MaxTime, DefaultTime time.Duration
	MinNodes, MaxNodes   int
	Tier, JobFactor      int
	// Down starts no job, and Closed accepts none.
	Down, Closed bool
	LeastLoaded  bool
	// OverTimeLimit is nil for the cluster's, and may be Unlimited.
	OverTimeLimit *time.Duration
	PreemptMode   PreemptMode
	GraceTime     time.Duration
	QOS           string
	// Billing holds the weight of one unit of each TRES. Without any, a job is billed for its CPUs.
	Billing map[TRES]float64
}

// TRES names what Slurm counts, in lower case. A GPU type's is TRESGPU, a colon and the type.
type TRES string

// The TRES, with memory in MiB, and the three other things that limits count.
const (
	TRESCPU     TRES = "cpu"
	TRESMemory  TRES = "mem"
	TRESNode    TRES = "node"
	TRESBilling TRES = "billing"
	TRESGPU     TRES = "gres/gpu"

	RunningJobs   TRES = "jobs"
	SubmittedJobs TRES = "submit"
	WallMinutes   TRES = "wall"
)

// PreemptMode is what becomes of a preempted job.
type PreemptMode uint8

// The modes. PreemptInherit is the cluster's.
const (
	PreemptInherit PreemptMode = iota
	PreemptOff
	PreemptRequeue
	PreemptCancel
	PreemptSuspend
)

// Association is an account below Parent or, with a User, that user in the account.
type Association struct {
	Account, Parent string
	// Partition, if set, makes this the user's association for that partition alone.
	User, Partition string
	// Shares is ParentShares where Slurm has Fairshare=parent.
	Shares   int
	Priority int
	// DefaultQOS is the one that a job without any gets, or empty for the parent's.
	DefaultQOS string
	// Limits are those set here, not those inherited. MaxJobs and MaxSubmitJobs are PerUser.
	Limits []Limit
	// Usage is a user's decayed usage when the run begins, in billing seconds.
	Usage float64
}

// ParentShares makes an association compete as its parent does.
const ParentShares = -1

// QOS is a quality of service.
type QOS struct {
	Name     string
	Priority int
	// Preempts names the QOS whose jobs this one's may evict.
	Preempts              []string
	PreemptMode           PreemptMode
	GraceTime, ExemptTime time.Duration
	UsageFactor           float64
	Limits                []Limit
	// These are Slurm's flags of the same names.
	DenyOnLimit, NoReserve, OverPartQOS                      bool
	PartitionTimeLimit, PartitionMinNodes, PartitionMaxNodes bool
}

// Limit bounds one TRES.
type Limit struct {
	Scope  Scope
	Of     TRES
	Amount int64
}

// Scope says whose use a limit bounds.
type Scope uint8

// The scopes. AtLeast is a job's minimum.
const (
	PerGroup Scope = iota
	PerAccount
	PerUser
	PerJob
	PerNode
	AtLeast
)

// Switch is a leaf with Nodes, or a higher switch with Children, as indexes into Site.Switches.
type Switch struct {
	Name            string
	Nodes, Children []int
}

// Reservation keeps whole nodes, from Start until End, for the jobs that name it.
// One that repeats is listed once for each time.
type Reservation struct {
	Name       string
	Start, End Time
	Nodes      []int
}

// Outage is a time in which nodes take no job. To may be Never.
type Outage struct {
	From, To Time
	Nodes    []int
	// Kills says that jobs running there are requeued. Otherwise the nodes drain.
	Kills bool
}
