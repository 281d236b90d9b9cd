package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/experiments/clusters"
	"dryrack.example/dryrack/internal/experiments/effects"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/internal/models/profile"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies"
)

// pacing is what an experiment knows of its jobs' speeds.
type pacing struct {
	// effects is nil if every job runs for its recorded time.
	effects  *effects.Settings
	work     training
	balancer policies.BalancerEntry
}

// prepareEffects settles what changes run times. If nothing does, e.effects stays nil and the run pays for none of it.
func (e *Experiment) prepareEffects() (err error) {
	x := &e.Scenario.Effects
	s := &effects.Settings{
		Cluster: e.Cluster, Checkpoint: time.Hour, RestartCost: e.Policy.RestartCost, Failures: effects.DefaultFailures(),
		Job: perf.Job{Launch: perf.SlurmSingularity}, Profiles: e.profilePacer, IsProfile: profile.Known, First: e.first, From: max(e.first, e.since, e.warm),
	}
	for _, step := range []func(*effects.Settings) error{e.readTraining, e.readEffects, e.readBalancer} {
		if err := step(s); err != nil {
			return err
		}
	}
	if e.noteUnused(s); s.Modelled|s.Plain == 0 && s.RestartCost == 0 && s.Balancer == nil {
		return nil
	}
	e.effects, s.Machine = s, perf.NewMachine(e.Cluster)
	if len(e.work.models) > 0 && s.Modelled.Has(effects.Network|effects.Storage) {
		if err := e.readRecordedOn(s); err != nil {
			return e.Scenario.Located("recorded_on", x.RecordedOn, err)
		}
		e.amendments = append(e.amendments, func(j *models.Job) {
			if t := j.Training; t != nil && t.Model != "" && j.GPUs > 0 && !profile.Known(t.Model) {
				j.GPUType, _ = s.GPUTypesFor(j)
			}
		})
	}
	if !s.Modelled.Has(effects.Storage) {
		return nil
	}
	return e.Scenario.Located("storage_faults", x.StorageFaults, s.ParseFaults(x.StorageFaults, func(text string) (models.Time, error) {
		t, err := e.moment("storage-faults", text)
		return t, cmp.Or(errors.Unwrap(err), err)
	}))
}

// readEffects reads which effects are on, and their figures. With no list, a figure switches its effect on.
func (e *Experiment) readEffects(s *effects.Settings) error {
	x := &e.Scenario.Effects
	length := func(flag string, to *time.Duration) func(string) error {
		return func(text string) (err error) {
			if *to = 0; strings.EqualFold(text, "none") {
				return nil
			} else if *to, err = quantity.Duration(text, time.Second); err != nil {
				return fmt.Errorf("--%s %q %w", flag, text, err)
			}
			return nil
		}
	}
	job := func(set func(text string)) func(string) error {
		return func(text string) error {
			set(strings.ToLower(text))
			check := s.Job
			check.Model = s.Catalog[0]
			_, err := check.Resolved()
			return err
		}
	}
	for _, field := range []struct {
		key, text string
		implies   effects.Set
		read      func(string) error
	}{
		{"launch", x.Launch, effects.Launch, job(func(text string) { s.Job.Launch = perf.LaunchMode(text) })},
		{"sync", x.Sync, 0, job(func(text string) { s.Job.Sync = perf.Sync(text) })},
		{"data", x.Data, 0, job(func(text string) { s.Job.Data = perf.Data(text) })},
		{"checkpoint", x.Checkpoint, 0, length("checkpoint", &s.Checkpoint)},
		{"restart_cost", x.RestartCost, 0, length("restart-cost", &s.RestartCost)},
		{"failures", x.Failures, effects.Failures, func(text string) (err error) { s.Failures, err = effects.ParseFailures(text); return err }},
		{"effects", x.On, 0, func(text string) (err error) { s.Plain, err = effects.ParseSet(text); return err }},
	} {
		if field.text == "" {
			continue
		}
		s.Plain |= field.implies
		if err := field.read(field.text); err != nil {
			return e.Scenario.Located(field.key, field.text, err)
		}
	}
	if s.Modelled = s.Plain; x.On == "" && e.work.modelled() {
		s.Modelled |= effects.All &^ effects.Failures
	}
	return nil
}

