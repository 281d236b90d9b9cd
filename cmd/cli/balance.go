package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"dryrack.example/dryrack/cmd/internal/show"
	"dryrack.example/dryrack/internal/experiments/balance"
	"dryrack.example/dryrack/internal/experiments/scenario"
)

func (a *app) balanceCommand() *cobra.Command {
	var out folderOutput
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
			read, err := readCluster(cluster)
			if s.Cluster = read.Model; err != nil {
				return err
			}
			return a.deliver(out, func(ctx context.Context) (saver, string, error) {
				r, err := balance.Run(ctx, args[0], s)
				if err != nil {
					return nil, "", err
				}
				r.From.Command, r.From.Inputs = typedCommand(), append(r.From.Inputs, read.Inputs...)
				return r, show.Balance(r), nil
			})
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&cluster, "cluster", "", "the `CLUSTER`: a preset (default: cnic-p100), NODESxGPUS such as 4x8, a YAML file or a slurm.conf")
	flags.StringVar(&s.Balancer, "balancer", "locality", "the `BALANCER`, as NAME or NAME:key=value,...")
	flags.IntVar(&s.Queues, "queues", 0, "use `N` work queues on each GPU, as CUDA_DEVICE_MAX_CONNECTIONS does (default: the GPU's, 8)")
	flags.Uint64Var(&s.Seed, "seed", scenario.DefaultSeed, "the seed `N`, which decides where skew falls")
	flags.StringVar(&until, "until", "", "end the timeline at this `TIME`, to see its start in detail")
	out.addFlags(flags, "the summary, an SVG timeline and a trace for Perfetto")
	return command
}

// readCluster reads the value of --cluster, with the files that it came from.
func readCluster(spec string) (scenario.Cluster, error) {
	_, read, err := scenario.Scenario{Cluster: spec}.ClusterSpec()
	return read, err
}
