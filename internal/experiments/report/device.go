package report

import (
	"fmt"
	"html/template"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/experiments/balance"
	"dryrack.example/dryrack/internal/experiments/batch"
	"dryrack.example/dryrack/internal/experiments/chart"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/quantity"
)

const timelineFile = "timeline.svg"

// devicePages reads the folders that list their files in index.json: those of balance, streams and reproduce.
func devicePages(folder, name string) (pages []*page, _ error) {
	index, _, err := readStamped(folder, indexFile, &struct{}{})
	if err != nil {
		return nil, err
	}
	var others []string
	for _, file := range slices.Sorted(maps.Keys(index.Files)) {
		if file != timelineFile && file == filepath.Base(file) && strings.HasSuffix(file, ".svg") {
			others = append(others, file)
		}
	}
	if err := index.check(folder, append(others, summaryFile, timelineFile, balance.ProvenanceFile)); err != nil {
		return nil, err
	}
	if index.has(summaryFile) && index.has(timelineFile) {
		p, err := devicePage(folder)
		if err == nil && index.has(balance.ProvenanceFile) {
			var from findings.Provenance
			err = readJSON(folder, balance.ProvenanceFile, &from)
			p.addProvenance(from)
		}
		if err != nil {
			return nil, err
		}
		pages = append(pages, p)
	}
	if len(others) > 0 {
		figures, err := storedCharts(folder, others...)
		if err != nil {
			return nil, err
		}
		pages = append(pages, &page{Kind: "Figures", Title: "The figures in " + name, Sections: []section{{Title: quantity.Plural(len(figures), "chart"), Figures: figures}}})
	}
	for _, p := range pages {
		p.Name, p.Version = name, index.Version
	}
	return pages, nil
}

func storedCharts(folder string, names ...string) (figures []figure, _ error) {
	for _, name := range names {
		var svg strings.Builder
		text, err := os.ReadFile(filepath.Join(folder, name))
		if err == nil {
			err = chart.Copy(&svg, text)
		}
		if err != nil {
			return nil, damaged(filepath.Join(folder, name), err)
		}
		figures = append(figures, figure{template.HTML(svg.String()), name == timelineFile})
	}
	return figures, nil
}

func devicePage(folder string) (*page, error) {
	var r balance.Result
	var s balance.StreamsResult
	timeline, err := storedCharts(folder, timelineFile)
	if err != nil {
		return nil, err
	} else if err := readJSON(folder, summaryFile, &r); err != nil {
		return nil, err
	} else if r.Balancer != "" {
		return balancerPage(&r, timeline), nil
	} else if err := readJSON(folder, summaryFile, &s); err != nil {
		return nil, err
	}
	p := &page{Kind: "Streams", Title: "Streams on a " + s.GPU, Tiles: []tile{
		{"Makespan", brief(s.Makespan), percent(s.Makespan/s.Sequential) + " of the time in turn"},
		{"In turn", brief(s.Sequential), "the sum of the operations"},
		{"Held operations", quantity.Commas(s.Held), "behind another stream's work"},
		{"Work queues", quantity.Commas(s.Queues), "and " + quantity.Plural(s.CopyEngines, "copy engine")},
	}}
	p.add("What ran when", "", timeline)
	p.list("What this rests on", s.Notes)
	return p, nil
}

// brief keeps the figures that tell a makespan from its bound.
func brief(seconds float64) string {
	if seconds >= 1 && seconds < 1000 {
		return quantity.Figures(seconds, 4) + " s"
	}
	return span(seconds)
}

