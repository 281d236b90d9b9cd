// Package cli is dryrack's command line. A program that calls Main is dryrack,
// with any policies of its own added.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dryrack.example/dryrack/cmd/internal/show"
	"dryrack.example/dryrack/internal/patience"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/internal/version"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/sim"
)

// Option changes the command.
type Option func(*app)

// WithPolicy makes a policy available to --policy. It takes the place of a built-in one of the same name.
func WithPolicy(entry policies.Entry) Option {
	return func(a *app) {
		if allowed, given, err := patience.Read(); err != nil {
			entry.New = func(map[string]string) (sim.Policy, error) { return nil, err }
		} else if given || entry.Timeout == 0 {
			entry.Timeout = allowed
		}
		a.policies = append(slices.DeleteFunc(a.policies, func(e policies.Entry) bool { return e.Name == entry.Name }), entry)
	}
}

// WithBalancer makes a balancer available to --balancer. It takes the place of a built-in one of the same name.
func WithBalancer(entry policies.BalancerEntry) Option {
	return func(a *app) {
		a.balancers = append(slices.DeleteFunc(a.balancers, func(e policies.BalancerEntry) bool { return e.Name == entry.Name }), entry)
	}
}

type app struct {
	policies  []policies.Entry
	balancers []policies.BalancerEntry
	// working is set once the command line has been understood, after which an error is no longer one of usage.
	working bool
}

// Main runs the command in os.Args and returns its exit status:
// 0 when done, 1 for bad input or a failed run, 2 for wrong usage.
func Main(options ...Option) int {
	tuneCollector()
	a := &app{policies: policies.Builtin(), balancers: policies.Balancers()}
	for _, option := range options {
		option(a)
	}
	command, err := a.root().ExecuteC()
	switch {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(os.Stderr, "dryrack: interrupted; no results were written")
		return 1
	case !a.working:
		fmt.Fprintf(os.Stderr, "dryrack: %s\nSee %s --help.\n", show.Printable(strings.TrimSpace(err.Error())), command.CommandPath())
		return 2
	}
	fmt.Fprintln(os.Stderr, "dryrack:", show.Printable(err.Error()))
	return 1
}

// tuneCollector lets a short run, which allocates under 16 MB in all, end before the first collection.
func tuneCollector() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
		runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, 200)
	}
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "dryrack",
		Short: "Simulate a GPU cluster and its schedulers",
		Long:  "dryrack replays job traces on a modelled GPU cluster, under Slurm or another scheduling policy.",
		Example: `  dryrack run
  dryrack generate --jobs 2000 --load 0.9 --out jobs.csv
  dryrack inspect jobs.csv
  dryrack run --trace jobs.csv --policy easy --out out/easy`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(hintFlag)
	const onOrOff = "[=true|false]" // which pflag puts after every switch
	cobra.AddTemplateFunc("plain", func(usage string) string {
		return strings.ReplaceAll(usage, onOrOff, strings.Repeat(" ", len(onOrOff)))
	})
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), "FlagUsages |", "FlagUsages | plain |"))
	root.AddCommand(
		a.runCommand(), a.validateCommand(), a.forecastCommand(), a.explainCommand(), a.compareCommand(), a.sweepCommand(), a.planCommand(),
		a.inspectCommand(), a.generateCommand(), a.convertCommand(), a.reportCommand(), a.exportCommand(),
		a.predictCommand(), a.calibrateCommand(), a.streamsCommand(), a.balanceCommand(), a.reproduceCommand(),
		a.newCommand(), a.manualCommand(), &cobra.Command{
			Use: "version", Short: "Print the version", Args: cobra.NoArgs,
			RunE: func(*cobra.Command, []string) error { return a.print("dryrack " + version.String() + "\n") },
		})
	return root
}

func hintFlag(command *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var names []string
	command.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	return fmt.Errorf("%w%s", err, suggest.Hint("--"+unknown.GetSpecifiedName(), names))
}

// interruptibly calls do with a context that Ctrl-C cancels, so that partial files can be removed.
// Before that, as while the input is read, and at a second Ctrl-C, the program ends at once.
func interruptibly(do func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	return do(ctx)
}
