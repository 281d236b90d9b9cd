package experiments

import (
	"context"
	"io"

	"dryrack.example/dryrack/experiments/internal/measure"
	"dryrack.example/dryrack/experiments/internal/outdir"
	"dryrack.example/dryrack/experiments/internal/runfiles"
	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/traces"
)

// progressStep spares a large run a call for every job.
const progressStep = 64

// Output says where a run's results go, beside the summary that it returns.
type Output struct {
	// Folder, if set, gets the run's files: all of them, or none if the run fails.
	Folder string
	// Progress, if set, is called with the number of jobs done so far.
	Progress func(done int)
}

// Run simulates the experiment.
func (e *Experiment) Run(ctx context.Context, out Output) (*results.Summary, error) {
	if out.Folder == "" {
		return e.simulate(ctx, out, nil)
	}
	folder, err := outdir.Begin(out.Folder, runFiles(), earlierRun(out.Folder))
	if err != nil {
		return nil, err
	}
	defer folder.Discard()
	files, err := runfiles.New(folder.Create, e.Cluster, e.Scenario.Record == "full")
	if err != nil {
		return nil, err
	}
	summary, err := e.simulate(ctx, out, files)
	if err == nil {
		err = files.Flush()
	}
	if err == nil {
		err = createJSON(folder, summaryFile, summary)
	}
	if err == nil {
		err = createJSON(folder, manifestFile, e.manifest(folder.Hashes()))
	}
	if err != nil {
		return nil, err
	}
	return summary, folder.Commit()
}

func (e *Experiment) simulate(ctx context.Context, out Output, files *runfiles.Writer) (*results.Summary, error) {
	s := &e.Scenario
	policy, _, err := policies.New(s.Policy, []policies.Entry{e.Policy})
	if err != nil {
		return nil, err
	}
	collector := measure.New(e.Cluster, e.Jobs, e.first, e.last)
	var seen oddities
	done := 0
	observer := sim.Observer{NodeChanged: collector.NodeChanged(), Done: func(o *sim.Outcome) error {
		collector.Add(o)
		seen.add(o, e.Cluster)
		if done++; out.Progress != nil && (done%progressStep == 0 || e.Jobs < 100*progressStep) {
			out.Progress(done)
		}
		if files == nil {
			return nil
		}
		return files.Add(o)
	}}
	if files != nil {
		files.Listen(&observer)
	}
	config := sim.Config{
		Cluster: e.Cluster, Policy: policy, PolicyName: e.Policy.Name, Placement: e.placement,
		Epoch: e.epoch, Seed: s.Seed, Observer: observer,
	}
	if err := sim.Run(ctx, config, e.jobs()); err != nil {
		return nil, err
	}
	summary := collector.Summary()
	_, summary.Oracle = policy.(sim.Oracle)
	if e.Trace != nil {
		summary.SkippedRecords = e.Trace.Records - e.Trace.ReplayableJobs
	}
	summary.Assumptions = e.assumptions(&summary, seen)
	return &summary, nil
}

func (e *Experiment) jobs() sim.Source { return e.limits.Supply(e.source(), e.Scenario.Seed) }

func (e *Experiment) manifest(files map[string]string) manifest {
	s := e.Scenario
	s.Trace = absolute(s.Trace)
	return manifest{formatVersion, programName, Version(), s, s.Seed, e.inputs, e.epoch, e.Notes, files}
}

func createJSON(folder *outdir.Folder, name string, value any) error {
	to, err := folder.Create(name)
	if err != nil {
		return err
	}
	return WriteJSON(to, value)
}

// WriteJobs writes a generated experiment's jobs as a native trace.
func (e *Experiment) WriteJobs(ctx context.Context, to io.Writer) error {
	return traces.WriteGenerated(to, &interruptible{ctx, e.jobs()})
}

// SaveJobs is WriteJobs to a file, whole or not at all. It replaces only a file that it wrote.
func (e *Experiment) SaveJobs(ctx context.Context, path string) error {
	return outdir.WriteFile(path, traces.IsGenerated, func(to io.Writer) error { return e.WriteJobs(ctx, to) })
}

type interruptible struct {
	ctx  context.Context
	jobs sim.Source
}

func (i *interruptible) Next() (*models.Job, error) {
	if err := i.ctx.Err(); err != nil {
		return nil, err
	}
	return i.jobs.Next()
}
