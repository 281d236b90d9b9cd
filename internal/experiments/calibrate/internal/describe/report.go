// Package describe makes a cluster's YAML, or a model's, from the evidence. It loads what it wrote through the
// simulator's own reader, so the report and the closing check are of the file and not of our intentions.
package describe

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/evidence"
	"dryrack.example/dryrack/internal/experiments/calibrate/internal/samples"
	"dryrack.example/dryrack/internal/quantity"
)

// Marker begins each YAML file that we write.
const Marker = "# Written by dryrack calibrate."

// Report is what a calibration found.
type Report struct {
	// Nodes and GPUs are a cluster's, and Model is the name of a job's profile.
	Nodes int    `json:"nodes,omitempty"`
	GPUs  int    `json:"gpus,omitempty"`
	Model string `json:"model,omitempty"`
	// Figures are all that the file sets, and Readings what else was seen.
	Figures  []Figure     `json:"figures"`
	Readings []Reading    `json:"readings"`
	Programs []Comparison `json:"programs"`
	// Checks has the closing check of each type of GPU that was probed.
	Checks []Check  `json:"checks"`
	Notes  []string `json:"notes"`
	YAML   string   `json:"-"`
}

// Reading is one value. Spread is half the distance from the 10th to the 90th percentile of the repeats, over the median.
type Reading struct {
	Of      string  `json:"of"`
	Name    string  `json:"name"`
	Value   float64 `json:"value"`
	Unit    string  `json:"unit"`
	Text    string  `json:"text"`
	Spread  float64 `json:"spread,omitempty"`
	Repeats int     `json:"repeats,omitempty"`
	Source  string  `json:"source,omitempty"`
}

// Figure is one figure of the file, under its key as Name.
type Figure struct {
	Part string `json:"part"`
	Reading
	// Origin is measured, reported, fitted, assumed, or kept from a preset.
	Origin string `json:"origin"`
	// Preset is what the figure would be without the calibration. It is nil for a GPU that has no preset.
	Preset     *float64 `json:"preset"`
	PresetText string   `json:"preset_text"`
}

// Kept is the Origin of a figure of which the calibration says nothing.
const Kept = "kept"

// Comparison sets a program's time on the GPU against the calibrated simulator's.
type Comparison struct {
	Of        string  `json:"of"`
	Name      string  `json:"name"`
	Measured  float64 `json:"measured_s"`
	Spread    float64 `json:"spread"`
	Predicted float64 `json:"predicted_s"`
	// Error is that of the prediction, as a share of the measured time.
	Error float64 `json:"error"`
}

// Check is the Comparison of a pipeline that had no part in the fit.
type Check struct {
	Comparison
	Target float64 `json:"target"`
	Met    bool    `json:"met"`
}

func newReport() *Report {
	return &Report{Figures: []Figure{}, Readings: []Reading{}, Programs: []Comparison{}, Checks: []Check{}}
}

func reading(f evidence.Finding) Reading {
	of := cmp.Or(f.Of.Name, "a GPU that is not named")
	if f.Part == evidence.Network || f.Part == evidence.Storage {
		of = string(f.Part)
	}
	return Reading{of, f.What, f.Value, f.Unit, evidence.Text(f.Value, f.Unit), f.Spread, f.Repeats, f.Source}
}

func speedOf(job evidence.Job) evidence.Finding {
	what := cmp.Or(job.Model, "speed")
	if job.Steps {
		what += ", in steps"
	} else if job.Batch > 0 {
		what += fmt.Sprintf(", batch %d", job.Batch)
	}
	f := evidence.Finding{Of: job.Of, What: what + ", " + quantity.Plural(job.GPUs, "GPU"), Unit: evidence.PerSecond, Source: job.Source}
	return f.With(job.Rates...)
}

func (r *Report) addJob(job evidence.Job) {
	if samples.Median(job.Rates) > 0 {
		r.Readings = append(r.Readings, reading(speedOf(job)))
	}
	for _, f := range job.Readings {
		r.Readings = append(r.Readings, reading(f))
	}
}

// yaml builds a file's text. What comes from a user or a driver goes through quote or comment.
type yaml struct{ strings.Builder }

func (y *yaml) linef(indent int, format string, args ...any) {
	y.WriteString(strings.Repeat("  ", indent) + fmt.Sprintf(format, args...) + "\n")
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, strings.ToValidUTF8(text, "?"))
}

func quote(text string) string { return strconv.Quote(printable(text)) }

func (y *yaml) comment(text string) {
	line := "#"
	for word := range strings.FieldsSeq(printable(text)) {
		if len(line)+len(word) > 116 && len(line) > 3 {
			y.linef(0, "%s", line)
			line = "#  "
		}
		line += " " + word
	}
	y.linef(0, "%s", line)
}

// remarks ends a file with what the simulator does not read.
func (y *yaml) remarks(r *Report) {
	if len(r.Readings) > 0 {
		y.linef(0, "\n# Readings:")
	}
	for _, v := range r.Readings {
		y.comment(strings.TrimSuffix(fmt.Sprintf("- %s, %s: %s%s; %s", v.Of, v.Name, v.Text, spreadOf(v), v.Source), "; "))
	}
	if len(r.Checks)+len(r.Notes) > 0 {
		y.linef(0, "\n# Notes:")
	}
	for _, c := range r.Checks {
		y.comment(fmt.Sprintf("- The closing check on the %s was off by %+.1f%%. The target is %g%%.", c.Of, 100*c.Error, 100*c.Target))
	}
	for _, note := range r.Notes {
		y.comment("- " + note)
	}
}

func spreadOf(r Reading) string {
	if r.Repeats == 0 {
		return ""
	}
	return fmt.Sprintf(" (+-%.1f%% over %d repeats)", 100*r.Spread, r.Repeats)
}
