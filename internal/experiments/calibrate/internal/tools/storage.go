package tools

import (
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/evidence"
)

// readIOR takes each iteration's own rate, since the summary's mean and maximum include those that hit a cache.
func readIOR(o *output) {
	header := o.find(`^\s*(access\s+bw\(MiB/s\).*)`)
	if header == nil || o.find(`^\s*(Finished|Run finished)\s*:`) == nil {
		o.cutOff("its results or its closing line")
		return
	}
	columns := strings.Fields(header[1])
	total := slices.Index(columns, "total(s)")
	end := len(o.lines)
	if summary := o.findAll(`^\s*Summary of all tests`); len(summary) > 0 {
		end = summary[0].line
	}
	found := false
	for _, access := range []string{"read", "write"} {
		var all, lasting []float64
		for _, m := range o.findAll(`^\s*` + access + `\s+\d`) {
			cells := strings.Fields(o.lines[m.line])
			if m.line > end {
				break
			} else if len(cells) < len(columns) || total < 0 {
				o.fail(m.line, "has %d values in a row, and %d columns", len(cells), len(columns))
				return
			}
			rate := o.number(m.line, cells[1]) * (1 << 20)
			if all, found = append(all, rate), true; o.number(m.line, cells[total]) >= 1 {
				lasting = append(lasting, rate)
			}
		}
		f := o.measured(evidence.Storage, access, access+", whole file system", evidence.Bandwidth)
		if len(lasting) == 0 && len(all) > 0 {
			f.Key, f.What = "", access+", from the cache"
			o.Add(f, all...)
			o.notef("its rates are not used where every iteration took under a second, which measures the page cache. Write more than the nodes' memory, with -e and -C.")
			continue
		}
		kept := slices.DeleteFunc(slices.Clone(lasting), func(rate float64) bool { return rate > 3*slices.Min(lasting) })
		if o.Add(f, kept...); len(kept) < len(all) {
			o.notef("%d of %d %ss are left out, since they took under a second or ran over three times as fast as the slowest: they hit a cache.", len(all)-len(kept), len(all), access)
		}
	}
	if !found {
		o.cutOff("any row")
	}
}

// readMdtest takes the rate of opening and reading files, as training does, or else that of stat.
func readMdtest(o *output) {
	summary := o.findAll(`^\s*SUMMARY( rate)?:? *\(`)
	if len(summary) == 0 || o.find(`-- finished at`) == nil {
		o.cutOff("its summary of rates or its closing line")
		return
	}
	rates := map[string]float64{}
	for _, m := range o.findAll(`^\s*File (creation|stat|read|removal)\s*:?\s+\S+\s+\S+\s+(\S+)`) {
		if _, seen := rates[m.groups[1]]; !seen && m.line > summary[0].line { // a table of times may follow
			rates[m.groups[1]] = o.number(m.line, m.groups[2])
		}
	}
	key := "index_rate"
	for _, phase := range []string{"read", "stat", "creation", "removal"} {
		if rates[phase] == 0 { // it did not run
			continue
		}
		f := o.measured(evidence.Storage, key, "file "+phase, evidence.PerSecond)
		if o.Add(f, rates[phase]); key != "" && phase != "read" {
			o.notef("its read phase did not run, so the rate of file %s stands for that of opens.", phase)
		}
		key = ""
	}
	if key != "" {
		o.fail(summary[0].line, "has no rate for files: run it without -D")
	}
}
