package perf

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/models"
)

// Sync is how a job's GPUs agree on the gradients.
type Sync string

// The ways to synchronise.
const (
	AllReduce        Sync = "allreduce"
	ParameterServers Sync = "ps"
)

// Data is how a job's samples are stored.
type Data string

// The kinds of input.
const (
	Packed    Data = "packed"    // a few large files, such as TFRecords
	Files     Data = "files"     // one file for each sample
	Synthetic Data = "synthetic" // nothing is read or decoded
)

// LaunchMode is how a job is started.
type LaunchMode string

// The launch modes. OpenStack is a virtual machine with its GPUs passed through.
const (
	Bare             LaunchMode = "bare"
	Slurm            LaunchMode = "slurm"
	Singularity      LaunchMode = "singularity"
	SlurmSingularity LaunchMode = "slurm+singularity"
	OpenStack        LaunchMode = "openstack"
)

// Job is a training job. All but its Model may be left zero.
type Job struct {
	Model *Model
	// Batch is for each GPU. It and Precision default to the model's.
	Batch     int
	Precision Precision
	// Sync, Data and Launch default to AllReduce, Packed and Bare.
	Sync   Sync
	Data   Data
	Launch LaunchMode
	// Servers is the number of parameter servers, which go round the workers' nodes. Zero is one on each.
	// A placement that has servers of its own overrides it.
	Servers int
	// Exclusive gives the job all its nodes' CPUs and page cache. Otherwise it has them in proportion to its GPUs.
	Exclusive bool
	// Cold asks for the first epoch, when the page cache holds nothing.
	Cold bool
}

// Resolved returns j with its defaults filled in, or what is wrong with it.
func (j Job) Resolved() (Job, error) {
	if j.Model == nil {
		return j, errors.New("the job names no model")
	}
	j.Batch = cmp.Or(j.Batch, j.Model.Batch)
	err := cmp.Or(
		choose("precision", &j.Precision, j.Model.Precision, FP32, Mixed),
		choose("sync", &j.Sync, AllReduce, AllReduce, ParameterServers),
		choose("data", &j.Data, Packed, Packed, Files, Synthetic),
		choose("launch", &j.Launch, Bare, Bare, Slurm, Singularity, SlurmSingularity, OpenStack))
	switch {
	case j.Batch < 1:
		return j, fmt.Errorf("batch %d is out of range: it must be 1 or more", j.Batch)
	case err == nil && (j.Servers < 0 || j.Servers > 0 && j.Sync != ParameterServers):
		return j, fmt.Errorf("servers %d: give a number above 0, and only with sync %s", j.Servers, ParameterServers)
	}
	return j, err
}

func choose[T ~string](field string, value *T, otherwise T, choices ...T) error {
	if *value = cmp.Or(*value, otherwise); slices.Contains(choices, *value) {
		return nil
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return suggest.Unknown(field, string(*value), names)
}

// cost returns the time that mode takes before the first step, the bytes that each node
// then reads of an image, and the factor on the computing in each step.
func (mode LaunchMode) cost(l *models.Launch) (start time.Duration, image models.Bytes, slowdown float64) {
	start, slowdown = l.Framework, 1
	if mode == Slurm || mode == SlurmSingularity {
		start, slowdown = later(start, l.Slurm), slowdown+float64(l.SlurmSlowdown)
	}
	if mode == Singularity || mode == SlurmSingularity {
		start, image, slowdown = later(start, l.Container), l.ContainerImage, slowdown+float64(l.ContainerSlowdown)
	}
	if mode == OpenStack {
		start, image, slowdown = later(start, l.VM), l.VMImage, slowdown+float64(l.VMSlowdown)
	}
	return start, image, slowdown
}

// later adds two durations, stopping at the longest.
func later(a, b time.Duration) time.Duration { return time.Duration(models.Time(a).Add(b)) }

// duration converts seconds, stopping at the longest.
func duration(seconds float64) time.Duration {
	if seconds >= models.Unlimited.Seconds()-1 {
		return models.Unlimited
	}
	return time.Duration(seconds * float64(time.Second))
}
