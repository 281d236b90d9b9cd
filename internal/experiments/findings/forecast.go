package findings

import "dryrack.example/dryrack/experiments/results"

// Forecast says when the jobs that wait at one moment will start.
type Forecast struct {
	// At is the moment, on the trace's clock.
	At      results.Figure `json:"at_s"`
	Running int            `json:"running"`
	// RunTimes is "limits" or "history".
	RunTimes string `json:"run_times"`
	// Jobs are the waiting ones, by their starts.
	Jobs []Start `json:"jobs"`

	Assumed     string            `json:"assumed_configuration"`
	NotModelled []results.Setting `json:"not_modelled"`
	Assumptions []string          `json:"assumptions"`
}

// Start is one job's forecast.
type Start struct {
	JobID string `json:"job_id"`
	// StartIn is unknown, and Nodes empty, for a job that will not start.
	StartIn results.Figure `json:"start_in_s"`
	// Nodes is a host list.
	Nodes     string         `json:"nodes"`
	User      string         `json:"user"`
	Partition string         `json:"partition"`
	GPUs      float64        `json:"gpus"`
	CPUs      float64        `json:"cpus"`
	Waited    results.Figure `json:"waited_s"`
	// RunTime is the one assumed.
	RunTime results.Figure `json:"run_time_s"`
	// Cause is the reason for which it will wait longest, or why it is refused. It is empty for a job that starts at once.
	Cause string `json:"cause"`
}
