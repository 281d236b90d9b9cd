// Package results holds a run's summary, which is also its summary.json.
// docs/results.md defines each figure.
package results

import (
	"math"
	"strconv"
	"strings"
)

// Figure is a statistic. It is NaN, and null in JSON, where nothing was there to measure.
type Figure float64

// Known reports whether there was anything to measure.
func (f Figure) Known() bool { return !math.IsNaN(float64(f)) && !math.IsInf(float64(f), 0) }

// MarshalJSON keeps twelve digits: processors may differ in the last few of a long sum.
func (f Figure) MarshalJSON() ([]byte, error) {
	if !f.Known() {
		return []byte("null"), nil
	}
	rounded, err := strconv.ParseFloat(strconv.FormatFloat(float64(f), 'e', 11, 64), 64)
	return strconv.AppendFloat(nil, rounded, 'f', -1, 64), err
}

// UnmarshalJSON reads null as a figure that is not known.
func (f *Figure) UnmarshalJSON(text []byte) error {
	n, err := strconv.ParseFloat(strings.Replace(string(text), "null", "NaN", 1), 64)
	*f = Figure(n)
	return err
}

// Summary is the content of summary.json. Times are seconds, and shares run from 0 to 1.
type Summary struct {
	// Jobs is the sum of Completed, Unfinished and Rejected. Completed are all that ran to an end, which
	// includes TimedOut and Failed. Unfinished includes Withdrawn: those that left the queue without a start.
	Jobs       int `json:"jobs"`
	Completed  int `json:"completed"`
	Unfinished int `json:"unfinished"`
	Rejected   int `json:"rejected"`
	TimedOut   int `json:"timed_out"`
	Failed     int `json:"failed"`
	Withdrawn  int `json:"withdrawn"`
	// Unmeasured jobs are those of a warm-up, and those that had started when the run began.
	Unmeasured     int `json:"unmeasured"`
	Preemptions    int `json:"preemptions"`
	SkippedRecords int `json:"skipped_records"`

	Times

	// MeanQueueing is all the time not running, which includes that after a preemption.
	MeanQueueing         Figure `json:"mean_queueing_s"`
	MeanWaitFromEligible Figure `json:"mean_wait_from_eligible_s"`
	// MeanRho and MaxRho are finish-time fairness, for which less is better. UnfairShare is the jobs with over 1.
	MeanRho     Figure `json:"mean_finish_time_fairness"`
	MaxRho      Figure `json:"max_finish_time_fairness"`
	UnfairShare Figure `json:"unfair_share"`
	// Deadlines counts the jobs that have one, and DeadlinesMet is the share of those that completed by it.
	Deadlines    int    `json:"deadlines"`
	DeadlinesMet Figure `json:"deadlines_met"`

	Makespan       Figure `json:"makespan_s"`
	GPUUtilization Figure `json:"gpu_utilization"`
	CPUUtilization Figure `json:"cpu_utilization"`
	// ArrivalUtilization is that of the GPUs, or of the CPUs if there are none, from the first submission to the last.
	ArrivalUtilization Figure `json:"utilization_while_arriving"`
	FragmentedGPUs     Figure `json:"fragmented_gpus"`
	Fragmentation      Figure `json:"fragmentation"`
	// LossOfCapacity is the share of GPU time that was idle while an eligible job waited. LossByReason adds up to it.
	LossOfCapacity Figure            `json:"loss_of_capacity"`
	LossByReason   map[string]Figure `json:"loss_of_capacity_by_reason"`
	// Energy covers the GPUs only.
	Energy Figure `json:"energy_kwh"`

	OfferedLoad Figure `json:"offered_load"`
	// PeakBacklog and FinalBacklog are the waiting work, in seconds of the whole cluster.
	PeakBacklog  Figure `json:"peak_backlog_s"`
	FinalBacklog Figure `json:"final_backlog_s"`
	Overloaded   bool   `json:"overloaded"`

	WaitByReason map[string]Figure `json:"wait_by_reason_s"`
	BySize       []SizeClass       `json:"by_size"`
	Rejections   []Rejection       `json:"rejections"`

	// Effects is nil if every job ran at its recorded pace.
	Effects *Effects `json:"effects,omitempty"`

	// Oracle says that the policy saw true run times.
	Oracle bool `json:"oracle"`
	// NotModelled are the site's settings that affect scheduling and had no effect here.
	NotModelled []Setting `json:"not_modelled"`
	// Assumptions say in words what the figures rest on.
	Assumptions []string `json:"assumptions"`
}

// Times are the distributions over a set of jobs. Unfinished jobs count with their times so far.
type Times struct {
	MeanWait   Figure `json:"mean_wait_s"`
	MedianWait Figure `json:"median_wait_s"`
	P95Wait    Figure `json:"p95_wait_s"`
	P99Wait    Figure `json:"p99_wait_s"`
	MaxWait    Figure `json:"max_wait_s"`

	MeanJCT   Figure `json:"mean_jct_s"`
	MedianJCT Figure `json:"median_jct_s"`
	P95JCT    Figure `json:"p95_jct_s"`
	P99JCT    Figure `json:"p99_jct_s"`

	MeanSlowdown   Figure `json:"mean_bounded_slowdown"`
	MedianSlowdown Figure `json:"median_bounded_slowdown"`
	P95Slowdown    Figure `json:"p95_bounded_slowdown"`
	P99Slowdown    Figure `json:"p99_bounded_slowdown"`
}

// SizeClass is the jobs within one power of two of size.
type SizeClass struct {
	// Unit is "GPU", or "CPU" for jobs without GPUs.
	Unit     string  `json:"unit"`
	Smallest float64 `json:"smallest"`
	Largest  float64 `json:"largest"`
	Jobs     int     `json:"jobs"`
	Times
	// Utilization is the class's share of the cluster's time, in its unit.
	Utilization Figure `json:"utilization"`
	// Fragmentation is the share of free GPUs that the class's jobs could not use.
	Fragmentation Figure `json:"fragmentation"`
}

// Rejection counts the jobs rejected for one reason.
type Rejection struct {
	Reason   string `json:"reason"`
	Jobs     int    `json:"jobs"`
	FirstJob string `json:"first_job_id"`
}

// Setting is one of a site's, with what is lost by leaving it out.
type Setting struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Effect string `json:"effect"`
}
