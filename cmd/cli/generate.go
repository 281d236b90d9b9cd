package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/quantity"
)

func (a *app) generateCommand() *cobra.Command {
	var out string
	var asJSON bool
	s := scenario.Scenario{Seed: scenario.DefaultSeed, Policy: "fcfs"}
	command := &cobra.Command{
		Use:   "generate",
		Short: "Write a seeded workload as a native trace",
		Long: "Write a seeded workload for a cluster, with a daily and weekly rhythm, users, heavy-tailed run\n" +
			"times and a mix of sizes. The shapes are assumed; docs/traces.md gives them. With --like it imitates a\n" +
			"trace instead, at any length or load, and says how close it comes.",
		Example: `  dryrack generate --jobs 2000 --load 0.9 --out jobs.csv
  dryrack generate --days 30 --cluster 16x8 --seed 2 --out month.csv.gz
  dryrack generate --like jobs.csv --jobs 5000 --load 1.2 --out more.csv`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := checkGiven(command.Flags()); err != nil {
				return err
			}
			if out == "-" {
				out = ""
			}
			if asJSON && out == "" {
				return errors.New("--json takes standard output, so the jobs need --out FILE")
			}
			a.working = true
			e, err := experiment.Prepare(s, a.policies)
			if err != nil {
				return err
			}
			defer e.Close()
			return interruptibly(func(ctx context.Context) error { return generate(ctx, e, out, asJSON) })
		},
	}
	command.Flags().SortFlags = false
	command.Flags().StringVar(&out, "out", "", "write to `FILE`, compressed if it ends in .gz or .zst (default: standard output)")
	command.Flags().BoolVar(&asJSON, "json", false, "print what was written as JSON")
	addWorkloadFlags(command.Flags(), &s)
	addTraceFlags(command.Flags(), &s.Options)
	return command
}

func generate(ctx context.Context, e *experiment.Experiment, out string, asJSON bool) error {
	if e.Generated.Likeness != nil || len(e.Notes) > 0 && e.Site == nil {
		warn(slices.Concat(e.Notes, e.AboutWorkload()))
	}
	if out == "" {
		return e.WriteJobs(ctx, os.Stdout)
	}
	if err := e.SaveJobs(ctx, out); err != nil {
		return err
	}
	load := e.Generated.Load
	if asJSON {
		result := map[string]any{"jobs": e.Jobs, "load": load, "cluster": e.Cluster.Name, "seed": e.Scenario.Seed, "out": out}
		if like := e.Generated.Likeness; like != nil {
			result["like"] = like
		}
		return printJSON(result)
	}
	warn([]string{fmt.Sprintf("wrote %s for %s at load %.4g to %s", quantity.Plural(e.Jobs, "generated job"), e.Cluster.Name, load, out)})
	return nil
}