func (e *Experiment) readRecordedOn(s *effects.Settings) error {
	x := &e.Scenario.Effects
	if x.RecordedOn == "" {
		return nil
	}
	cluster, _, err := clusters.Load(x.RecordedOn)
	if err != nil {
		return fmt.Errorf("--recorded-on: %w", err)
	} else if cluster.Resources().GPUs == 0 {
		return fmt.Errorf("--recorded-on %s has no GPUs: name the cluster that the trace's jobs ran on", x.RecordedOn)
	}
	if source, err := yamlfile.Read(x.RecordedOn); err == nil {
		e.inputs = append(e.inputs, scenario.NewInput("recorded_on", x.RecordedOn, source.SHA256))
	}
	s.RecordedOn, s.Then = cluster, perf.NewMachine(cluster)
	return nil
}

func (e *Experiment) readBalancer(s *effects.Settings) (err error) {
	x := &e.Scenario.Effects
	if x.Balancer == "" {
		return nil
	}
	table := x.Balancers
	if table == nil {
		table = policies.Balancers()
	}
	if s.Balancer, e.balancer, err = policies.NewBalancer(x.Balancer, table); err != nil {
		return e.Scenario.Located("balancer", x.Balancer, err)
	}
	if s.BalancerName = e.balancer.Name; !e.work.tasks {
		s.Balancer = nil
	}
	s.Reference, _, err = policies.NewBalancer("even", policies.Balancers())
	return err
}

// noteUnused says which settings have nothing to act on.
func (e *Experiment) noteUnused(s *effects.Settings) {
	x, w := &e.Scenario.Effects, &e.work
	notes, trains := findings.Statements(e.Notes), len(w.models) > 0 && s.Modelled.Has(effects.Network|effects.Storage)
	notes.Add(s.Plain.Has(effects.Network|effects.Storage) && !w.modelled(),
		"No job names a model or a data set, so the network and the storage slow none: --models mixed gives them models.")
	notes.Add(w.profiled && !s.Modelled.Has(effects.Network|effects.Storage),
		"The jobs' speed profiles are not used, as neither the network nor the storage effect is on: every type of GPU is equally fast.")
	notes.Add(x.Balancer != "" && !w.tasks, "--balancer is ignored, as no job is an iterative task: --tasks default makes them so.")
	notes.Add(x.Models != "" && len(w.models) == 0 && w.mix != nil, "--models labels found no label that names a known model.")
	for _, unused := range []struct {
		flag, text string
		used       bool
		needs      string
	}{
		{"launch", x.Launch, s.Modelled.Has(effects.Launch), "the launch effect"},
		{"failures", x.Failures, s.Modelled.Has(effects.Failures), "the failures effect"},
		{"checkpoint", x.Checkpoint, s.Modelled.Has(effects.Failures) || trains && s.Modelled.Has(effects.Storage), "the failures effect, or the storage effect on jobs with a model"},
		{"storage-faults", x.StorageFaults, s.Modelled.Has(effects.Storage), "the storage effect, on jobs with a model or a data set"},
		{"recorded-on", x.RecordedOn, trains, "the network or storage effect, on jobs with a model"},
		{"sync", x.Sync, trains, "the network effect, on jobs with a model"},
		{"data", x.Data, trains, "the storage effect, on jobs with a model"},
	} {
		notes.Add(unused.text != "" && !unused.used, "--%s is ignored: it needs %s.", unused.flag, unused.needs)
	}
	e.Notes = notes
}

// SpeedsFollowCluster reports whether jobs with a model would take their recorded times on whatever cluster they are given.
// Faster hardware would then shorten none of them, and a few fast nodes would make all the others look slow.
func (e *Experiment) SpeedsFollowCluster() bool {
	return e.effects != nil && len(e.work.models) > 0 && e.effects.Modelled.Has(effects.Network|effects.Storage) && e.Scenario.RecordedOn == ""
}
