package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"dryrack.example/dryrack/cmd/internal/show"
	"dryrack.example/dryrack/internal/experiments/capacity"
	"dryrack.example/dryrack/internal/experiments/scenario"
)

func (a *app) planCommand() *cobra.Command {
	var out decisionOutput
	var o capacity.Options
	command := &cobra.Command{
		Use:   "plan [SCENARIO.yaml]",
		Short: "Find the hardware, load or settings that meet a target",
		Long: `Replay the same jobs until one of these questions is answered:

  --vary nodes=LO..HI                 the fewest nodes that meet the targets
  --vary load=LO..HI                  the most load, as a multiple of today's, at which the cluster does
  --vary nodes=LO..HI --prices FILE   the cheapest node type, network and storage, with the front of cost against wait
  --vary SETTING=A,B,C                the best of the scheduler's settings, confirmed on jobs that the search did not see

A target is a key of summary.json with a bound, for all jobs or for a class of them: 'p95_wait<=2h',
'mean_wait[gpus>=8,account=vision]<=30m', 'gpu_utilization>=70%'. Put it in quotes.`,
		Example: `  dryrack plan --trace jobs.csv --policy easy --vary nodes=32..96 --target 'p95_wait<=2h' --growth 20%
  dryrack plan --cluster examples/lab --trace examples/lab/sacct.txt --vary load=0.5..2 --target 'p95_wait<=1h'
  dryrack plan --cluster examples/lab --trace examples/lab/sacct.txt --vary bf_interval=10,60 --out out/tuned`,
		PreRunE: func(command *cobra.Command, _ []string) error {
			if command.Flags().Changed("seeds") && o.Seeds < 1 {
				return fmt.Errorf("--seeds %d would run nothing: it is how many to run", o.Seeds)
			} else if len(o.Vary) == 0 {
				return errors.New("there is nothing to vary: write --vary nodes=LO..HI --target 'p95_wait<=2h'")
			}
			return out.check()
		},
	}
	flags := command.Flags()
	flags.StringArrayVar(&o.Vary, "vary", nil, "`WHAT` to search: nodes=LO..HI, load=LO..HI, or a setting's values, as in bf_window=1440,4320 (repeatable for settings)")
	flags.StringArrayVar(&o.Targets, "target", nil, "a `TARGET` such as 'p95_wait<=2h' (repeatable; for prices and settings, the default is the least mean_wait)")
	flags.StringVar(&o.Growth, "growth", "", "plan for more demand: a `GROWTH` such as 30% or 1.3x")
	flags.StringVar(&o.Partition, "partition", "", "count and add the nodes of this `PARTITION` (default: the default one)")
	flags.StringVar(&o.NodeLike, "node-like", "", "add copies of this `NODE` (default: the partition's last)")
	flags.StringVar(&o.Prices, "prices", "", "choose among the hardware in a YAML `FILE` of your prices")
	flags.StringVar(&o.Budget, "budget", "", "spend at most this `AMOUNT`, such as 750k")
	flags.IntVar(&o.Seeds, "seeds", 0, "meet the targets with each of `N` seeds (default: 1, and 3 for settings)")
	flags.BoolVar(&o.Exhaustive, "exhaustive", false, "try every step of the range")
	out.addFlags(command, "plan.json, and the answer as a scenario,")
	a.takeBase(command, nil, func(ctx context.Context, s scenario.Scenario) error {
		began := time.Now()
		o.Folder, o.Command, o.Progress = out.folder, typedCommand(), func(line string) {
			if time.Since(began) > 2*time.Second { // a short plan shows nothing
				warn([]string{line})
			}
		}
		found, err := capacity.Plan(ctx, s, a.policies, o)
		if err != nil {
			return err
		}
		if out.style != "text" {
			warn([]string{found.Answer})
		}
		return out.print(a, found, found.Caveats, func(style string) string { return show.Plan(found, style) })
	})
	return command
}
