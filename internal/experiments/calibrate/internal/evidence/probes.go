package evidence

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/samples"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

// AddSamples fits one machine's raw samples.
func (e *Evidence) AddSamples(f *samples.File) {
	source := "the driver"
	if f.Driver != "" {
		source = "driver " + f.Driver
	}
	products := e.AddMachine(source, f.Host, f.GPUs)
	for _, note := range f.Notes {
		e.Notef("%s", note)
	}
	if f.Job != nil {
		e.addJob(f, products)
		return
	}
	var done []Product
	for _, g := range f.GPUs {
		if p := products[g.Index]; !slices.Contains(done, p) {
			done = append(done, p)
			t := timings{e: e, base: Finding{Part: GPU, Of: p, Kind: models.Measured, Rank: 1}}
			t.series = slices.DeleteFunc(slices.Clone(f.Series), func(s samples.Series) bool { return products[s.GPU] != p })
			t.addRates()
			t.addCopies()
			t.addPeers(f)
			t.addPrograms()
		}
		e.addLoad(Finding{Part: GPU, Of: products[g.Index], Kind: models.Measured, Source: "NVML under the FP32 probe"}, g.Index, g.Loaded)
	}
}

// timings are the series of all the GPUs of one type.
type timings struct {
	e      *Evidence
	base   Finding
	series []samples.Series
}

// of returns a probe's series, the smallest first.
func (t *timings) of(probe samples.Probe) []samples.Series {
	list := slices.DeleteFunc(slices.Clone(t.series), func(s samples.Series) bool { return s.Probe != probe })
	slices.SortStableFunc(list, func(a, b samples.Series) int { return cmp.Compare(a.Work, b.Work) })
	return list
}

// rates returns each repeat's work in a second, less a fixed latency.
func rates(s samples.Series, latency float64) (list []float64) {
	for _, seconds := range s.Seconds {
		list = append(list, s.Work/max(seconds-latency, seconds/2))
	}
	return list
}

// pooled returns a probe's rate at its largest size: the median of the GPUs, with the spread of all their repeats.
// A GPU that is far from the others is named.
func (t *timings) pooled(probe samples.Probe, f Finding, latency float64) (_ Finding, found bool) {
	largest := map[int]samples.Series{}
	for _, s := range t.of(probe) {
		largest[s.GPU] = s
	}
	var medians, all []float64
	gpus := slices.Sorted(maps.Keys(largest))
	for _, gpu := range gpus {
		list := rates(largest[gpu], latency)
		medians, all = append(medians, samples.Median(list)), append(all, list...)
	}
	f = f.With(all...)
	f.Value = samples.Median(medians)
	for i, value := range medians {
		if value < 0.85*slices.Max(medians) && f.Source != "" {
			t.e.Notef("GPU %d is slow: %s gave %s, and %s on the best.", gpus[i], f.Source, Text(value, f.Unit), Text(slices.Max(medians), f.Unit))
		}
	}
	return f, f.Value > 0
}

func (t *timings) figure(key, unit, source string) Finding {
	f := t.base.Named(key, "", unit)
	f.Source = source
	return f
}

func (t *timings) keep(f Finding, found bool) {
	if found {
		t.e.Findings = append(t.e.Findings, f)
	}
}

func (t *timings) addRates() {
	t.keep(t.pooled(samples.FP32, t.figure("fp32", FLOPS, "the FP32 probe"), 0))
	t.keep(t.pooled(samples.Memory, t.figure("memory_bandwidth", Bandwidth, "the memory probe"), 0))
	for _, s := range t.of(samples.Launch) {
		t.e.Add(t.figure("launch_cost", Seconds, "empty kernels in a row"), s.Seconds...)
	}
	for _, s := range t.of(samples.RoundTrip) {
		t.e.Add(t.base.Named("", "launch and wait", Seconds), s.Seconds...)
	}
}

// bothWays returns the rate of copying some bytes in and as many out, since the model has one rate for both.
func (t *timings) bothWays(in, out samples.Probe, what string, latency float64) (both Finding, found bool) {
	source := map[samples.Probe][2]string{samples.In: {"copying in", "copying out"}}[in]
	a, foundIn := t.pooled(in, t.figure("", Bandwidth, source[0]), latency)
	b, foundOut := t.pooled(out, t.figure("", Bandwidth, source[1]), latency)
	a.What, a.Source, b.What, b.Source = "copy in, "+what, "", "copy out, "+what, ""
	t.keep(a, foundIn && what != "")
	t.keep(b, foundOut && what != "")
	both = t.figure("", Bandwidth, "large copies, in and out")
	both.Value, both.Spread, both.Repeats = 2/(1/a.Value+1/b.Value), max(a.Spread, b.Spread), a.Repeats+b.Repeats
	return both, foundIn && foundOut
}

