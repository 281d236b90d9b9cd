package describe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/evidence"
	"dryrack.example/dryrack/internal/experiments/calibrate/internal/samples"
	"dryrack.example/dryrack/internal/experiments/clusterfile"
	"dryrack.example/dryrack/internal/models/figure"
	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/device"
)

// target is the most that the closing check may be off by.
const target = 0.05

// Cluster describes the cluster that the evidence speaks of.
func Cluster(ctx context.Context, e *evidence.Evidence, shape Shape) (*Report, error) {
	p, err := newPlan(e, shape)
	if err != nil {
		return nil, err
	}
	// The reader fills in what a file leaves out. So the presets alone give one column of the table, and the
	// findings alone give the figures to keep, which the file then spells out.
	w := &writer{plan: p, report: newReport(), bare: true}
	if w.presets, err = w.load(); err != nil {
		return nil, err
	}
	w.bare = false
	if w.found, err = w.load(); err != nil {
		return nil, err
	}
	cluster, err := w.load()
	if err != nil {
		return nil, err
	}
	r := w.report
	r.Nodes, r.GPUs = len(cluster.Nodes), cluster.Resources().GPUs.Whole()
	if r.Nodes > 1 && len(p.network) == 0 {
		e.Notef("The network was not measured, so it is the preset %s. Add the output of nccl-tests or osu_bw between two nodes with --from.", cluster.NetworkOrDefault().Name)
	}
	for _, f := range e.Findings {
		if f.What != "" {
			r.Readings = append(r.Readings, reading(f))
		}
	}
	for _, job := range e.Jobs {
		if r.addJob(job); len(job.Rates) > 0 {
			e.Notef("A job's speed is no part of a cluster. For a model that has it, give its file again with --name NAME.")
		}
	}
	for _, program := range e.Programs {
		if err := r.compare(ctx, typeIn(cluster, program.Of), program); err != nil {
			return nil, fmt.Errorf("predicting the %s program: %w", program.Probe, err)
		}
	}
	r.Notes = append([]string{}, e.Notes...)
	w.remarks(r)
	r.YAML = w.String()
	return r, nil
}

func typeIn(c *models.Cluster, product evidence.Product) *models.GPUType {
	for _, t := range c.GPUTypes() {
		if t.Name == product.Name {
			return t
		}
	}
	return figure.GPULike(product.Name, product.Preset)
}

// writer writes a plan. With bare it leaves out every figure, and until found is set it leaves out those that are kept.
type writer struct {
	*plan
	yaml
	report         *Report
	bare           bool
	presets, found *models.Cluster
}

func (w *writer) load() (*models.Cluster, error) {
	w.write()
	root, err := yamlfile.Parse(yamlfile.Source{Name: "the description", Text: w.String()})
	if err != nil {
		return nil, err
	}
	cluster, err := clusterfile.FromYAML(root, "")
	if err != nil {
		return nil, fmt.Errorf("the figures do not make a cluster: %w", err)
	}
	return cluster, nil
}

func (w *writer) write() {
	w.Reset()
	w.linef(0, "%s A figure whose source begins with \"kept\" is a preset's, not this site's.", Marker)
	w.linef(0, "version: 1\nnodes:")
	hosts := !slices.ContainsFunc(w.kinds, func(k *kind) bool { return k.host.Cores <= 0 || k.host.Memory <= 0 })
	total, first := 0, 0
	for _, k := range w.kinds {
		total += k.nodes
	}
	for _, k := range w.kinds {
		digits := max(len(strconv.Itoa(total)), 2)
		names := fmt.Sprintf("n[%0*d-%0*d]", digits, first+1, digits, first+k.nodes)
		if k.nodes == 1 {
			names = fmt.Sprintf("n%0*d", digits, first+1)
		}
		w.linef(1, "- names: %s", quote(names))
		if hosts {
			w.linef(2, "cpus: %d # reported: the cores that calibrate could use", k.host.Cores)
			w.linef(2, "memory: %s # reported: the memory that it could use", evidence.Text(float64(k.host.Memory), evidence.Bytes))
		} else {
			w.linef(2, "# cpus and memory are not known, so they do not limit jobs.")
		}
		var counts []string
		for _, product := range k.gpus {
			counts = append(counts, fmt.Sprintf("%s: %d", quote(product.Name), k.count[product]))
		}
		w.linef(2, "gpus: {%s} # %s", strings.Join(counts, ", "), printable(k.origin))
		w.linef(2, "layout:")
		node := first
		w.figures(3, evidence.Layout, names, "the defaults for such a node", k.layout, func(c *models.Cluster) []figure.Figure { return figure.Of(c.Nodes[node].Layout) })
		first += k.nodes
	}
	w.linef(0, "gpu_types:")
	for _, product := range w.products {
		w.linef(1, "%s:", quote(product.Name))
		like := cmp.Or(product.Preset, "p100-pcie")
		if product.Preset != "" || w.found == nil { // without one, predictions allow for an unknown GPU
			w.linef(2, "preset: %s", like)
		}
		w.figures(2, evidence.GPU, product.Name, "the preset "+like, w.gpus[product], func(c *models.Cluster) []figure.Figure { return figure.Of(typeIn(c, product)) })
	}
	network := w.networkPreset
	if network == "" && w.presets != nil {
		network = w.presets.NetworkOrDefault().Name
	}
	if network != "" {
		w.linef(0, "network:\n  preset: %s", network)
	}
	w.figures(1, evidence.Network, network, "the preset "+network, w.network, func(c *models.Cluster) []figure.Figure { return figure.Of(c.NetworkOrDefault()) })
	w.linef(0, "storage:\n  preset: parastor")
	w.figures(1, evidence.Storage, "parastor", "the preset parastor", w.storage, func(c *models.Cluster) []figure.Figure { return figure.Of(c.Storage) })
}

