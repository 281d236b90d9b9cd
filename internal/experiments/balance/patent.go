package balance

import (
	"context"
	"fmt"
	"io"

	"dryrack.example/dryrack/internal/csvout"
	"dryrack.example/dryrack/internal/experiments/chart"
	"dryrack.example/dryrack/internal/experiments/clusterfile"
	"dryrack.example/dryrack/internal/experiments/outdir"
	"dryrack.example/dryrack/internal/version"
	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/policies"
)

// Patent is the patent's method against both baselines, and against itself with each mechanism off.
type Patent struct {
	Seed      uint64     `json:"seed"`
	Scenarios []Scenario `json:"scenarios"`
	Notes     []string   `json:"notes"`

	figures outdir.Files
}

// Scenario is one workload under each balancer: locality, the Baselines, and then locality without each of the Mechanisms.
type Scenario struct {
	Name       string  `json:"name"`
	About      string  `json:"about"`
	LowerBound float64 `json:"lower_bound_s"`
	Runs       []Trial `json:"runs"`
}

// Trial is one run of a Scenario.
type Trial struct {
	Balancer       string  `json:"balancer"`
	Makespan       float64 `json:"makespan_s"`
	MeanCompletion float64 `json:"mean_completion_s"`
	HostToGPU      int64   `json:"host_to_gpu_bytes"`
	Network        int64   `json:"network_bytes"`
}

// Baselines returns the names of the balancers that locality is set against.
func Baselines() []string { return []string{"even", "gpu-state"} }

// Mechanisms returns the parameters that switch locality's mechanisms off.
func Mechanisms() []string {
	return []string{"spread", "split", "affinity", "learn", "reorder", "free", "cache"}
}

const ours = "The patent gives no workloads and no figures. These are ours, and simulated."

// Reproduce runs the patent's scenarios.
func Reproduce(ctx context.Context, seed uint64) (*Patent, error) {
	p := &Patent{Seed: seed, figures: outdir.Files{}, Notes: []string{
		patentNote, ours, "The baselines have the same GPUs, pipeline and cache as locality, and issue depth-first.",
		"Kernels are assumed to run at peak rates. Launch cost and copy latency are assumed too.",
	}}
	balancers := append([]string{"locality"}, Baselines()...)
	for _, m := range Mechanisms() {
		balancers = append(balancers, "locality:"+m+"=false")
	}
	for _, s := range scenarios() {
		row := Scenario{Name: s.name, About: s.about}
		for _, balancer := range balancers {
			r, err := s.run(ctx, balancer, seed)
			if err != nil {
				return nil, err
			}
			row.LowerBound, row.Runs = r.LowerBound, append(row.Runs, Trial{balancer, r.Makespan, r.MeanCompletion, r.HostToGPU, r.Network})
		}
		p.Scenarios = append(p.Scenarios, row)
		p.figures[s.name+".cluster.yaml"], p.figures[s.name+".task.yaml"] = outdir.Text(s.cluster), outdir.Text(s.tasks)
	}
	return p, p.sweep(ctx)
}

func (s patentCase) run(ctx context.Context, balancer string, seed uint64) (*Result, error) {
	root, err := yamlfile.Parse(yamlfile.Source{Name: s.name, Text: s.cluster})
	if err != nil {
		return nil, err
	}
	cluster, err := clusterfile.FromYAML(root, s.name)
	if err != nil {
		return nil, err
	}
	return run(ctx, yamlfile.Source{Name: s.name, Text: s.tasks}, Setup{Cluster: cluster, Balancer: balancer, Seed: seed, Until: 1})
}

