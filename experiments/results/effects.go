package results

// Effects is where the GPUs' time went, in a run whose jobs' speeds were modelled.
type Effects struct {
	On []string `json:"on"`
	// Jobs counts those that did not simply run for their recorded time. Stretch is their time on
	// nodes over their recorded time, summed over those that completed.
	Jobs    int    `json:"jobs"`
	Stretch Figure `json:"stretch"`
	// SlowedPastLimit counts the jobs that timed out although their recorded time was within their limit.
	SlowedPastLimit int      `json:"slowed_past_limit"`
	GPUHours        GPUHours `json:"gpu_hours"`
	// ByCause splits the allocated hours more finely, by the names of effects.csv.
	ByCause map[string]Figure `json:"gpu_hours_by_cause"`
	// Failures are of nodes and GPUs. Interruptions counts the times that they stopped a job.
	Failures      int            `json:"failures"`
	Interruptions int            `json:"interruptions"`
	StorageFaults []StorageFault `json:"storage_faults,omitempty"`
}

// GPUHours splits the Total that the cluster had within the makespan. Idle includes nodes that were down.
type GPUHours struct {
	Computing Figure `json:"computing"`
	Input     Figure `json:"input"`
	Network   Figure `json:"network"`
	Storage   Figure `json:"storage"`
	Sharing   Figure `json:"sharing"`
	Launch    Figure `json:"launch"`
	Restarts  Figure `json:"restarts"`
	Idle      Figure `json:"idle"`
	Total     Figure `json:"total"`
}

// StorageFault is a stretch in which parts of the storage had failed.
type StorageFault struct {
	Start            Figure `json:"start_s"`
	End              Figure `json:"end_s"`
	DataControllers  int    `json:"data_controllers"`
	IndexControllers int    `json:"index_controllers"`
	Disks            int    `json:"disks"`
	// Read and Opens are the shares of the healthy rates that were left.
	Read  Figure `json:"read"`
	Opens Figure `json:"opens"`
	// Outage says why nothing could be read, or is empty.
	Outage string `json:"outage"`
}
