// Package evidence turns samples into findings: figures, each with its origin and its spread. The readers of other
// tools' output add theirs, and package describe chooses among them.
package evidence

import (
	"fmt"
	"slices"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/samples"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

// Evidence is all that is known.
type Evidence struct {
	Machines []Machine
	Findings []Finding
	Programs []Program
	Jobs     []Job
	Notes    []string
}

// Machine is what one source says a node has.
type Machine struct {
	// GPUs has one entry for each GPU.
	GPUs   []Product
	Host   samples.Host
	Nodes  int
	Source string
}

// Part is a part of a cluster, under its key in the YAML.
type Part string

// The parts.
const (
	GPU     Part = "gpu_types"
	Layout  Part = "layout"
	Network Part = "network"
	Storage Part = "storage"
)

// The units of findings.
const (
	Bytes     = "B"
	Bandwidth = "B/s"
	FLOPS     = "FLOP/s"
	Watts     = "W"
	Seconds   = "s"
	PerSecond = "1/s"
	Share     = "share"
)

// Finding is one figure.
type Finding struct {
	Part Part
	// Of is the GPU that it is about, or that is in the node that it is about.
	Of Product
	// Key is the figure of the Part that it can set, and What its name in the list of readings. It may lack either.
	Key, What string
	Value     float64
	Unit      string
	// Spread is as samples.Spread has it, over so many Repeats.
	Spread  float64
	Repeats int
	Kind    models.OriginKind
	Source  string
	// Of several findings for a figure, the one of the highest Rank is taken.
	Rank int
	// Ranks is the GPUs in each node of an all-reduce between nodes.
	Ranks int
	// capability tells what an NVLink carries.
	capability string
}

// Program is a timed program, which the calibrated simulator is to predict.
type Program struct {
	samples.Series
	Of Product
}

// Job is a training job's profile. What was not seen is zero, or nil.
type Job struct {
	Of     Product
	GPUs   int
	Source string
	// Model and Batch are as the job printed them.
	Model string
	Batch int
	// Rates are of the whole job, in samples or, with Steps, in steps a second.
	Rates []float64
	Steps bool
	// Memory is the most that it held on one GPU.
	Memory   float64
	Readings []Finding
}

// Add adds a finding whose value is the median of values, if there are any, and returns that.
func (e *Evidence) Add(f Finding, values ...float64) float64 {
	if len(values) > 0 {
		e.Findings = append(e.Findings, f.With(values...))
	}
	return samples.Median(values)
}

// With returns f with the median and the spread of values.
func (f Finding) With(values ...float64) Finding {
	if f.Value = samples.Median(values); len(values) > 1 {
		f.Spread, f.Repeats = samples.Spread(values), len(values)
	}
	return f
}

// Named returns f under another key, name and unit.
func (f Finding) Named(key, what, unit string) Finding {
	f.Key, f.What, f.Unit = key, what, unit
	return f
}

// Notef adds a note, unless it is there.
func (e *Evidence) Notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(e.Notes, note) {
		e.Notes = append(e.Notes, note)
	}
}

// Text writes a value as a cluster's YAML takes it.
func Text(value float64, unit string) string {
	switch unit {
	case Bytes:
		return fmt.Sprintf("%.0f MiB", value/float64(models.MiB))
	case Bandwidth:
		return models.Bandwidth(value).String()
	case FLOPS:
		return models.FLOPS(value).String()
	case PerSecond:
		return quantity.Figures(value, 6) + "/s"
	case Share:
		return quantity.Figures(100*value, 3) + "%"
	case Seconds:
		if value < 1e-3 {
			return quantity.Figures(value*1e6, 4) + " us"
		} else if value < 1 {
			return quantity.Figures(value*1e3, 4) + " ms"
		}
	case "":
		return quantity.Figures(value, 6)
	}
	return quantity.Figures(value, 4) + " " + unit
}
