package findings

// Cause is the words for one of the engine's reasons for waiting.
type Cause struct {
	// Name is for a table, Title for a chart, and Because follows that word.
	Name    string `json:"-"`
	Title   string `json:"title"`
	Because string `json:"because"`
	// Idle says why GPUs stood idle, and Remedy what would help.
	Idle   string `json:"-"`
	Remedy string `json:"-"`
	// Mark stands for it in a terminal's chart.
	Mark byte `json:"-"`
}

// Causes returns the words for each sim.Reason, by its name.
func Causes() map[string]Cause {
	return map[string]Cause{
		"Resources": {
			"too few GPUs or CPUs", "Too little was free", "too little was free",
			"Too few for a waiting job", "more hardware, or less work", '.',
		},
		"CPUsOrMemory": {
			"CPUs or memory", "No CPUs or memory", "enough GPUs were free, but not the CPUs or memory to go with them",
			"No CPUs or memory beside them", "smaller CPU or memory requests and defaults", 'm',
		},
		"Fragmentation": {
			"fragmentation", "Fragmentation", "enough was free in all, but scattered over the nodes",
			"Scattered over the nodes", "packing small jobs, or a partition for them", 'f',
		},
		"Priority": {
			"priority", "Others came first", "it would have fitted, but other jobs came first",
			"A job fitted, but was not next", "backfill, or a higher bf_max_job_test", 'p',
		},
		"Reservation": {
			"backfill reservations", "Room kept for another job", "it would have fitted, but would have delayed a job ahead of it",
			"Kept for a job's reservation", "tighter time limits", 'r',
		},
		"AdvanceReservation": {
			"advance reservations", "Advance reservations", "it would have fitted, but would have run into an advance reservation",
			"In an advance reservation", "fewer or smaller reservations", 'a',
		},
		"SchedulerCycle": {
			"scheduler's cycle", "The scheduler's cycle", "it would have fitted, and the scheduler had yet to look",
			"The scheduler had yet to look", "a shorter bf_interval", 's',
		},
		"Limit": {
			"limits", "Limits", "a limit held it back",
			"Jobs were held by limits", "higher QOS, account or partition limits", 'l',
		},
		"Dependency": {
			"dependencies", "Dependencies", "a job that it depends on was not done",
			"Jobs waited for other jobs", "the users' own choice", 'd',
		},
		"BeginTime": {
			"holds, begin times", "Holds and begin times", "it was held, or not to begin yet",
			"Jobs were held, or not yet due", "the users' own choice", 'h',
		},
		"BeforeRun": {
			"before the replay", "Before the replay", "the replay had not begun",
			"Before the replay", "not simulated", 'b',
		},
	}
}
