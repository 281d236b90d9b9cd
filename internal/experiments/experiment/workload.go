package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dryrack.example/dryrack/internal/experiments/clusters"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces"
	"dryrack.example/dryrack/traces/synth"
)

// provenance is what an experiment knows of its jobs beyond their trace's description.
type provenance struct {
	// original is the trace that generated jobs imitate, until they are planned.
	original *traces.Trace
	// about is what the summary must say of how the jobs were read or made.
	about []string
}

// loadTrace reads the trace that the scenario names under key, and takes its notes.
func (e *Experiment) loadTrace(key, path string) (*traces.Trace, error) {
	s := &e.Scenario
	if s.Generate.Load != 0 && key == "trace" && s.LoadScale != "" {
		return nil, errors.New("a load and a load scale are both given: keep one")
	}
	trace, err := e.shelf.load(path, s.Options, key == "trace" && s.Generate.Load != 0)
	switch {
	case errors.Is(err, textfile.ErrMissing):
		return nil, s.Located(key, path, err)
	case err != nil && clusters.IsNodeList(path):
		return nil, s.Located(key, path, fmt.Errorf("%s is a list of nodes, not a trace: write --cluster %[1]s", path))
	case err != nil:
		return nil, err
	}
	info := &trace.Info
	for _, skip := range info.Skipped {
		e.Notes = append(e.Notes, skip.String())
	}
	if info.Jobs == 0 {
		e.shelf.release(trace)
		return nil, fmt.Errorf("%s has no job to replay: it needs a row with a run time and a size. %s", path, strings.Join(e.Notes, " "))
	}
	// The guesses are among the assumptions.
	e.Notes = append(e.Notes, info.Notes[len(info.Guesses):]...)
	e.inputs = append(e.inputs, scenario.NewInput(key, path, info.SHA256))
	if s.JobTable = scenario.Absolute(s.JobTable); s.JobTable != "" {
		e.inputs = append(e.inputs, scenario.NewInput("job-table", s.JobTable, info.JobTableSHA256))
	}
	return trace, nil
}

func (e *Experiment) prepareTrace() (err error) {
	if e.Scenario.Generate.Like != "" {
		return errors.New("a trace to replay and one to imitate are both given: keep one")
	}
	if e.trace, err = e.loadTrace("trace", e.Scenario.Trace); err != nil {
		return err
	}
	e.Trace, e.Jobs, e.source, e.epoch = &e.trace.Info, e.trace.Info.Jobs, e.trace.Jobs, e.trace.Info.Epoch
	return nil
}

func (e *Experiment) prepareOriginal() (err error) {
	e.original, err = e.loadTrace("like", e.Scenario.Generate.Like)
	return err
}

// described returns the description of the trace that is replayed or imitated, or nil.
func (e *Experiment) described() *traces.Info {
	if e.original != nil {
		return &e.original.Info
	}
	return e.Trace
}

// hasOwnNodes reports whether the trace's jobs ask for CPUs, memory and GPU types that fit only its own cluster's nodes.
func hasOwnNodes(info *traces.Info) bool {
	return info != nil && info.ProcessorSeconds > 0 && slices.Contains([]string{"helios", "helios-lucid", "acme", "pai-task", "pai-sim", "openb-pods", "alibaba-dlrm"}, info.Format)
}

// fitTrace adapts the trace to the cluster.
func (e *Experiment) fitTrace() error {
	s := &e.Scenario
	if s.Generate.Load != 0 {
		if err := s.Generate.Check(); err != nil {
			return err
		}
		own := e.offeredLoad()
		if own == 0 {
			return fmt.Errorf("the load of %s cannot be scaled: its jobs all come at once, or need nothing that %s counts; --like can spread them", s.Trace, e.Cluster.Name)
		}
		s.LoadScale = strconv.FormatFloat(s.Generate.Load/own, 'g', 6, 64)
		if err := e.trace.ScaleLoad(s.LoadScale); err != nil {
			return err
		}
	}
	s.Generate = synth.Options{}
	e.first, e.last = e.trace.Span()
	e.takeAbout(e.Trace)
	if own := e.offeredLoad(); s.LoadScale != "" && own > 0 {
		e.about = append(e.about, fmt.Sprintf("So the trace offers this cluster a load of %.3g.", own))
	}
	return nil
}

