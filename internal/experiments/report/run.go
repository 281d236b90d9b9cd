package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/chart"
	"dryrack.example/dryrack/internal/experiments/report/internal/schedule"
	"dryrack.example/dryrack/internal/quantity"
)

// steps is the number of means in a chart over time.
const steps = 300

func runPages(folder, name string) ([]*page, error) {
	r, err := readRun(folder)
	if err != nil {
		return nil, err
	}
	d := r.digest()
	p := &page{Name: name, Kind: "Run", Title: r.title(), Facts: r.facts(), Warnings: r.warnings(), Tiles: r.tiles(), Version: r.Version, run: d}
	if r.summary.Preemptions > 0 {
		p.Findings = []string{"Some jobs started more than once. A wait ends at the first start, so judge this run by its completion times too."}
	}
	longest := r.longestWaits()
	var index map[int]int
	if err := r.readSlowing(); err != nil {
		return nil, err
	}
	if p.Timeline, index, err = r.timeline(longest); err != nil {
		return nil, err
	}
	note := "Each point is a mean over " + span((d.to-d.from)/steps) + "."
	overTime := func(title string, y chart.Axis, means []float64) chart.Lines {
		return chart.Lines{
			Title: title, Note: note, X: timeAxis(d.from, d.to, r.clock, 6), Y: y, Width: half, Height: 170,
			Series: []chart.Line{{Points: stepped(d.from, d.to, means), Area: true}},
		}
	}
	p.add("Over time", "", draw(overTime("Utilisation", shareAxis(r.UnitName()+"s allocated"), d.utilization), overTime("Queue", chart.Axis{Label: "Jobs waiting", Format: number[float64]}, d.queue)))
	p.add("Where the time went", "", r.causeCharts())
	if len(d.waits) > 0 {
		p.add("How long jobs waited", "", r.waitCharts(d), r.waitTables(longest, index)...)
	}
	if err := r.addEffects(p, d); err != nil {
		return nil, err
	}
	r.addCaveats(p, r.summary.Assumptions)
	p.Commands, p.Source = r.commands("run"), &fact{manifestFile, string(r.manifestText)}
	if !r.has(validationFile) {
		return []*page{p}, nil
	}
	validation, err := r.validationPage(name)
	p.Kind = "Replay"
	return []*page{validation, p}, err
}

func (r *run) title() string {
	s := &r.manifest.Scenario
	cluster := filepath.Base(s.Cluster)
	if cluster == "slurm.conf" { // every site's has that name
		cluster = filepath.Join(filepath.Base(filepath.Dir(s.Cluster)), cluster)
	}
	return s.Policy + " on " + cluster
}

func (r *run) workload() string {
	s := &r.manifest.Scenario
	switch {
	case s.Trace == "-":
		return "standard input"
	case s.Trace != "":
		return filepath.Base(s.Trace)
	case s.Generate.Like != "":
		return "generated like " + filepath.Base(s.Generate.Like)
	case s.Generate.Days > 0:
		return fmt.Sprintf("generated: %s at load %g", amount(s.Generate.Days, "day"), s.Generate.Load)
	}
	return fmt.Sprintf("generated at load %g", s.Generate.Load)
}

func (r *run) hardware() string {
	var types []string
	for _, node := range r.Nodes {
		for name := range strings.SplitSeq(node.Types, "|") {
			if name != "" && name != "(untyped)" && !slices.Contains(types, name) {
				types = append(types, name)
			}
		}
	}
	text := quantity.Plural(len(r.Nodes), "node") + ", " + amount(float64(r.Capacity())/schedule.Unit, r.UnitName())
	if len(types) > 0 {
		text += " (" + strings.Join(types, ", ") + ")"
	}
	return text
}

