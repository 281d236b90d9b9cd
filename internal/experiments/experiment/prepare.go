// Package experiment prepares one scenario, and runs, validates, forecasts or explains it.
// A run is a pure function of its scenario, in one goroutine, so many can go side by side.
package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/experiments/slurmconf"
	"dryrack.example/dryrack/internal/experiments/survey"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/internal/traces/limits"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/traces"
	"dryrack.example/dryrack/traces/synth"
)

// smallRun is the most jobs for which every change of reason and reservation is recorded by default.
const smallRun = 1000

// Experiment is a scenario whose inputs have been read and checked. Close it after use.
type Experiment struct {
	// Scenario has its defaults filled in.
	Scenario scenario.Scenario
	Cluster  *models.Cluster
	// Site is nil unless the cluster was read from Slurm's files.
	Site   *slurmconf.Config
	Policy policies.Entry
	// Trace describes the trace. It is nil if the jobs are generated.
	Trace *traces.Info
	// Generated is nil unless they are.
	Generated *synth.Workload
	// Jobs is the number of jobs.
	Jobs int
	// Notes say what was skipped or ignored in the inputs.
	Notes []string

	provenance
	// shelf, if set, shares traces with other runs.
	shelf       *Shelf
	limits      limits.Model
	trace       *traces.Trace
	source      func() sim.Source
	first, last models.Time
	// since is when the policy takes over, and warm when the figures begin. Both may be 0.
	since, warm models.Time
	epoch       int64
	inputs      []findings.Input
	preempts    bool
	// amendments change each job before it is submitted.
	amendments []func(*models.Job)
	pacing
	// assumedCluster says that the scenario named none.
	assumedCluster bool
}

// Prepare reads and checks all that s needs. Its policy is looked up in table.
func Prepare(s scenario.Scenario, table []policies.Entry) (*Experiment, error) {
	return prepare(s, table, nil, false)
}

// PrepareLog is Prepare for Validate and Forecast, which need a trace with recorded starts.
// If s names no cluster, it is reconstructed from the trace's node lists where there are any.
func PrepareLog(s scenario.Scenario, table []policies.Entry) (*Experiment, error) {
	if s.Trace == "" {
		return nil, errors.New("a log with recorded starts is needed: name it with --trace")
	}
	if s.LoadScale != "" || s.Generate.Load != 0 {
		return nil, errors.New("the recorded starts do not hold at another load: leave out the load and its scale")
	}
	return prepare(s, table, nil, true)
}

func prepare(s scenario.Scenario, table []policies.Entry, shelf *Shelf, ofLog bool) (*Experiment, error) {
	e := &Experiment{Scenario: s, Notes: []string{}, shelf: shelf, inputs: s.Files(), assumedCluster: s.Cluster == ""}
	fromTrace := s.Cluster == "" || s.Cluster == survey.Name
	// What is quick to check comes before the trace, which may be long.
	for _, step := range []struct {
		needed bool
		do     func() error
	}{
		{true, func() error { return e.prepareChoices(table) }},
		{!fromTrace, e.prepareCluster},
		{s.Trace != "", e.prepareTrace},
		{s.Generate.Like != "", e.prepareOriginal},
		{fromTrace, func() error { return e.prepareDefaultCluster(ofLog) }},
		{s.Trace != "", e.fitTrace},
		{s.Trace == "", e.prepareGenerated},
		{true, e.prepareQuotas},
		{true, e.checkPartitions},
		{true, e.finishPreparing},
		{true, e.prepareHistory},
		{true, e.prepareWindow},
		{true, e.prepareEffects},
		{true, e.review},
		{true, func() error { return s.CheckUnchanged(e.inputs) }},
	} {
		if !step.needed {
			continue
		}
		if err := step.do(); err != nil {
			e.Close()
			return nil, err
		}
	}
	return e, nil
}

// Close releases the trace.
func (e *Experiment) Close() {
	e.shelf.release(e.trace)
	e.shelf.release(e.original)
}

func (e *Experiment) notef(format string, args ...any) {
	e.Notes = append(e.Notes, fmt.Sprintf(format, args...))
}

