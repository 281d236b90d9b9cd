package findings

import "dryrack.example/dryrack/experiments/results"

// Explanation says why one job waited. Its times are seconds on the run's clock.
type Explanation struct {
	JobID string  `json:"job_id"`
	User  string  `json:"user"`
	GPUs  float64 `json:"gpus"`
	CPUs  float64 `json:"cpus"`
	State string  `json:"state"`
	// Refusal says why a job was rejected.
	Refusal string         `json:"refusal,omitempty"`
	Submit  results.Figure `json:"submit_s"`
	Start   results.Figure `json:"start_s"`
	End     results.Figure `json:"end_s"`
	Nodes   string         `json:"nodes"`
	Limit   results.Figure `json:"time_limit_s"`

	// Wait is until the first start, or for a job without one the time that it was queued.
	Wait results.Figure `json:"wait_s"`
	// Reasons split it by what squeue would have shown, and Causes by what stood in the way.
	Reasons []Reason `json:"reasons"`
	Causes  []Reason `json:"causes"`
	// Detailed says that each change of reason was known. If not, the fields down to StartedBy are empty.
	Detailed bool     `json:"detailed"`
	Periods  []Period `json:"periods"`
	// Ahead are the waiting jobs to which it had to yield, and Holders those that ran on its nodes meanwhile.
	Ahead   []Obstacle `json:"ahead"`
	Holders []Obstacle `json:"holders"`
	// Priorities are the job's as it was submitted and as it started.
	Priorities []Priority `json:"priorities"`
	// Plans counts backfill's different plans for it, of which the first had that start.
	Plans             int            `json:"plans"`
	FirstPlannedStart results.Figure `json:"first_planned_start_s"`
	// StartedBy is "main" or "backfill", under slurm.
	StartedBy string `json:"started_by"`

	// Run is its time on nodes, over Runs periods. LaterWait is the time in the queue between those.
	Run       results.Figure `json:"run_s"`
	Runs      int            `json:"runs"`
	LaterWait results.Figure `json:"later_wait_s"`
	Stops     []Stop         `json:"stops"`
	// Spent splits Run by cause, where the run modelled that. Recorded is the time in the trace, and Model the job's model or data set.
	Spent    []Spent        `json:"spent"`
	Recorded results.Figure `json:"recorded_s"`
	Model    string         `json:"model"`
	// Kind says which: "model", "profile" or "task". It is empty if neither set the job's speed.
	Kind string `json:"kind"`

	Notes []string `json:"notes"`
	Clock Clock    `json:"-"`
}

// Reason is the time waited for one reason.
type Reason struct {
	Reason  string         `json:"reason"`
	Seconds results.Figure `json:"seconds"`
}

// Period is a stretch of a wait with one of Slurm's reasons.
type Period struct {
	Start   results.Figure `json:"start_s"`
	Seconds results.Figure `json:"seconds"`
	Reason  string         `json:"reason"`
	// Detail names the limit, the dependency or the advance reservation.
	Detail string   `json:"detail"`
	Causes []Reason `json:"causes"`
	// Behind is the job to which it yielded longest, or empty.
	Behind string `json:"behind_job_id"`
}

// Obstacle is a job that stood in the way for that long.
type Obstacle struct {
	JobID   string         `json:"job_id"`
	User    string         `json:"user"`
	GPUs    float64        `json:"gpus"`
	CPUs    float64        `json:"cpus"`
	Start   results.Figure `json:"start_s"`
	End     results.Figure `json:"end_s"`
	Nodes   string         `json:"nodes"`
	Seconds results.Figure `json:"seconds"`
	// Reserved is the part of Seconds for which the job fitted, but would have delayed this one's planned start.
	Reserved results.Figure `json:"reserved_s"`
}

// Priority is a job's at one time.
type Priority struct {
	At    results.Figure `json:"at_s"`
	Value int64          `json:"priority"`
	// Parts go by sprio's names. Under priority/basic, "order" counts the jobs submitted so far.
	Parts map[string]int64 `json:"parts"`
}

// Stop is an end of a run before its time.
type Stop struct {
	At     results.Figure `json:"at_s"`
	Reason string         `json:"reason"`
	By     string         `json:"by_job_id"`
}

// Waiting is a whole run's waiting, by cause.
type Waiting struct {
	Jobs int `json:"jobs"`
	// Wait is the sum of Reasons. It includes the waits after a preemption.
	Wait    results.Figure `json:"wait_s"`
	Reasons []Reason       `json:"reasons"`
	// Hardware, Tuning and Neither are the shares that only more hardware would cure, that settings
	// might, and that users chose or that came before the run.
	Hardware    results.Figure `json:"share_hardware"`
	Tuning      results.Figure `json:"share_tuning"`
	Neither     results.Figure `json:"share_neither"`
	Utilization results.Figure `json:"utilization_while_arriving"`
	OfferedLoad results.Figure `json:"offered_load"`
	// Longest are the jobs that waited longest, each with its wait as Seconds.
	Longest []Obstacle `json:"longest_waits"`
}

// Spent is the time that a job spent on one cause, and would have on its best placement with nothing else running.
type Spent struct {
	Cause   string         `json:"cause"`
	Seconds results.Figure `json:"seconds"`
	Best    results.Figure `json:"best_s"`
}
