package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"dryrack.example/dryrack/cmd/internal/show"
	"dryrack.example/dryrack/internal/experiments/clusters"
	"dryrack.example/dryrack/internal/experiments/nodelist"
	"dryrack.example/dryrack/traces"
)

func (a *app) inspectCommand() *cobra.Command {
	var options traces.Options
	var asJSON bool
	var set []string
	command := &cobra.Command{
		Use:   "inspect FILE",
		Short: "Describe a trace or a cluster",
		Long: `Describe a trace, with what was skipped and why, or a cluster: a YAML file, a preset, NODESxGPUS, cpus:N,
a trace's node list, or a slurm.conf or scontrol's output, with the settings that are not modelled.`,
		Example: `  dryrack inspect jobs.csv
  dryrack inspect cnic-p100 --json
  dryrack inspect examples/site/slurm.conf --set 'PartitionName=gpu MaxTime=1-0'`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := checkGiven(command.Flags()); err != nil {
				return err
			}
			a.working = true
			value, text, err := inspect(args[0], options, set)
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(value)
			}
			return a.print(text)
		},
	}
	command.Flags().SortFlags = false
	command.Flags().BoolVar(&asJSON, "json", false, "print the description as JSON")
	command.Flags().StringArrayVar(&set, "set", nil, "change a Slurm site by a `LINE` such as bf_window=4320 or 'PartitionName=gpu MaxTime=2-0' (repeatable)")
	addTraceFlags(command.Flags(), &options)
	return command
}

func inspect(name string, options traces.Options, set []string) (value any, text string, err error) {
	detects := options.Map == "" && options.Format == ""
	if detects && len(set) == 0 && clusters.IsNodeList(name) {
		list, err := nodelist.Read(name)
		if err != nil {
			return nil, "", err
		}
		return show.DescribeNodeList(list), show.NodeList(list), nil
	}
	if detects && clusters.Is(name) {
		cluster, site, err := clusters.Load(name, set...)
		if err != nil {
			return nil, "", err
		} else if site != nil {
			return show.DescribeSite(site), show.Site(site), nil
		}
		return show.Describe(cluster), show.Cluster(cluster), nil
	}
	trace, err := traces.Load(name, options)
	if err != nil {
		return nil, "", err
	}
	defer trace.Close()
	if len(set) > 0 {
		return nil, "", fmt.Errorf("--set changes a slurm.conf or scontrol's output, and %s is a trace: leave it out", name)
	}
	return trace.Info, show.Trace(name, &trace.Info), nil
}
