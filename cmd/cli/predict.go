package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dryrack.example/dryrack/cmd/internal/show"
	"dryrack.example/dryrack/internal/experiments/clusters"
	"dryrack.example/dryrack/internal/experiments/predict"
	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/models"
)

type predictOptions struct {
	cluster, model, gpuType string
	job                     perf.Job
	gpus                    []int
	modelFiles              []string
	fit, points, decimal    string
	asJSON                  bool
}

func (a *app) predictCommand() *cobra.Command {
	var o predictOptions
	command := &cobra.Command{
		Use:   "predict",
		Short: "Predict how fast a model trains",
		Long: `Predict a training job's speed on a cluster, with a range for each number of GPUs.
With --fit, fit the same equations to measured runs, and predict the runs in --points.
docs/hardware.md gives the equations and their errors.`,
		Example: `  dryrack predict --model resnet50 --batch 32 --gpus 1,8,64
  dryrack predict --model bert-large --cluster dgx-h100 --batch 32 --launch slurm+singularity
  dryrack predict --model-file examples/models.yaml --model segmenter --data files
  dryrack predict --fit examples/runs.csv --points examples/points.csv`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := o.check(command.Flags()); err != nil {
				return err
			}
			if a.working = true; o.fit != "" {
				return a.predictFit(&o)
			}
			return a.predict(&o)
		},
	}
	var names []string
	for _, m := range perf.Builtin() {
		names = append(names, m.Name)
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.model, "model", "resnet50", "the `MODEL`: "+strings.Join(names, ", ")+", or one of --model-file")
	flags.IntVar(&o.job.Batch, "batch", 0, "`N` samples for each GPU in a step (default: the model's)")
	flags.IntSliceVar(&o.gpus, "gpus", nil, "the `NUMBERS` of GPUs, such as 1,8,64 (default: powers of two, and all)")
	flags.StringVar(&o.cluster, "cluster", "", "the `CLUSTER`: "+strings.Join(models.Presets(), ", ")+", NODESxGPUS, a YAML file or a slurm.conf (default: the first)")
	flags.StringVar(&o.gpuType, "gpu-type", "", "use only the cluster's GPUs of this `TYPE` (default: the fastest of which there are enough)")
	flags.StringVar((*string)(&o.job.Launch), "launch", "", "the `MODE`: bare (default), slurm, singularity, slurm+singularity, openstack")
	flags.StringVar((*string)(&o.job.Sync), "sync", "", "the `WAY` to exchange gradients: allreduce (default), or ps for parameter servers")
	flags.IntVar(&o.job.Servers, "servers", 0, "`N` parameter servers, with --sync ps (default: one on each node)")
	flags.StringVar((*string)(&o.job.Data), "data", "", "the `KIND` of input: packed in large files (default), files with one sample each, or synthetic")
	flags.StringVar((*string)(&o.job.Precision), "precision", "", "the `PRECISION`: fp32 or mixed (default: the model's)")
	flags.StringArrayVar(&o.modelFiles, "model-file", nil, "add the models in this YAML `FILE` (repeatable)")
	flags.StringVar(&o.fit, "fit", "", "fit to the measured runs in this CSV `FILE`")
	flags.StringVar(&o.points, "points", "", "with --fit, print this CSV `FILE` with images_per_s, low and high filled in")
	flags.StringVar(&o.decimal, "decimal", "", "with --fit, the decimal `MARK` in numbers like 1.234: point or comma")
	flags.BoolVar(&o.asJSON, "json", false, "print the prediction as JSON")
	return command
}

// check refuses flags that would be ignored.
func (o *predictOptions) check(flags *pflag.FlagSet) error {
	err := checkGiven(flags)
	flags.Visit(func(f *pflag.Flag) {
		switch ofFit := slices.Contains([]string{"fit", "points", "decimal"}, f.Name); {
		case f.Name == "json" || f.Name == "model-file":
		case ofFit && (o.fit == "" || o.points == ""):
			err = errors.New("a fit needs both --fit, the measured runs, and --points, the runs to predict")
		case !ofFit && o.fit != "":
			err = fmt.Errorf("--%s has no effect with --fit, where each row describes its run: leave it out", f.Name)
		case f.Value.Type() == "int" && f.Value.String() == "0", f.Name == "gpus" && (len(o.gpus) == 0 || slices.Min(o.gpus) < 1):
			err = fmt.Errorf("--%s must be 1 or more", f.Name)
		}
	})
	if o.fit == "-" && o.points == "-" {
		return errors.New("only one of --fit and --points can be standard input")
	}
	return err
}

func (a *app) predict(o *predictOptions) error {
	cluster, _, err := clusters.Load(o.cluster)
	if err != nil {
		return err
	}
	catalog, err := predict.LoadModels(cluster, o.modelFiles...)
	if err != nil {
		return err
	}
	if o.job.Model, err = catalog.Find(o.model); err != nil {
		return fmt.Errorf("%w; describe any other in a --model-file", err)
	}
	p, err := predict.Speeds(cluster, o.job, o.gpuType, o.gpus)
	switch {
	case err != nil:
		return err
	case o.asJSON:
		return printJSON(p)
	}
	return a.print(show.Prediction(p))
}

func (a *app) predictFit(o *predictOptions) error {
	catalog, err := predict.LoadModels(nil, o.modelFiles...)
	if err != nil {
		return err
	}
	p, err := predict.FromFit(o.fit, o.points, o.decimal, catalog)
	if err != nil {
		return err
	}
	if warn(p.Notes); o.asJSON {
		return printJSON(p)
	}
	return a.print(string(p.CSV))
}
