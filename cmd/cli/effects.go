package cli

import (
	"github.com/spf13/pflag"

	"dryrack.example/dryrack/internal/experiments/scenario"
)

func addEffectFlags(flags *pflag.FlagSet, x *scenario.Effects) {
	flags.StringVar(&x.On, "effects", x.On,
		"what changes run times: none, all, or a `LIST` of network, storage, launch, sharing, failures (default: all but failures, for jobs with a model)")
	flags.StringVar(&x.RecordedOn, "recorded-on", x.RecordedOn, "the `CLUSTER` on which jobs with a model took their recorded times (default: --cluster)")
	flags.StringVar(&x.Balancer, "balancer", x.Balancer, "run iterative jobs under a `BALANCER`: locality, gpu-state or even (default: as recorded)")
	flags.StringVar(&x.Launch, "launch", x.Launch, "the launch `MODE`: bare, slurm, singularity, slurm+singularity (default) or openstack")
	flags.StringVar(&x.Sync, "sync", x.Sync, "the `WAY` in which models agree on gradients: allreduce (default) or ps")
	flags.StringVar(&x.Data, "data", x.Data, "the `FORM` of models' input: packed (default), files or synthetic")
	flags.StringVar(&x.Failures, "failures", x.Failures, "fail nodes, at these `RATES` (default: rate=3.8,gpu=53%,repair=24h,restart=10m; rate is in 1,000 node-days)")
	flags.StringVar(&x.Checkpoint, "checkpoint", x.Checkpoint, "the work between checkpoints, a `DURATION` or none (default: 1h)")
	flags.StringVar(&x.RestartCost, "restart-cost", x.RestartCost, "the `DURATION` that a job loses when it is resumed or resized (default: the policy's, mostly 0)")
	flags.StringVar(&x.StorageFaults, "storage-faults", x.StorageFaults, "fail parts of the storage, by a `LIST` like 'at=+2d,data_controllers=1; at=+5d,disks=2,for=6h'")
}

// addWorkFlags adds those that say what jobs do with their GPUs.
func addWorkFlags(flags *pflag.FlagSet, x *scenario.Effects) {
	flags.StringVar(&x.Models, "models", x.Models, "give jobs a seeded `MIX` of models: mixed, images, transformers, labels, or a list like resnet50=3,vgg16=1")
	flags.StringVar(&x.ModelFile, "model-file", x.ModelFile, "add the models of a YAML `FILE`")
	flags.StringVar(&x.Tasks, "tasks", x.Tasks, "make jobs iterative `TASKS`: default, or any of datasets=24,input=32GiB,flops_per_byte=1000,skew=0.3,share=100%")
}