func (t *timings) addCopies() {
	// A copy takes a latency and then its bytes at a rate. The smallest and the largest give both.
	var latencies []float64
	for _, probe := range []samples.Probe{samples.In, samples.Out} {
		list := t.of(probe)
		if len(list) < 2 || list[0].Work > 1<<16 {
			continue
		}
		list = slices.DeleteFunc(slices.Clone(list), func(s samples.Series) bool { return s.GPU != list[0].GPU })
		small, large := list[0], list[len(list)-1]
		for _, seconds := range small.Seconds {
			latencies = append(latencies, max(seconds-small.Work/large.Work*samples.Median(large.Seconds), 0))
		}
		for _, s := range list {
			t.e.Add(t.base.Named("", fmt.Sprintf("copy %s, %s", probe, models.Bytes(s.Work)), Bandwidth), rates(s, 0)...)
		}
	}
	latency := t.e.Add(t.figure("copy_latency", Seconds, "the smallest copies, in a row"), latencies...)
	pinned, found := t.bothWays(samples.In, samples.Out, "", latency)
	t.keep(pinned.Named("pinned_bandwidth", "", Bandwidth), found)
	pageable, found := t.bothWays(samples.PageableIn, samples.PageableOut, "pageable", latency)
	t.keep(pageable.Named("pageable_bandwidth", "", Bandwidth), found)

	if far, found := t.bothWays(samples.FarIn, samples.FarOut, "far socket", latency); found && far.Value < 0.9*pinned.Value {
		far.Part, far.Key, far.Source = Layout, "socket_link", "copies with host memory on another socket"
		t.keep(far, true) // otherwise the link was not the limit, and is only known to be no slower
	}
	duplex, found := t.bothWays(samples.DuplexIn, samples.DuplexOut, "both ways at once", latency)
	if share := duplex.Value / pinned.Value; found && share < 0.6 {
		t.e.Add(t.figure("copy_engines", "", "copies in and out did not overlap"), 1)
	} else if found && share < 0.9 {
		t.e.Notef("Copies both ways at once reach %.0f%% of the rate of one alone on the %s. The simulator gives each the whole rate.", 100*share, t.base.Of.Name)
	}
	t.bothWays(samples.AllIn, samples.AllOut, "each of all GPUs at once", latency)
}

func (t *timings) addPeers(f *samples.File) {
	name := func(s samples.Series) string {
		text := fmt.Sprintf("GPU %d to %d, %s", s.GPU, *cmp.Or(s.To, &s.GPU), models.Bytes(s.Work))
		if s.Staged {
			text += ", through the host"
		}
		return text
	}
	for _, s := range t.of(samples.Peer) {
		t.e.Add(t.base.Named("", name(s), Bandwidth), rates(s, 0)...)
	}
	var slowest *Finding
	for _, s := range t.of(samples.Ring) {
		if hop := t.base.With(rates(s, 0)...); slowest == nil || hop.Value < slowest.Value {
			slowest = &hop
		}
	}
	if slowest == nil {
		return
	}
	t.keep(slowest.Named("", "ring of all GPUs at once, slowest hop", Bandwidth), true)
	// Over links that join pairs of GPUs, NCCL runs several rings, and one says little.
	if !slices.ContainsFunc(f.GPUs, func(g samples.GPU) bool { return g.NVLinks != nil && *g.NVLinks > g.Switched }) {
		slowest.Part, slowest.Kind, slowest.Rank = Layout, models.Fitted, -1
		slowest.Source = "the slowest hop of a ring of copies among " + quantity.Plural(len(t.of(samples.Ring)), "GPU")
		t.keep(slowest.Named("all_reduce", "", Bandwidth), true)
	}
}

func (t *timings) addPrograms() {
	for _, s := range t.series {
		if len(s.Program) == 0 {
			continue
		}
		t.e.Programs = append(t.e.Programs, Program{s, t.base.Of})
		if s.Probe != samples.Depth || s.Queues != 0 {
			continue
		}
		// Depth first, S streams of two kernels on Q queues take S/Q + 1 kernel times.
		taken, fits := samples.Median(s.Seconds)/s.Program[0].Work, false
		for queues := 1.0; queues <= 32 && !fits; queues *= 2 {
			if fits = math.Abs(taken/(float64(len(s.Program)/2)/queues+1)-1) < 0.15; fits {
				t.e.Add(t.figure("work_queues", "", "the false-dependency experiment"), queues)
			}
		}
		if !fits {
			t.e.Notef("The false-dependency experiment on GPU %d fits no number of work queues, so the preset's is kept.", s.GPU)
		}
	}
}

// addLoad adds the readings of a GPU at work.
func (e *Evidence) addLoad(f Finding, gpu int, loaded []samples.Reading) {
	if !f.Of.Slice { // an instance's load is a small part of its board's power
		e.Add(f.Named("busy_power", "", Watts), samples.Column(loaded, samples.Power)...)
	}
	f.Source = ""
	e.Add(f.Named("", "power under load", Watts), samples.Column(loaded, samples.Power)...)
	e.Add(f.Named("", "SM clock under load", "MHz"), samples.Column(loaded, func(r samples.Reading) *float64 { return r.Clock })...)
	e.Add(f.Named("", "temperature under load", "C"), samples.Column(loaded, func(r samples.Reading) *float64 { return r.Temperature })...)
	e.noteSlowdowns(gpu, loaded)
}

func (e *Evidence) noteSlowdowns(gpu int, loaded []samples.Reading) {
	counts := map[string]int{}
	for _, r := range loaded {
		for _, reason := range r.Slowdowns {
			counts[reason]++
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		e.Notef("GPU %d was throttled (%s) in %d of %d readings under load.", gpu, reason, counts[reason], len(loaded))
	}
}
