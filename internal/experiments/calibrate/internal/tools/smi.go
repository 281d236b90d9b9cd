package tools

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/evidence"
	"dryrack.example/dryrack/internal/experiments/calibrate/internal/samples"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
)

// fields is what nvidia-smi says of one GPU at one time, in any of its forms. A key is a column's name, or a path
// from the GPU down, so that the memory of a MIG instance or the power of a module is never taken for the GPU's.
type fields map[string]field

type field struct {
	text string
	line int
	// unit is the column's, for values printed with nounits.
	unit string
}

// get returns the first of the keys that has a value. A counter that the GPU lacks reads "N/A", or a notice in brackets.
func (f fields) get(keys ...string) field {
	for _, key := range keys {
		lower := strings.ToLower(f[key].text)
		if lower != "" && lower != "-" && lower[0] != '[' && !slices.ContainsFunc([]string{"n/a", "not supported", "deprecated", "unknown", "err!", "insufficient", "is lost"},
			func(word string) bool { return strings.Contains(lower, word) }) {
			return f[key]
		}
	}
	return field{}
}

// value reads a number that must be in unit, times scale. It is nil if there is none.
func (o *output) value(f field, unit string, scale float64) *float64 {
	if f.text == "" {
		return nil
	}
	text, hasUnit := strings.CutSuffix(f.text, unit)
	if !hasUnit && !strings.EqualFold(f.unit, unit) && unit != "x" {
		o.fail(f.line, "is cut off or changed: %s should end in %s", textfile.Quote(f.text), unit)
	}
	return new(o.number(f.line, strings.TrimSpace(text)) * scale)
}

// gpu knows each figure by its names in the CSV, the XML and the text of -q.
func (o *output) gpu(index int, f fields) samples.GPU {
	const mib = float64(models.MiB)
	const xmlLink, textLink = "pci/pci_gpu_link_info/", "pci/gpu_link_info/"
	power := func(names ...string) (keys []string) {
		for _, name := range names {
			keys = append(keys, name, "gpu_power_readings/"+name, "power_readings/"+name)
		}
		return keys
	}
	known := func(unit string, scale float64, keys ...string) float64 {
		return *cmp.Or(o.value(f.get(keys...), unit, scale), new(0.0))
	}
	g := samples.GPU{
		Index: index, Name: f.get("name", "gpu_name", "product_name").text, Capability: f.get("compute_cap").text,
		Memory:      known("MiB", mib, "memory.total", "fb_memory_usage/total"),
		PowerLimit:  known("W", 1, power("enforced.power.limit", "power.limit", "enforced_power_limit", "current_power_limit", "power_limit")...),
		SMClock:     known("MHz", 1, "clocks.max.sm", "max_clocks/sm_clock", "max_clocks/sm"),
		MemoryClock: known("MHz", 1, "clocks.max.memory", "max_clocks/mem_clock", "max_clocks/memory"),
		Generation:  known("", 1, "pcie.link.gen.max", xmlLink+"pcie_gen/max_link_gen", textLink+"pcie_generation/max"),
		MaxWidth:    known("x", 1, "pcie.link.width.max", xmlLink+"link_widths/max_link_width", textLink+"link_width/max"),
		MIG:         f.get("mig.mode.current", "mig_mode/current_mig", "mig_mode/current").text == "Enabled",
	}
	r := samples.Reading{
		Power:       o.value(f.get(power("power.draw", "power.draw.average", "power.draw.instant", "power_draw", "average_power_draw", "instant_power_draw", "instantaneous_power_draw")...), "W", 1),
		Utilization: o.value(f.get("utilization.gpu", "utilization/gpu_util", "utilization/gpu"), "%", 1),
		Used:        o.value(f.get("memory.used", "fb_memory_usage/used"), "MiB", mib),
		Width:       o.value(f.get("pcie.link.width.current", xmlLink+"link_widths/current_link_width", textLink+"link_width/current"), "x", 1),
	}
	slowdown := regexp.MustCompile(`(sw_power_cap|hw_slowdown|[hs]w_thermal_slowdown|hw_power_brake_slowdown)$`)
	for key, value := range f {
		if value.text == "Active" && slowdown.MatchString(key) {
			r.Slowdowns = append(r.Slowdowns, slowdown.FindString(key))
		}
		if strings.HasPrefix(key, "mig_devices/") && strings.HasSuffix(strings.TrimRight(key, "'"), "fb_memory_usage/total") {
			g.Instances = append(g.Instances, samples.Instance{Memory: known("MiB", mib, strings.TrimRight(key, "'"))})
		}
	}
	slices.Sort(r.Slowdowns)
	g.Readings = []samples.Reading{r}
	return g
}

