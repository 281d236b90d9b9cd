package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dryrack.example/dryrack/cmd/internal/progress"
	"dryrack.example/dryrack/cmd/internal/show"
	"dryrack.example/dryrack/experiments"
	"dryrack.example/dryrack/policies"
)

func (a *app) runCommand() *cobra.Command {
	var out string
	var asJSON bool
	s := experiments.Scenario{Seed: experiments.DefaultSeed}
	long := "Simulate one scenario and print its summary. Flags override the scenario file, which may also be\n" +
		"the manifest.json of an earlier run. Without a trace, a week of jobs is generated.\n\nPolicies:"
	for _, entry := range a.policies {
		long += fmt.Sprintf("\n  %-14s%s", entry.Name, entry.Summary)
	}
	command := &cobra.Command{
		Use:   "run [SCENARIO.yaml]",
		Short: "Simulate one scenario",
		Long:  long,
		Example: `  dryrack run
  dryrack run --trace jobs.csv --out out/slurm
  dryrack run --trace jobs.csv --cluster 32x8 --policy easy --placement spread
  dryrack run --trace jobs.csv --policy slurm:bf_window=4320,bf_interval=60 --json
  dryrack run out/slurm/manifest.json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			flags := command.Flags()
			if err := checkGiven(flags); err != nil {
				return err
			}
			if flags.Changed("trace") && slices.ContainsFunc(generatorFlags(), flags.Changed) {
				return errors.New("--jobs, --days, --load and --users shape generated jobs: leave them out, or leave out --trace")
			}
			a.working = true
			if len(args) > 0 {
				if s, err = overridden(args[0], flags); err != nil {
					return err
				}
			}
			return a.with(s, func(ctx context.Context, e *experiments.Experiment) error { return a.run(ctx, e, out, asJSON) })
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&out, "out", "", "write the run's files to `FOLDER`")
	flags.BoolVar(&asJSON, "json", false, "print the summary as JSON")
	addScenarioFlags(flags, &s)
	return command
}

func addScenarioFlags(flags *pflag.FlagSet, s *experiments.Scenario) {
	flags.StringVar(&s.Trace, "trace", s.Trace, "the trace `FILE`, plain or compressed, or - for standard input")
	flags.StringVar(&s.Policy, "policy", s.Policy, "the `POLICY`, as NAME or NAME:key=value,... (default: slurm)")
	flags.StringVar(&s.Placement, "placement", s.Placement, "the `PLACEMENT`: "+strings.Join(policies.Placements(), ", ")+" (default: the first)")
	addWorkloadFlags(flags, s)
	flags.StringVar(&s.Record, "record", s.Record, "`LEVEL` full also stores each change of reason and reservation; totals does not (default: full up to 1,000 jobs)")
	addTraceFlags(flags, &s.Options)
}

// overridden returns the scenario at path with the given flags applied.
func overridden(path string, given *pflag.FlagSet) (experiments.Scenario, error) {
	s, err := experiments.LoadScenario(path)
	if err != nil {
		return s, err
	}
	if s.Trace != "" && slices.ContainsFunc(generatorFlags(), given.Changed) {
		return s, fmt.Errorf("%s names a trace, and --jobs, --days, --load and --users shape generated jobs: leave them out", path)
	}
	if given.Changed("cluster") {
		s.ClusterYAML = ""
	}
	if given.Changed("jobs") || given.Changed("days") {
		s.Generate.Jobs, s.Generate.Days = 0, 0
	}
	over := pflag.NewFlagSet("", pflag.ContinueOnError)
	addScenarioFlags(over, &s)
	given.Visit(func(f *pflag.Flag) {
		if over.Lookup(f.Name) != nil {
			err = errors.Join(err, over.Set(f.Name, f.Value.String()))
		}
	})
	return s, err
}

func (a *app) run(ctx context.Context, e *experiments.Experiment, out string, asJSON bool) error {
	bar := progress.Start(os.Stderr, e.Jobs, e.Policy.IfSlow)
	summary, err := e.Run(ctx, experiments.Output{Folder: out, Progress: bar.Set})
	bar.Stop()
	if err != nil {
		return err
	}
	if asJSON {
		warn(append(show.Warnings(summary), e.Notes...))
		return experiments.WriteJSON(os.Stdout, summary)
	}
	text := show.Run(e, summary)
	if out != "" {
		text += "\nThe run's files are in " + show.Printable(out) + "\n"
	}
	return a.print(text)
}
