package cli

import (
	"os"

	"github.com/spf13/cobra"

	"dryrack.example/dryrack/cmd/internal/show"
	"dryrack.example/dryrack/experiments"
	"dryrack.example/dryrack/traces"
)

func (a *app) inspectCommand() *cobra.Command {
	var options traces.Options
	var asJSON bool
	command := &cobra.Command{
		Use:   "inspect FILE",
		Short: "Describe a trace or a cluster",
		Long:  "Describe a trace, with what was skipped and why, or a cluster: a YAML file, a preset, NODESxGPUS or cpus:N.",
		Example: `  dryrack inspect jobs.csv
  dryrack inspect cnic-p100 --json`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := checkGiven(command.Flags()); err != nil {
				return err
			}
			a.working = true
			value, text, err := inspect(args[0], options)
			switch {
			case err != nil:
				return err
			case asJSON:
				return experiments.WriteJSON(os.Stdout, value)
			}
			return a.print(text)
		},
	}
	command.Flags().SortFlags = false
	command.Flags().BoolVar(&asJSON, "json", false, "print the description as JSON")
	addTraceFlags(command.Flags(), &options)
	return command
}

func inspect(name string, options traces.Options) (value any, text string, err error) {
	if options.Format == "" && experiments.IsCluster(name) {
		cluster, err := experiments.LoadCluster(name)
		if err != nil {
			return nil, "", err
		}
		return show.Describe(cluster), show.Cluster(cluster), nil
	}
	trace, err := traces.Load(name, options)
	if err != nil {
		return nil, "", err
	}
	defer trace.Close()
	return trace.Info, show.Trace(name, &trace.Info), nil
}
