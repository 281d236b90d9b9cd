package cli

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"dryrack.example/dryrack/cmd/internal/show"
	"dryrack.example/dryrack/internal/experiments/report"
	"dryrack.example/dryrack/internal/suggest"
)

func (a *app) reportCommand() *cobra.Command {
	var out string
	command := &cobra.Command{
		Use:   "report DIR...",
		Short: "Show stored results as one HTML file",
		Long: `Write one HTML file that works offline, with a page for each folder that --out has written: of run, validate,
compare, sweep, plan, balance, streams or reproduce. Several runs are also set side by side.
It reads only those folders, so their traces and cluster files may be gone.`,
		Example: `  dryrack run examples/backfill.yaml --out out/backfill
  dryrack run examples/backfill.yaml --policy fcfs --out out/fcfs
  dryrack report out/backfill out/fcfs --out out/report.html`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name at least one folder of results, such as one from dryrack run --out FOLDER")
			}
			return nil
		},
		RunE: func(command *cobra.Command, folders []string) error {
			if err := checkGiven(command.Flags()); err != nil {
				return err
			}
			a.working = true
			return interruptibly(func(ctx context.Context) error {
				if out == "-" {
					return report.Write(ctx, os.Stdout, folders)
				} else if err := report.Save(ctx, out, folders); err != nil {
					return err
				}
				return a.print("The report is in " + show.Printable(out) + "\n")
			})
		},
	}
	command.Flags().StringVar(&out, "out", "report.html", "write to `FILE`, or with - to standard output")
	return command
}

func (a *app) exportCommand() *cobra.Command {
	const batsim = "batsim"
	var out, format string
	command := &cobra.Command{
		Use:   "export RUN_DIR",
		Short: "Write a run's schedule in Batsim's layout, for evalys",
		Long: `Write a stored run in the layout of Batsim's jobs.csv, which evalys reads. A resource is a GPU,
or a CPU on a cluster without GPUs. What the layout cannot hold is counted on standard error.`,
		Example: `  dryrack run examples/backfill.yaml --out out/backfill
  dryrack export out/backfill --out out/batsim_jobs.csv`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			if err := checkGiven(command.Flags()); err != nil {
				return err
			} else if format != batsim {
				return suggest.Unknown("format", format, []string{batsim})
			}
			var notes []string
			if a.working = true; out == "-" {
				notes, err = report.WriteBatsim(os.Stdout, args[0])
			} else {
				err = interruptibly(func(ctx context.Context) (err error) {
					notes, err = report.SaveBatsim(ctx, out, args[0])
					return err
				})
			}
			warn(notes)
			return err
		},
	}
	command.Flags().StringVar(&format, "format", batsim, "the `LAYOUT`")
	command.Flags().StringVar(&out, "out", "-", "write to `FILE`, or with - to standard output")
	return command
}
