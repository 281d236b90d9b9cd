// Package calibrate turns a real machine, or the saved output of tools that ran on one, into a cluster's YAML, and
// a real training job into a model's. It only reads a GPU's settings.
package calibrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/describe"
	"dryrack.example/dryrack/internal/experiments/calibrate/internal/evidence"
	"dryrack.example/dryrack/internal/experiments/calibrate/internal/probe"
	"dryrack.example/dryrack/internal/experiments/calibrate/internal/samples"
	"dryrack.example/dryrack/internal/experiments/calibrate/internal/tools"
	"dryrack.example/dryrack/internal/experiments/outdir"
	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
)

// Options says what to calibrate. With neither From nor Command, this machine's GPUs are probed.
type Options struct {
	// From lists saved files, which may be earlier samples.
	From []string
	// Out is the YAML file, or empty for none. Raw samples go beside it.
	Out string
	// Nodes and GPUs, which is for each node, resize the cluster. GPUType is for files that name no GPU.
	Nodes, GPUs int
	GPUType     string

	// Child is a command that calls Serve.
	Child []string
	// Duration is roughly how long one GPU's probes take, or when Command is ended. Zero is a minute, or never.
	Duration time.Duration
	// Timeout is how long the driver may stay silent. Zero is 45 seconds.
	Timeout time.Duration
	// Force takes GPUs that are in use, and NoLoad runs nothing on any.
	Force, NoLoad bool
	Progress      func(step string)

	// Name makes the result a model of that name, from the job in Command or in From.
	Name    string
	Command []string
	// Stdout gets the job's standard output, and Speed finds its samples a second there, as its first group.
	Stdout io.Writer
	Speed  *regexp.Regexp
	// Model is the built-in one that the job is like.
	Model     string
	Batch     int
	Precision perf.Precision
}

// Result is what a calibration found, and where it went.
type Result struct {
	Out     string `json:"out,omitempty"`
	Samples string `json:"samples,omitempty"`
	*describe.Report
}

// Serve is the child process that makes the driver's calls.
func Serve() error { return probe.Serve() }

// Run calibrates. If it fails, it leaves an earlier YAML as it was.
func Run(ctx context.Context, o Options) (*Result, error) {
	gpu, err := o.check()
	if err != nil {
		return nil, err
	}
	result := &Result{Out: o.Out}
	if info, err := os.Stat(o.Out); o.Out != "" && len(o.From) == 0 && (err != nil || info.Mode().IsRegular()) {
		result.Samples = strings.TrimSuffix(o.Out, filepath.Ext(o.Out)) + ".samples.json"
	}
	// A minute of probes, or hours of a job, must not end in a file that cannot be written.
	if err := errors.Join(writable(result.Out), writable(result.Samples)); err != nil {
		return nil, err
	}
	e := &evidence.Evidence{}
	for _, path := range o.From {
		if err := tools.Read(e, path); err != nil {
			return nil, err
		}
	}
	var raw *samples.File
	if len(o.From) == 0 {
		if raw, err = o.sample(ctx); err != nil {
			return nil, err
		}
		e.AddSamples(raw)
	}
	if o.Name != "" {
		result.Report, err = describe.Model(e, describe.Training{Name: o.Name, Like: o.Model, Batch: o.Batch, Precision: o.Precision, GPU: gpu})
	} else {
		result.Report, err = describe.Cluster(ctx, e, describe.Shape{Nodes: o.Nodes, GPUs: o.GPUs, GPU: gpu})
	}
	if err == nil && result.Samples != "" {
		err = outdir.WriteFile(result.Samples, ours, raw.Write)
	}
	if err == nil && o.Out != "" {
		err = outdir.WriteFile(o.Out, ours, func(w io.Writer) error {
			_, err := io.WriteString(w, result.YAML)
			return err
		})
	}
	return result, err
}

func (o *Options) check() (gpu evidence.Product, err error) {
	if o.Model != "" {
		if _, err := perf.Builtin().Find(o.Model); err != nil {
			return gpu, fmt.Errorf("%w; leave out --model for any other", err)
		}
	}
	if o.Precision != "" && o.Precision != perf.FP32 && o.Precision != perf.Mixed {
		return gpu, suggest.Unknown("precision", string(o.Precision), []string{string(perf.FP32), string(perf.Mixed)})
	}
	var presets []string
	for _, t := range models.GPUTypes() {
		presets = append(presets, t.Name)
	}
	// Any name is allowed, but not a slip for a preset's. A known chip on another board, as h100-pcie, is no slip.
	gpu = evidence.Identify(o.GPUType, 0)
	known := gpu.Preset != "" && (gpu.Name == gpu.Preset || regexp.MustCompile(`-(pcie|nvl)\b|^(a800|h800|gh200|v100s)\b`).MatchString(gpu.Name))
	if o.GPUType != "" && !known && (gpu.Name == "" || suggest.Hint(gpu.Name, presets) != "") {
		return gpu, suggest.Unknown("GPU type", o.GPUType, presets)
	}
	return gpu, nil
}

func (o *Options) sample(ctx context.Context) (*samples.File, error) {
	p := probe.Options{Child: o.Child, Duration: time.Minute, Timeout: cmp.Or(o.Timeout, 45*time.Second), Force: o.Force, ReadOnly: o.NoLoad, Progress: o.Progress}
	if len(p.Child) == 0 {
		return nil, errors.New("the GPUs cannot be read without a Child command that calls Serve")
	} else if p.Progress == nil {
		p.Progress = func(string) {}
	}
	if len(o.Command) > 0 {
		p.Duration /= 4 // only the idle readings depend on it
		return p.Watch(ctx, probe.Job{Command: o.Command, Stdout: cmp.Or(o.Stdout, io.Discard), Stderr: os.Stderr, Speed: o.Speed, Limit: o.Duration})
	}
	if o.Duration > 0 {
		p.Duration = o.Duration
	}
	return p.Measure(ctx)
}

// ours reports whether a file is one that a calibration wrote.
func ours(path string) bool {
	f, err := textfile.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	head, _ := f.Peek(64) // a shorter file is not ours
	return strings.HasPrefix(string(head), describe.Marker) || tools.IsSamples(string(head))
}

// writable goes through the writing of a file, and stops short of its content.
func writable(path string) error {
	if info, err := os.Stat(path); path == "" || err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil
	} else if err == nil && info.IsDir() {
		return fmt.Errorf("--out %s is a folder: name a file, such as %s", path, filepath.Join(path, "mine.yaml"))
	}
	trial := errors.New("only a trial")
	if err := outdir.WriteFile(path, ours, func(io.Writer) error { return trial }); !errors.Is(err, trial) {
		return err
	}
	return nil
}
