package cli

import (
	"context"

	"github.com/spf13/cobra"

	"dryrack.example/dryrack/cmd/internal/show"
	"dryrack.example/dryrack/internal/experiments/experiment"
)

func (a *app) forecastCommand() *cobra.Command {
	var at, runTimes string
	var asJSON bool
	command := &cobra.Command{
		Use:   "forecast [SCENARIO.yaml]",
		Short: "Say when and where the waiting jobs will start",
		Long: `Take the running and the waiting jobs that a log shows at one time, and nothing later, and say when and
where each waiting job will start. It begins with a scheduling pass at that very time: under slurm, a backfill pass.`,
		Example: `  dryrack forecast --cluster examples/lab/slurm.conf --trace examples/lab/sacct.txt --at 2024-03-04T02:00
  dryrack forecast --cluster examples/lab/slurm.conf --trace examples/lab/sacct.txt --at +2h --run-times history --json`,
	}
	command.Flags().StringVar(&at, "at", "end", "the `TIME`: a date, seconds on the trace's clock, +2h from its first submission, now, or the log's end")
	command.Flags().StringVar(&runTimes, "run-times", "", "the `SOURCE` of run times: limits (default), or each user's history")
	command.Flags().BoolVar(&asJSON, "json", false, "print the forecast as JSON")
	a.takeExperiment(command, experiment.PrepareLog, append(generatorFlags(), "since", "warm-up", "holds", "record"),
		func(ctx context.Context, e *experiment.Experiment) error {
			f, err := e.Forecast(ctx, at, runTimes)
			if err != nil {
				return err
			}
			if asJSON {
				warn(append(show.Assumed(f.Assumed), show.InputNotes(e)...))
				return printJSON(f)
			}
			return a.print(show.Forecast(e, f))
		})
	return command
}
