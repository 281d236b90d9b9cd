package sim

// Reason says why a job is waiting. The engine finds Resources, CPUsOrMemory and Fragmentation by itself, for
// any policy. The next four are what a policy says of a job that would fit. The rest hold whether it fits or not.
type Reason uint8

// The reasons.
const (
	// Resources: too few GPUs are free or, for a job without any, too little of what it needs.
	Resources Reason = iota
	// CPUsOrMemory: enough GPUs are free, but not the CPUs or memory to go with them.
	CPUsOrMemory
	// Fragmentation: enough is free in all, but not together on nodes as the job needs it.
	Fragmentation
	// Priority: it would fit, but other jobs come first. This is the default.
	Priority
	// Reservation: it would fit, but would delay a job that was promised the resources.
	Reservation
	// AdvanceReservation: it would fit, but would run into an administrator's reservation.
	AdvanceReservation
	// SchedulerCycle: it would fit, and the scheduler has yet to look.
	SchedulerCycle
	// Limit: a limit of its QOS, association, partition or array holds it back.
	Limit
	// Dependency: it waits for another job.
	Dependency
	// BeginTime: it is held, or may not begin yet.
	BeginTime
	// BeforeRun: it waited before Config.From.
	BeforeRun

	reasonCount
)

var reasonNames = [reasonCount]string{
	"Resources", "CPUsOrMemory", "Fragmentation", "Priority", "Reservation", "AdvanceReservation", "SchedulerCycle",
	"Limit", "Dependency", "BeginTime", "BeforeRun",
}

func (r Reason) String() string { return reasonNames[r] }
