package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"dryrack.example/dryrack/internal/experiments/outdir"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/traces"
)

// conversion is the command line of convert.
type conversion struct {
	traces.Conversion
	options traces.Options
	in, out string
	asJSON  bool
}

func (a *app) convertCommand() *cobra.Command {
	var c conversion
	command := &cobra.Command{
		Use:   "convert FILE",
		Short: "Write a trace as native CSV or SWF, or anonymize it",
		Long: "Write a trace as native CSV, which holds all that dryrack reads of it, or as SWF. --anonymize replaces\n" +
			"names, ids and dates so that it can be shared; docs/traces.md says what remains visible.",
		Example: `  dryrack convert examples/sacct.txt --out month.csv
  dryrack convert examples/sacct.txt --out month.swf.gz
  dryrack convert examples/sacct.txt --anonymize --keep partition,qos --out shared.csv`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := checkGiven(command.Flags()); err != nil {
				return err
			}
			if c.in = args[0]; c.out == "-" {
				c.out = ""
			}
			if c.asJSON && c.out == "" {
				return errors.New("--json takes standard output, so the jobs need --out FILE")
			}
			if name := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(c.out), ".gz"), ".zst"); strings.HasSuffix(name, ".swf") {
				c.To = cmp.Or(c.To, "swf")
			}
			if err := c.Check(); err != nil {
				return err
			}
			a.working = true
			return c.run()
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&c.out, "out", "", "write to `FILE`, compressed if it ends in .gz or .zst (default: standard output)")
	flags.StringVar(&c.To, "to", "", "the `FORMAT` to write: native or swf (default: swf if --out ends in .swf)")
	flags.BoolVar(&c.Anonymize, "anonymize", false, "replace names, ids and dates")
	flags.StringSliceVar(&c.Keep, "keep", nil, "the `KINDS` that --anonymize leaves: "+strings.Join(traces.AnonymizedKinds(), ", "))
	flags.BoolVar(&c.asJSON, "json", false, "print what was written as JSON")
	addTraceFlags(flags, &c.options)
	return command
}

// overwritesInput sees through links, and through a shell's redirection of standard input.
func (c *conversion) overwritesInput() bool {
	in, err := os.Stat(c.in)
	if c.in == "-" {
		in, err = os.Stdin.Stat()
	}
	out, outErr := os.Stat(c.out)
	return err == nil && outErr == nil && in.Mode().IsRegular() && os.SameFile(in, out)
}

func (c *conversion) run() error {
	if c.overwritesInput() {
		return fmt.Errorf("--out %s is the input: choose another name", c.out)
	}
	trace, err := traces.Load(c.in, c.options)
	if err != nil {
		return err
	}
	defer trace.Close()
	info, notes := &trace.Info, []string{}
	for _, skip := range info.Skipped {
		notes = append(notes, skip.String())
	}
	if info.Jobs == 0 {
		return fmt.Errorf("%s has no job to write: it needs a row with a run time and a size. %s", c.in, strings.Join(notes, " "))
	}
	var lost []string
	err = interruptibly(func(ctx context.Context) error {
		write := func(to io.Writer) (err error) {
			lost, err = trace.Convert(ctx, to, c.Conversion)
			return err
		}
		if c.out == "" {
			return write(os.Stdout)
		}
		return outdir.WriteFile(c.out, traces.IsOurs, write)
	})
	if err != nil {
		return err
	}
	notes = slices.Concat(notes, info.Notes, info.Changes, lost)
	if info.Modelled {
		notes = append(notes, "The trace has no run times: those written come from speeds fitted to its paper's measurements.")
	}
	format := "native"
	if strings.EqualFold(c.To, "swf") {
		format = "swf"
	}
	if c.asJSON {
		return printJSON(map[string]any{
			"jobs": info.Jobs, "records": info.Records, "skipped_records": info.SkippedRecords(),
			"from": info.Format, "format": format, "anonymized": c.Anonymize, "out": c.out, "notes": notes,
		})
	}
	if c.out != "" {
		notes = append(notes, fmt.Sprintf("wrote %s to %s (%s)", quantity.Plural(info.Jobs, "job"), c.out, format))
	}
	warn(notes)
	return nil
}
