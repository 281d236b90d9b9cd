// Package tools reads the saved output of other programs: nvidia-smi, bandwidthTest, nccl-tests, the OSU
// benchmarks, perftest, IOR, mdtest and tf_cnn_benchmarks. One file may hold several, as a batch job's log does.
package tools

import (
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/evidence"
	"dryrack.example/dryrack/internal/experiments/calibrate/internal/samples"
	"dryrack.example/dryrack/internal/lazy"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
)

type format struct {
	// name is the tool's, and start matches a line at or near the top of its output.
	name, start string
	// once says that start marks a new run each time, and is not repeated within one.
	once bool
	read func(*output)
}

var formats = []format{
	{"nvidia-smi -q -x", `<nvidia_smi_log>`, true, readXML},
	{"nvidia-smi -q", `=+NVSMI LOG=+`, true, readQuery},
	{"nvidia-smi --query-gpu", `(?i)(^|[,;\t])[ "]*(memory\.(total|used)|power\.(draw|limit)|utilization\.gpu|pci\.bus_id)\b|^"?(index, *)?name(, *(uuid|driver_version)|$)`, false, readCSV},
	{"nvidia-smi topo -m", `^\s*GPU0\s+(GPU1|NIC0|mlx\d|CPU Affinity)`, true, readTopology},
	{"nvidia-smi dmon", `^\s*#\s*(Date\s+)?(Time\s+)?gpu\s+(pwr|sm)\b`, false, readDmon},
	{"nvidia-smi -L", `^\s*GPU 0: .*\(UUID`, true, readList},
	{"nvidia-smi", `^\s*\| NVIDIA-SMI \d`, true, readTable},
	{"bandwidthTest", `\[CUDA Bandwidth Test\]`, true, readBandwidthTest},
	{"nccl-tests", `^\s*# +nThread \d+ nGpus`, true, readNCCL},
	{"OSU", `^\s*# OSU `, true, readOSU},
	{"perftest", `^\s*(RDMA_\w+|Send|Atomic \w+) (Bidirectional )?(BW|Latency) Test|^\s*#bytes\s+#iterations`, false, readPerftest},
	{"IOR", `^\s*IOR-\d`, true, readIOR},
	{"mdtest", `^\s*mdtest-\S+ was launched`, true, readMdtest},
	{"tf_cnn_benchmarks", `^\s*TensorFlow: +\d`, false, readTensorFlow},
}

// output is one run of one tool.
type output struct {
	*evidence.Evidence
	file   *textfile.File
	format *format
	lines  []string
	// first is the number of lines[0] in the file.
	first int
	// unended says that the file stops in its last line.
	unended bool
	// source names the tool and the file.
	source string
	err    error
}

var colours = lazy.Regexp("\x1b\\[[0-9;]*m")

// Read adds what a file says. It may also be our own samples.
func Read(e *evidence.Evidence, path string) error {
	const most = 64 << 20
	file, err := textfile.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := file.Whole(most)
	if err != nil {
		return err
	}
	text = colours().ReplaceAllString(text, "")
	if IsSamples(text) {
		f, err := samples.Parse(text)
		if err == nil {
			e.AddSamples(f)
		}
		return file.Wrap(err)
	}
	outputs := split(text)
	if len(outputs) == 0 {
		var names []string
		for _, f := range formats {
			names = append(names, f.name)
		}
		return file.Wrap(fmt.Errorf("this is not output that calibrate knows, or its top is cut off. It reads its own samples, and %s, each with its header", strings.Join(names, ", ")))
	}
	for _, o := range outputs {
		o.Evidence, o.file, o.source = e, file, fmt.Sprintf("%s (%s)", o.format.name, filepath.Base(file.Name))
		if o.format.read(o); o.err != nil {
			return o.err
		}
	}
	return nil
}

// IsSamples reports whether text is our samples, or the start of them as we write them.
func IsSamples(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "{") && strings.Contains(text, `"`+samples.Key+`"`)
}

// starts has each format's start. They are compiled when first needed, so that other commands start no slower.
var starts = sync.OnceValue(func() (list []*regexp.Regexp) {
	for _, f := range formats {
		list = append(list, regexp.MustCompile(f.start))
	}
	return list
})

func split(text string) (outputs []*output) {
	var current *output
	for n, line := range strings.Split(text, "\n") {
		line = strings.TrimRight(strings.ReplaceAll(line, "\u00a0", " "), " \t\r")
		i := slices.IndexFunc(starts(), func(start *regexp.Regexp) bool { return start.MatchString(line) })
		if i >= 0 && (current == nil || current.format != &formats[i] || formats[i].once) {
			current = &output{format: &formats[i], first: n + 1}
			outputs = append(outputs, current)
		}
		if current != nil {
			current.lines = append(current.lines, line)
		}
	}
	for _, o := range outputs {
		o.unended = o == current && o.lines[len(o.lines)-1] != ""
		for o.lines[len(o.lines)-1] == "" {
			o.lines = o.lines[:len(o.lines)-1]
		}
	}
	return outputs
}

// fail records the first error, at an index into lines.
func (o *output) fail(line int, format string, args ...any) {
	if o.err == nil {
		o.err = o.file.Errorf(o.first+line, "this %s output %s", o.format.name, fmt.Sprintf(format, args...))
	}
}

func (o *output) cutOff(lacks string) {
	o.fail(len(o.lines)-1, "is cut off, or the run failed: it lacks %s. Save all of it again", lacks)
}

func (o *output) notef(format string, args ...any) {
	o.Notef("%s: %s", o.source, fmt.Sprintf(format, args...))
}

// find returns the groups of the first line that matches, or nil.
func (o *output) find(pattern string) []string {
	if all := o.findAll(pattern); len(all) > 0 {
		return all[0].groups
	}
	return nil
}

type match struct {
	line   int
	groups []string
}

func (o *output) findAll(pattern string) (all []match) {
	compiled := regexp.MustCompile(pattern)
	for i, line := range o.lines {
		if groups := compiled.FindStringSubmatch(line); groups != nil {
			all = append(all, match{i, groups})
		}
	}
	return all
}

func (o *output) number(line int, text string) float64 {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(value) || value < 0 || value > 1e15 {
		o.fail(line, "has %s where a number should be: give it as the tool printed it", textfile.Quote(text))
		return 0
	}
	return value
}

// count reads a number of things of which a machine has few.
func (o *output) count(line int, text string) int {
	n := o.number(line, text)
	if n < 1 || n > 1e6 {
		o.fail(line, "has the count %s, which cannot be", textfile.Quote(text))
		return 1
	}
	return int(n)
}

// measured returns the start of a finding.
func (o *output) measured(part evidence.Part, key, what, unit string) evidence.Finding {
	return evidence.Finding{Part: part, Key: key, What: what, Unit: unit, Kind: models.Measured, Source: o.source}
}
