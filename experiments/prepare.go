package experiments

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dryrack.example/dryrack/experiments/internal/clusterfile"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/traces"
	"dryrack.example/dryrack/traces/limits"
	"dryrack.example/dryrack/traces/synth"
)

// smallRun is the most jobs for which every change of reason and reservation is recorded by default.
const smallRun = 1000

// Experiment is a scenario whose inputs have been read and checked. Close it after use.
type Experiment struct {
	// Scenario has its defaults filled in.
	Scenario Scenario
	Cluster  *models.Cluster
	Policy   policies.Entry
	// Trace describes the trace. It is nil if the jobs are generated.
	Trace *traces.Info
	// Jobs is the number of jobs.
	Jobs int
	// Notes say what was skipped or ignored in the inputs.
	Notes []string

	placement   sim.Placement
	limits      limits.Model
	trace       *traces.Trace
	source      func() sim.Source
	first, last models.Time
	epoch       int64
	inputs      []*input
}

// Prepare reads and checks all that s needs. Its policy is looked up in table.
func Prepare(s Scenario, table []policies.Entry) (*Experiment, error) {
	e := &Experiment{Scenario: s, Notes: []string{}, inputs: []*input{}}
	if s.source != nil {
		e.inputs = append(e.inputs, s.source)
	}
	// What is quick to check comes before the trace, which may be long.
	err := e.prepareChoices(table)
	if err == nil && s.Cluster != "" {
		err = e.prepareCluster()
	}
	if err == nil && s.Trace != "" {
		err = e.prepareTrace()
	}
	if err == nil && s.Cluster == "" {
		err = e.prepareDefaultCluster()
	}
	if err == nil && s.Trace == "" {
		err = e.prepareGenerated()
	}
	if err == nil {
		err = e.finishPreparing()
	}
	if err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

// Close releases the trace.
func (e *Experiment) Close() {
	if e.trace != nil {
		e.trace.Close()
	}
}

func (e *Experiment) notef(format string, args ...any) {
	e.Notes = append(e.Notes, fmt.Sprintf(format, args...))
}

func (e *Experiment) prepareChoices(table []policies.Entry) error {
	s := &e.Scenario
	s.Policy, s.TimeLimits = cmp.Or(s.Policy, "slurm"), cmp.Or(s.TimeLimits, limits.Default)
	policy, entry, err := policies.New(s.Policy, table)
	if err != nil {
		return s.located("policy", s.Policy, err)
	}
	_ = policy
	e.Policy = entry
	if e.placement, err = policies.NewPlacement(cmp.Or(s.Placement, policies.Placements()[0])); err != nil {
		return s.located("placement", s.Placement, err)
	}
	if !entry.OwnPlacement {
		s.Placement = cmp.Or(s.Placement, policies.Placements()[0])
	} else if e.placement = nil; s.Placement != "" {
		e.notef("The placement %s is ignored: policy %s chooses nodes itself.", s.Placement, entry.Name)
		s.Placement = ""
	}
	if e.limits, err = limits.Parse(s.TimeLimits); err != nil {
		return s.located("time_limits", s.TimeLimits, err)
	}
	if choices := []string{"full", "totals"}; s.Record != "" && !slices.Contains(choices, s.Record) {
		return s.located("record", s.Record, suggest.Unknown("record level", s.Record, choices))
	}
	return s.Check()
}

func (e *Experiment) prepareCluster() error {
	s := &e.Scenario
	cluster, source, err := loadCluster(s.Cluster, s.ClusterYAML)
	if err != nil {
		return s.located("cluster", s.Cluster, err)
	}
	if e.Cluster, s.ClusterYAML = cluster, source.Text; source.SHA256 != "" {
		e.inputs = append(e.inputs, newInput("cluster", s.Cluster, source.SHA256))
	}
	return nil
}

func (e *Experiment) prepareDefaultCluster() error {
	e.Scenario.Cluster = clusterfile.Default
	if e.Trace != nil && e.Trace.Processors > 0 {
		e.Scenario.Cluster = fmt.Sprintf("cpus:%d", e.Trace.Processors)
	} else if e.Trace != nil && e.Trace.Format == "swf" {
		e.notef("The trace does not state its machine, so the default cluster is used: pass --cluster cpus:N for its own.")
	}
	return e.prepareCluster()
}

func (e *Experiment) prepareTrace() (err error) {
	s := &e.Scenario
	if e.trace, err = traces.Load(s.Trace, s.Options); err != nil {
		if errors.Is(err, textfile.ErrMissing) {
			err = s.located("trace", s.Trace, err)
		}
		return err
	}
	info := &e.trace.Info
	if want := s.traceHash; want.value != "" && s.written["trace"].value == s.Trace && want.value != info.SHA256 {
		return fmt.Errorf("%s: %s has changed since that run: restore it, or name another with --trace", want.where, s.Trace)
	}
	for _, skip := range info.Skipped {
		e.Notes = append(e.Notes, skip.String())
	}
	if info.ReplayableJobs == 0 {
		return fmt.Errorf("%s has no job to replay: it needs a row with a run time and a size. %s", s.Trace, strings.Join(e.Notes, " "))
	}
	e.Notes = append(e.Notes, info.Notes...)
	e.Trace, e.Jobs, e.source, e.epoch = info, info.ReplayableJobs, e.trace.Jobs, info.Epoch
	e.first, e.last = e.trace.Span()
	e.inputs = append(e.inputs, newInput("trace", s.Trace, info.SHA256))
	s.Generate = synth.Options{}
	return nil
}

func (e *Experiment) prepareGenerated() error {
	s := &e.Scenario
	workload, err := synth.New(e.Cluster, s.Generate, s.Seed)
	if err != nil {
		return err
	}
	if s.Options != (traces.Options{}) {
		e.notef("The options for reading a trace are ignored: the jobs are generated.")
		s.Options = traces.Options{}
	}
	s.Generate = s.Generate.WithDefaults()
	e.Jobs, e.source, e.last = workload.Count, workload.Jobs, models.Time(workload.Span)
	return nil
}

func (e *Experiment) finishPreparing() error {
	if s := &e.Scenario; s.Record == "" {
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
