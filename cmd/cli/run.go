package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"dryrack.example/dryrack/cmd/internal/progress"
	"dryrack.example/dryrack/cmd/internal/show"
	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/experiments/report"
)

func (a *app) runCommand() *cobra.Command {
	var out string
	var asJSON, chart bool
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
  dryrack run out/slurm/manifest.json
  dryrack run examples/backfill.yaml --chart`,
	}
	command.Flags().StringVar(&out, "out", "", "write the run's files to `FOLDER`")
	command.Flags().BoolVar(&asJSON, "json", false, "print the summary as JSON")
	command.Flags().BoolVar(&chart, "chart", false, "also draw the schedule, job by job for up to 52 jobs")
	command.MarkFlagsMutuallyExclusive("json", "chart")
	a.takeExperiment(command, experiment.Prepare, nil, func(ctx context.Context, e *experiment.Experiment) (err error) {
		folder := out
		if chart && out == "" { // the chart is drawn from a run's files
			if folder, err = os.MkdirTemp("", "dryrack-chart-"); err != nil {
				return err
			}
			defer os.RemoveAll(folder) //nolint:errcheck // scratch
		}
		bar := progress.Start(os.Stderr, e.Jobs, e.Policy.IfSlow)
		summary, err := e.Run(ctx, experiment.Output{Folder: folder, Progress: bar.Set})
		if bar.Stop(); err != nil {
			return err
		}
		if asJSON {
			warn(append(show.Warnings(summary), show.InputNotes(e)...))
			return printJSON(summary)
		}
		text := show.Run(e, summary)
		if chart {
			drawn, err := report.Chart(folder, chartWidth())
			if err != nil {
				return err
			}
			text += "\n" + drawn
		}
		return a.print(text + whereFiles(out))
	})
	return command
}

// chartWidth is the terminal's, or else that of the summary.
func chartWidth() int {
	if width, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil && width > 0 {
		return min(width-1, 160)
	}
	return 96
}

func whereFiles(out string) string {
	if out == "" {
		return ""
	}
	return "\nThe run's files are in " + show.Printable(out) + "\n"
}
