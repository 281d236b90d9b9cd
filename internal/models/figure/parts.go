package figure

import (
	"cmp"

	"dryrack.example/dryrack/models"
)

// Part is hardware that has figures.
type Part interface {
	*models.GPUType | *models.Layout | *models.Network | *models.Storage | *models.Launch
}

// Of returns handles on a part's figures.
func Of[P Part](part P) []Figure {
	switch p := any(part).(type) {
	case *models.GPUType:
		return figures(&p.Origins, "memory", &p.Memory, "fp64?", &p.FP64, "fp32", &p.FP32, "fp16?", &p.FP16, "tensor?", &p.Tensor,
			"memory_bandwidth", &p.MemoryBandwidth, "multiprocessors", &p.Multiprocessors, "resident_kernels", &p.ResidentKernels,
			"copy_engines", &p.CopyEngines, "work_queues", &p.WorkQueues, "max_work_queues", &p.MaxWorkQueues,
			"pinned_bandwidth", &p.PinnedBandwidth, "pageable_bandwidth", &p.PageableBandwidth,
			"copy_latency?", &p.CopyLatency, "launch_cost?", &p.LaunchCost, "nvlink?", &p.NVLink,
			"power_limit", &p.PowerLimit, "idle_power?", &p.IdlePower, "busy_power", &p.BusyPower)
	case *models.Layout:
		return figures(&p.Origins, "sockets", &p.Sockets, "gpus_per_switch", &p.GPUsPerSwitch, "socket_link", &p.SocketLink,
			"adapters", &p.Adapters, "all_reduce", &p.AllReduce, "decode", &p.Decode, "page_cache?", &p.PageCache)
	case *models.Network:
		return figures(&p.Origins, "bandwidth", &p.Bandwidth, "latency?", &p.Latency, "all_reduce", &p.AllReduce,
			"ports?", &p.Ports, "nodes_per_leaf?", &p.NodesPerLeaf, "oversubscription", &p.Oversubscription)
	case *models.Storage:
		return figures(&p.Origins, "index_controllers", &p.IndexControllers, "index_rate", &p.IndexRate, "open_latency?", &p.OpenLatency,
			"data_controllers", &p.DataControllers, "read", &p.Read, "write", &p.Write, "disks", &p.Disks, "disk_size", &p.DiskSize,
			"protection", &p.Protection, "rebuild", &p.Rebuild)
	case *models.Launch:
		return figures(&p.Origins, "framework_start?", &p.Framework, "slurm_start?", &p.Slurm, "slurm_slowdown?", &p.SlurmSlowdown,
			"container_start?", &p.Container, "container_image?", &p.ContainerImage, "container_slowdown?", &p.ContainerSlowdown,
			"vm_start?", &p.VM, "vm_image?", &p.VMImage, "vm_slowdown?", &p.VMSlowdown)
	}
	return nil
}

// GPULike returns a type whose figures are all assumed to be a preset's. If there is no such preset, they are
// those of p100-pcie, and Preset is empty.
func GPULike(name, preset string) *models.GPUType {
	t := cmp.Or(models.GPUPreset(preset), models.GPUPreset("p100-pcie"))
	for _, f := range Of(t) {
		t.Origins[f.Key] = models.Origin{Kind: models.Assumed, Source: "that of " + t.Name}
	}
	if t.Name != preset {
		t.Preset = ""
	}
	t.Name, t.Origin = name, "assumed to be the preset "+t.Name
	return t
}
