package evidence

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/samples"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

// AddMachine adds what the driver reports of one machine's GPUs, and returns the type of each by its Index.
func (e *Evidence) AddMachine(source string, host samples.Host, gpus []samples.GPU) map[int]Product {
	m, products := Machine{Host: host, Nodes: 1, Source: source}, map[int]Product{}
	var distinct []Product
	for _, g := range gpus {
		p, count := e.AddNamed(g.Name, g.Memory, source), 1
		// CUDA sees only a MIG instance, so what it measures is of an instance, and the node is made of those.
		if i := slices.IndexFunc(gpus, func(o samples.GPU) bool { return o.Name == g.Name && o.MIG && o.CUDA != nil }); g.MIG && i >= 0 {
			shown := cmp.Or(g.CUDA, gpus[i].CUDA)
			p.Name, p.Slice = fmt.Sprintf("%s-mig-%dsm", p.Name, shown.Multiprocessors), true
			count = len(slices.DeleteFunc(slices.Clone(g.Instances), func(o samples.Instance) bool { return math.Abs(o.Memory/shown.Memory-1) > 0.1 }))
			if g.CUDA != nil {
				count = max(count, 1)
			}
			e.Notef("MIG is on, so each %s is one instance of a %s, with a share of the board's power by its multiprocessors. Instances of other sizes are left out.", p.Name, g.Name)
		} else if g.MIG {
			e.Notef("%s: MIG is on for the %s%s. It is described as one whole GPU.", source, p.Name, instances(g))
		}
		m.GPUs, products[g.Index] = append(m.GPUs, slices.Repeat([]Product{p}, count)...), p
		if count > 0 && !slices.Contains(distinct, p) {
			distinct = append(distinct, p)
		}
	}
	e.Machines = append(e.Machines, m)
	for _, p := range distinct {
		same := slices.DeleteFunc(slices.Clone(gpus), func(g samples.GPU) bool { return products[g.Index] != p })
		f := Finding{Part: GPU, Of: p, Kind: models.Reported, Source: source}
		e.addSizes(f, same)
		e.addLink(f, same)
		e.addPower(f, same)
	}
	e.addLayout(Finding{Part: Layout, Of: products[gpus[0].Index], Kind: models.Reported, Source: source}, host, gpus)
	return products
}

func instances(g samples.GPU) string {
	if len(g.Instances) == 0 {
		return ""
	}
	return fmt.Sprintf(", with %s, the first of %s", quantity.Plural(len(g.Instances), "instance"), Text(g.Instances[0].Memory, Bytes))
}

// least adds the lowest of a figure over the GPUs that have it, since a job goes at the pace of its slowest.
func (e *Evidence) least(f Finding, gpus []samples.GPU, figure func(samples.GPU) float64) float64 {
	var values []float64
	for _, g := range gpus {
		if value := figure(g); value > 0 {
			values = append(values, value)
		}
	}
	if len(values) == 0 {
		return 0
	}
	low, high := slices.Min(values), slices.Max(values)
	if high > 1.02*low {
		e.Notef("%s: the GPUs differ in %s, from %s to %s. The lowest is taken.", f.Source, cmp.Or(f.What, f.Key), Text(low, f.Unit), Text(high, f.Unit))
	}
	return e.Add(f, low)
}

func cuda(g samples.GPU) samples.CUDA { return *cmp.Or(g.CUDA, &samples.CUDA{}) }

func (e *Evidence) addSizes(f Finding, gpus []samples.GPU) {
	e.least(f.Named("memory", "", Bytes), gpus, func(g samples.GPU) float64 {
		if f.Of.Slice {
			return cuda(g).Memory
		}
		return cmp.Or(g.Memory, cuda(g).Memory)
	})
	e.least(f.Named("multiprocessors", "", ""), gpus, func(g samples.GPU) float64 { return float64(cuda(g).Multiprocessors) })
	e.least(f.Named("copy_engines", "", ""), gpus, func(g samples.GPU) float64 { return float64(cuda(g).CopyEngines) })
	e.least(f.Named("", "highest SM clock", "MHz"), gpus, func(g samples.GPU) float64 { return g.SMClock })
	e.least(f.Named("", "highest memory clock", "MHz"), gpus, func(g samples.GPU) float64 { return g.MemoryClock })
	var unsupported []string
	for _, g := range gpus {
		unsupported = append(unsupported, g.Unsupported...)
	}
	if slices.Sort(unsupported); len(unsupported) > 0 {
		e.Notef("The %s does not report its %s.", f.Of.Name, strings.Join(slices.Compact(unsupported), ", "))
	}
}

