package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dryrack.example/dryrack/cmd/internal/show"
	"dryrack.example/dryrack/internal/experiments/calibrate"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

type calibrateOptions struct {
	calibrate.Options
	duration, timeout, speed string
	asJSON, serve            bool
}

func (a *app) calibrateCommand() *cobra.Command {
	var o calibrateOptions
	command := &cobra.Command{
		Use:   "calibrate [--from FILE... | -- COMMAND...]",
		Short: "Describe a cluster from real hardware, or a model from a real job",
		Long: `Measure this machine's NVIDIA GPUs for about a minute, and write a cluster's YAML:

  dryrack calibrate --out mine.yaml

It changes no setting, and leaves alone a GPU that is in use. With --from, read the saved output of
nvidia-smi, bandwidthTest, nccl-tests, the OSU benchmarks, perftest, IOR or mdtest, or earlier samples.
With a command after --, watch the GPUs while it runs, and write a model for predict --model-file:

  dryrack calibrate --name mine --batch 64 --out model.yaml -- python train.py

The binding to NVIDIA's driver has only been tested against a stand-in. See docs/calibrate.md.`,
		Example: `  dryrack calibrate --from examples/calibrate/*.txt --nodes 16 --out mine.yaml
  dryrack run --cluster mine.yaml`,
		RunE: func(command *cobra.Command, args []string) error {
			if o.serve {
				a.working = true
				return calibrate.Serve()
			}
			if err := o.complete(command.Flags(), args); err != nil {
				return err
			}
			a.working = true
			return interruptibly(func(ctx context.Context) error { return a.calibrate(ctx, &o) })
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.Out, "out", "", "write the YAML to `FILE`, or - (default: cluster.yaml, or NAME.yaml); raw samples go beside it")
	flags.StringArrayVar(&o.From, "from", nil, "read this saved `FILE`, and any others that follow, in place of the GPUs")
	flags.IntVar(&o.Nodes, "nodes", 0, "scale the cluster to `N` nodes (default: as many as were seen)")
	flags.IntVar(&o.GPUs, "gpus", 0, "give each node `N` GPUs (default: as many as were seen)")
	flags.StringVar(&o.GPUType, "gpu-type", "", "the `TYPE` of GPU in files that name none, such as h200-sxm")
	flags.StringVar(&o.duration, "duration", "", "probe for about this `TIME` (default: 1m), or end the command after it")
	flags.StringVar(&o.timeout, "timeout", "45s", "give up on a driver that is silent for this `TIME`")
	flags.BoolVar(&o.Force, "force", false, "also use GPUs that somebody else is using")
	flags.BoolVar(&o.NoLoad, "no-load", false, "run nothing on the GPUs, and take only what the driver reports")
	flags.StringVar(&o.Name, "name", "", "write a model of this `NAME`, from the command (default: job) or from a job in --from")
	flags.StringVar(&o.Model, "model", "", "the built-in `MODEL` whose sizes the job has, such as resnet50")
	flags.IntVar(&o.Batch, "batch", 0, "the job's `N` samples for each GPU in a step")
	flags.StringVar((*string)(&o.Precision), "precision", "", "the job's `PRECISION`: fp32 or mixed (default: the model's)")
	flags.StringVar(&o.speed, "speed", "", "a `REGEXP` whose first group is the samples a second in the job's output (default: the usual forms)")
	flags.BoolVar(&o.asJSON, "json", false, "print the findings as JSON")
	flags.BoolVar(&o.serve, "serve", false, "be the child process that calls the driver")
	flags.Lookup("serve").Hidden = true
	return command
}

// complete fills in the options, and refuses flags that would be ignored.
func (o *calibrateOptions) complete(flags *pflag.FlagSet, args []string) (err error) {
	if dash := flags.ArgsLenAtDash(); dash >= 0 {
		if args, o.Command = args[:dash], args[dash:]; len(o.Command) == 0 {
			return errors.New("no command follows --")
		}
		o.Name = cmp.Or(o.Name, "job")
	}
	if len(args) > 0 && len(o.From) == 0 {
		return fmt.Errorf("unexpected %q: put --from before files, or -- before a command", args[0])
	}
	if o.From = append(o.From, args...); slices.Contains(o.From, "") {
		return errors.New("--from is empty: give it a value, or leave it out")
	}
	mode, allowed := "when the GPUs are probed", "nodes gpus duration timeout force no-load"
	switch {
	case len(o.Command) > 0:
		mode, allowed = "with a command", "name model batch precision speed duration timeout force"
	case len(o.From) > 0 && o.Name != "":
		mode, allowed = "with --from and --name", "from name model batch precision gpu-type"
	case len(o.From) > 0:
		mode, allowed = "with --from and no --name", "from nodes gpus gpu-type"
	}
	err = checkGiven(flags)
	flags.Visit(func(f *pflag.Flag) {
		most := map[string]int64{"nodes": models.MaxNodes, "gpus": 256, "batch": 1 << 24}[f.Name]
		if !slices.Contains(strings.Fields(allowed+" out json"), f.Name) {
			err = fmt.Errorf("--%s has no effect %s: leave it out", f.Name, mode)
		} else if _, bad := quantity.Count(f.Value.String(), 1, most); most > 0 && bad != nil {
			err = fmt.Errorf("--%s must be from 1 to %s", f.Name, quantity.Commas(most))
		}
	})
	for name, to := range map[string]*time.Duration{"duration": &o.Duration, "timeout": &o.Timeout} {
		if text := flags.Lookup(name).Value.String(); text != "" && err == nil {
			if *to, err = quantity.Duration(text, time.Second); err != nil || *to <= 0 {
				return fmt.Errorf("--%s %q is not a time above zero: write it like 90s or 5m", name, text)
			}
		}
	}
	if o.speed != "" && err == nil {
		if o.Speed, err = regexp.Compile(o.speed); err != nil || o.Speed.NumSubexp() == 0 {
			return fmt.Errorf("--speed %q is not a regular expression with a group: write it like 'rate=([0-9.]+)'", o.speed)
		}
	}
	if o.Out == "-" && o.asJSON {
		return errors.New("--json takes standard output, so the YAML needs --out FILE")
	}
	return err
}

func (a *app) calibrate(ctx context.Context, o *calibrateOptions) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	began, toStdout := time.Now(), o.Out == "-"
	o.Child = []string{self, "calibrate", "--serve"}
	o.Progress = func(step string) {
		fmt.Fprintf(os.Stderr, "[%3.0f s] %s\n", time.Since(began).Seconds(), show.Printable(step))
	}
	if o.Stdout = os.Stdout; o.asJSON || toStdout {
		o.Stdout = os.Stderr
	}
	if o.Out = cmp.Or(o.Out, strings.ReplaceAll(cmp.Or(o.Name, "cluster"), "/", "-")+".yaml"); toStdout {
		o.Out = ""
	}
	result, err := calibrate.Run(ctx, o.Options)
	switch {
	case err != nil:
		return err
	case o.asJSON:
		return printJSON(result)
	case toStdout:
		warn(result.Notes)
		return a.print(result.YAML)
	}
	return a.print(show.Calibration(result))
}
