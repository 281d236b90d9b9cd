// Package perf says how fast a training job runs on a placement, and what it asks of the links and the storage
// that it shares. It is pure functions of a cluster's figures. It models synchronous data-parallel training, and
// omits model and pipeline parallelism, gradient compression, and jobs that share one GPU.
package perf

import (
	"fmt"
	"math"
	"strings"

	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/models"
)

// Precision is the arithmetic that a job trains in.
type Precision string

// The precisions. Mixed is FP16 on tensor cores; on a GPU without them it is FP32.
const (
	FP32  Precision = "fp32"
	Mixed Precision = "mixed"
)

// Model is a neural network, with the data that it trains on.
type Model struct {
	Name       string
	Parameters float64
	// Forward is the floating-point operations of one sample's forward pass. A step takes three times that.
	Forward float64
	// Activations is what the forward pass of one sample produces, in FP32.
	Activations models.Bytes
	// OptimizerCopies is the number of values that the optimizer keeps for each parameter: 1 for momentum, 2 for Adam.
	OptimizerCopies int
	// Batch and Precision are for a job that names none.
	Batch     int
	Precision Precision
	// HalfBatch is the batch at which a p100-sxm2 reaches half of its top speed.
	HalfBatch float64
	// Traffic scales the time of the gradients' exchange. It is below 1 for a few large tensors, which travel better.
	Traffic float64
	// Speeds are known speeds on one GPU, at the model's Precision.
	Speeds []Speed
	Data   Dataset
	// Origin is that of the sizes.
	Origin models.Origin
}

// Speed is how fast one GPU trains a model.
type Speed struct {
	GPU    *models.GPUType
	Batch  int
	Rate   models.PerSecond
	Origin models.Origin
}

// Dataset is what a model trains on.
type Dataset struct {
	Samples    float64
	SampleSize models.Bytes
	// Decode is the CPUs' work for one sample, in ImageNet images.
	Decode float64
}

// Gradient returns the size of the FP32 gradients.
func (m *Model) Gradient() models.Bytes { return models.Bytes(4 * m.Parameters) }

// Checkpoint returns the size of the weights and the optimizer's state.
func (m *Model) Checkpoint() models.Bytes { return m.Gradient() * models.Bytes(1+m.OptimizerCopies) }

// largestBatch returns the most samples that fit in one GPU, which may be none.
func (m *Model) largestBatch(gpu *models.GPUType, p Precision) int {
	fixed, each := m.memory(gpu, p)
	return int(min(max((float64(gpu.Memory)-fixed)/each, 0), math.MaxInt32))
}

// memory returns the bytes that training holds whatever the batch, and for each sample. It errs low, since it refuses jobs.
func (m *Model) memory(gpu *models.GPUType, p Precision) (fixed, each float64) {
	// Layers that work in place keep less than they produce. With 0.8, every measured batch fits.
	const kept, runtime = 0.8, 512 * models.MiB
	each = max(kept*float64(m.Activations), 1)
	if p.on(gpu) == Mixed {
		each /= 2
	}
	return float64(runtime + m.Gradient() + m.Checkpoint()), each
}

// CheckFits refuses a batch that cannot fit in gpu, unless its memory is not known.
func (m *Model) CheckFits(gpu *models.GPUType, batch int, p Precision) error {
	most := m.largestBatch(gpu, p)
	if batch <= most || unknown(gpu, "memory") {
		return nil
	}
	fixed, each := m.memory(gpu, p)
	fix := fmt.Sprintf("the largest batch that fits is %d", most)
	if most == 0 {
		fix = "no batch fits, so choose a GPU with more memory"
	}
	return fmt.Errorf("batch %d of %s needs about %.1f GiB of GPU memory, and one %s has %s: %s",
		batch, m.Name, (fixed+each*float64(batch))/float64(models.GiB), gpu.Name, gpu.Memory, fix)
}

// unknown reports whether a figure of gpu only stands in, since it has no preset and nobody gave one.
func unknown(gpu *models.GPUType, key string) bool {
	return gpu.Preset == "" && gpu.Origins[key].Kind == models.Assumed && strings.HasPrefix(gpu.Origins[key].Source, "that of")
}

func (p Precision) on(gpu *models.GPUType) Precision {
	if gpu.Tensor == 0 {
		return FP32
	}
	return p
}

// Catalog is a list of models. A later one takes the place of an earlier one of the same name.
type Catalog []*Model

// Find returns the model of that name. Case and punctuation do not count, so "ResNet-50" is resnet50.
func (c Catalog) Find(name string) (*Model, error) {
	var found *Model
	var names []string
	for _, m := range c {
		if plain(m.Name) == plain(name) {
			found = m
		}
		names = append(names, m.Name)
	}
	if found == nil {
		return nil, suggest.Unknown("model", name, names)
	}
	return found, nil
}

var punctuation = strings.NewReplacer("-", "", "_", "", " ", "", "/", "")

func plain(name string) string {
	return strings.Replace(punctuation.Replace(strings.ToLower(name)), "inceptionv", "inception", 1)
}