// set keeps the first value of a key. Only MIG instances are counted beyond it.
func (f fields) set(key string, value field) {
	for ; f[key].text != ""; key += "'" {
		if !strings.HasPrefix(key, "mig_devices/") || strings.Count(key, "'") > 64 {
			return
		}
	}
	f[key] = value
}

// addGPUs adds a machine from rows, where a row with an earlier one's id is a later reading of that GPU.
func (o *output) addGPUs(rows []fields, attached field) {
	var gpus []samples.GPU
	places := map[string]int{}
	for _, row := range rows {
		if i, seen := places[row["id"].text]; seen {
			gpus[i].Readings = append(gpus[i].Readings, o.gpu(i, row).Readings...)
		} else {
			places[row["id"].text] = len(gpus)
			gpus = append(gpus, o.gpu(len(gpus), row))
		}
	}
	if len(gpus) == 0 {
		o.cutOff("a GPU")
	} else if len(gpus) > 256 {
		o.fail(0, "has %d GPUs, too many for one node: give each node's output in a file of its own", len(gpus))
	}
	if o.err != nil {
		return
	}
	named := o.AddMachine(o.source, samples.Host{}, gpus)[0] != evidence.Product{}
	if attached.text == "" {
		return
	}
	if n := o.count(attached.line, attached.text); n > len(gpus) && named {
		o.notef("%d GPUs are attached, but the file describes %d. If they are all alike, add --gpus %[1]d.", n, len(gpus))
	} else if n > len(gpus) && n <= 256 {
		o.Machines[len(o.Machines)-1].GPUs = make([]evidence.Product, n)
	}
}

func readXML(o *output) {
	const root = "<nvidia_smi_log>"
	_, text, _ := strings.Cut(strings.Join(o.lines, "\n"), root)
	decoder := xml.NewDecoder(strings.NewReader(root + text))
	var rows []fields
	var path []string
	var attached field
	for {
		token, err := decoder.Token()
		line, _ := decoder.InputPos()
		if err != nil {
			o.fail(line-1, "is cut off or damaged (%v). Save all of it again", err)
			return
		}
		switch t := token.(type) {
		case xml.StartElement:
			if path = append(path, t.Name.Local); len(path) == 2 && path[1] == "gpu" {
				rows = append(rows, fields{"id": {text: fmt.Sprint(len(rows))}})
			}
		case xml.CharData:
			value := field{text: strings.TrimSpace(string(t)), line: line - 1}
			if len(path) == 2 && path[1] == "attached_gpus" {
				attached = value
			} else if len(path) > 2 && len(path) < 10 && path[1] == "gpu" && value.text != "" {
				rows[len(rows)-1].set(strings.Join(path[2:], "/"), value)
			}
		case xml.EndElement:
			if path = path[:len(path)-1]; len(path) == 0 {
				o.addGPUs(rows, attached)
				return
			}
		}
	}
}

// readQuery reads the indented text of -q, whole or as chosen with -d.
func readQuery(o *output) {
	type heading struct {
		indent int
		path   string
	}
	var rows []fields
	var attached field
	var above []heading
	start := regexp.MustCompile(`^GPU [0-9A-Fa-f]+:`)
	for i, line := range o.lines {
		key, text, hasValue := strings.Cut(line, " : ")
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		key, value := strings.Join(strings.Fields(strings.ToLower(key)), "_"), field{text: strings.TrimSpace(text), line: i}
		switch {
		case start.MatchString(strings.TrimSpace(line)):
			rows, above = append(rows, fields{"id": {text: line}}), nil
		case key == "attached_gpus":
			attached = value
		case len(rows) > 0 && key != "":
			above = slices.DeleteFunc(above, func(h heading) bool { return h.indent >= indent })
			if len(above) > 0 {
				key = above[len(above)-1].path + "/" + key
			}
			if above = append(above, heading{indent, key}); hasValue {
				rows[len(rows)-1].set(key, value)
			} else if i == len(o.lines)-1 && indent > 0 {
				o.cutOff("the value of its last line")
			}
		}
	}
	if len(o.findAll(`^\s+Product Name`)) > len(o.findAll(`^\s+(Compute )?Processes`)) {
		o.cutOff("a GPU's list of processes")
	}
	o.addGPUs(rows, attached)
}