func balancerPage(r *balance.Result, timeline []figure) *page {
	const mostRows = 32
	p := &page{
		Kind: "Balancer", Title: r.Balancer + " on " + r.Cluster, balancer: r,
		Facts: []fact{{"Workload", quantity.Plural(len(r.Tasks), "task")}, {"Cluster", quantity.Plural(len(r.GPUs), "GPU") + " on offer"}, {"Seed", fmt.Sprint(r.Seed)}},
		Tiles: []tile{
			{"Makespan", brief(r.Makespan), signed(r.Makespan/r.LowerBound-1) + " over the bound"},
			{"Lower bound", brief(r.LowerBound), "which no balancer can beat"},
			{"To GPUs", quantity.FormatBytes(r.HostToGPU), quantity.FormatBytes(r.GPUToHost) + " came back"},
			{"Over the network", quantity.FormatBytes(r.Network), "between nodes"},
		},
	}
	first := func(n int, noun string) string {
		if n > mostRows {
			return fmt.Sprintf("The first %d of %s; summary.json has all.", mostRows, quantity.Plural(n, noun))
		}
		return ""
	}
	p.add("What ran when", "", timeline)
	gpus, share := r.GPUs[:min(len(r.GPUs), mostRows)], metric{format: percent[float64]}
	names := each(gpus, func(g balance.GPU) string { return fmt.Sprintf("%s:%d", g.Node, g.Index) })
	busy := bars("Busy with kernels, as a share of the makespan", "", share, names, chart.BarSeries{Values: each(gpus, func(g balance.GPU) float64 { return g.Busy / r.Makespan })})
	memory := bars("Peak memory, as a share of the GPU's", "", share, names,
		chart.BarSeries{Values: each(gpus, func(g balance.GPU) float64 { return float64(g.PeakMemory) / float64(g.Memory) })})
	busy.Value, memory.Value = shareAxis(""), shareAxis("")
	p.add("GPUs", first(len(r.GPUs), "GPU"), draw(busy, memory))
	p.add("Tasks", first(len(r.Tasks), "task"), nil, table{
		Head: []string{"Task", "Received by", "Input", "Iterations", "Wait", "Completion", "Bound alone", "GPUs"}, Labels: 2,
		Rows: each(r.Tasks[:min(len(r.Tasks), mostRows)], func(t balance.Task) []string {
			return []string{
				orUnknown(t.Name), t.ReceivedBy, quantity.FormatBytes(t.Input), quantity.Commas(t.Iterations),
				brief(t.Start - t.Arrival), brief(t.End - t.Arrival), brief(t.LowerBound), quantity.Commas(t.GPUsUsed),
			}
		}),
	})
	p.list("What this rests on", r.Notes)
	return p
}

func balancersOverview(pages []*page) []*page {
	runs := slices.DeleteFunc(slices.Clone(pages), func(p *page) bool { return p.balancer == nil })
	if len(runs) < 2 {
		return nil
	}
	names := each(runs, func(p *page) string { return p.Name })
	p := &page{Name: "Balancers", Kind: "Overview", Title: quantity.Plural(len(runs), "balancer run") + " side by side"}
	var notes []string
	for _, one := range runs {
		batch.AddOnce(&notes, one.balancer.Notes...)
	}
	p.list("What this rests on", notes)
	if slices.ContainsFunc(runs, func(other *page) bool { return !sameWork(other.balancer, runs[0].balancer) }) {
		p.Warnings = []string{"These runs did not have the same tasks, GPUs and seed, so their differences are not the balancers' alone."}
	}
	p.add("Time and traffic", "", draw(
		bars("Makespan", "", metricOf("makespan_s"), names,
			chart.BarSeries{Name: "simulated", Values: each(runs, func(p *page) float64 { return p.balancer.Makespan })},
			chart.BarSeries{Name: "lower bound", Values: each(runs, func(p *page) float64 { return p.balancer.LowerBound })}),
		bars("Data moved (GiB)", "", metric{format: number[float64]}, names,
			chart.BarSeries{Name: "to GPUs", Values: each(runs, func(p *page) float64 { return float64(p.balancer.HostToGPU) / (1 << 30) })},
			chart.BarSeries{Name: "over the network", Values: each(runs, func(p *page) float64 { return float64(p.balancer.Network) / (1 << 30) })})),
		table{Head: []string{"Run", "Scenario", "Makespan", "Over the bound", "Mean completion"}, Labels: 2, Rows: each(runs, func(p *page) []string {
			r := p.balancer
			return []string{p.Name, p.Title, brief(r.Makespan), signed(r.Makespan/r.LowerBound - 1), brief(r.MeanCompletion)}
		})})
	return []*page{p}
}

// sameWork goes by the tasks' bounds, which depend on their work and on the hardware, and on no balancer.
func sameWork(a, b *balance.Result) bool {
	return a.Seed == b.Seed && slices.EqualFunc(a.Tasks, b.Tasks, func(x, y balance.Task) bool {
		return x.Input == y.Input && x.Arrival == y.Arrival && x.LowerBound == y.LowerBound
	})
}
