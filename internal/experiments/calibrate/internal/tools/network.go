package tools

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/evidence"
	"dryrack.example/dryrack/internal/experiments/calibrate/internal/samples"
	"dryrack.example/dryrack/models"
)

// readNCCL takes the bus bandwidth of the largest all-reduce. The closing average covers small ones too.
func readNCCL(o *output) {
	ranks, header := o.findAll(`^\s*#\s+Rank\s+\d+ .* on\s+(\S+) device\s+\d+ \[[^\]]*\] (.+)`), o.find(`^\s*#\s+(size\s.*busbw.*)`)
	if len(ranks) == 0 || header == nil || o.find(`Avg bus bandwidth`) == nil {
		o.cutOff("its ranks, its table or its closing average")
		return
	} else if o.find(`Out of bounds values.*FAILED`) != nil {
		o.fail(0, "says that the results were wrong")
	}
	columns := strings.Fields(header[1])
	var size, seconds, printed float64
	var row []string
	for _, m := range o.findAll(`^\s*\d+\s+\d+\s+[a-z]`) {
		cells := strings.Fields(o.lines[m.line])
		if len(cells) != len(columns) || !slices.Contains(columns, "time") {
			if !strings.Contains(o.lines[m.line], "NCCL") { // a log line may land in the middle of a row
				o.fail(m.line, "has %d values in a row, and %d columns", len(cells), len(columns))
			}
			o.notef("a row that a log line broke is skipped.")
		} else if n := o.number(m.line, cells[0]); n >= size {
			size, seconds, row = n, o.number(m.line, cells[slices.Index(columns, "time")])/1e6, cells
			printed = o.number(m.line, cells[slices.Index(columns, "busbw")]) * 1e9
		}
	}
	if seconds == 0 {
		o.cutOff("any row")
		return
	}
	var hosts []string
	machine := evidence.Machine{Source: o.source}
	for _, m := range ranks {
		if hosts = append(hosts, m.groups[1]); m.groups[1] == hosts[0] && len(machine.GPUs) < 256 {
			machine.GPUs = append(machine.GPUs, o.AddNamed(m.groups[2], 0, o.source))
		}
	}
	slices.Sort(hosts)
	machine.Nodes = len(slices.Compact(hosts))
	o.Machines = append(o.Machines, machine)

	n := float64(len(ranks))
	bus := size / seconds * 2 * (n - 1) / n // the printed one has only two decimals
	root := slices.Index(columns, "root")
	if !slices.Contains(columns, "redop") || slices.Contains(row, "none") || root >= 0 && row[root] != "-1" || math.Abs(bus-printed) > 0.05*printed+0.01e9 {
		o.fail(0, "is not that of an all-reduce among its %d ranks: give that of all_reduce_perf", len(ranks))
	}
	f := o.measured(evidence.Layout, "all_reduce", "all-reduce in a node, "+models.Bytes(size).String(), evidence.Bandwidth)
	if f.Of = machine.GPUs[0]; machine.Nodes > 1 {
		f.Part, f.Of, f.Ranks, f.What = evidence.Network, evidence.Product{}, len(machine.GPUs), strings.Replace(f.What, "in a node", "between nodes", 1)
	}
	if size < 32<<20 || n == 1 {
		f.Key = ""
		o.notef("it is not used, since it needs two GPUs and messages of 32 MiB or more: add -e 1G.")
	}
	o.Add(f, bus)
}

// curve is a benchmark's results by size.
type curve map[float64]float64

// bandwidth adds the median of the three largest sizes, or of as many as are large enough to fill a link.
func (o *output) bandwidth(c curve, f evidence.Finding) {
	var sizes, rates []float64
	for size := range c {
		if size >= 1<<16 {
			sizes = append(sizes, size)
		}
	}
	slices.Sort(sizes)
	for _, size := range sizes[max(len(sizes)-3, 0):] {
		rates = append(rates, c[size])
	}
	if samples.Median(rates) == 0 {
		o.cutOff("a result for messages of 64 KiB or more")
	}
	o.Add(f.Named("bandwidth", "large messages", evidence.Bandwidth), samples.Median(rates))
}

