// Package models describes what exists: units, jobs, nodes, GPUs and cluster
// presets. It has no clock and makes no decisions.
package models

import (
	"math"
	"strconv"
	"time"

	"dryrack.example/dryrack/internal/quantity"
)

// Time is nanoseconds on the trace's own clock. For a trace with dates, that is Unix time.
type Time int64

// Never is later than any event. The clock reaches it after 292 years.
const Never Time = math.MaxInt64

// Unlimited is the time limit of a job that may run for ever.
const Unlimited time.Duration = math.MaxInt64

// Add returns t+d for d >= 0. It stops at Never, since a plan can chain many year-long limits.
func (t Time) Add(d time.Duration) Time {
	if sum := t + Time(d); sum >= t {
		return sum
	}
	return Never
}

// Sub returns t-u.
func (t Time) Sub(u Time) time.Duration { return time.Duration(t - u) }

// Seconds returns t in seconds.
func (t Time) Seconds() float64 { return time.Duration(t).Seconds() }

// String gives t in seconds, exactly.
func (t Time) String() string { return string(quantity.AppendSeconds(nil, time.Duration(t))) + " s" }

// GPUs is an amount of GPU in thousandths of a device.
type GPUs int64

// GPU is one whole device.
const GPU GPUs = 1000

// Whole returns the number of whole devices in g.
func (g GPUs) Whole() int { return int(g / GPU) }

// Fraction returns what is left of g after its whole devices.
func (g GPUs) Fraction() GPUs { return g % GPU }

// Float returns g in devices.
func (g GPUs) Float() float64 { return float64(g) / float64(GPU) }

func (g GPUs) String() string { return counted(g.Float(), "GPU") }

// CPUs is an amount of processor in thousandths of a core.
type CPUs int64

// CPU is one whole core.
const CPU CPUs = 1000

// Float returns c in cores.
func (c CPUs) Float() float64 { return float64(c) / float64(CPU) }

func (c CPUs) String() string { return counted(c.Float(), "CPU") }

// Bytes is an amount of memory.
type Bytes int64

// Binary multiples of a byte.
const (
	MiB Bytes = 1 << 20
	GiB Bytes = 1 << 30
)

func (b Bytes) String() string { return quantity.FormatBytes(int64(b)) }

// Watts is electrical power.
type Watts float64

// Bandwidth is bytes a second, one way.
type Bandwidth float64

// GBps is 10^9 bytes a second.
const GBps Bandwidth = 1e9

func (b Bandwidth) String() string { return quantity.FormatDecimal(float64(b), "B/s") }

// FLOPS is floating-point operations a second. A multiply-add is two.
type FLOPS float64

// TFLOPS is 10^12 operations a second.
const TFLOPS FLOPS = 1e12

func (f FLOPS) String() string { return quantity.FormatDecimal(float64(f), "FLOPS") }

// PerSecond is a rate of things that are counted, such as images or file operations.
type PerSecond float64

// Share is a part of a whole, from 0 to 1.
type Share float64

// Resources is an amount of each thing that a job can hold.
type Resources struct {
	GPUs   GPUs
	CPUs   CPUs
	Memory Bytes
}

// Plus returns r+o.
func (r Resources) Plus(o Resources) Resources {
	return Resources{r.GPUs + o.GPUs, r.CPUs + o.CPUs, r.Memory + o.Memory}
}

// Minus returns r-o.
func (r Resources) Minus(o Resources) Resources {
	return Resources{r.GPUs - o.GPUs, r.CPUs - o.CPUs, r.Memory - o.Memory}
}

// Times returns n times r.
func (r Resources) Times(n int) Resources {
	return Resources{r.GPUs * GPUs(n), r.CPUs * CPUs(n), r.Memory * Bytes(n)}
}

// Covers reports whether r has at least as much of everything as o.
func (r Resources) Covers(o Resources) bool {
	// One branch, not three: this is the engine's commonest test, and hard to predict.
	return int64(r.GPUs-o.GPUs)|int64(r.CPUs-o.CPUs)|int64(r.Memory-o.Memory) >= 0
}

// String lists the amounts that are not zero.
func (r Resources) String() string {
	text := ""
	if r.GPUs != 0 {
		text += ", " + r.GPUs.String()
	}
	if r.CPUs != 0 {
		text += ", " + r.CPUs.String()
	}
	if r.Memory != 0 {
		text += ", " + r.Memory.String()
	}
	if text == "" {
		return "nothing"
	}
	return text[len(", "):]
}

func counted(n float64, unit string) string {
	if n != 1 {
		unit += "s"
	}
	return strconv.FormatFloat(n, 'f', -1, 64) + " " + unit
}
