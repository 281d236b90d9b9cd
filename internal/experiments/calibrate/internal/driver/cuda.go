package driver

import "unsafe"

// CUDA's handles. None points into Go's memory.
type (
	// Context belongs to the thread that last set it current.
	Context uintptr
	// Stream is a queue of work.
	Stream uintptr
	// Event is a time stamp taken by the GPU.
	Event uintptr
	// Module is compiled PTX.
	Module uintptr
	// Function is a kernel of a Module.
	Function uintptr
	// Address is in a GPU's memory.
	Address uint64
	// HostAddress is in host memory that Go does not manage, since a copy outlives the call that starts it.
	HostAddress uintptr
)

// CUDA is libcuda. Its callers lock their goroutine to its thread.
type CUDA struct {
	Init        func(flags uint32) Result                             `c:"cuInit"`
	Count       func(*int32) Result                                   `c:"cuDeviceGetCount"`
	Device      func(device *int32, ordinal int32) Result             `c:"cuDeviceGet"`
	Name        func(text *byte, size, device int32) Result           `c:"cuDeviceGetName"`
	UUID        func(uuid *[16]byte, device int32) Result             `c:"cuDeviceGetUuid_v2"`
	BusID       func(text *byte, size, device int32) Result           `c:"cuDeviceGetPCIBusId"`
	TotalMemory func(bytes *uint64, device int32) Result              `c:"cuDeviceTotalMem_v2"`
	Attribute   func(value *int32, which uint32, device int32) Result `c:"cuDeviceGetAttribute"`

	Retain      func(c *Context, device int32) Result `c:"cuDevicePrimaryCtxRetain"`
	Release     func(device int32) Result             `c:"cuDevicePrimaryCtxRelease_v2,cuDevicePrimaryCtxRelease"`
	SetCurrent  func(Context) Result                  `c:"cuCtxSetCurrent"`
	Synchronize func() Result                         `c:"cuCtxSynchronize"`

	MemoryInfo func(free, total *uint64) Result                              `c:"cuMemGetInfo_v2"`
	Alloc      func(a *Address, bytes uint64) Result                         `c:"cuMemAlloc_v2"`
	HostAlloc  func(a *HostAddress, bytes uint64, flags uint32) Result       `c:"cuMemHostAlloc"`
	CopyIn     func(to Address, from HostAddress, n uint64, s Stream) Result `c:"cuMemcpyHtoDAsync_v2"`
	CopyOut    func(to HostAddress, from Address, n uint64, s Stream) Result `c:"cuMemcpyDtoHAsync_v2"`

	CanReach   func(ok *int32, device, peer int32) Result                                                        `c:"cuDeviceCanAccessPeer"`
	EnablePeer func(peer Context, flags uint32) Result                                                           `c:"cuCtxEnablePeerAccess"`
	CopyPeer   func(to Address, toContext Context, from Address, fromContext Context, n uint64, s Stream) Result `c:"cuMemcpyPeerAsync"`

	NewStream  func(s *Stream, flags uint32) Result               `c:"cuStreamCreate"`
	WaitStream func(Stream) Result                                `c:"cuStreamSynchronize"`
	NewEvent   func(e *Event, flags uint32) Result                `c:"cuEventCreate"`
	Record     func(Event, Stream) Result                         `c:"cuEventRecord"`
	WaitEvent  func(Event) Result                                 `c:"cuEventSynchronize"`
	Elapsed    func(milliseconds *float32, from, to Event) Result `c:"cuEventElapsedTime_v2,cuEventElapsedTime"`

	LoadModule func(m *Module, ptx *byte, options uint32, keys, values uintptr) Result `c:"cuModuleLoadDataEx"`
	Function   func(f *Function, m Module, name *byte) Result                          `c:"cuModuleGetFunction"`
	Launch     launch                                                                  `c:"cuLaunchKernel"`
}

// launch takes the grid in blocks, a block in threads, and an array of pointers to the kernel's arguments.
type launch func(f Function, gx, gy, gz, bx, by, bz, shared uint32, s Stream, arguments unsafe.Pointer, extra uintptr) Result

// LoadCUDA loads the library. Init comes next, and reads the environment.
func LoadCUDA() (*CUDA, error) {
	c := &CUDA{}
	return c, bind("libcuda.so.1", c, NoSymbol)
}

// CUDA's constants.
const (
	Multiprocessors = 16
	CopyEngines     = 40
	Major           = 75
	Minor           = 76
	NonBlocking     = 1
)

// Result is what a CUDA call returns. Zero is success.
type Result int32

// The results that callers act on.
const (
	NoSymbol     Result = 500
	PeerIsOn     Result = 704
	CUDAMismatch Result = 803
)

var results = map[Result]meaning{
	1:            {"INVALID_VALUE", "bad argument"},
	2:            {"OUT_OF_MEMORY", "out of memory"},
	3:            {"NOT_INITIALIZED", "not initialised"},
	34:           {"STUB_LIBRARY", "the library is the toolkit's stub: take its folder out of LD_LIBRARY_PATH"},
	46:           {"DEVICE_UNAVAILABLE", "the GPU is unavailable, as when another process has it in exclusive mode"},
	100:          {"NO_DEVICE", "CUDA shows no GPU: check CUDA_VISIBLE_DEVICES, or the job's allocation"},
	101:          {"INVALID_DEVICE", "no such GPU"},
	201:          {"INVALID_CONTEXT", "bad context"},
	214:          {"ECC_UNCORRECTABLE", "uncorrectable memory error"},
	217:          {"PEER_ACCESS_UNSUPPORTED", "no peer access"},
	218:          {"INVALID_PTX", "the driver refuses the PTX"},
	221:          {"JIT_COMPILER_NOT_FOUND", "the driver's PTX compiler, libnvidia-ptxjitcompiler, is missing"},
	222:          {"UNSUPPORTED_PTX_VERSION", "the PTX is too new for the driver"},
	400:          {"INVALID_HANDLE", "bad handle"},
	NoSymbol:     {"NOT_FOUND", "this driver lacks the call"},
	700:          {"ILLEGAL_ADDRESS", "illegal address"},
	702:          {"LAUNCH_TIMEOUT", "a display's watchdog ended the kernel"},
	PeerIsOn:     {"PEER_ACCESS_ALREADY_ENABLED", "peer access is already on"},
	719:          {"LAUNCH_FAILED", "the kernel failed"},
	802:          {"SYSTEM_NOT_READY", "the system is not ready: check NVIDIA's fabric manager"},
	CUDAMismatch: {"SYSTEM_DRIVER_MISMATCH", mismatch + ", or in a container take cuda/compat out of the library path"},
	804:          {"COMPAT_NOT_SUPPORTED_ON_DEVICE", "this GPU cannot use the forward-compatible libcuda: take cuda/compat out of the library path"},
	999:          {"UNKNOWN", "unknown error, as when a GPU is lost"},
}

func (r Result) Error() string { return results[r].text("CUDA", int32(r)) }
