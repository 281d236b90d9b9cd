package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"dryrack.example/dryrack/cmd/internal/show"
	"dryrack.example/dryrack/internal/experiments/sweep"
	"dryrack.example/dryrack/internal/quantity"
)

// sweepRequest is a sweep's command line.
type sweepRequest struct {
	out                 decisionOutput
	options             sweep.Options
	shardText           string
	shard, shards       int
	check, merge, slurm bool
	tasks               int
	sbatch              []string
}

func (a *app) sweepCommand() *cobra.Command {
	var r sweepRequest
	command := &cobra.Command{
		Use:   "sweep SWEEP.yaml",
		Short: "Run a grid of scenarios",
		Long: `Run every combination of the values in a sweep's file, on all cores, into one results.csv. The file is a
scenario with more keys, such as:

  vary:
    policy: [fcfs, easy]
    generate.load: 0.7..0.9 step 0.1
  seeds: 5

Finished cells are kept in --out, so the same command resumes a sweep that was stopped.`,
		Example: `  dryrack sweep examples/sweep.yaml --out out/sweep
  dryrack sweep examples/sweep.yaml --out out/halves --shard 1/2
  dryrack sweep examples/sweep.yaml --out out/halves --shard 2/2
  dryrack sweep examples/sweep.yaml --out out/array --slurm --sbatch=--time=30 --check`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := cmp.Or(checkGiven(command.Flags()), r.out.check(), r.settle(command)); err != nil {
				return err
			}
			a.working, r.options.Balancers = true, a.balancers
			return interruptibly(func(ctx context.Context) error {
				w, err := sweep.Open(ctx, args[0], a.policies, r.options)
				if err != nil {
					return err
				}
				defer w.Close()
				return r.do(ctx, a, w)
			})
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	r.out.addFlags(command, "the cells, results.csv and sweep.json")
	flags.IntVar(&r.options.Workers, "workers", 0, "run `N` cells side by side (default: one for each core)")
	flags.StringVar(&r.shardText, "shard", "", "run only part `I/N` of the cells, from 1/N to N/N; the last to end writes results.csv")
	flags.BoolVar(&r.merge, "merge", false, "run no cell, and write results.csv from those in --out")
	flags.BoolVar(&r.check, "check", false, "only check the sweep; with --slurm, also write its scripts")
	flags.BoolVar(&r.slurm, "slurm", false, "submit the sweep with sbatch, as a job array and a job that merges")
	flags.IntVar(&r.tasks, "tasks", 100, "with --slurm, make at most `N` tasks")
	flags.StringArrayVar(&r.sbatch, "sbatch", nil, "with --slurm, give sbatch an `OPTION`, as in --sbatch=--partition=cpu (repeatable)")
	flags.BoolVar(&r.options.AllowExec, "allow-exec", false, "let the sweep's policies run commands")
	return command
}

func (r *sweepRequest) settle(command *cobra.Command) error {
	given := command.Flags().Changed
	r.options.Folder, r.shard, r.shards = r.out.folder, 1, 1
	if given("shard") {
		left, right, _ := strings.Cut(r.shardText, "/")
		r.shard, _ = strconv.Atoi(left) // what is no number reads as 0, which is refused
		r.shards, _ = strconv.Atoi(right)
	}
	for _, option := range r.sbatch {
		if name, _, _ := strings.Cut(option, "="); !strings.HasPrefix(option, "-") || name == "--array" || strings.HasPrefix(option, "-a") {
			return fmt.Errorf("--sbatch %q is not an option that a sweep can pass on: write one like --sbatch=--partition=cpu, and size the array with --tasks", option)
		}
	}
	switch {
	case r.shard < 1 || r.shard > r.shards:
		return fmt.Errorf("--shard %q is no shard: write I/N with I from 1 to N, such as 1/4", r.shardText)
	case given("workers") && r.options.Workers < 1 || r.tasks < 1:
		return errors.New("--workers and --tasks must be at least 1")
	case given("shard") && (r.slurm || r.merge) || r.merge && (r.slurm || r.check):
		return errors.New("--shard, --slurm and --merge are different ways to run a sweep: keep one")
	case (given("tasks") || given("sbatch")) && !r.slurm:
		return errors.New("--tasks and --sbatch are for --slurm: add it, or leave them out")
	case r.slurm && given("workers"):
		return errors.New("under --slurm a task uses the cores that it is given: write --sbatch=--cpus-per-task=N in place of --workers")
	case (given("shard") || r.slurm || r.merge) && r.out.folder == "":
		return errors.New("--shard, --slurm and --merge need a folder for the cells: name it with --out")
	}
	return nil
}

func (r *sweepRequest) do(ctx context.Context, a *app, w *sweep.Sweep) error {
	cells, folder := quantity.Plural(w.Cells(), "cell"), show.Printable(r.out.folder)
	switch {
	case r.slurm:
		array, merge, err := w.Submit(ctx, r.tasks, r.sbatch, r.check)
		if err != nil {
			return err
		}
		text := fmt.Sprintf("Submitted %s as job array %s. Job %s will then write %s.", cells, array, merge, filepath.Join(folder, "results.csv"))
		if r.check {
			text = "The sweep is sound, and has " + cells + ". Nothing was submitted."
		}
		return r.say(a, text+"\nThe scripts and their logs are in "+filepath.Join(folder, "slurm"), map[string]any{"cells": w.Cells(), "array_job": array, "merge_job": merge})
	case r.check:
		return r.say(a, "The sweep is sound, and has "+cells+".", map[string]any{"cells": w.Cells()})
	}
	ran, failed := 0, 0
	if !r.merge {
		var bar lateBar
		var err error
		ran, failed, err = w.Run(ctx, r.shard, r.shards, bar.set)
		if bar.stop(); errors.Is(err, context.Canceled) && folder != "" {
			return errors.New("interrupted; the finished cells are kept, and the same command resumes the sweep")
		} else if err != nil {
			return err
		}
	}
	found, err := w.Merge()
	switch {
	case err != nil:
		return err
	case found.Complete:
		if kept := found.Cells - ran; kept > 0 && !r.merge {
			warn([]string{fmt.Sprintf("ran %s, and found the other %s in %s", quantity.Commas(ran), quantity.Plural(kept, "cell"), folder)})
		}
		failed = found.Failed
		if r.out.asJSON || r.out.style != "text" {
			warn(show.SweepFailures(found))
		}
		err = r.out.print(a, found, found.Caveats, func(style string) string { return show.Sweep(found, style) })
	case r.shards == 1:
		return fmt.Errorf("%s has only %s of %s, so results.csv was not written: run the sweep again, here or with --slurm, for the rest", folder, quantity.Commas(found.Done), cells)
	default:
		err = r.say(a, fmt.Sprintf("Shard %s is done. %s has %s of %s; results.csv is written when it has all.", r.shardText, folder, quantity.Commas(found.Done), cells), found)
	}
	if err == nil && failed > 0 {
		return fmt.Errorf("%s failed", quantity.Plural(failed, "cell"))
	}
	return err
}

// say prints a line, or with --json a value.
func (r *sweepRequest) say(a *app, line string, value any) error {
	if r.out.asJSON {
		return printJSON(value)
	}
	return a.print(line + "\n")
}
