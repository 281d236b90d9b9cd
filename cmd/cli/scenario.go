package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/traces/synth"
)

// takeScenario makes command run do on a scenario from its flags and an optional file. The flags named in without are hidden from it.
func (a *app) takeScenario(command *cobra.Command, without []string, do func(scenario.Scenario) error) {
	s := scenario.Scenario{Seed: scenario.DefaultSeed}
	flags, all := command.Flags(), pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags, all.SortFlags = false, false
	addScenarioFlags(all, &s)
	all.VisitAll(func(f *pflag.Flag) {
		if !slices.Contains(without, f.Name) {
			flags.AddFlag(f)
		}
	})
	command.Args = cobra.MaximumNArgs(1)
	command.RunE = func(_ *cobra.Command, args []string) (err error) {
		if err := checkGiven(flags); err != nil {
			return err
		}
		switch generates := flags.Lookup("jobs") != nil; {
		case flags.Changed("trace") && slices.ContainsFunc(generatorFlags(), flags.Changed):
			return errors.New("--jobs, --days, --users and --like shape generated jobs: leave them out, or leave out --trace")
		case !generates && !flags.Changed("trace") && len(args) == 0:
			return errors.New("a log with recorded starts is needed: name it with --trace")
		}
		a.working = true
		if len(args) > 0 {
			if s, err = overridden(args[0], flags); err != nil {
				return err
			}
		}
		s.Balancers = a.balancers
		s.AllowExec = s.AllowExec || flags.Changed("policy")
		return do(s)
	}
}

// preparer is experiment.Prepare or experiment.PrepareLog.
type preparer func(scenario.Scenario, []policies.Entry) (*experiment.Experiment, error)

// takeExperiment is takeScenario for a command that works on the one prepared scenario.
func (a *app) takeExperiment(command *cobra.Command, prepare preparer, without []string, do func(context.Context, *experiment.Experiment) error) {
	a.takeScenario(command, without, func(s scenario.Scenario) error {
		e, err := prepare(s, a.policies)
		if err != nil {
			return err
		}
		defer e.Close()
		return interruptibly(func(ctx context.Context) error { return do(ctx, e) })
	})
}

// takeBase is takeScenario for a command that runs many variants of the scenario, and stores none as a run.
func (a *app) takeBase(command *cobra.Command, without []string, do func(context.Context, scenario.Scenario) error) {
	a.takeScenario(command, append(without, "record"), func(s scenario.Scenario) error {
		return interruptibly(func(ctx context.Context) error { return do(ctx, s) })
	})
}

func addScenarioFlags(flags *pflag.FlagSet, s *scenario.Scenario) {
	flags.StringVar(&s.Trace, "trace", s.Trace, "the trace `FILE`, plain or compressed, or - for standard input")
	flags.StringVar(&s.Policy, "policy", s.Policy, "the `POLICY`, as NAME or NAME:key=value,... (default: slurm)")
	flags.StringVar(&s.Placement, "placement", s.Placement, "the `PLACEMENT`: "+strings.Join(policies.Placements(), ", ")+" (default: the first)")
	addWorkloadFlags(flags, s)
	flags.StringArrayVar(&s.Set, "set", s.Set, "change a slurm.conf by a `LINE` such as bf_window=4320 or 'PartitionName=gpu MaxTime=2-0' (repeatable)")
	flags.StringVar(&s.Events, "events", s.Events, "take node outages from a `FILE` of sacctmgr show event")
	flags.StringVar(&s.Reservations, "reservations", s.Reservations, "take advance reservations from a `FILE` of sacctmgr or scontrol show reservation")
	flags.StringVar(&s.Shares, "sshare", s.Shares, "start fair-share from a `FILE` of sshare's output")
	flags.StringVar(&s.Since, "since", s.Since, "take the jobs that started before `TIME` from the log (default: where the log becomes complete)")
	flags.StringVar(&s.WarmUp, "warm-up", s.WarmUp, "leave the jobs of the first `DURATION` out of the figures")
	flags.StringVar(&s.Holds, "holds", s.Holds, "the `SOURCE` of holds: submitted (default), or recorded to keep each job until its Eligible time")
	flags.StringVar(&s.Record, "record", s.Record, "`LEVEL` full also stores each change of reason and reservation; totals does not (default: full up to 1,000 jobs)")
	addEffectFlags(flags, &s.Effects)
	addQuotaFlags(flags, s)
	flags.BoolVar(&s.AllowExec, "allow-exec", s.AllowExec, "let a scenario file's policy run a command")
	addTraceFlags(flags, &s.Options)
}

// overridden returns the scenario at path with the given flags applied. Overrides of a site add to the file's.
func overridden(path string, given *pflag.FlagSet) (scenario.Scenario, error) {
	s, err := scenario.Load(path)
	if err != nil {
		return s, err
	}
	if s.Trace != "" && slices.ContainsFunc(generatorFlags(), given.Changed) {
		return s, fmt.Errorf("%s names a trace, and --jobs, --days, --users and --like shape generated jobs: leave them out", path)
	}
	if given.Changed("trace") { // the file's load was for generated jobs, unless it had a trace too
		s.Generate = synth.Options{Load: map[bool]float64{true: s.Generate.Load}[s.Trace != ""]}
	}
	if given.Changed("load") && s.Trace != "" {
		s.LoadScale = ""
	}
	if given.Changed("load-scale") && s.Trace != "" {
		s.Generate.Load = 0
	}
	if given.Changed("cluster") {
		s.ClusterYAML = ""
	}
	if both := s.Generate.Jobs > 0 && s.Generate.Days > 0; !both && (given.Changed("jobs") || given.Changed("days")) {
		s.Generate.Jobs, s.Generate.Days = 0, 0
	}
	over := pflag.NewFlagSet("", pflag.ContinueOnError)
	addScenarioFlags(over, &s)
	given.Visit(func(f *pflag.Flag) {
		if list, ok := f.Value.(pflag.SliceValue); ok && f.Name == "set" {
			s.Set = append(s.Set, list.GetSlice()...)
		} else if over.Lookup(f.Name) != nil {
			err = errors.Join(err, over.Set(f.Name, f.Value.String()))
		}
	})
	return s, err
}
