package experiment

import (
	"context"
	"strings"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/effects"
	"dryrack.example/dryrack/internal/experiments/feed"
	"dryrack.example/dryrack/internal/experiments/measure"
	"dryrack.example/dryrack/internal/experiments/outdir"
	"dryrack.example/dryrack/internal/experiments/runfiles"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/sim"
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
	return e.store(out.Folder, func(folder *runFolder) (*results.Summary, error) {
		jobs := e.jobs()
		jobs.Lent = true
		return e.summarise(ctx, jobs, folder, progress(out.Progress, e.Jobs))
	})
}

// runFolder is a run's folder while it is written.
type runFolder struct {
	*outdir.Folder
	files *runfiles.Writer
}

// store has run write into the folder at path, or with no path gives it nothing to write to.
func (e *Experiment) store(path string, run func(*runFolder) (*results.Summary, error)) (*results.Summary, error) {
	if path == "" {
		return run(nil)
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
	summary, err := run(&runFolder{folder, files})
	if err == nil {
		err = files.Flush()
	}
	if err == nil {
		err = folder.CreateJSON(summaryFile, summary)
	}
	if err == nil {
		err = folder.CreateJSON(manifestFile, e.manifest(folder.Hashes()))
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

// summarise runs the jobs, and shows each outcome to also. With a folder, it stores them there too.
func (e *Experiment) summarise(ctx context.Context, jobs *feed.Source, folder *runFolder, also func(*sim.Outcome)) (*results.Summary, error) {
	paced := e.effects.NewRun(ctx, e.Scenario.Seed)
	if paced != nil && folder != nil {
		if err := paced.Record(folder.Create); err != nil {
			return nil, err
		}
	}
	collector := measure.New(e.Cluster, e.Jobs, e.Window())
	if paced != nil {
		collector.Undisturbed = paced.Undisturbed
	}
	var seen oddities
	observer := sim.Observer{NodeChanged: collector.NodeChanged(), Done: func(o *sim.Outcome) error {
		collector.Add(o)
		seen.add(o, e.Cluster)
		if also(o); folder == nil {
			return nil
		}
		return folder.files.Add(o)
	}}
	if folder != nil {
		folder.files.Listen(&observer)
	}
	policy, err := e.simulate(ctx, jobs, e.Scenario.Seed, observer, paced)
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

// simulate runs the jobs under a new policy, which it returns. paced is e.effects.NewRun for that seed.
func (e *Experiment) simulate(ctx context.Context, jobs *feed.Source, seed uint64, observer sim.Observer, paced *effects.Run) (sim.Policy, error) {
	policy, err := e.newPolicy()
	if err != nil {
		return nil, err
	}
	var placement sim.Placement
	if !e.Policy.OwnPlacement { // a new one, as it may keep state and runs go side by side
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
