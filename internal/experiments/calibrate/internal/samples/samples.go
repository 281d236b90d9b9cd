// Package samples is the raw record of a calibration, from which all its figures can be fitted again.
// A counter that a GPU does not have is absent, never zero.
package samples

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Key is the first key of a file of samples, and Version its value.
const (
	Key     = "dryrack_samples"
	Version = 1
)

// File is all that was read and timed on one machine.
type File struct {
	Version int    `json:"dryrack_samples"`
	Date    string `json:"date"`
	Driver  string `json:"driver,omitempty"`
	Host    Host   `json:"host"`
	GPUs    []GPU  `json:"gpus"`
	// Series name GPUs by their Index.
	Series []Series `json:"series,omitempty"`
	// Job is set if the GPUs ran a user's command and not the probes.
	Job   *Job     `json:"job,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

// Host is what the process may use of the machine. Zero is unknown.
type Host struct {
	Cores   int   `json:"cores,omitempty"`
	Sockets int   `json:"sockets,omitempty"`
	Memory  int64 `json:"memory_bytes,omitempty"`
}

// GPU is what NVML, or nvidia-smi, says of one GPU. Zero is unknown wherever a GPU cannot have zero.
type GPU struct {
	Index       int     `json:"index"`
	Name        string  `json:"name"`
	Bus         string  `json:"bus,omitempty"`
	UUID        string  `json:"uuid,omitempty"`
	Capability  string  `json:"capability,omitempty"`
	Memory      float64 `json:"memory_bytes,omitempty"`
	PowerLimit  float64 `json:"power_limit_w,omitempty"`
	SMClock     float64 `json:"max_sm_clock_mhz,omitempty"`
	MemoryClock float64 `json:"max_memory_clock_mhz,omitempty"`
	// Generation is the highest that both the card and the slot have: an idle link drops to a lower one.
	Generation float64 `json:"pcie_generation,omitempty"`
	MaxWidth   float64 `json:"pcie_max_width,omitempty"`
	// NVLinks counts the active links, and Switched those that end at an NVSwitch.
	NVLinks  *int `json:"nvlinks,omitempty"`
	Switched int  `json:"nvlinks_to_switches,omitempty"`
	// Paths has the way over PCIe to each other GPU, by its Index, in the words of nvidia-smi topo.
	Paths     map[int]string `json:"paths,omitempty"`
	NearCPUs  []int          `json:"near_cpus,omitempty"`
	Processes int            `json:"processes,omitempty"`
	// CountsReserve says that the readings' used memory includes the driver's reserve.
	CountsReserve bool       `json:"used_includes_reserve,omitempty"`
	MIG           bool       `json:"mig,omitempty"`
	Instances     []Instance `json:"mig_instances,omitempty"`
	Unsupported   []string   `json:"unsupported,omitempty"`
	// CUDA is nil for a GPU that CUDA does not show.
	CUDA *CUDA `json:"cuda,omitempty"`
	// Readings were taken as the GPU was found, and Loaded under the FP32 probe or the job.
	Readings []Reading `json:"readings,omitempty"`
	Loaded   []Reading `json:"loaded,omitempty"`
}

// Instance is one MIG instance.
type Instance struct {
	Name      string  `json:"name,omitempty"`
	UUID      string  `json:"uuid,omitempty"`
	Memory    float64 `json:"memory_bytes,omitempty"`
	Processes int     `json:"processes,omitempty"`
}

// CUDA is what the CUDA driver says of a GPU. Under MIG it is of one instance.
type CUDA struct {
	Ordinal         int     `json:"ordinal"`
	Name            string  `json:"name,omitempty"`
	UUID            string  `json:"uuid,omitempty"`
	Memory          float64 `json:"memory_bytes,omitempty"`
	Multiprocessors int     `json:"multiprocessors,omitempty"`
	CopyEngines     int     `json:"copy_engines,omitempty"`
}

// Reading is a GPU's counters at one time.
type Reading struct {
	At     float64  `json:"at_s"`
	Power  *float64 `json:"power_w,omitempty"`
	Energy *float64 `json:"energy_j,omitempty"`
	// Utilization is the percent of time in which any kernel ran, however small.
	Utilization *float64 `json:"utilization_percent,omitempty"`
	Used        *float64 `json:"used_bytes,omitempty"`
	Clock       *float64 `json:"sm_clock_mhz,omitempty"`
	Temperature *float64 `json:"temperature_c,omitempty"`
	Width       *float64 `json:"pcie_width,omitempty"`
	Slowdowns   []string `json:"slowdowns,omitempty"`
}

// Probe names what a Series timed.
type Probe string

// The probes.
const (
	In          Probe = "in"  // a copy from pinned host memory
	Out         Probe = "out" // a copy to it
	PageableIn  Probe = "pageable-in"
	PageableOut Probe = "pageable-out"
	FarIn       Probe = "far-in" // with the host memory on another socket
	FarOut      Probe = "far-out"
	DuplexIn    Probe = "duplex-in" // while a copy runs the other way
	DuplexOut   Probe = "duplex-out"
	AllIn       Probe = "all-in" // while every GPU does the same
	AllOut      Probe = "all-out"
	Peer        Probe = "peer" // a copy to another GPU
	Ring        Probe = "ring" // the same while every GPU copies to the next
	Memory      Probe = "memory"
	FP32        Probe = "fp32"
	Launch      Probe = "launch"     // each of many empty kernels
	RoundTrip   Probe = "round-trip" // one empty kernel and the wait for it, by the host's clock
	Overlap     Probe = "overlap"
	Depth       Probe = "depth-first"
	Breadth     Probe = "breadth-first"
	Check       Probe = "check" // never used in a fit
)

// Series is the repeats of one timing.
type Series struct {
	Probe Probe `json:"probe"`
	GPU   int   `json:"gpu"`
	// To is the other end of a copy between GPUs, and Staged says that it goes through the host.
	To     *int `json:"to,omitempty"`
	Staged bool `json:"staged,omitempty"`
	// Work is the bytes or the operations of one repeat.
	Work float64 `json:"work,omitempty"`
	// Queues is CUDA_DEVICE_MAX_CONNECTIONS, if it was set.
	Queues  int       `json:"queues,omitempty"`
	Program []Op      `json:"program,omitempty"`
	Seconds []float64 `json:"seconds"`
}

// Spin is the Op of a one-thread kernel that waits. The others are In, Out and FP32.
const Spin Probe = "spin"

// Op is one call of a program. Its Work is bytes, operations or seconds.
type Op struct {
	Kind   Probe   `json:"kind"`
	Stream int     `json:"stream"`
	Work   float64 `json:"work"`
}

// Job is a user's command.
type Job struct {
	Seconds float64 `json:"seconds"`
	Speeds  []Speed `json:"speeds,omitempty"`
}

// Speed is a rate that a job printed.
type Speed struct {
	At   float64 `json:"at_s"`
	Rate float64 `json:"per_s"`
	// Steps says that it counts steps, not samples. Total marks a closing figure for the whole job.
	Steps bool `json:"steps,omitempty"`
	Total bool `json:"total,omitempty"`
}

// GPU returns the GPU with that Index, or nil.
func (f *File) GPU(index int) *GPU {
	if i := slices.IndexFunc(f.GPUs, func(g GPU) bool { return g.Index == index }); i >= 0 {
		return &f.GPUs[i]
	}
	return nil
}

// Notef adds a note, unless it is there.
func (f *File) Notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(f.Notes, note) {
		f.Notes = append(f.Notes, note)
	}
}

// Write writes f as JSON, with a line for each series and each reading.
func (f *File) Write(w io.Writer) error {
	text, err := json.Marshal(f)
	if err == nil {
		// Quotes inside a string are escaped, so these can only match between values.
		_, err = strings.NewReplacer(`{"probe":`, "\n "+`{"probe":`, `{"index":`, "\n "+`{"index":`, `{"at_s":`, "\n  "+`{"at_s":`).
			WriteString(w, string(text)+"\n")
	}
	return err
}

// Parse reads what Write wrote.
func Parse(text string) (*File, error) {
	f := &File{}
	if err := json.Unmarshal([]byte(text), f); f.Version > Version {
		return nil, fmt.Errorf("the samples are of version %d, and this dryrack reads version %d: use a newer one", f.Version, Version)
	} else if err != nil {
		return nil, fmt.Errorf("the samples are cut off or damaged: %w", err)
	}
	if len(f.GPUs) == 0 || len(f.GPUs) > 256 {
		return nil, errors.New("the samples are damaged: they must have 1 to 256 GPUs")
	}
	absurd := func(x float64) bool { return x < 1e-12 || x > 1e18 }
	for i, s := range f.Series {
		if f.GPU(s.GPU) == nil || len(s.Seconds) == 0 || slices.ContainsFunc(s.Seconds, absurd) || s.Work != 0 && absurd(s.Work) ||
			slices.ContainsFunc(s.Program, func(o Op) bool { return absurd(o.Work) }) {
			return nil, fmt.Errorf("the samples are damaged: series %d needs a listed GPU, and times and work above zero", i+1)
		}
	}
	return f, nil
}
