package traces

import "dryrack.example/dryrack/models"

// Record is what a log says became of a job. It is the answer to a replay, so it is kept apart from the job.
type Record struct {
	// Replayable says that the job has a run with a start, an end and a length.
	Replayable bool
	// Eligible is when nothing but the scheduler held the job back: 0 if the log does not say, Never if that never came.
	Eligible models.Time
	// Runs are the job's attempts that started, in order. There are none if the trace records no start.
	Runs []Run
	// Priority is 0 if the log does not say.
	Priority int64
	// Reason is Slurm's last reason for the job's wait, or empty.
	Reason string
}

// Run is one attempt. For one that was still running, End is when the log was taken.
type Run struct {
	Submit, Start, End models.Time
	// Nodes is a host list, or empty.
	Nodes  string
	Ending models.Ending
}
