package show

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dryrack.example/dryrack/internal/experiments/balance"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/sim/device"
)

// Streams describes the false-dependency experiment.
func Streams(s balance.Streams, r *balance.StreamsResult) string {
	var p page
	copies := ""
	if s.CopyTime > 0 {
		copies = map[bool]string{false: ", between pinned copies in and out", true: ", between pageable copies in and out"}[s.Pageable]
	}
	p.field("GPU", "%s, with %s and %s", r.GPU, quantity.Plural(r.Queues, "work queue"), quantity.Plural(r.CopyEngines, "copy engine"))
	p.field("Program", "%s of %s of %s%s, issued %s", quantity.Plural(s.Streams, "stream"), quantity.Plural(s.Kernels, "kernel"),
		brief(s.KernelTime.Seconds()), copies, map[device.Order]string{device.DepthFirst: "depth-first", device.BreadthFirst: "breadth-first"}[s.Order])
	p.field("Makespan", "%s, or %.2f of the %s that its operations take in turn", brief(r.Makespan), r.Makespan/r.Sequential, brief(r.Sequential))
	if r.Rule > 0 {
		p.field("By the rule", "%s, which leaves out the host's time to launch", brief(r.Rule))
	}
	p.field("Held", "%s stood behind another stream's work in a queue", quantity.Plural(r.Held, "operation"))
	p.timeline(r.Timeline, 32, 1)
	p.list("Notes", r.Notes)
	return p.String()
}

// Balance describes a run of tasks.
func Balance(r *balance.Result) string {
	const mostRows = 16
	var p page
	t := r.Tasks[0]
	p.field("Balancer", "%s, on %s", r.Balancer, r.Cluster)
	if len(r.Tasks) == 1 {
		p.field("Task", "%s over %s, received by %s; it ends on %d of %s", quantity.Plural(t.Iterations, "iteration"),
			quantity.FormatBytes(t.Input), t.ReceivedBy, t.GPUsUsed, quantity.Plural(len(r.GPUs), "GPU"))
	} else {
		p.field("Tasks", "%d, with a mean completion time of %s", len(r.Tasks), brief(r.MeanCompletion))
	}
	p.field("Makespan", "%s, %.1f%% above the lower bound of %s", brief(r.Makespan), 100*(r.Makespan/r.LowerBound-1), brief(r.LowerBound))
	if len(r.Tasks) == 1 {
		if t.Iterations > 1 {
			p.field("Iterations", "the first %s (bound %s), the last %s (bound %s)", brief(t.FirstIteration), brief(t.FirstBound), brief(t.LastIteration), brief(t.LaterBound))
		}
		p.field("Weaker bounds", "%s from compute alone, %s from the input's transfers alone", brief(t.ComputeBound), brief(t.TransferBound))
	}
	p.field("Moved", "%s to GPUs, %s from them, %s over the network", quantity.FormatBytes(r.HostToGPU), quantity.FormatBytes(r.GPUToHost), quantity.FormatBytes(r.Network))
	rows := [][]string{{"Task", "node", "input", "arrival", "wait", "completion", "bound alone", "GPUs"}}
	for i, t := range r.Tasks {
		rows = append(rows, []string{
			Printable(fmt.Sprintf("%c %s", letter(i), t.Name)), Printable(t.ReceivedBy), quantity.FormatBytes(t.Input), brief(t.Arrival), brief(t.Start - t.Arrival),
			brief(t.End - t.Arrival), brief(t.LowerBound), strconv.Itoa(t.GPUsUsed),
		})
	}
	if len(r.Tasks) > 1 {
		p.firstRows(rows, 26, "more task")
	}
	rows = [][]string{{"GPU", "type", "busy", "of makespan", "peak memory", "of"}}
	for _, g := range r.GPUs {
		rows = append(rows, []string{
			Printable(fmt.Sprintf("%s:%d", g.Node, g.Index)), Printable(g.Type), brief(g.Busy), fmt.Sprintf("%.0f%%", 100*g.Busy/r.Makespan),
			quantity.FormatBytes(g.PeakMemory), quantity.FormatBytes(g.Memory),
		})
	}
	p.firstRows(rows, mostRows, "more GPU")
	p.timeline(r.Timeline, mostRows+len(r.Timeline.Rows)%2, len(r.Tasks))
	p.list("Notes", r.Notes)
	return p.String()
}

// firstRows writes a table of at most so many rows below its header.
func (p *page) firstRows(rows [][]string, most int, more string) {
	p.table(nil, rows[:min(len(rows), most+1)])
	if hidden := len(rows) - 1 - most; hidden > 0 {
		p.paragraph("", "and "+quantity.Plural(hidden, more)+", which --json lists")
	}
}

// Patent describes the patent's experiments.
func Patent(r *balance.Patent) string {
	var p page
	baselines := [][]string{append([]string{"Scenario", "makespan", "over bound"}, balance.Baselines()...)}
	mechanisms := [][]string{append([]string{"Scenario"}, balance.Mechanisms()...)}
	var nothing []string
	first := 1 + len(balance.Baselines())
	for _, s := range r.Scenarios {
		p.field(s.Name, "%s", s.About)
		var ratios []string
		for _, run := range s.Runs[1:] {
			ratios = append(ratios, fmt.Sprintf("%.2f", run.Makespan/s.Runs[0].Makespan))
		}
		baselines = append(baselines, append([]string{s.Name, brief(s.Runs[0].Makespan), fmt.Sprintf("%.2f", s.Runs[0].Makespan/s.LowerBound)}, ratios[:first-1]...))
		mechanisms = append(mechanisms, append([]string{s.Name}, ratios[first-1:]...))
		if slices.ContainsFunc(s.Runs[1:first], func(run balance.Trial) bool { return run.Makespan < 1.02*s.Runs[0].Makespan }) {
			nothing = append(nothing, s.Name)
		}
	}
	p.gap()
	p.table(map[int]string{1: "locality", 3: "Makespan over locality's"}, baselines)
	p.gap()
	p.table(map[int]string{1: "Makespan with one mechanism off, over that with all on"}, mechanisms)
	if len(nothing) > 0 {
		p.gap()
		p.paragraph("", "locality gains nothing (under 2%) over the better baseline in: "+strings.Join(nothing, ", ")+".")
	}
	p.list("Notes", r.Notes)
	return p.String()
}
