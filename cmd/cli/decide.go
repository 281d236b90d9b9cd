package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"dryrack.example/dryrack/cmd/internal/progress"
	"dryrack.example/dryrack/cmd/internal/show"
	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/shellword"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/policies"
)

func (a *app) decisionCommands() []*cobra.Command {
	return []*cobra.Command{a.compareCommand(), a.sweepCommand(), a.planCommand()}
}

// decisionOutput is where and how compare, sweep and plan give their results.
type decisionOutput struct {
	folder, style string
	asJSON        bool
}

func (o *decisionOutput) addFlags(command *cobra.Command, files string) {
	command.Flags().StringVar(&o.folder, "out", "", "write "+files+" to `FOLDER`")
	command.Flags().BoolVar(&o.asJSON, "json", false, "print the results as JSON")
	command.Flags().StringVar(&o.style, "table", "text", "print the tables in a `STYLE`: "+strings.Join(show.TableStyles(), ", "))
}

func (o *decisionOutput) check() error {
	if o.style = strings.ToLower(o.style); !slices.Contains(show.TableStyles(), o.style) {
		return suggest.Unknown("style of table", o.style, show.TableStyles())
	} else if o.asJSON && o.style != "text" {
		return errors.New("--json and --table are both given: keep one")
	}
	return nil
}

// print gives the result. If that is no page of text, its warnings go to standard error.
func (o *decisionOutput) print(a *app, result any, caveats results.Caveats, page func(style string) string) error {
	if o.asJSON || o.style != "text" {
		warn(slices.Concat(caveats.Warnings, caveats.Notes))
	}
	switch {
	case o.asJSON:
		return experiment.WriteJSON(os.Stdout, result)
	case o.style != "text" || o.folder == "":
		return a.print(page(o.style))
	}
	return a.print(page(o.style) + "\nThe results are in " + show.Printable(o.folder) + "\n")
}

// takeUnread is takeScenario for a command that prepares scenarios itself.
func (a *app) takeUnread(command *cobra.Command, without []string, do func(context.Context, experiment.Scenario) error) {
	unread := func(s experiment.Scenario, _ []policies.Entry) (*experiment.Experiment, error) {
		return &experiment.Experiment{Scenario: s}, nil
	}
	a.takeScenario(command, unread, append(without, "record"), func(ctx context.Context, e *experiment.Experiment) error { return do(ctx, e.Scenario) })
}

func typedCommand() string { return shellword.Join(append([]string{"dryrack"}, os.Args[1:]...)...) }

// lateBar is a progress bar that begins when it first hears its total.
type lateBar struct{ bar *progress.Bar }

func (l *lateBar) set(done, total int) {
	if l.bar == nil {
		l.bar = progress.Start(os.Stderr, total, "")
	}
	l.bar.Set(done)
}

func (l *lateBar) stop() {
	if l.bar != nil {
		l.bar.Stop()
	}
}
