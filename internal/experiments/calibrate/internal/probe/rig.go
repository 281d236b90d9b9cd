package probe

import (
	"fmt"
	"runtime"
	"slices"
	"time"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/driver"
	"dryrack.example/dryrack/internal/experiments/calibrate/internal/samples"
)

const (
	mib = 1 << 20
	// largeCopy hides a copy's latency: it takes 5 ms on PCIe 5.
	largeCopy = 256 * mib
	streams   = 32
	// A block has 256 threads. A multiprocessor holds 4, 6 or 8 such, so 24 for each make whole waves on any GPU.
	blockThreads, blocksEach = 256, 24
)

// rig is one GPU, ready for probes. Its context must be current: see use.
type rig struct {
	*child
	cu      *driver.CUDA
	gpu     samples.GPU
	device  int32
	context driver.Context
	kernels map[string]driver.Function
	// a and b are the GPU's buffers of size bytes. source and sink are the host's, of large bytes.
	a, b         driver.Address
	source, sink driver.HostAddress
	size, large  uint64
	streams      [streams]driver.Stream
	start        driver.Event
	ends         [streams]driver.Event
	// far are the processors on other sockets than the GPU's, and near the rest.
	near, far []int
	arguments *arguments
	pinner    runtime.Pinner
	// meter is nil without NVML.
	meter *meter
}

// arguments are a kernel's. The driver copies them before the launch returns.
type arguments struct {
	values   [3]uint64
	pointers [3]*uint64
}

func (c *child) startCUDA() *driver.CUDA {
	c.send(message{Step: "starting CUDA"})
	cu, err := driver.LoadCUDA()
	if err != nil {
		fail("%w", err)
	}
	if result := cu.Init(0); result != 0 {
		panic(&failure{"cuInit: " + result.Error(), result != driver.CUDAMismatch})
	}
	return cu
}

// identify returns what CUDA says of one of the GPUs that it shows.
func identify(cu *driver.CUDA, ordinal int) (device int32, g samples.GPU) {
	must(cu.Device(&device, int32(ordinal)), "cuDeviceGet")
	attribute := func(which uint32) int {
		var value int32
		must(cu.Attribute(&value, which, device), "cuDeviceGetAttribute")
		return int(value)
	}
	bus, _ := driver.Text(func(b *byte, size uint32) driver.Result { return cu.BusID(b, int32(size), device) }) // the UUID can do instead
	g.Bus, g.Capability = driver.Bus(bus), fmt.Sprintf("%d.%d", attribute(driver.Major), attribute(driver.Minor))
	g.CUDA = &samples.CUDA{Ordinal: ordinal, Multiprocessors: attribute(driver.Multiprocessors), CopyEngines: attribute(driver.CopyEngines)}
	// NVML has the rest too, except under MIG.
	g.CUDA.Name, _ = driver.Text(func(b *byte, size uint32) driver.Result { return cu.Name(b, int32(size), device) })
	if total := uint64(0); cu.TotalMemory(&total, device) == 0 {
		g.CUDA.Memory = float64(total)
	}
	if u := ([16]byte{}); cu.UUID(&u, device) == 0 {
		g.CUDA.UUID = fmt.Sprintf("%x-%x-%x-%x-%x", u[:4], u[4:6], u[6:8], u[8:10], u[10:])
	}
	return device, g
}

// list names the GPUs that CUDA shows. It makes no context, so it disturbs nobody.
func (c *child) list() {
	cu := c.startCUDA()
	var count int32
	must(cu.Count(&count), "cuDeviceGetCount")
	for ordinal := range int(count) {
		_, g := identify(cu, ordinal)
		c.send(message{GPU: &g})
	}
}

