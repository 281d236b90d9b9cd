package driver

// Device is NVML's handle on a GPU or on a MIG instance.
type Device uintptr

// NVML is libnvidia-ml. Any thread may call it.
type NVML struct {
	Init          func() Status                              `c:"nvmlInit_v2"`
	Shutdown      func() Status                              `c:"nvmlShutdown"`
	DriverVersion func(text *byte, size uint32) Status       `c:"nvmlSystemGetDriverVersion"`
	Count         func(n *uint32) Status                     `c:"nvmlDeviceGetCount_v2"`
	Handle        func(index uint32, d *Device) Status       `c:"nvmlDeviceGetHandleByIndex_v2"`
	Name          func(Device, *byte, uint32) Status         `c:"nvmlDeviceGetName"`
	UUID          func(Device, *byte, uint32) Status         `c:"nvmlDeviceGetUUID"`
	PCI           func(Device, *PCIInfo) Status              `c:"nvmlDeviceGetPciInfo_v3"`
	Capability    func(d Device, major, minor *int32) Status `c:"nvmlDeviceGetCudaComputeCapability"`
	// OldMemory counts the driver's reserve as used.
	OldMemory   func(Device, *OldMemory) Status   `c:"nvmlDeviceGetMemoryInfo"`
	Memory      func(Device, *Memory) Status      `c:"nvmlDeviceGetMemoryInfo_v2"`
	Utilization func(Device, *Utilization) Status `c:"nvmlDeviceGetUtilizationRates"`
	// Processes is only asked for a count, with no list, since the list's layout differs by version.
	Processes func(d Device, n *uint32, list uintptr) Status `c:"nvmlDeviceGetComputeRunningProcesses_v3,nvmlDeviceGetComputeRunningProcesses_v2,nvmlDeviceGetComputeRunningProcesses"`

	Power        func(d Device, milliwatts *uint32) Status             `c:"nvmlDeviceGetPowerUsage"`
	PowerLimit   func(d Device, milliwatts *uint32) Status             `c:"nvmlDeviceGetEnforcedPowerLimit"`
	Energy       func(d Device, millijoules *uint64) Status            `c:"nvmlDeviceGetTotalEnergyConsumption"`
	Temperature  func(d Device, sensor uint32, celsius *uint32) Status `c:"nvmlDeviceGetTemperature"`
	Clock        func(d Device, kind uint32, mhz *uint32) Status       `c:"nvmlDeviceGetClockInfo"`
	MaxClock     func(d Device, kind uint32, mhz *uint32) Status       `c:"nvmlDeviceGetMaxClockInfo"`
	ClockReasons func(d Device, mask *uint64) Status                   `c:"nvmlDeviceGetCurrentClocksEventReasons,nvmlDeviceGetCurrentClocksThrottleReasons"`

	MaxGeneration func(Device, *uint32) Status                         `c:"nvmlDeviceGetMaxPcieLinkGeneration"`
	MaxWidth      func(Device, *uint32) Status                         `c:"nvmlDeviceGetMaxPcieLinkWidth"`
	Width         func(Device, *uint32) Status                         `c:"nvmlDeviceGetCurrPcieLinkWidth"`
	Ancestor      func(a, b Device, level *uint32) Status              `c:"nvmlDeviceGetTopologyCommonAncestor"`
	NearCPUs      func(d Device, words uint32, mask *uint64) Status    `c:"nvmlDeviceGetCpuAffinity"`
	NVLinkState   func(d Device, link uint32, active *uint32) Status   `c:"nvmlDeviceGetNvLinkState"`
	NVLinkEnd     func(d Device, link uint32, kind *uint32) Status     `c:"nvmlDeviceGetNvLinkRemoteDeviceType"`
	MIGMode       func(d Device, current, pending *uint32) Status      `c:"nvmlDeviceGetMigMode"`
	MIGSlots      func(Device, *uint32) Status                         `c:"nvmlDeviceGetMaxMigDeviceCount"`
	MIGInstance   func(d Device, slot uint32, instance *Device) Status `c:"nvmlDeviceGetMigDeviceHandleByIndex"`
}

// LoadNVML loads the library. Init comes next.
func LoadNVML() (*NVML, error) {
	n := &NVML{}
	return n, bind("libnvidia-ml.so.1", n, NoFunction)
}

// PCIInfo is nvmlPciInfo_t.
type PCIInfo struct {
	BusIDLegacy                                      [16]byte
	Domain, Bus, Device, PCIDeviceID, PCISubSystemID uint32
	BusID                                            [32]byte
}

// OldMemory is nvmlMemory_t, in bytes.
type OldMemory struct{ Total, Free, Used uint64 }

// Memory is nvmlMemory_v2_t, in bytes. The caller sets Version to MemoryVersion.
type Memory struct {
	Version                     uint32
	Total, Reserved, Free, Used uint64
}

// Utilization is nvmlUtilization_t: the percent of time in which any kernel ran, and in which memory was read or written.
type Utilization struct{ GPU, Memory uint32 }

// NVML's constants.
const (
	MemoryVersion = 0x02000028
	SensorGPU     = 0
	ClockSM       = 1
	ClockMemory   = 2
	MostNVLinks   = 18
	EndIsSwitch   = 2
	Enabled       = 1
)

// Levels names the answers of Ancestor as nvidia-smi topo does.
var Levels = map[uint32]string{0: "PIX", 10: "PIX", 20: "PXB", 30: "PHB", 40: "NODE", 50: "SYS"}

// Status is what an NVML call returns. Zero is success.
type Status int32

// The statuses that callers act on.
const (
	NotSupported Status = 3
	TooSmall     Status = 7
	NotLoaded    Status = 9
	NoLibrary    Status = 12
	NoFunction   Status = 13
	Lost         Status = 15
	NeedsReset   Status = 16
	Mismatch     Status = 18
	Unknown      Status = 999
)

var statuses = map[Status]meaning{
	1:            {"UNINITIALIZED", "not initialised"},
	2:            {"INVALID_ARGUMENT", "bad argument"},
	NotSupported: {"NOT_SUPPORTED", "not supported"},
	4:            {"NO_PERMISSION", "no permission"},
	6:            {"NOT_FOUND", "not found"},
	TooSmall:     {"INSUFFICIENT_SIZE", "buffer too small"},
	NotLoaded:    {"DRIVER_NOT_LOADED", "the driver is not loaded"},
	NoLibrary:    {"LIBRARY_NOT_FOUND", "a library is missing"},
	NoFunction:   {"FUNCTION_NOT_FOUND", "this driver lacks the call"},
	Lost:         {"GPU_IS_LOST", "the GPU is lost"},
	NeedsReset:   {"RESET_REQUIRED", "the GPU needs a reset"},
	17:           {"OPERATING_SYSTEM", "the operating system blocks the GPU"},
	Mismatch:     {"LIB_RM_VERSION_MISMATCH", mismatch},
	25:           {"ARGUMENT_VERSION_MISMATCH", "wrong struct version"},
	27:           {"NOT_READY", "not ready"},
	Unknown:      {"UNKNOWN", "unknown error, as when a GPU is lost or a container loses its devices"},
}

func (s Status) Error() string { return statuses[s].text("NVML", int32(s)) }

// Slowdowns names the bits of ClockReasons that mean a working GPU is being held back.
var Slowdowns = map[uint64]string{0x4: "power cap", 0x8: "hardware slowdown", 0x20: "heat", 0x40: "severe heat", 0x80: "power brake"}