func (e *Experiment) prepareChoices(table []policies.Entry) error {
	s := &e.Scenario
	s.Policy = cmp.Or(s.Policy, scenario.SlurmPolicy)
	spec, _ := scenario.SplitPolicy(s.Policy)
	_, entry, err := policies.New(spec, table)
	if err == nil && entry.RunsCommand && !s.AllowExec {
		err = fmt.Errorf("the policy %q runs a command: if you trust it, pass --allow-exec", s.Policy)
	}
	if err != nil {
		return s.Located("policy", s.Policy, err)
	}
	e.Policy = entry
	if _, err = policies.NewPlacement(cmp.Or(s.Placement, policies.Placements()[0])); err != nil {
		return s.Located("placement", s.Placement, err)
	}
	if !entry.OwnPlacement {
		s.Placement = cmp.Or(s.Placement, policies.Placements()[0])
	} else if s.Placement != "" {
		e.notef("The placement %s is ignored: policy %s chooses nodes itself.", s.Placement, entry.Name)
		s.Placement = ""
	}
	if e.limits, err = limits.Parse(cmp.Or(s.TimeLimits, limits.Default)); err != nil {
		return s.Located("time_limits", s.TimeLimits, err)
	}
	if choices := []string{"full", "totals"}; s.Record != "" && !slices.Contains(choices, s.Record) {
		return s.Located("record", s.Record, suggest.Unknown("record level", s.Record, choices))
	}
	if choices := []string{"submitted", "recorded"}; s.Holds != "" && !slices.Contains(choices, s.Holds) {
		return s.Located("holds", s.Holds, suggest.Unknown("source of holds", s.Holds, choices))
	}
	return s.Check()
}

func (e *Experiment) newPolicy() (sim.Policy, error) {
	spec, _ := scenario.SplitPolicy(e.Scenario.Policy)
	policy, _, err := policies.New(spec, []policies.Entry{e.Policy})
	return policy, err
}

func (e *Experiment) finishPreparing() error {
	s := &e.Scenario
	if s.TimeLimits == "" {
		// Where users give limits, one who gave none gets what the site's Slurm gives.
		if s.TimeLimits = limits.Default; e.Site != nil && e.Trace != nil && e.Trace.StatesLimits {
			s.TimeLimits = limits.Partition
			e.limits, _ = limits.Parse(s.TimeLimits) // a name of its own
		}
	}
	if s.Record == "" {
		if s.Record = "totals"; e.Jobs <= smallRun {
			s.Record = "full"
		}
	}
	if e.Cluster.Pooled && e.Policy.WholeNodes {
		cpus := int(e.Cluster.Resources().CPUs / models.CPU)
		if cpus > models.MaxNodes {
			return fmt.Errorf("policy %s treats each processor of %s as a node, and the most nodes is %s: describe the real nodes in a YAML file",
				e.Policy.Name, e.Cluster.Name, quantity.Commas(models.MaxNodes))
		}
		e.Cluster = models.ProcessorNodes(cpus)
	}
	return nil
}

// prepareWindow settles when the policy takes over and when the figures begin.
func (e *Experiment) prepareWindow() (err error) {
	s := &e.Scenario
	switch {
	case s.Since != "" && (e.Trace == nil || !e.recordsStarts()):
		err = errors.New("--since takes the jobs before it from their recorded starts, and the trace has none: use --warm-up")
	case s.Since != "":
		e.since, err = e.moment("since", s.Since)
	case e.Trace != nil:
		e.since = e.Trace.LogBegin
	}
	if e.since <= e.first {
		e.since = 0
	}
	if err == nil && s.Since != "" && e.since > e.last {
		err = fmt.Errorf("--since %q is after the last submission, at %s: choose an earlier time", s.Since, e.Clock().Format(e.last))
	}
	if err != nil || s.WarmUp == "" {
		return s.Located("since", s.Since, err)
	}
	length, err := quantity.Duration(s.WarmUp, time.Second)
	if e.warm = max(e.since, e.first).Add(length); err == nil && e.warm > e.last {
		err = fmt.Errorf("leaves no job, as the last comes after %s: shorten it", quantity.Roughly(e.last.Sub(max(e.since, e.first)).Seconds()))
	}
	if err != nil {
		return s.Located("warm_up", s.WarmUp, fmt.Errorf("--warm-up %q %w", s.WarmUp, err))
	}
	return nil
}

// recordsStarts reports whether the trace says of any job when it started, or that it has not.
func (e *Experiment) recordsStarts() bool {
	return e.Trace.RecordedMeanWait != nil || e.Trace.Jobs > e.Trace.ReplayableJobs
}
