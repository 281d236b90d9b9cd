package findings

import "dryrack.example/dryrack/experiments/results"

// Validation is the content of validation.json: a replay set against the record.
type Validation struct {
	// Jobs are those compared: all that ran to an end in the log, but for a warm-up and those running when it begins.
	Jobs int `json:"jobs"`
	// NeverStarted are those of them that the replay did not start. They count as misses, and the Rejected among them are in no mean.
	NeverStarted int `json:"never_started"`
	Rejected     int `json:"rejected"`

	RecordedMeanWait  results.Figure `json:"recorded_mean_wait_s"`
	SimulatedMeanWait results.Figure `json:"simulated_mean_wait_s"`
	// MeanWaitError is simulated over recorded, less 1.
	MeanWaitError    results.Figure `json:"mean_wait_error"`
	MedianStartError results.Figure `json:"median_start_error_s"`
	P90StartError    results.Figure `json:"p90_start_error_s"`
	ShareWithin60s   results.Figure `json:"share_within_60s"`
	ShareSameNodes   results.Figure `json:"share_same_nodes"`
	ShareSameState   results.Figure `json:"share_same_state"`
	// MovingMeanError is the mean relative error of the two-week moving mean wait, over MovingMeanWindows
	// windows. A shorter log has none, and is then taken as one.
	MovingMeanError   results.Figure `json:"moving_mean_wait_error"`
	MovingMeanWindows int            `json:"moving_mean_windows"`

	// Phases are the replays, of which the first gives all other figures.
	Phases          []Phase        `json:"phases"`
	LowestMeanWait  results.Figure `json:"lowest_mean_wait_s"`
	HighestMeanWait results.Figure `json:"highest_mean_wait_s"`
	// RecordWithinRange is nil if there is only one phase.
	RecordWithinRange *bool `json:"record_within_range"`

	Quantiles    []Quantile `json:"wait_quantiles"`
	Distribution []Bin      `json:"wait_distribution"`
	OverTime     []Group    `json:"over_time"`
	ByPartition  []Group    `json:"by_partition"`
	BySize       []Group    `json:"by_size"`
	ByUser       []Group    `json:"by_user"`
	WorstMisses  []Miss     `json:"worst_misses"`

	// Assumed says which configuration stood in for the site's. It is empty if the user gave one.
	Assumed     string            `json:"assumed_configuration"`
	NotModelled []results.Setting `json:"not_modelled"`
	Assumptions []string          `json:"assumptions"`
}

// Phase is one replay, with the phase of the scheduler's timers that a seed gives.
type Phase struct {
	Seed             uint64         `json:"seed"`
	MeanWait         results.Figure `json:"mean_wait_s"`
	MedianStartError results.Figure `json:"median_start_error_s"`
	ShareWithin60s   results.Figure `json:"share_within_60s"`
}

// Quantile is the wait that a share of the jobs did not exceed.
type Quantile struct {
	Share     results.Figure `json:"share"`
	Recorded  results.Figure `json:"recorded_s"`
	Simulated results.Figure `json:"simulated_s"`
}

// Bin is the share of jobs that waited longer than the bin before allows, and less than Below. The last has no bound.
type Bin struct {
	Below     results.Figure `json:"below_s"`
	Recorded  results.Figure `json:"recorded_share"`
	Simulated results.Figure `json:"simulated_share"`
}

// Group is the comparison for some of the jobs. Lowest and Highest are over the phases.
type Group struct {
	Name              string         `json:"name"`
	Jobs              int            `json:"jobs"`
	RecordedMeanWait  results.Figure `json:"recorded_mean_wait_s"`
	SimulatedMeanWait results.Figure `json:"simulated_mean_wait_s"`
	LowestMeanWait    results.Figure `json:"lowest_mean_wait_s"`
	HighestMeanWait   results.Figure `json:"highest_mean_wait_s"`
	ShareWithin60s    results.Figure `json:"share_within_60s"`
}

// Miss is a job whose start is far off.
type Miss struct {
	JobID        string         `json:"job_id"`
	User         string         `json:"user"`
	Partition    string         `json:"partition"`
	Size         string         `json:"size"`
	RecordedWait results.Figure `json:"recorded_wait_s"`
	// SimulatedWait is unknown if the job never started.
	SimulatedWait results.Figure `json:"simulated_wait_s"`
	// Cause is a guess, in words.
	Cause string `json:"likely_cause"`
}
