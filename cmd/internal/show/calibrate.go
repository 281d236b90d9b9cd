package show

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/experiments/calibrate"
	"dryrack.example/dryrack/internal/quantity"
)

// Calibration writes what a calibration found.
func Calibration(r *calibrate.Result) string {
	p := &page{}
	if r.Model != "" {
		p.field("Model", "%s", r.Model)
	} else {
		p.field("Cluster", "%s, %s", quantity.Plural(r.Nodes, "node"), quantity.Plural(r.GPUs, "GPU"))
	}
	p.field("Written to", "%s", r.Out)
	if r.Samples != "" {
		p.field("Raw samples", "%s", r.Samples)
	}
	p.calibrated(r)
	p.readings(r)
	milliseconds := func(seconds float64) string { return fmt.Sprintf("%.2f ms", 1000*seconds) }
	grouped(len(r.Programs), func(i int) string { return r.Programs[i].Of }, func(of string, members []int) {
		rows := [][]string{{"Programs on " + cell(of), "measured", "spread", "simulated", "error"}}
		for _, i := range members {
			c := r.Programs[i]
			rows = append(rows, []string{"  " + cell(c.Name), milliseconds(c.Measured), plusMinus(c.Spread, 2), milliseconds(c.Predicted), signedPercent(c.Error)})
		}
		p.table(nil, rows)
	})
	for _, c := range r.Checks {
		verdict := map[bool]string{true: "met", false: "MISSED"}[c.Met]
		p.gap()
		p.field("Closing check", "%s: the simulator predicts %s for a pipeline that had no part in the fit, and the GPU took %s %s. The error is %s, so the target of %g%% is %s.",
			c.Of, milliseconds(c.Predicted), milliseconds(c.Measured), plusMinus(c.Spread, 2), signedPercent(c.Error), 100*c.Target, verdict)
	}
	p.list("Notes", r.Notes)
	return p.String()
}

// calibrated sets each part's figures against the presets', and only names those that are kept.
func (p *page) calibrated(r *calibrate.Result) {
	grouped(len(r.Figures), func(i int) string { return r.Figures[i].Part + ": " + cell(r.Figures[i].Of) }, func(part string, members []int) {
		rows := [][]string{{part, "preset", "here", "change", "spread", "origin"}}
		var kept []string
		for _, i := range members {
			f, change := r.Figures[i], ""
			if f.Origin == "kept" {
				kept = append(kept, f.Name)
				continue
			}
			// The preset's storage figures are of one controller, and a measurement is of them all.
			if f.Preset != nil && *f.Preset > 0 && f.Text != f.PresetText && f.Part != "storage" {
				change = signedPercent(f.Value / *f.Preset - 1)
			}
			rows = append(rows, []string{"  " + f.Name, cmp.Or(f.PresetText, "-"), f.Text, change, plusMinus(f.Spread, f.Repeats), f.Origin})
		}
		if len(rows) == 1 {
			p.WriteString("\n" + part + "\n  all kept from the preset\n")
			return
		}
		if p.table(nil, rows); len(kept) > 0 {
			p.paragraph("  kept: ", strings.Join(kept, ", "))
		}
	})
}

func (p *page) readings(r *calibrate.Result) {
	title := func(i int) string { return r.Readings[i].Of + ", from " + cmp.Or(r.Readings[i].Source, "the probes") }
	grouped(len(r.Readings), title, func(title string, members []int) {
		var rows [][]string
		for _, i := range members {
			v := r.Readings[i]
			rows = append(rows, []string{"  " + Printable(v.Name), v.Text, plusMinus(v.Spread, v.Repeats)})
		}
		table := &page{}
		table.table(nil, rows)
		p.WriteString("\nReadings: " + strings.Join(strings.Fields(Printable(title)), " "))
		for line := range strings.Lines(table.String()) {
			p.WriteString(strings.TrimRight(line, " \n") + "\n")
		}
	})
}

// grouped calls do for each key of n things, in the order of their first.
func grouped(n int, key func(int) string, do func(key string, members []int)) {
	var keys []string
	members := map[string][]int{}
	for i := range n {
		if members[key(i)] = append(members[key(i)], i); !slices.Contains(keys, key(i)) {
			keys = append(keys, key(i))
		}
	}
	for _, k := range keys {
		do(k, members[k])
	}
}

func plusMinus(spread float64, repeats int) string {
	if repeats == 0 {
		return ""
	}
	return fmt.Sprintf("±%.1f%%", 100*spread)
}

func signedPercent(share float64) string { return fmt.Sprintf("%+.1f%%", 100*share) }