// figures writes those of one part, and adds them to the report once the file is whole.
func (w *writer) figures(indent int, part evidence.Part, name, keptFrom string, chosen choices, of func(*models.Cluster) []figure.Figure) {
	if w.bare {
		return
	} else if w.found == nil {
		for _, key := range slices.Sorted(maps.Keys(chosen)) {
			f := chosen[key]
			w.linef(indent, "%s: {value: %s, origin: %s}", key, quote(evidence.Text(f.Value, f.Unit)), f.Kind)
		}
		return
	}
	presets := of(w.presets)
	for i, figure := range of(w.found) {
		value, unit := figure.Value()
		preset, _ := presets[i].Value()
		row := Figure{string(part), Reading{Of: name, Name: figure.Key, Value: value, Unit: unit, Text: textOf(figure)}, Kept, &preset, textOf(presets[i])}
		kind := figure.Origin().Kind
		switch f, found := chosen[figure.Key]; {
		case found:
			row.Origin, row.Source, row.Spread, row.Repeats = string(kind), f.Source, f.Spread, f.Repeats
			w.doubt(row)
		case row.Text != row.PresetText: // the reader made it follow another
			row.Origin, row.Source, kind = string(models.Assumed), figure.Origin().Source, models.Assumed
		default:
			// What was measured for a preset was not measured here.
			if row.Source = "kept from " + keptFrom; kind != models.Published {
				kind = models.Assumed
			}
		}
		if part == evidence.GPU && models.GPUPreset(name) == nil {
			row.Preset, row.PresetText = nil, ""
		}
		w.report.Figures = append(w.report.Figures, row)
		w.linef(indent, "%s: {value: %s, origin: %s, source: %s}", row.Name, quote(row.Text), kind, quote(row.Source+spreadOf(row.Reading)))
	}
}

func textOf(f figure.Figure) string {
	if value, unit := f.Value(); f.Key == "memory" || unit == evidence.PerSecond {
		return evidence.Text(value, unit) // a Figure's own text is rounded further
	}
	return f.String()
}

// doubt notes a figure that the GPU's make leaves little room for, and that is far from it.
func (w *writer) doubt(f Figure) {
	if ratio := f.Value / *f.Preset; f.Part == string(evidence.GPU) && models.GPUPreset(f.Of) != nil && (ratio < 0.5 || ratio > 1.25) &&
		slices.Contains([]string{"memory", "fp32", "memory_bandwidth", "pinned_bandwidth"}, f.Name) && f.Origin != string(models.Assumed) {
		w.Notef("The %s's %s, %s, is far from the preset's %s. Check the machine and the run.", f.Of, f.Name, f.Text, f.PresetText)
	}
	if f.Spread > 0.1 && f.Unit != evidence.Seconds {
		w.Notef("The repeats of %s %s varied by %.0f%% either way.", f.Part, f.Name, 100*f.Spread)
	}
}

// compare has the simulator predict a program that the GPU ran.
func (r *Report) compare(ctx context.Context, calibrated *models.GPUType, p evidence.Program) error {
	t, name := *calibrated, string(p.Probe)
	if p.Queues > 0 {
		t.WorkQueues, name = min(p.Queues, t.MaxWorkQueues), fmt.Sprintf("%s, queues set to %d", name, p.Queues)
	}
	var program []device.Op
	for _, call := range p.Program {
		op := device.Op{Kind: device.Kernel, Stream: call.Stream + 1}
		switch call.Kind {
		case samples.In:
			op.Kind, op.Bytes = device.CopyIn, models.Bytes(call.Work)
		case samples.Out:
			op.Kind, op.Bytes = device.CopyOut, models.Bytes(call.Work)
		case samples.FP32:
			op.Time, op.Multiprocessors = time.Duration(min(call.Work/float64(t.FP32), 1e6)*1e9), t.Multiprocessors
		case samples.Spin:
			op.Time = time.Duration(min(call.Work, 1e6) * 1e9)
		default:
			return fmt.Errorf("the samples are damaged: %q is not an operation", call.Kind)
		}
		program = append(program, op)
	}
	spans, err := device.Play(ctx, &t, program)
	c := Comparison{Of: t.Name, Name: name, Measured: samples.Median(p.Seconds), Spread: samples.Spread(p.Seconds)}
	for _, s := range spans {
		c.Predicted = max(c.Predicted, s.End.Seconds())
	}
	if c.Error = c.Predicted/c.Measured - 1; p.Probe == samples.Check {
		r.Checks = append(r.Checks, Check{c, target, math.Abs(c.Error) <= target})
	} else {
		r.Programs = append(r.Programs, c)
	}
	return err
}
