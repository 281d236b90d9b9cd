package tools

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/evidence"
	"dryrack.example/dryrack/internal/experiments/calibrate/internal/samples"
	"dryrack.example/dryrack/models"
)

func readList(o *output) {
	var rows []fields
	for _, m := range o.findAll(`^\s*GPU\b(?: (\d+): (.+) \(UUID: .+\)$)?`) {
		if m.groups[1] == "" {
			o.cutOff("the end of a GPU's line")
		}
		rows = append(rows, fields{"id": {text: m.groups[1]}, "name": {text: m.groups[2]}})
	}
	if len(rows) > 0 && o.find(`^\s+MIG \d`) != nil {
		o.notef("MIG is on. The GPUs are described as whole ones.")
	}
	o.addGPUs(rows, field{})
}

// readTable reads what nvidia-smi prints with no arguments: two lines for each GPU, or three.
func readTable(o *output) {
	if o.find(`Processes:`) == nil {
		o.cutOff("its list of processes")
	}
	counters := regexp.MustCompile(`(\S+) +/ +(\S+) *\|(?: *(\S+) +/ +(\S+)|[^|]*) *\| *(\S+)`)
	var rows []fields
	for _, m := range o.findAll(`^\s*\| +(\d+) +(\S.*?) +(?:On|Off|N/A|TCC|WDDM) *\| +[0-9A-Fa-f]+:[0-9A-Fa-f]+:`) {
		row, line := fields{"id": {text: m.groups[1]}, "name": {text: m.groups[2]}}, min(m.line+1, len(o.lines)-1)
		values := counters.FindStringSubmatch(o.lines[line])
		if values == nil {
			o.fail(line, "has no power and memory for GPU %s: give it as the tool printed it", m.groups[1])
			return
		}
		for i, key := range []string{"power.draw", "power.limit", "memory.used", "memory.total", "utilization.gpu"} {
			row[key] = field{text: values[i+1], line: line}
		}
		if line+1 < len(o.lines) && strings.Contains(o.lines[line+1], " Enabled") {
			row["mig.mode.current"] = field{text: "Enabled"}
		}
		rows = append(rows, row)
	}
	o.addGPUs(rows, field{})
}

func readDmon(o *output) {
	header := strings.Fields(strings.TrimLeft(o.lines[0], " #"))
	var rows []fields
	for _, m := range o.findAll(`^\s*\d`) {
		cells := strings.Fields(o.lines[m.line])
		if len(cells) != len(header) {
			o.fail(m.line, "is cut off or changed: the line has %d values, and the header has %d", len(cells), len(header))
			return
		}
		row := fields{}
		for key, column := range map[string][2]string{"id": {"gpu"}, "power.draw": {"pwr", "W"}, "utilization.gpu": {"sm", "%"}} {
			if i := slices.Index(header, column[0]); i >= 0 {
				row[key] = field{cells[i], m.line, column[1]}
			}
		}
		rows = append(rows, row)
	}
	o.addGPUs(rows, field{})
}

// readTopology reads the matrix of paths between GPUs and network adapters.
func readTopology(o *output) {
	devices, _, _ := strings.Cut(o.lines[0], "CPU Affinity")
	names := strings.Fields(devices)
	count := len(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasPrefix(name, "GPU") }))
	known := regexp.MustCompile(`^(X|PIX|PXB|PHB|NODE|SYS|SOC|NV\d{1,2})$`)
	gpus := make([]samples.GPU, count)
	behind := make([]int, len(names)-count) // how many GPUs share each adapter's switch
	for i, name := range names {
		rows := o.findAll(`^\s*` + regexp.QuoteMeta(strings.ToValidUTF8(name, "")) + `\s+((?:X|PIX|PXB|PHB|NODE|SYS|SOC|NV\d+)\b.*)`)
		if len(rows) == 0 || len(strings.Fields(rows[0].groups[1])) < len(names) {
			o.cutOff("the whole row of " + name)
			return
		}
		cells := strings.Fields(rows[0].groups[1])
		if j := slices.IndexFunc(cells[:len(names)], func(cell string) bool { return !known.MatchString(cell) }); j >= 0 {
			o.fail(rows[0].line, "is cut off or changed: %q is not a kind of path", cells[j])
			return
		}
		if i < count {
			gpus[i] = topologyOf(i, cells[:count], cells[len(names):])
			for j, path := range cells[count:len(names)] {
				if path == "PIX" || path == "PXB" {
					behind[j]++
				}
			}
		}
	}
	if count > 256 {
		o.fail(0, "has %d GPUs, too many for one node", count)
		return
	}
	o.AddMachine(o.source, samples.Host{}, gpus)
	if len(behind) == 0 {
		return
	}
	f := evidence.Finding{Part: evidence.Layout, Kind: models.Reported, Source: o.source}
	// Where some adapters sit beside GPUs, the others are for storage and management.
	beside := slices.DeleteFunc(slices.Clone(behind), func(n int) bool { return n == 0 })
	if len(beside) > 0 {
		behind = beside
		if f.Rank = -1; slices.Max(beside) > 1 || len(beside) >= count { // the paths over NVLink hid it
			o.Add(f.Named("gpus_per_switch", "", ""), float64(slices.Max(beside)))
		}
	}
	f.Rank = 0
	o.Add(f.Named("adapters", "", ""), float64(min(len(behind), count)))
}