// withRigs sets up the task's GPUs, with so many bytes in each buffer at most, and releases them after do.
func (c *child) withRigs(size uint64, do func([]*rig)) {
	nvml, nvmlErr := startNVML()
	var rigs []*rig
	for _, g := range c.GPUs {
		r := &rig{child: c, gpu: g}
		if rigs = append(rigs, r); nvmlErr == nil {
			r.meter = newMeter(nvml, g.Index)
		}
		r.checkFree() // before CUDA starts, after which we could be taken for somebody else
	}
	cu, allowed := c.startCUDA(), driver.AllowedCPUs()
	for _, r := range rigs {
		g := r.gpu
		r.cu = cu
		defer r.pinner.Unpin()
		for _, cpu := range allowed {
			if slices.Contains(g.NearCPUs, cpu) {
				r.near = append(r.near, cpu)
			} else {
				r.far = append(r.far, cpu)
			}
		}
		if !driver.RunOn(r.near) {
			driver.RunOn(allowed)
			if r.far = nil; len(r.near) == 0 && len(g.NearCPUs) > 0 {
				c.notef("None of this job's CPUs is on GPU %d's socket, so its copies may be slower than the link allows.", g.Index)
			}
		}
		r.open(size)
	}
	do(rigs)
	for _, r := range rigs {
		r.use()
		must(cu.Synchronize(), "cuCtxSynchronize")
	}
	for _, r := range rigs {
		must(cu.Release(r.device), "cuDevicePrimaryCtxRelease") // which frees all that the context holds
	}
}

// checkFree fails if a process has come since the survey. Our own last one may take a moment to leave the list.
func (r *rig) checkFree() {
	if r.Force || r.meter == nil || r.meter.lost != 0 || r.gpu.MIG {
		return
	}
	for tries := 0; r.meter.processes(r.meter.device) > 0; tries++ {
		if tries == 20 {
			fail("another process has begun to use GPU %d", r.gpu.Index)
		}
		time.Sleep(r.Pace.Idle / 10)
		r.send(message{})
	}
}

func (r *rig) open(size uint64) {
	cu := r.cu
	device, seen := identify(cu, r.gpu.CUDA.Ordinal)
	if r.device = device; seen.Bus != r.gpu.Bus {
		fail("CUDA's GPU %d is now at %s, not %s", r.gpu.CUDA.Ordinal, seen.Bus, r.gpu.Bus)
	}
	must(cu.Retain(&r.context, device), "cuDevicePrimaryCtxRetain")
	r.use()
	var free, total uint64
	must(cu.MemoryInfo(&free, &total), "cuMemGetInfo")
	// Where NVML cannot see who is there, memory shows it. Our own context takes under 1 GiB.
	if blind := r.gpu.MIG || len(samples.Column(r.gpu.Readings, samples.Used)) == 0; blind && !r.Force && total > free+2048*mib {
		fail("GPU %d is in use, with %d MiB taken: add --force to load it all the same", r.gpu.Index, (total-free)/mib)
	}
	for r.size = size; r.size > free/3 && r.size > 64*mib; {
		r.size /= 2
	}
	r.large = min(r.size, largeCopy)
	must(cu.Alloc(&r.a, r.size), "cuMemAlloc")
	must(cu.Alloc(&r.b, r.size), "cuMemAlloc")
	r.source, r.sink = r.pinned(), r.pinned()
	must(cu.NewEvent(&r.start, 0), "cuEventCreate")
	for i := range streams {
		must(cu.NewStream(&r.streams[i], driver.NonBlocking), "cuStreamCreate")
		must(cu.NewEvent(&r.ends[i], 0), "cuEventCreate")
	}
	r.load()
	r.send(message{})
}

func (r *rig) pinned() (memory driver.HostAddress) {
	must(r.cu.HostAlloc(&memory, r.large, 0), "cuMemHostAlloc")
	return memory
}

func (r *rig) load() {
	var module driver.Module
	var major int32
	must(r.cu.Attribute(&major, driver.Major, r.device), "cuDeviceGetAttribute")
	must(r.cu.LoadModule(&module, cString(driver.PTX(int(major))), 0, 0, 0), "cuModuleLoadDataEx")
	r.kernels = map[string]driver.Function{}
	for _, name := range []string{"spin", "burn", "move"} {
		var f driver.Function
		must(r.cu.Function(&f, module, cString(name)), "cuModuleGetFunction")
		r.kernels[name] = f
	}
	r.arguments = new(arguments)
	r.pinner.Pin(r.arguments)
	for i := range r.arguments.values {
		r.arguments.pointers[i] = &r.arguments.values[i]
	}
}

func cString(text string) *byte { return &[]byte(text + "\x00")[0] }

func (r *rig) use() { must(r.cu.SetCurrent(r.context), "cuCtxSetCurrent") }