func (o *output) latency(c curve, f evidence.Finding) {
	for size := range 65 {
		if seconds, ok := c[float64(size)]; ok {
			if o.Add(f.Named("latency", "smallest message", evidence.Seconds), seconds) < 0.5e-6 {
				o.notef("a latency under 0.5 us suggests that both ends were on one node.")
			}
			return
		}
	}
	o.cutOff("a result for messages of 64 bytes or less")
}

func readOSU(o *output) {
	title := o.find(`OSU MPI\S* (Bi-Directional )?(Bandwidth|Latency) Test`)
	if title == nil {
		o.fail(0, "is of a benchmark that calibrate does not read: give that of osu_bw, osu_bibw or osu_latency")
		return
	}
	c, last := curve{}, 0.0
	scale := map[string]float64{"Bandwidth": 1e6, "Bi-Directional Bandwidth": 1e6 / 2, "Latency": 1e-6}[title[1]+title[2]]
	whole := regexp.MustCompile(`^\d+[.,]\d\d`)
	for _, m := range o.findAll(`^\s*(\d+)(?:\s+(\d\S*).*)?$`) {
		if !whole.MatchString(m.groups[2]) {
			o.fail(m.line, "is cut off in this line. Save all of it again")
		}
		last = o.number(m.line, m.groups[1])
		c[last] = o.number(m.line, m.groups[2]) * scale
	}
	if last < 1<<20 {
		o.notef("it ends at %s, short of the usual 4 MiB. It may be cut off.", models.Bytes(last))
	}
	if f := o.measured(evidence.Network, "", "", ""); title[2] == "Latency" {
		f.Rank = 1 // MPI's is what a job sees
		o.latency(c, f)
	} else {
		o.bandwidth(c, f)
	}
}

// readPerftest reads ib_write_bw, ib_send_lat and their like. A client's and a server's lines may be mixed.
func readPerftest(o *output) {
	rates, times := curve{}, curve{}
	var into curve
	var column int
	var scale float64
	closed, ways, roundTrip := false, 1.0, false
	header := regexp.MustCompile(`#bytes.*(?:BW average\[(MB|MiB|Gb)/sec\]|t_typical\[usec\])`)
	row := regexp.MustCompile(`^\s*\d+\s+\d+\s+\d`)
	for i, line := range o.lines {
		cells := strings.Fields(line)
		switch m := header.FindStringSubmatch(line); {
		case strings.Contains(line, "BW Test"), strings.Contains(line, "Latency Test"):
			ways, roundTrip = 1+float64(strings.Count(line, "Bidirectional")), strings.Contains(line, "Read") || strings.Contains(line, "Atomic")
		case m != nil && m[1] != "": // its MB is 2^20 bytes
			into, column, closed, scale = rates, 3, false, map[string]float64{"MB": 1 << 20, "MiB": 1 << 20, "Gb": 1e9 / 8}[m[1]]/ways
		case m != nil:
			if into, column, closed, scale = times, 4, false, 1e-6; roundTrip {
				scale /= 2
			}
		case into != nil && row.MatchString(line) && len(cells) > column:
			into[o.number(i, cells[0])], closed = o.number(i, cells[column])*scale, false
		case strings.HasPrefix(strings.TrimSpace(line), "---"):
			closed = true
		}
	}
	if !closed || len(rates)+len(times) == 0 {
		o.cutOff("its results, or the rule that closes them")
		return
	}
	f := o.measured(evidence.Network, "", "", "")
	local, remote := o.findAll(`local address: LID (\w+)`), o.findAll(`remote address: LID (\w+)`)
	// Ethernet has no LIDs, and prints zero for both.
	if len(local) > 0 && len(remote) > 0 && local[0].groups[1] == remote[0].groups[1] && strings.Trim(local[0].groups[1], "0x") != "" &&
		!slices.ContainsFunc(append(local, remote...), func(m match) bool { return m.groups[1] != local[0].groups[1] }) {
		f.Rank = -1
		o.notef("both ends were on one adapter, so the switch was not measured. Any run between nodes is preferred.")
	}
	if len(rates) > 0 {
		o.bandwidth(rates, f)
	}
	if len(times) > 0 {
		o.latency(times, f)
	}
}