func (e *Evidence) addLink(f Finding, gpus []samples.GPU) {
	generation := e.least(f.Named("", "PCIe generation", ""), gpus, func(g samples.GPU) float64 { return g.Generation })
	width := e.least(f.Named("", "PCIe lanes", ""), gpus, func(g samples.GPU) float64 {
		// The current width shows a narrow slot, but an idle link may also drop lanes.
		widths := samples.Column(slices.Concat(g.Readings, g.Loaded), func(r samples.Reading) *float64 { return r.Width })
		if len(widths) == 0 {
			return g.MaxWidth
		} else if slices.Max(widths) < g.MaxWidth {
			e.Notef("%s: GPU %d's PCIe link has %g of its %g lanes.", f.Source, g.Index, slices.Max(widths), g.MaxWidth)
		}
		return slices.Max(widths)
	})
	link := 12e9 * math.Pow(2, generation-3) * width / 16
	preset, overPCIe := models.GPUPreset(f.Of.Name), !regexp.MustCompile(`^g[hb]\d00`).MatchString(f.Of.Name)
	if 0 < generation && generation < 10 && link > 0 && overPCIe && (preset == nil || float64(preset.PinnedBandwidth) != link) {
		guess := f.Named("pinned_bandwidth", "", Bandwidth)
		guess.Kind, guess.Rank, guess.Source = models.Assumed, -1, fmt.Sprintf("76%% of the PCIe %g x%g link that %s reports", generation, width, f.Source)
		e.Add(guess, link)
	}
	links := -1
	for _, g := range gpus {
		if g.NVLinks != nil {
			links = max(links, *g.NVLinks)
		}
	}
	// A lone GPU's links are down whatever the node that it came from has.
	if (links > 0 || links == 0 && len(gpus) > 1) && !f.Of.Slice {
		e.Add(f.Named("nvlink", "active NVLinks", ""), float64(links))
		e.Findings[len(e.Findings)-1].capability = gpus[0].Capability
	}
}

// AsFigure returns f in the unit of the figure that it sets, now that its GPU is known. That may prove impossible.
func (f Finding) AsFigure() (Finding, bool) {
	if f.Key != "nvlink" || f.Unit == Bandwidth {
		return f, f.Key != ""
	}
	rate, links := linkRate(f.Of, f.capability), f.Value
	if f.Value, f.Unit = links*rate, Bandwidth; links > 0 {
		f.Source = fmt.Sprintf("%g links in %s, each of the published %s", links, f.Source, models.Bandwidth(rate))
	}
	return f, rate > 0 || links == 0
}

func (e *Evidence) addPower(f Finding, gpus []samples.GPU) {
	limit := e.least(f.Named("power_limit", "", Watts), gpus, func(g samples.GPU) float64 { return g.PowerLimit })
	var idle, busy, unclear []float64
	for _, g := range gpus {
		for _, r := range g.Readings {
			switch {
			case r.Power == nil:
			case r.Utilization != nil && *r.Utilization >= 90:
				busy = append(busy, *r.Power)
			case limit > 0 && *r.Power > limit/2: // between kernels
				unclear = append(unclear, *r.Power)
			case r.Utilization != nil && *r.Utilization == 0, r.Utilization == nil && r.Used != nil && *r.Used < 0.01*g.Memory:
				idle = append(idle, *r.Power)
			default:
				unclear = append(unclear, *r.Power)
			}
			if len(r.Slowdowns) > 0 && r.Utilization != nil && *r.Utilization >= 90 {
				e.Notef("%s: GPU %d was slowed by: %s.", f.Source, g.Index, strings.Join(r.Slowdowns, ", "))
			}
		}
	}
	f.Kind = models.Measured
	e.Add(f.Named("idle_power", "power when idle", Watts), idle...)
	e.Add(f.Named("busy_power", "power when busy", Watts), busy...)
	e.Add(f.Named("", "power, not known to be idle or busy", Watts), unclear...)
}

// addLayout reads switches and sockets from the paths between GPUs. A path over NVLink hides the one over PCIe.
func (e *Evidence) addLayout(f Finding, host samples.Host, gpus []samples.GPU) {
	behindSwitch, onSocket, paths, hidden := 1, 1, 0, 0
	affinities := map[string]bool{}
	for _, g := range gpus {
		near, far := 0, 0
		for _, path := range g.Paths {
			switch paths++; {
			case path == "PIX" || path == "PXB":
				near++
			case path == "SYS":
				far++
			case strings.HasPrefix(path, "NV"):
				hidden++
			}
		}
		behindSwitch, onSocket = max(behindSwitch, 1+near), max(onSocket, len(gpus)-far)
		if len(g.NearCPUs) > 0 {
			affinities[fmt.Sprint(g.NearCPUs)] = true
		}
	}
	if paths > 0 && hidden == 0 {
		e.Add(f.Named("gpus_per_switch", "", ""), float64(behindSwitch))
	}
	// NUMA nodes can be parts of sockets, so the operating system's count is the better one.
	sockets := len(affinities)
	if sockets == 0 && paths > 0 && hidden == 0 {
		sockets = (len(gpus) + onSocket - 1) / onSocket
	}
	if sockets = min(sockets, cmp.Or(host.Sockets, sockets)); sockets > 0 {
		e.Add(f.Named("sockets", "", ""), float64(sockets))
	}
}
