package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"dryrack.example/dryrack/cmd/internal/progress"
	"dryrack.example/dryrack/cmd/internal/show"
	"dryrack.example/dryrack/internal/experiments/experiment"
)

const mostPhases = 1000

func (a *app) validateCommand() *cobra.Command {
	var out string
	var asJSON bool
	var phases int
	command := &cobra.Command{
		Use:   "validate [SCENARIO.yaml]",
		Short: "Replay a log, and compare with its recorded starts",
		Long: `Replay a log on its site's configuration, and set the simulated waits against the recorded ones.
Slurm's own results change with the phase of its timers, so several phases are replayed: the seed's,
which gives the figures and the stored run, and those of the next seeds, which give a range.`,
		Example: `  dryrack validate --cluster examples/lab/slurm.conf --trace examples/lab/sacct.txt
  dryrack validate --cluster examples/lab/slurm.conf --trace examples/lab/sacct.txt --warm-up 1h --out out/lab`,
		PreRunE: func(command *cobra.Command, _ []string) error {
			if command.Flags().Changed("phases") && (phases < 1 || phases > mostPhases) {
				return fmt.Errorf("--phases %d is out of range: it must be from 1 to %d", phases, mostPhases)
			}
			return nil
		},
	}
	command.Flags().StringVar(&out, "out", "", "write the run's files and the comparison to `FOLDER`")
	command.Flags().BoolVar(&asJSON, "json", false, "print the comparison as JSON")
	command.Flags().IntVar(&phases, "phases", 0, "replay `N` phases of the timers (default: 19, or fewer above 5,000 jobs)")
	a.takeExperiment(command, experiment.PrepareLog, generatorFlags(), func(ctx context.Context, e *experiment.Experiment) error {
		phases = cmp.Or(phases, e.Phases())
		bar := progress.Start(os.Stderr, phases*e.Jobs, map[bool]string{true: "--phases 1 replays the log only once"}[phases > 1])
		v, summary, err := e.Validate(ctx, phases, experiment.Output{Folder: out, Progress: bar.Set})
		if bar.Stop(); err != nil {
			return err
		}
		if asJSON {
			warn(append(show.ValidationWarnings(v), show.InputNotes(e)...))
			return printJSON(v)
		}
		return a.print(show.Validation(e, v, summary) + whereFiles(out))
	})
	return command
}
