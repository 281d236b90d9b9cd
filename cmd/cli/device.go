package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dryrack.example/dryrack/cmd/internal/show"
	"dryrack.example/dryrack/internal/experiments/balance"
	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/quantity"
)

// deviceCommands returns the commands about streams and balancers, and their experiments under reproduce.
func (a *app) deviceCommands() (commands, experiments []*cobra.Command) {
	return []*cobra.Command{a.streamsCommand(), a.balanceCommand()}, []*cobra.Command{a.patentCommand()}
}

// deviceOutput is where the results of those commands go.
type deviceOutput struct {
	folder string
	asJSON bool
}

type saver interface{ Save(folder string) error }

func (o *deviceOutput) addFlags(flags *pflag.FlagSet, files string) {
	flags.StringVar(&o.folder, "out", "", "write "+files+" to `FOLDER`")
	flags.BoolVar(&o.asJSON, "json", false, "print the results as JSON")
}

// deliver calls run, with a context that Ctrl-C cancels, and then saves and prints what it returned.
func (a *app) deliver(o deviceOutput, run func(context.Context) (result saver, text string, err error)) error {
	return interruptibly(func(ctx context.Context) error {
		result, text, err := run(ctx)
		if err == nil {
			err = ctx.Err()
		}
		if err == nil && o.folder != "" {
			err, text = result.Save(o.folder), text+"\nThe files are in "+show.Printable(o.folder)+"\n"
		}
		switch {
		case err != nil:
			return err
		case o.asJSON:
			return experiment.WriteJSON(os.Stdout, result)
		}
		return a.print(text)
	})
}

// shortTime reads a flag's duration, which must be above zero. A flag that is not set gives zero.
func shortTime(flag, value string) (time.Duration, error) {
	if value == "" {
		return 0, nil
	}
	d, err := quantity.Duration(value, time.Second)
	if err != nil {
		return 0, fmt.Errorf("--%s %q %w", flag, value, err)
	} else if d <= 0 {
		return 0, fmt.Errorf("--%s %q must be above 0, as in 10ms", flag, value)
	}
	return d, nil
}

// checkCounts refuses an empty flag, and any of the named ones that is under 1.
func checkCounts(flags *pflag.FlagSet, names ...string) error {
	for _, name := range names {
		if n, _ := flags.GetInt(name); flags.Changed(name) && n < 1 {
			return fmt.Errorf("--%s %d must be at least 1", name, n)
		}
	}
	return checkGiven(flags)
}

func (a *app) balanceCommand() *cobra.Command {
	var out deviceOutput
	var cluster, until string
	s := balance.Setup{Balancers: a.balancers}
	long := "Run one iterative task, or several that arrive over time, down to each copy and kernel.\n\nBalancers:"
	for _, entry := range a.balancers {
		long += fmt.Sprintf("\n  %-12s%s", entry.Name, entry.Summary)
		if len(entry.Keys) > 0 {
			long += fmt.Sprintf("\n  %-12sparameters: %s", "", strings.Join(entry.Keys, ", "))
		}
	}
	command := &cobra.Command{
		Use: "balance TASK.yaml", Short: "Run iterative tasks over GPUs under a balancer", Long: long, Args: cobra.ExactArgs(1),
		Example: `  dryrack balance examples/task.yaml
  dryrack balance examples/task.yaml --balancer even --json
  dryrack balance examples/task.yaml --balancer locality:affinity=false --until 3s
  dryrack balance examples/tasks.yaml --cluster examples/gpu-lab.yaml --out out/tasks`,
		RunE: func(command *cobra.Command, args []string) (err error) {
			if err := checkCounts(command.Flags(), "queues"); err != nil {
				return err
			} else if s.Until, err = shortTime("until", until); err != nil {
				return err
			}
			a.working = true
			if s.Cluster, _, err = experiment.LoadCluster(cluster); err != nil {
				return err
			}
			return a.deliver(out, func(ctx context.Context) (saver, string, error) {
				r, err := balance.Run(ctx, args[0], s)
				if err != nil {
					return nil, "", err
				}
				return r, show.Balance(r), nil
			})
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&cluster, "cluster", "", "the `CLUSTER`: a preset (default: cnic-p100), NODESxGPUS such as 4x8, a YAML file or a slurm.conf")
	flags.StringVar(&s.Balancer, "balancer", "locality", "the `BALANCER`, as NAME or NAME:key=value,...")
	flags.IntVar(&s.Queues, "queues", 0, "use `N` work queues on each GPU, as CUDA_DEVICE_MAX_CONNECTIONS does (default: the GPU's, 8)")
	flags.Uint64Var(&s.Seed, "seed", experiment.DefaultSeed, "the seed `N`, which decides where skew falls")
	flags.StringVar(&until, "until", "", "end the timeline at this `TIME`, to see its start in detail")
	out.addFlags(flags, "the summary, an SVG timeline and a trace for Perfetto")
	return command
}

func (a *app) patentCommand() *cobra.Command {
	var out deviceOutput
	var seed uint64
	command := &cobra.Command{
		Use: "patent", Short: "Set the patent's balancer against its baselines, and switch each mechanism off", Args: cobra.NoArgs,
		Example: "  dryrack reproduce patent --out out/patent",
		RunE: func(command *cobra.Command, _ []string) error {
			if err := checkGiven(command.Flags()); err != nil {
				return err
			}
			a.working = true
			return a.deliver(out, func(ctx context.Context) (saver, string, error) {
				r, err := balance.Reproduce(ctx, seed)
				if err != nil {
					return nil, "", err
				}
				return r, show.Patent(r), nil
			})
		},
	}
	command.Flags().Uint64Var(&seed, "seed", experiment.DefaultSeed, "the seed `N`, which decides where skew falls")
	out.addFlags(command.Flags(), "tables, figures and each scenario's input")
	return command
}
