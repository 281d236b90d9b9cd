package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"dryrack.example/dryrack/cmd/internal/progress"
	"dryrack.example/dryrack/cmd/internal/show"
	"dryrack.example/dryrack/experiments"
)

func (a *app) runCommand() *cobra.Command {
	var out string
	var asJSON bool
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
	}
	command.Flags().StringVar(&out, "out", "", "write the run's files to `FOLDER`")
	command.Flags().BoolVar(&asJSON, "json", false, "print the summary as JSON")
	a.takeScenario(command, experiments.Prepare, nil, func(ctx context.Context, e *experiments.Experiment) error {
		bar := progress.Start(os.Stderr, e.Jobs, e.Policy.IfSlow)
		summary, err := e.Run(ctx, experiments.Output{Folder: out, Progress: bar.Set})
		if bar.Stop(); err != nil {
			return err
		}
		if asJSON {
			warn(append(show.Warnings(summary), show.InputNotes(e)...))
			return experiments.WriteJSON(os.Stdout, summary)
		}
		return a.print(show.Run(e, summary) + whereFiles(out))
	})
	return command
}

func whereFiles(out string) string {
	if out == "" {
		return ""
	}
	return "\nThe run's files are in " + show.Printable(out) + "\n"
}
