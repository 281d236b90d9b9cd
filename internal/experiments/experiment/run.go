package experiment

import (
	"context"
	"io"
	"strings"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/effects"
	"dryrack.example/dryrack/internal/experiments/feed"
	"dryrack.example/dryrack/internal/experiments/measure"
	"dryrack.example/dryrack/internal/experiments/outdir"
	"dryrack.example/dryrack/internal/experiments/runfiles"
	"dryrack.example/dryrack/internal/version"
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
	return e.store(out.Folder, func(folder *outdir.Folder, files *runfiles.Writer) (*results.Summary, error) {
		jobs := e.jobs()
		jobs.Lent = true
		return e.summariseInto(ctx, jobs, folder, files, progress(out.Progress, e.Jobs))
	})
}

// store has run write into the folder at path, or with no path gives it nothing to write to.
func (e *Experiment) store(path string, run func(*outdir.Folder, *runfiles.Writer) (*results.Summary, error)) (*results.Summary, error) {
	if path == "" {
		return run(nil, nil)
	}
	folder, err := outdir.Begin(path, runFiles(), earlierRun(path))
	if err != nil {
		return nil, err
	}
	defer folder.Discard()
	files, err := runfiles.New(folder.Create, e.Cluster, e.Scenario.Record == "full")
	if err != nil {
		return nil, err
	}
	summary, err := run(folder, files)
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

// progress returns a function to call for each of that many jobs.
func progress(report func(done int), jobs int) func(*sim.Outcome) {
	done := 0
	return func(*sim.Outcome) {
		if done++; report != nil && (done%progressStep == 0 || jobs < 100*progressStep) {
			report(done)
		}
	}
}

// summarise runs the jobs, and shows each outcome to the files, which may be nil, and to also.
func (e *Experiment) summarise(ctx context.Context, jobs *feed.Source, files *runfiles.Writer, also func(*sim.Outcome)) (*results.Summary, error) {
	return e.summariseInto(ctx, jobs, nil, files, also)
}

// summariseInto is summarise with a folder, which may be nil, for the files of the effects.
func (e *Experiment) summariseInto(ctx context.Context, jobs *feed.Source, folder *outdir.Folder, files *runfiles.Writer, also func(*sim.Outcome)) (*results.Summary, error) {
	paced := e.effects.NewRun(ctx, e.Scenario.Seed)
	if paced != nil && folder != nil {
		if err := paced.Record(folder.Create); err != nil {
			return nil, err
		}
	}
	collector := measure.New(e.Cluster, e.Jobs, measure.Window{First: e.first, Last: e.last, Since: e.since, Warm: e.warm})
	if paced != nil {
		collector.Undisturbed = paced.Undisturbed
	}
	var seen oddities
	observer := sim.Observer{NodeChanged: collector.NodeChanged(), Done: func(o *sim.Outcome) error {
		collector.Add(o)
		seen.add(o, e.Cluster)
		if also(o); files == nil {
			return nil
		}
		return files.Add(o)
	}}
	if files != nil {
		files.Listen(&observer)
	}
	policy, err := e.simulateWith(ctx, jobs, e.Scenario.Seed, observer, paced)
	if err != nil {
		return nil, err
	}
	summary := collector.Summary()
	if paced != nil {
		if err := paced.Finish(&summary); err != nil {
			return nil, err
		}
	}
	summary.Oracle = sim.IsOracle(policy)
	if e.Trace != nil {
		summary.SkippedRecords = e.Trace.SkippedRecords()
	}
	summary.NotModelled = e.notModelled()
	summary.Assumptions = e.assumptions(&summary, seen, jobs.Tally)
	if r, ok := policy.(policies.Reporter); ok {
		summary.Assumptions = append(summary.Assumptions, r.Report()...)
	}
	return &summary, nil
}

// simulate runs the jobs under a new policy, which it returns.
func (e *Experiment) simulate(ctx context.Context, jobs *feed.Source, seed uint64, observer sim.Observer) (sim.Policy, error) {
	return e.simulateWith(ctx, jobs, seed, observer, e.effects.NewRun(ctx, seed))
}

func (e *Experiment) simulateWith(ctx context.Context, jobs *feed.Source, seed uint64, observer sim.Observer, paced *effects.Run) (sim.Policy, error) {
	policy, err := e.newPolicy()
	if err != nil {
		return nil, err
	}
	placement := e.placement
	if placement != nil { // it may keep state, and runs go side by side
		placement, _ = policies.NewPlacement(e.Scenario.Placement)
	}
	if p, ok := policy.(interface{ CentreTimers(models.Time) }); ok && jobs.Foresees() {
		p.CentreTimers(jobs.From)
	}
	config := sim.Config{
		Cluster: e.Cluster, Policy: policy, PolicyName: e.Policy.Name, Placement: placement,
		Epoch: e.epoch, Seed: seed, Observer: observer, From: jobs.From, Timeout: e.Policy.Timeout,
	}
	if e.Policy.Forgets && observer.Noted == nil { // a note may name a job that has ended
		config.Reuse = jobs.Reuse()
	}
	if paced != nil {
		paced.Join(&config)
	}
	return policy, sim.Run(ctx, config, jobs)
}

func (e *Experiment) rules() feed.Rules {
	return feed.Rules{
		Cluster: e.Cluster, Site: e.Site, Limits: e.limits, Seed: e.Scenario.Seed, From: e.since,
		Holds: e.Scenario.Holds == "recorded", Preempts: e.preempts, Anonymized: e.Trace != nil && e.Trace.Anonymized,
		Amendments: e.amendments,
	}
}

func (e *Experiment) jobs() *feed.Source {
	// Reading the records costs time, and those of the other formats say no more than when a job started.
	if e.trace != nil && (e.since > 0 || e.Trace.Format == "native" || strings.HasPrefix(e.Trace.Format, "sacct")) {
		return e.rules().Records(e.trace.Records())
	}
	return e.rules().Jobs(e.source())
}

func (e *Experiment) manifest(files map[string]string) manifest {
	s := e.Scenario
	for _, path := range []*string{&s.Trace, &s.Shares, &s.Events, &s.Reservations} {
		*path = absolute(*path)
	}
	for _, field := range append(s.Effects.fields(), s.Research.fields()...) {
		if field.holdsPath() {
			*field.to = absolute(*field.to)
		}
	}
	if e.Site != nil {
		s.Cluster = absolute(s.Cluster)
	}
	return manifest{formatVersion, programName, version.String(), s, s.Seed, e.inputs, e.epoch, e.Clock().Dated, e.Notes, files}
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
	rules := e.rules()
	rules.Site = nil // the file holds requests, which a site shapes when they are replayed
	return traces.WriteGenerated(to, func() sim.Source { return &interruptible{ctx, rules.Jobs(e.source())} })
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
