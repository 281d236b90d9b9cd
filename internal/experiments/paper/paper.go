// Package paper repeats the experiments of Lu, Hu, Wang, Liu and Wang on the model of their cluster, and goes past them.
// Our copy of the paper lacks its tables, so the figures are set against its claims.
package paper

import (
	"context"
	"fmt"
	"slices"

	"dryrack.example/dryrack/internal/experiments/outdir"
	"dryrack.example/dryrack/internal/models/perf"
)

// nearLinear is the share of linear speed-up under which scaling is said to break, and
// almostNone the most that a launch mode may cost. The paper gives no such figures.
const nearLinear, almostNone = 0.8, 0.02

// Result is all the experiments.
type Result struct {
	// OneNode and Distributed have a series for each launch mode, bare first.
	OneNode     []Series `json:"one_node"`
	Distributed []Series `json:"distributed"`
	Beyond      []Series `json:"beyond"`
	SmallFiles  []Series `json:"small_files"`
	Claims      []Claim  `json:"claims"`
	// Findings say where scaling breaks.
	Findings []string `json:"findings"`
	Notes    []string `json:"notes"`

	files outdir.Files
}

// Claim is one of the paper's, with what we find and what that rests on.
type Claim struct {
	Claim string `json:"claim"`
	Found string `json:"found"`
	Holds bool   `json:"holds"`
	Basis string `json:"basis"`
}

// Reproduce runs the experiments.
func Reproduce(ctx context.Context) (*Result, error) {
	r := &Result{files: outdir.Files{}}
	resnet := Series{Model: "resnet50", Launch: perf.SlurmSingularity, Sync: perf.AllReduce, Data: perf.Packed, Network: "fdr", Epochs: 90}
	like := func(name string, change func(*Series)) Series {
		s := resnet
		s.Name = name
		change(&s)
		return s
	}
	for _, mode := range []perf.LaunchMode{perf.Bare, perf.Slurm, perf.Singularity, perf.SlurmSingularity} {
		r.OneNode = append(r.OneNode, like(string(mode), func(s *Series) { s.Launch = mode }))
		r.Distributed = append(r.Distributed, like(string(mode), func(s *Series) { s.Launch, s.Sync = mode, perf.ParameterServers }))
	}
	r.Beyond = []Series{
		like("ResNet-50", func(*Series) {}),
		like("ResNet-50, servers", func(s *Series) { s.Sync = perf.ParameterServers }),
		like("ResNet-50, 10 GbE", func(s *Series) { s.Network = "10gbe" }),
		like("VGG-16", func(s *Series) { s.Model = "vgg16" }),
		like("VGG-16, 10 GbE", func(s *Series) { s.Model, s.Network = "vgg16", "10gbe" }),
	}
	r.SmallFiles = []Series{
		like("large files", func(s *Series) { s.Separate, s.Epochs = true, 1 }),
		like("small files", func(s *Series) { s.Separate, s.Epochs, s.Data = true, 1, perf.Files }),
	}
	for _, group := range []struct {
		name   string
		series []Series
		sizes  []int
	}{
		{"one-node", r.OneNode, []int{1, 2, 4, 8}},
		{"distributed", r.Distributed, []int{8, 16, 32, 64}},
		{"beyond", r.Beyond, []int{1, 2, 4, 8, 16, 32, 64, 128, 256, 384}},
		{"reading", r.SmallFiles, []int{8, 64, 128, 192, 256, 288, 320, 384}},
	} {
		for i := range group.series {
			if err := group.series[i].run(ctx, group.name, group.sizes, r.files); err != nil {
				return nil, err
			}
		}
	}
	r.judge()
	return r, nil
}

// judge sets the figures against the claims, and finds where scaling breaks.
func (r *Result) judge() {
	const fitted = "Predicted by a model fitted to other P100 and K80 systems. No speed of this cluster is known."
	const assumed = "This follows from assumed inputs, the cluster's launch figures, and is no evidence for the claim."
	one, many := r.OneNode[0].At(8), r.Distributed[len(r.Distributed)-1].At(64)
	r.Claims = []Claim{
		{"Near-linear speed-up from 1 to 8 GPUs", fmt.Sprintf("%.2f times, %.0f%% of linear", 8*one.Efficiency, 100*one.Efficiency), one.Efficiency >= nearLinear, fitted},
		{"Near-linear speed-up from 8 to 64 GPUs", fmt.Sprintf("%.2f times, %.0f%% of linear", 8*many.Efficiency, 100*many.Efficiency), many.Efficiency >= nearLinear, fitted},
	}
	for mode, name := range []string{1: "Slurm", 2: "Singularity", 3: "both together"} {
		loss := 0.0
		for _, group := range [][]Series{r.OneNode, r.Distributed} {
			for i, p := range group[mode].Points {
				loss = max(loss, 1-p.Rate/group[0].Points[i].Rate)
			}
		}
		if mode > 0 {
			r.Claims = append(r.Claims, Claim{"Almost no loss from " + name, fmt.Sprintf("at most %.2f%%", 100*loss), loss <= almostNone, assumed})
		}
	}
	for _, s := range slices.Concat(r.Beyond, r.SmallFiles) {
		name, size := s.Name, func(p Point) string { return fmt.Sprintf("%d GPUs", p.GPUs) }
		if s.Separate {
			name, size = "Every node reading "+s.Name, func(p Point) string { return fmt.Sprintf("%d nodes", p.GPUs/gpusPerNode) }
		}
		last := s.Points[len(s.Points)-1]
		verdict := fmt.Sprintf("stays above %.0f%% of linear", 100*nearLinear)
		if at := slices.IndexFunc(s.Points, func(p Point) bool { return p.Efficiency < nearLinear }); at >= 0 {
			verdict = fmt.Sprintf("first falls below %.0f%% of linear at %s", 100*nearLinear, size(s.Points[at]))
		}
		r.Findings = append(r.Findings, fmt.Sprintf("%s %s, and has %.0f%% at %s.", name, verdict, 100*last.Efficiency, size(last)))
	}
	r.Notes = []string{
		"Every figure is simulated, from jobs that train on ImageNet at batch 32 a GPU, alone on cnic-p100. Rates include the start-up and the first epoch's reading.",
		fmt.Sprintf("Our copy of the paper lacks its tables. We read \"near-linear\" as %.0f%% of linear or more, and \"almost no loss\" as %.0f%% or less.", 100*nearLinear, 100*almostNone),
		"The distributed jobs have a worker and a parameter server on each node. The others use all-reduce, unless they say servers.",
		"Only one measured system has more than 16 nodes, so the ranges beyond 128 GPUs are wide. The 10 GbE figures and all speeds of the storage are assumed, " +
			"so the knee for small files is where an assumed 40,000 opens a second run out.",
	}
}
