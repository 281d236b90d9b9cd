package models

import "time"

// Launch is what it costs to start a job in each way, and to run it so.
type Launch struct {
	// Framework is the time before the first step, however the job is started.
	Framework time.Duration
	// Slurm, Container and VM are the times that each adds.
	Slurm, Container, VM time.Duration
	// ContainerImage and VMImage are what each node reads of an image as it starts.
	ContainerImage, VMImage Bytes
	// SlurmSlowdown, ContainerSlowdown and VMSlowdown lengthen the computing in each step.
	SlurmSlowdown, ContainerSlowdown, VMSlowdown Share
	Origins                                      Origins
}

// LaunchOrDefault returns c.Launch, or a new one with the assumed figures.
func (c *Cluster) LaunchOrDefault() *Launch {
	if c.Launch != nil {
		return c.Launch
	}
	return &Launch{
		Framework: 30 * time.Second, Slurm: time.Second, Container: 500 * time.Millisecond, VM: time.Minute,
		ContainerImage: GiB, VMImage: 4 * GiB, ContainerSlowdown: 0.005, VMSlowdown: 0.01,
		Origins: Origins{
			"slurm_slowdown":     {Assumed, "Slurm takes no part in a step"},
			"container_start":    {Assumed, "singularity exec took 0.38 s on one cluster"},
			"container_slowdown": {Assumed, "another runtime, Sarus, stayed within 1% of native"},
			"vm_slowdown":        {Assumed, "KVM pass-through kept 98 to 100% (Walters and others, 2014)"},
		},
	}
}
