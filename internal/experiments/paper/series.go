package paper

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/experiments/outdir"
	"dryrack.example/dryrack/internal/experiments/predict"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies"
)

const (
	batch       = 32
	gpusPerNode = 8
	// apart keeps each point's jobs from the next one's, in seconds.
	apart = 60 * 86400
)

// Series is one kind of job at several sizes. Each size has the cluster to itself.
type Series struct {
	Name    string          `json:"name"`
	Model   string          `json:"model"`
	Launch  perf.LaunchMode `json:"launch"`
	Sync    perf.Sync       `json:"sync"`
	Data    perf.Data       `json:"data"`
	Network string          `json:"network"`
	Epochs  int             `json:"epochs"`
	// Separate says that each node runs a job of its own.
	Separate bool `json:"separate_jobs"`
	// Scenario names the file with which dryrack run repeats the series.
	Scenario string  `json:"scenario"`
	Points   []Point `json:"points"`
}

// Point is one size. Its rate is over the whole time from submission to end, and its range is that of dryrack predict.
type Point struct {
	GPUs    int     `json:"gpus"`
	Seconds float64 `json:"seconds"`
	Rate    float64 `json:"images_per_s"`
	Low     float64 `json:"low"`
	High    float64 `json:"high"`
	// Efficiency is Rate over that of as many single GPUs, or of as many single nodes if the jobs are separate.
	Efficiency float64 `json:"efficiency"`
}

// run writes the series as a trace and a scenario, keeps those among files, and simulates them.
func (s *Series) run(ctx context.Context, prefix string, sizes []int, files outdir.Files) error {
	dir, err := os.MkdirTemp("", "dryrack-paper-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // scratch
	name, policy := prefix+"-"+strings.NewReplacer(", ", "-", " ", "-", "+", "-").Replace(strings.ToLower(s.Name)), "fcfs"
	if s.Launch == perf.Slurm || s.Launch == perf.SlurmSingularity {
		policy = "slurm"
	}
	s.Scenario = name + ".yaml"
	yaml := fmt.Sprintf("version: 1\ntrace: %s.csv\ncluster: {version: 1, preset: cnic-p100, network: %s}\npolicy: %s\nlaunch: %s\nsync: %s\ndata: %s\ncheckpoint: none\n",
		name, s.Network, policy, s.Launch, s.Sync, s.Data)
	cluster := models.Preset("cnic-p100")
	cluster.Network = models.NetworkPreset(s.Network)
	trace, err := s.jobs(cluster, sizes)
	if err != nil {
		return err
	}
	for file, text := range map[string]string{s.Scenario: yaml, name + ".csv": trace} {
		files[file], err = outdir.Text(text), errors.Join(err, os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600))
	}
	if err != nil {
		return err
	}
	loaded, err := scenario.Load(filepath.Join(dir, s.Scenario))
	if err != nil {
		return err
	}
	e, err := experiment.Prepare(loaded, policies.Builtin())
	if err != nil {
		return err
	}
	defer e.Close()
	if _, err := e.Run(ctx, experiment.Output{Folder: filepath.Join(dir, "run")}); err != nil {
		return err
	}
	return s.read(filepath.Join(dir, "run", "jobs.csv"))
}

// jobs returns the trace, and begins each point with the ends of its range as factors. A job's
// duration is its time alone and bare, to which the run adds the launch mode and the neighbours.
func (s *Series) jobs(cluster *models.Cluster, sizes []int) (string, error) {
	model, err := perf.Builtin().Find(s.Model)
	if err != nil {
		return "", err
	}
	trace := "job_id,submit,duration,gpus,exclusive,model,batch\n"
	for i, gpus := range sizes {
		each := gpus
		if s.Separate {
			each = gpusPerNode
		}
		predicted, err := predict.Speeds(cluster, perf.Job{Model: model, Batch: batch, Sync: s.Sync, Data: s.Data}, "", []int{each})
		if err != nil {
			return "", err
		}
		p, images := predicted.Points[0], model.Data.Samples
		for k := range gpus / each {
			trace += fmt.Sprintf("%d-%d,%d,%.3f,%d,yes,%s,%d\n", gpus, k+1, i*apart, p.StartUp+images/p.FirstEpoch+float64(s.Epochs-1)*images/p.Rate, each, s.Model, batch)
		}
		s.Points = append(s.Points, Point{GPUs: gpus, Rate: images * float64(s.Epochs*gpus/each), Low: p.Low / p.Rate, High: p.High / p.Rate})
	}
	return trace, nil
}

// read finishes each point from the end of its last job.
func (s *Series) read(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil {
		return err
	}
	for _, row := range rows[1:] {
		cell := func(column string) string { return row[slices.Index(rows[0], column)] }
		submit, _ := strconv.ParseFloat(cell("submit"), 64) // the run wrote numbers
		end, _ := strconv.ParseFloat(cell("end"), 64)
		if cell("state") != "COMPLETED" {
			return fmt.Errorf("job %s of %s ended as %s", cell("job_id"), s.Name, cell("state"))
		}
		p := &s.Points[int(submit)/apart]
		p.Seconds = max(p.Seconds, rounded(end-submit))
	}
	for i := range s.Points {
		p, first := &s.Points[i], &s.Points[0]
		p.Rate = rounded(p.Rate / p.Seconds)
		p.Low, p.High, p.Efficiency = rounded(p.Low*p.Rate), rounded(p.High*p.Rate), rounded(p.Rate/float64(p.GPUs)/(first.Rate/float64(first.GPUs)))
	}
	return nil
}

// rounded drops the digits in which processors differ.
func rounded(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 7, 64), 64) // it wrote a number
	return x
}

// At returns the point of so many GPUs.
func (s *Series) At(gpus int) Point {
	return s.Points[slices.IndexFunc(s.Points, func(p Point) bool { return p.GPUs == gpus })]
}