// offeredLoad is the trace's work over what the cluster could do between its first and its last submission, or 0.
func (e *Experiment) offeredLoad() float64 {
	has, span := e.Cluster.Counted(e.Cluster.Resources()), e.Trace.LastSubmitSeconds-e.Trace.FirstSubmitSeconds
	switch {
	case span > 0 && has.GPUs > 0 && e.Trace.GPUSeconds > 0:
		return e.Trace.GPUSeconds / span / has.GPUs.Float()
	case span > 0 && has.CPUs > 0:
		return e.Trace.ProcessorSeconds / span / has.CPUs.Float()
	}
	return 0
}

// takeAbout keeps what the summary must say of a trace, and frees its jobs from GPU types on a cluster that has only a size.
func (e *Experiment) takeAbout(info *traces.Info) {
	e.about = slices.Concat(e.about, info.Guesses, info.Changes)
	if info.Modelled {
		e.about = append(e.about, "The trace has no run times: they come from speeds fitted to its paper's measurements, on its paper's GPUs.")
	}
	if c := e.Cluster; hasOwnNodes(info) && c.IgnoreCPUs && c.IgnoreMemory && len(c.GPUTypes()) == 1 {
		e.about = append(e.about, "Only GPUs limit jobs on this cluster: the CPUs, memory and GPU types that the trace asks for are ignored. Its own node list or a YAML cluster counts them.")
		if info.Format == "openb-pods" {
			e.amendments = append(e.amendments, func(j *models.Job) { j.GPUType = "" })
		}
	}
}

func (e *Experiment) prepareGenerated() error {
	s := &e.Scenario
	if e.original != nil {
		return e.prepareLike()
	}
	workload, err := synth.New(e.Cluster, s.Generate, s.Seed)
	if err != nil {
		return err
	}
	if s.Options != (traces.Options{}) {
		e.notef("The options for reading a trace are ignored: the jobs are generated.")
		s.Options = traces.Options{}
	}
	s.Generate, e.about = s.Generate.WithDefaults(), append(e.about, "The jobs are generated, with assumed sizes, run times and rhythm; none was recorded.")
	e.Generated, e.Jobs, e.source, e.last = workload, workload.Count, workload.Jobs, models.Time(workload.Span)
	return nil
}

func (e *Experiment) prepareLike() error {
	s := &e.Scenario
	workload, err := synth.Like(replayable{e.original.Records()}, e.original.Info.Epoch, e.Cluster, s.Generate, s.Seed)
	if err != nil {
		return fmt.Errorf("%s: %w", s.Generate.Like, err)
	}
	if resolved := (synth.Options{Load: workload.Load}); resolved.Check() == nil {
		s.Generate.Load = resolved.Load
	}
	s.Generate.Like = scenario.Absolute(s.Generate.Like)
	e.Generated, e.Jobs, e.source, e.last = workload, workload.Count, workload.Jobs, models.Time(workload.Span)
	e.about = append(e.about, imitation(workload)...)
	e.takeAbout(&e.original.Info)
	return nil
}

// imitation says what a workload kept of the trace that it imitates, and how close it comes.
func imitation(w *synth.Workload) []string {
	like, list := w.Likeness, findings.Statements{}
	if like == nil {
		return nil
	}
	arrivals := fmt.Sprintf("The gaps between them are the trace's, scaled from a load of %.3g to %.3g, with %s rhythm", like.SourceLoad, w.Load,
		cmp.Or(map[string]string{"none": "no"}[like.Rhythm], "its "+like.Rhythm))
	if like.SourceLoad == 0 {
		arrivals = fmt.Sprintf("The trace's jobs all come at once, so Poisson arrivals at a load of %.3g are assumed", w.Load)
	}
	list.Add(true, "The jobs are generated: copies of a trace's %s, drawn %d in a row, with their users, sizes, run times and limits. %s. Dependencies, endings and slow trends are not kept.",
		someJobs(like.SourceJobs), like.Block, arrivals)
	list.Add(true, "The cumulative distributions differ from the trace's by at most %.1f points for sizes and %.1f for run times, and a job's mean work is %.2f times the trace's.",
		100*like.SizeDistance, 100*like.RunTimeDistance, like.WorkRatio)
	list.Add(like.Stretch != 1, "Run times and limits are multiplied by %.3g, to give that load with that many jobs in that many days.", like.Stretch)
	list.Add(like.TooLarge > 0, "Left out: %s too large for the cluster.", quantity.Plural(like.TooLarge, "job"))
	return list
}

// replayable yields the jobs that have a whole run.
type replayable struct{ records *traces.Records }

func (r replayable) Next() (*models.Job, error) {
	for {
		if j, rec, err := r.records.Next(); err != nil || rec.Replayable {
			return j, err
		}
	}
}

// AboutWorkload says how the jobs were made, or what was guessed and changed in reading them.
func (e *Experiment) AboutWorkload() []string { return e.about }
