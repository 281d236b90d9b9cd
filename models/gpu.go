package models

import "time"

// GPUType is a GPU product.
type GPUType struct {
	Name string
	// Preset names the preset that it is or was made from. It is empty if there is none.
	Preset string
	Memory Bytes
	// FP64, FP32, FP16 and Tensor are peak rates. Tensor is dense FP16 on tensor cores. Zero means that it has none.
	FP64, FP32, FP16, Tensor FLOPS
	MemoryBandwidth          Bandwidth
	Multiprocessors          int
	// ResidentKernels is the most kernels that can run at once.
	ResidentKernels int
	CopyEngines     int
	// WorkQueues is how many hardware queues CUDA uses unless told otherwise, and MaxWorkQueues how many there are.
	WorkQueues, MaxWorkQueues int
	// PinnedBandwidth and PageableBandwidth are what a large copy to or from such host memory reaches.
	PinnedBandwidth, PageableBandwidth Bandwidth
	// CopyLatency is the time of the smallest copy, and LaunchCost the host's time to issue a kernel or a copy.
	CopyLatency, LaunchCost time.Duration
	// NVLink is over all of one GPU's links. Zero means that it has none.
	NVLink                Bandwidth
	PowerLimit, IdlePower Watts
	// BusyPower is the share of PowerLimit that it draws while it computes.
	BusyPower Share
	// Origin sums up where the power figures come from. Origins has each figure's.
	Origin  string
	Origins Origins
}

// gpuRow is a line of the table of presets, in TFLOPS and GB/s.
type gpuRow struct {
	name                     string
	memory                   Bytes
	fp64, fp32, fp16, tensor FLOPS
	bandwidth                Bandwidth
	multiprocessors, engines int
	pcie                     int // the generation
	nvlink                   Bandwidth
	limit, idle              Watts
	assumed                  []string
}

// Idle power is the middle where the sources give a range.
var gpuRows = []gpuRow{
	{"k80", 11439 * MiB, 1.45, 4.37, 0, 0, 240, 13, 2, 3, 0, 149, 28, []string{"copy_engines"}},
	{"p100-pcie", 16 * GiB, 4.7, 9.3, 18.7, 0, 732, 56, 2, 3, 0, 250, 25.5, nil},
	{"p100-sxm2", 16 * GiB, 5.3, 10.6, 21.2, 0, 732, 56, 2, 3, 80, 300, 33, []string{"copy_engines"}},
	{"v100-pcie", 16 * GiB, 7.07, 14.1, 28.2, 113, 897, 80, 2, 3, 0, 250, 26, []string{"copy_engines", "fp16"}},
	{"v100-sxm2", 16 * GiB, 7.8, 15.7, 31.4, 125, 897, 80, 4, 3, 150, 300, 40, []string{"idle_power", "fp16"}},
	{"a100-sxm", 80 * GiB, 9.7, 19.5, 78, 312, 2000, 108, 3, 4, 300, 400, 62.5, []string{"fp16"}},
	{"h100-sxm", 81559 * MiB, 34, 67, 134, 989, 3350, 132, 3, 5, 450, 700, 69, []string{"copy_engines", "fp64", "fp16"}},
	{"h200-sxm", 143771 * MiB, 34, 67, 134, 989, 4800, 132, 3, 5, 450, 700, 77, []string{"copy_engines", "fp64", "fp16"}},
	{"p100-pcie-12gb", 12 * GiB, 4.7, 9.3, 18.7, 0, 549, 56, 2, 3, 0, 250, 25, []string{"copy_engines", "idle_power"}},
	{"v100-sxm2-32gb", 32 * GiB, 7.8, 15.7, 31.4, 125, 897, 80, 4, 3, 150, 300, 40, []string{"idle_power", "fp16"}},
	{"a100-sxm-40gb", 40 * GiB, 9.7, 19.5, 78, 312, 1555, 108, 3, 4, 300, 400, 62.5, []string{"fp16"}},
}

func (r *gpuRow) gpuType() GPUType {
	pinned := 12 * GBps * Bandwidth(int(1)<<(r.pcie-3))
	t := GPUType{
		Name: r.name, Preset: r.name, Memory: r.memory,
		FP64: r.fp64 * TFLOPS, FP32: r.fp32 * TFLOPS, FP16: r.fp16 * TFLOPS, Tensor: r.tensor * TFLOPS,
		MemoryBandwidth: r.bandwidth * GBps, Multiprocessors: r.multiprocessors, ResidentKernels: 128,
		CopyEngines: r.engines, WorkQueues: 8, MaxWorkQueues: 32,
		PinnedBandwidth: pinned, PageableBandwidth: pinned / 2, CopyLatency: 10 * time.Microsecond, LaunchCost: 5 * time.Microsecond,
		NVLink: r.nvlink * GBps, PowerLimit: r.limit, IdlePower: r.idle, BusyPower: 0.75, Origin: "published", Origins: Origins{},
	}
	t.Origins.set(Origin{Published, nvidia}, "memory", "fp64", "fp32", "fp16", "tensor", "memory_bandwidth", "multiprocessors", "nvlink", "power_limit")
	t.Origins.set(Origin{Published, "CUDA Programming Guide"}, "resident_kernels", "work_queues", "max_work_queues")
	t.Origins.set(Origin{Reported, captures}, "copy_engines", "idle_power")
	t.Origins["pinned_bandwidth"] = Origin{Assumed, "76% of the PCIe link, as measured on a P100"}
	t.Origins["pageable_bandwidth"] = Origin{Assumed, "half of pinned"}
	t.Origins.set(Origin{Kind: Assumed}, r.assumed...)
	if r.memory%GiB != 0 {
		t.Origins["memory"] = Origin{Reported, captures}
	}
	switch r.name {
	case "k80":
		t.ResidentKernels = 32
	case "p100-pcie":
		t.Origins["pinned_bandwidth"] = Origin{Measured, "Microway and gearshifft, 11.7 to 12.9 GB/s"}
	}
	if t.Origins["idle_power"].Kind == Assumed {
		t.Origin = "power limit published, idle power assumed"
	}
	return t
}

// GPUTypes returns the known GPU products. A K80 is one of the two GPUs on its board.
func GPUTypes() []GPUType {
	types := make([]GPUType, len(gpuRows))
	for i := range gpuRows {
		types[i] = gpuRows[i].gpuType()
	}
	return types
}

// GPUPreset returns a new copy of the preset of that name, or nil.
func GPUPreset(name string) *GPUType {
	for i := range gpuRows {
		if gpuRows[i].name == name {
			return new(gpuRows[i].gpuType())
		}
	}
	return nil
}