func topologyOf(index int, paths, affinity []string) samples.GPU {
	g := samples.GPU{Index: index, Paths: map[int]string{}, NVLinks: new(0)}
	var bonds []int
	for other, path := range paths {
		var links int
		if _, err := fmt.Sscanf(path, "NV%d", &links); err == nil {
			bonds, *g.NVLinks = append(bonds, links), *g.NVLinks+links
		}
		if other != index {
			g.Paths[other] = strings.Replace(path, "SOC", "SYS", 1)
		}
	}
	// Through NVSwitch, every path shows all of a GPU's links. Four GPUs joined in pairs show a third each.
	if len(bonds) > 0 && (len(bonds) >= 7 || *g.NVLinks > 18) {
		*g.NVLinks = slices.Max(bonds)
	}
	var cpu int
	if _, err := fmt.Sscanf(strings.Join(affinity, " "), "%d", &cpu); err == nil {
		g.NearCPUs = []int{cpu} // the first tells the sockets apart
	}
	return g
}

func readBandwidthTest(o *output) {
	var names []string
	for _, m := range o.findAll(`^\s*Device \d+: (.+)`) {
		names = append(names, m.groups[1])
	}
	sections, result := o.findAll(`(Host to Device|Device to Host|Device to Device) Bandwidth, (\d+) Device`), o.find(`Result = (\w+)`)
	if len(names) == 0 || len(sections) == 0 || len(sections) < 3 && result == nil {
		o.cutOff("some of its results")
		return
	} else if result != nil && strings.HasPrefix(result[1], "F") {
		o.fail(0, "says that the test failed")
	}
	p := o.AddNamed(names[0], 0, o.source)
	if slices.ContainsFunc(names, func(name string) bool { return name != names[0] }) || len(names) > 256 {
		o.fail(0, "adds up GPUs of different types: run it with --device for each")
		return
	}
	o.Machines = append(o.Machines, evidence.Machine{GPUs: slices.Repeat([]evidence.Product{p}, len(names)), Nodes: 1, Source: o.source})
	copies := map[string][]float64{}
	for i, s := range sections {
		end := len(o.lines)
		if i+1 < len(sections) {
			end = sections[i+1].line
		}
		size, rate := o.largestCopy(s.line, end)
		devices := o.count(s.line, s.groups[2])
		if rate /= float64(devices); devices > 1 {
			o.notef("it adds up %d GPUs, so its figures are divided by %[1]d.", devices)
		}
		f, key := o.measured(evidence.GPU, "", strings.ToLower(s.groups[1]), evidence.Bandwidth), "pinned_bandwidth"
		if strings.Contains(strings.Join(o.lines[s.line:end], ""), "PAGEABLE") {
			key, f.What = "pageable_bandwidth", f.What+", pageable"
		}
		if f.Of = p; size < 16e6 {
			o.notef("its copies are too small to reach the full rate, so they are not used.")
		} else if s.groups[1] == "Device to Device" {
			f.Key, f.Rank = "memory_bandwidth", -1 // it counts the bytes read and written, but may hit the cache
		} else {
			copies[key] = append(copies[key], 1/rate)
		}
		o.Add(f, rate)
	}
	for _, key := range []string{"pinned_bandwidth", "pageable_bandwidth"} {
		if f := o.measured(evidence.GPU, key, "", evidence.Bandwidth); len(copies[key]) > 0 {
			f.Of = p
			o.Add(f, 1/samples.Median(copies[key]))
		}
	}
}

// largestCopy returns the last row of a section of bandwidthTest.
func (o *output) largestCopy(from, to int) (size, rate float64) {
	// The versions that print MB/s divide by 2^20 and take a second for 1,024 ms.
	unit := 1.024e6
	if strings.Contains(strings.Join(o.lines[from:to], ""), "(GB/s)") {
		unit = 1e9
	}
	for _, m := range o.findAll(`^\s*(\d+)\s+(\d+[.,]\d+)$`) {
		if from < m.line && m.line < to {
			size, rate = o.number(m.line, m.groups[1]), unit*o.number(m.line, m.groups[2])
		}
	}
	if rate == 0 {
		o.cutOff("some of its results")
	}
	return size, rate
}