func (r *run) facts() []fact {
	s := &r.manifest.Scenario
	facts := []fact{
		{"Workload", r.workload()}, {"Window", s.Window}, {"Filter", s.Filter}, {"Load scaled by", s.LoadScale}, {"Warm-up", s.WarmUp},
		{"Cluster", r.hardware()}, {"Placement", s.Placement}, {"Changed", strings.Join(s.Set, "; ")}, {"Seed", fmt.Sprint(s.Seed)},
	}
	return slices.DeleteFunc(facts, func(f fact) bool { return f.Text == "" })
}

func (r *run) warnings() (warnings []string) {
	s := &r.summary
	if s.Overloaded {
		warnings = append(warnings, fmt.Sprintf("Overload: work came faster than it was cleared, and %s of it still waited when the last job arrived. "+
			"Waits then grow with the length of the trace, so these figures describe no steady state.", span(s.FinalBacklog)))
	}
	if n := s.Unfinished - s.Withdrawn; n > 0 {
		warnings = append(warnings, quantity.Plural(n, "job")+" never finished, and count with their times so far. The true times are longer.")
	}
	if s.Rejected > 0 {
		warnings = append(warnings, fmt.Sprintf("%s of %s could never run, and no figure includes them.", quantity.Commas(s.Rejected), quantity.Plural(s.Jobs, "job")))
	}
	warnings = append(warnings, r.storageOutages()...)
	if s.Oracle {
		warnings = append(warnings, oracleWarning)
	}
	return warnings
}

func (r *run) utilization() results.Figure {
	if r.ByCPUs {
		return r.summary.CPUUtilization
	}
	return r.summary.GPUUtilization
}

func (r *run) tiles() []tile {
	s := &r.summary
	detail := func(f results.Figure, format, text string) string {
		if !f.Known() {
			return ""
		}
		return fmt.Sprintf(format, text)
	}
	tiles := []tile{
		{"Jobs", quantity.Commas(s.Jobs), quantity.Commas(s.Completed) + " ran to an end"},
		{"Mean wait", span(s.MeanWait), detail(s.MedianWait, "median %s", span(s.MedianWait))},
		{"95th percentile wait", span(s.P95Wait), detail(s.MaxWait, "longest %s", span(s.MaxWait))},
		{r.UnitName() + " utilisation", percent(r.utilization()), detail(s.ArrivalUtilization, "%s while jobs arrived", percent(s.ArrivalUtilization))},
		{"Makespan", span(s.Makespan), detail(s.OfferedLoad, "offered load %s", number(s.OfferedLoad))},
	}
	if s.Preemptions > 0 {
		tiles = slices.Insert(tiles, 3, tile{"Mean completion", span(s.MeanJCT), quantity.Plural(s.Preemptions, "restart")})
	}
	if energy := number(s.Energy) + " kWh"; !r.ByCPUs {
		if s.Energy >= 1e4 {
			energy = number(s.Energy/1e3) + " MWh"
		}
		tiles = append(tiles, tile{"Energy", energy, "GPUs only, estimated"})
	}
	return tiles
}

func (r *run) addCaveats(p *page, assumptions []string) {
	s, notes := &r.summary, slices.Clone(r.manifest.Notes)
	if s.Withdrawn > 0 {
		notes = append(notes, quantity.Plural(s.Withdrawn, "job")+" left the queue without a start, or still waited when the log ends. They are in the chart of the queue, and in no figure.")
	}
	if s.TimedOut+s.Failed > 0 {
		notes = append(notes, fmt.Sprintf("Of the jobs that ran to an end, %s were killed at their time limit, and %s failed or were cancelled.", quantity.Commas(s.TimedOut), quantity.Commas(s.Failed)))
	}
	p.list("What this rests on", assumptions)
	p.list("About the input", notes)
	p.list("Rejected", each(s.Rejections, func(x results.Rejection) string {
		return fmt.Sprintf("%s (the first is %s): %s.", quantity.Plural(x.Jobs, "job"), x.FirstJob, x.Reason)
	}))
	p.list("Settings that affect scheduling and are not modelled", each(s.NotModelled, func(x results.Setting) string {
		return strings.TrimSuffix(x.Name+"="+x.Value, "=") + ": " + x.Effect
	}))
}
