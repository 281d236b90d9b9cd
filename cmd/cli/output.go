package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dryrack.example/dryrack/cmd/internal/progress"
	"dryrack.example/dryrack/cmd/internal/show"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/outdir"
	"dryrack.example/dryrack/internal/shellword"
	"dryrack.example/dryrack/internal/suggest"
)

func (a *app) print(text string) error {
	a.working = true
	_, err := os.Stdout.WriteString(text)
	return err
}

func warn(lines []string) {
	for _, line := range lines {
		fmt.Fprintln(os.Stderr, "dryrack:", show.Printable(line))
	}
}

func printJSON(value any) error { return outdir.JSON(value)(os.Stdout) }

// folderOutput is where the results of balance, streams and reproduce go.
type folderOutput struct {
	folder string
	asJSON bool
}

type saver interface{ Save(folder string) error }

func (o *folderOutput) addFlags(flags *pflag.FlagSet, files string) {
	flags.StringVar(&o.folder, "out", "", "write "+files+" to `FOLDER`")
	flags.BoolVar(&o.asJSON, "json", false, "print the results as JSON")
}

// deliver calls run, with a context that Ctrl-C cancels, and then saves and prints what it returned.
func (a *app) deliver(o folderOutput, run func(context.Context) (result saver, text string, err error)) error {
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
			return printJSON(result)
		}
		return a.print(text)
	})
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
func (o *decisionOutput) print(a *app, result any, caveats findings.Caveats, page func(style string) string) error {
	if o.asJSON || o.style != "text" {
		warn(slices.Concat(caveats.Warnings, caveats.Notes))
	}
	switch {
	case o.asJSON:
		return printJSON(result)
	case o.style != "text" || o.folder == "":
		return a.print(page(o.style))
	}
	return a.print(page(o.style) + "\nThe results are in " + show.Printable(o.folder) + "\n")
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
