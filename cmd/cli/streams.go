package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"dryrack.example/dryrack/cmd/internal/show"
	"dryrack.example/dryrack/internal/experiments/balance"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/device"
)

// streamsFlags are those that are read as text.
type streamsFlags struct{ kernelTime, copyTime, order, multiprocessors, cluster, gpu string }

func (a *app) streamsCommand() *cobra.Command {
	var out folderOutput
	var s balance.Streams
	var text streamsFlags
	command := &cobra.Command{
		Use: "streams", Short: "Show how CUDA streams share one GPU's work queues and copy engines", Args: cobra.NoArgs,
		Long: `Run the same kernels, and copies if asked, on each of some streams of one GPU. Streams that share a work queue
wait for each other, though their work is independent: that is a false dependency. Depth-first issues all of one
stream and then the next. Breadth-first issues every stream's first operation, then every second.`,
		Example: `  dryrack streams --streams 32 --kernels 2 --kernel-time 10ms --queues 8 --order depth
  dryrack streams --queues 1 --order breadth --out out/streams
  dryrack streams --streams 4 --kernels 1 --copy-time 10ms --multiprocessors all --copy-engines 1
  dryrack streams --streams 8 --default-stream`,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if err := checkCounts(command.Flags(), "streams", "kernels", "queues", "copy-engines"); err != nil {
				return err
			} else if err := text.read(&s); err != nil {
				return err
			}
			a.working = true
			read, err := readCluster(text.cluster)
			if err != nil {
				return err
			} else if s.GPU, err = text.gpuType(read.Model); err != nil {
				return err
			} else if text.multiprocessors == "all" {
				s.Multiprocessors = s.GPU.Multiprocessors
			}
			return a.deliver(out, func(ctx context.Context) (saver, string, error) {
				r, err := s.Run(ctx)
				if err != nil {
					return nil, "", err
				}
				r.From.Command, r.From.Inputs = typedCommand(), append(r.From.Inputs, read.Inputs...)
				return r, show.Streams(s, r), nil
			})
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.IntVar(&s.Streams, "streams", 32, "use `S` streams")
	flags.IntVar(&s.Kernels, "kernels", 2, "run `K` kernels in each stream")
	flags.StringVar(&text.kernelTime, "kernel-time", "10ms", "the `TIME` of each kernel")
	flags.IntVar(&s.Queues, "queues", 0, "use `Q` work queues, as CUDA_DEVICE_MAX_CONNECTIONS does (default: the GPU's, 8)")
	flags.StringVar(&text.order, "order", "depth", "the host's `ORDER` of issue: depth or breadth")
	flags.StringVar(&text.multiprocessors, "multiprocessors", "", "each kernel takes `N` multiprocessors, or all (default: it is one thread)")
	flags.StringVar(&text.copyTime, "copy-time", "", "add a copy in and a copy out to each stream, each of this `TIME` from pinned memory")
	flags.IntVar(&s.CopyEngines, "copy-engines", 0, "use `N` copy engines (default: the GPU's)")
	flags.BoolVar(&s.Pageable, "pageable", false, "copy from pageable memory")
	flags.BoolVar(&s.DefaultStream, "default-stream", false, "give the middle stream's work to the default stream")
	flags.StringVar(&text.gpu, "gpu", "", "the `GPU`: a preset, or a type in the cluster (default: the cluster's first)")
	flags.StringVar(&text.cluster, "cluster", "", "the `CLUSTER` (default: cnic-p100)")
	out.addFlags(flags, "the summary, an SVG timeline and a trace for Perfetto")
	return command
}

func (f *streamsFlags) read(s *balance.Streams) (err error) {
	if s.KernelTime, err = shortTime("kernel-time", f.kernelTime); err != nil {
		return err
	} else if s.CopyTime, err = shortTime("copy-time", f.copyTime); err != nil {
		return err
	} else if s.Pageable && s.CopyTime == 0 {
		return errors.New("--pageable is about copies: give --copy-time too")
	}
	switch strings.TrimSuffix(strings.ToLower(f.order), "-first") {
	case "depth":
	case "breadth":
		s.Order = device.BreadthFirst
	default:
		return suggest.Unknown("--order", f.order, []string{"depth", "breadth"})
	}
	if f.multiprocessors != "" && f.multiprocessors != "all" {
		n, err := quantity.Count(f.multiprocessors, 1, math.MaxInt32)
		if err != nil {
			return fmt.Errorf("--multiprocessors %q %w", f.multiprocessors, err)
		}
		s.Multiprocessors = int(n)
	}
	return nil
}

func (f *streamsFlags) gpuType(cluster *models.Cluster) (*models.GPUType, error) {
	types := cluster.GPUTypes()
	if len(types) == 0 && f.gpu == "" {
		return nil, fmt.Errorf("the cluster %s has no GPU: name one with --gpu", cluster.Name)
	}
	var names []string
	for _, preset := range models.GPUTypes() {
		types, names = append(types, &preset), append(names, preset.Name)
	}
	for _, t := range types {
		if f.gpu == "" || strings.EqualFold(t.Name, f.gpu) {
			return t, nil
		}
	}
	return nil, suggest.Unknown("GPU", f.gpu, names)
}
