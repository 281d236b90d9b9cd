package cli

import (
	"context"

	"github.com/spf13/cobra"

	"dryrack.example/dryrack/cmd/internal/show"
	"dryrack.example/dryrack/internal/experiments/experiment"
)

func (a *app) explainCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "explain RUN_DIR [JOB_ID]",
		Short: "Say why a job waited, or what all the waiting was for",
		Long: `Say why a job of a stored run waited: each period with Slurm's reason, the jobs in its way, its priority,
and the pass that started it. A run stored without --record full is repeated to find that out.
Without a job, total the cluster's waiting by cause.`,
		Example: `  dryrack run examples/backfill.yaml --out out/backfill
  dryrack explain out/backfill long
  dryrack explain out/backfill`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(_ *cobra.Command, args []string) error {
			a.working = true
			return interruptibly(func(ctx context.Context) error {
				value, text, err := a.explain(ctx, args)
				switch {
				case err != nil:
					return err
				case asJSON:
					return printJSON(value)
				}
				return a.print(text)
			})
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print the explanation as JSON")
	return command
}

func (a *app) explain(ctx context.Context, args []string) (value any, text string, err error) {
	if len(args) == 1 {
		w, err := experiment.ExplainRun(args[0])
		if err != nil {
			return nil, "", err
		}
		return w, show.Waiting(w), nil
	}
	x, err := experiment.ExplainJob(ctx, args[0], args[1], a.policies)
	if err != nil {
		return nil, "", err
	}
	return x, show.Explanation(x), nil
}