// sweep draws the makespan on 8 P100 as the input outgrows their memory, and as the skew grows.
func (p *Patent) sweep(ctx context.Context) error {
	for _, s := range []struct {
		file, title, change string
		x                   chart.Axis
		values              []float64
		balancers           []string
	}{
		{
			"memory.svg", "An input that outgrows the 128 GiB of 8 P100", "input: %gGiB", chart.Axis{Label: "Input (GiB)"},
			[]float64{32, 64, 96, 124, 132, 160, 192, 256}, []string{"locality", "even", "locality:cache=false"},
		},
		{
			"skew.svg", "Skewed cost on 8 P100", "skew: %g", chart.Axis{Label: "Skew (deviation over mean of the cost of a block)"},
			[]float64{0, 0.3, 0.5, 1, 1.5, 2, 3, 4}, []string{"locality", "even"},
		},
	} {
		c := chart.Lines{Title: s.title, Note: figureNote, X: s.x, Y: chart.Axis{Label: "Makespan of 100 iterations (s)"}}
		bound := chart.Line{Name: "lower bound", Reference: true}
		for i, balancer := range s.balancers {
			line := chart.Line{Name: balancer}
			for _, x := range s.values {
				r, err := patentCase{s.file, "", clusterYAML("n1", "p100-pcie: 8"), taskYAML(fmt.Sprintf(s.change, x))}.run(ctx, balancer, p.Seed)
				if err != nil {
					return err
				}
				if line.Points = append(line.Points, chart.Point{X: x, Y: r.Makespan}); i == 0 {
					bound.Points = append(bound.Points, chart.Point{X: x, Y: r.LowerBound})
				}
			}
			c.Series = append(c.Series, line)
		}
		c.Series = append(c.Series, bound)
		p.figures[s.file] = c.Write
	}
	return nil
}

var (
	patentNote = policies.Balancers()[0].Note
	figureNote = ours + " " + patentNote
)

// Save writes the results, the figures and each scenario's input files to a folder.
func (p *Patent) Save(folder string) error {
	baselines := chart.Bars{Title: "locality against the baselines", Note: figureNote, Value: chart.Axis{Label: "Makespan over the lower bound", Log: true}}
	mechanisms := chart.Bars{
		Title: "What each mechanism is worth", Value: chart.Axis{Label: "Makespan with the mechanism off, over that with all on", Log: true},
		Note: "Changes of under 2% are left out. " + figureNote, Series: []chart.BarSeries{{}},
	}
	first := 1 + len(Baselines())
	for _, run := range p.Scenarios[0].Runs[:first] {
		baselines.Series = append(baselines.Series, chart.BarSeries{Name: run.Balancer})
	}
	for _, s := range p.Scenarios {
		baselines.Groups = append(baselines.Groups, s.Name)
		for i, run := range s.Runs[:first] {
			baselines.Series[i].Values = append(baselines.Series[i].Values, run.Makespan/s.LowerBound)
		}
	}
	for i, m := range Mechanisms() {
		for _, s := range p.Scenarios {
			if ratio := s.Runs[first+i].Makespan / s.Runs[0].Makespan; ratio > 1.02 || ratio < 0.98 {
				mechanisms.Groups, mechanisms.Series[0].Values = append(mechanisms.Groups, m+": "+s.Name), append(mechanisms.Series[0].Values, ratio)
			}
		}
	}
	p.figures["baselines.svg"], p.figures["mechanisms.svg"] = baselines.Write, mechanisms.Write
	p.figures["patent.json"], p.figures["patent.csv"] = outdir.JSON(p), p.writeCSV
	return p.figures.Save(folder, version.String())
}

func (p *Patent) writeCSV(to io.Writer) error {
	w := csvout.New(to, "scenario", "balancer", "makespan_s", "mean_completion_s", "lower_bound_s", "host_to_gpu_bytes", "network_bytes")
	for _, s := range p.Scenarios {
		for _, run := range s.Runs {
			w.Text(s.Name)
			w.Text(run.Balancer)
			for _, seconds := range []float64{run.Makespan, run.MeanCompletion, s.LowerBound} {
				w.Word(fmt.Sprintf("%.6f", seconds))
			}
			w.Word(fmt.Sprint(run.HostToGPU))
			w.Word(fmt.Sprint(run.Network))
			if err := w.End(); err != nil {
				return err
			}
		}
	}
	return w.Flush()
}
