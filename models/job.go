package models

import "time"

// The most that one job may ask for, or one cluster hold. Sums of such amounts cannot overflow.
const (
	MaxNodes        = 1 << 20
	MaxGPUs         = 100_000_000 * GPU
	MaxCPUs         = 1_000_000_000 * CPU
	MaxMemory Bytes = 1 << 60
)

// Request is what a job asks for. Its amounts are totals over all its nodes.
type Request struct {
	Resources
	// Nodes is the exact number of nodes. Zero leaves it to the placement.
	Nodes int
	// GPUType names the acceptable types, separated by "|". Empty accepts any.
	GPUType string
	// Partition is empty for the cluster's default one. Several are separated by commas.
	Partition string
}

// Job is one job of a workload, including the facts that no scheduler could know.
type Job struct {
	ID      string
	User    string
	Account string
	Request
	Submit Time
	// Duration is how long the job runs if nothing stops it.
	Duration time.Duration
	// Limit is the run time after which the job is killed. Zero means that none was given.
	Limit time.Duration
	// LimitAssumed says that nobody gave Limit, so a job that is slowed past it gets more time.
	LimitAssumed bool
	// Linger is how long the job would take to exit once signalled at its limit.
	Linger time.Duration
	// Options, Fate and Training are nil for a plain job.
	Options  *Options
	Fate     *Fate
	Training *Training
}
