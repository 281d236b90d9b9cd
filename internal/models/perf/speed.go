package perf

import (
	"fmt"
	"math"
	"strings"
	"sync"

	"dryrack.example/dryrack/models"
)

// reference is the GPU of Model.HalfBatch.
var reference = sync.OnceValue(func() *models.GPUType { return models.GPUPreset("p100-sxm2") })

// perSample returns the seconds that a sample takes at a large batch, from peak rates alone.
func (m *Model) perSample(gpu *models.GPUType, p Precision) float64 {
	// ResNet-50 reaches half of a P100's peak. The other two are assumed.
	const ofFP32, ofTensor, passes = 0.5, 0.4, 4
	if p.on(gpu) == Mixed {
		return 3*m.Forward/(ofTensor*float64(gpu.Tensor)) + passes*float64(m.Activations)/float64(gpu.MemoryBandwidth)
	}
	return 3 * m.Forward / (ofFP32 * peak(gpu))
}

// peak returns the FP32 rate that known speeds are scaled by. A measured one is sustained, and so somewhat below it.
func peak(gpu *models.GPUType) float64 {
	const sustained = 0.9 // assumed
	if gpu.Origins["fp32"].Kind != models.Measured {
		return float64(gpu.FP32)
	} else if preset := models.GPUPreset(gpu.Preset); preset != nil {
		return max(float64(gpu.FP32), min(float64(gpu.FP32)/sustained, float64(preset.FP32)))
	}
	return float64(gpu.FP32) / sustained
}

// fromPeak returns the seconds of a step, from peak rates alone. A faster GPU needs a larger batch to fill it.
func (m *Model) fromPeak(gpu *models.GPUType, batch int, p Precision) float64 {
	each := m.perSample(gpu, p)
	return each * (float64(batch) + m.HalfBatch*math.Sqrt(m.perSample(reference(), FP32)/each))
}

// nearest returns the known speed that is most like this case, or nil: by GPU first, and then by batch.
func (m *Model) nearest(gpu *models.GPUType, batch int, p Precision) (known *Speed) {
	least := math.Inf(1)
	for i := range m.Speeds {
		s := &m.Speeds[i]
		distance := math.Abs(math.Log(float64(batch) / float64(s.Batch)))
		if s.GPU.Name != gpu.Name {
			distance += 100 + 1000*math.Abs(math.Log(float64(s.GPU.FP32/gpu.FP32)))
		}
		if distance < least && m.Precision.on(s.GPU) == p.on(gpu) && (s.GPU.Name == gpu.Name || !unknown(s.GPU, "fp32")) {
			known, least = s, distance
		}
	}
	return known
}

// Alone returns the seconds of a step on one GPU, with the input ready.
func (m *Model) Alone(gpu *models.GPUType, batch int, p Precision) float64 {
	seconds := m.fromPeak(gpu, batch, p)
	if known := m.nearest(gpu, batch, p); known != nil {
		seconds *= float64(known.Batch) / float64(known.Rate) / m.fromPeak(known.GPU, known.Batch, m.Precision)
	}
	return seconds
}

// Basis says what Alone rests on. doubt is the deviation of its logarithm, on a site that has not been measured.
func (m *Model) Basis(gpu *models.GPUType, batch int, p Precision) (origin models.Origin, doubt float64) {
	// Versions of the software move the measured speeds of one GPU by the first. The others are assumed.
	const software, fromPeak, unknownGPU = 0.14, 0.5, 1.0
	known := m.nearest(gpu, batch, p)
	switch {
	case unknown(gpu, "fp32") && (known == nil || known.GPU.Name != gpu.Name):
		return models.Origin{Kind: models.Assumed, Source: "its speed is not known, so that of a p100-pcie; give its fp32 and memory under gpu_types"}, unknownGPU
	case known == nil:
		return models.Origin{Kind: models.Assumed, Source: "a share of the peak rate, since no speed is known at " + string(p.on(gpu)) + " precision"}, fromPeak
	}
	origin = known.Origin
	origin.Source = strings.TrimSuffix(fmt.Sprintf("%.5g samples/s on one %s at batch %d (%s)", known.Rate, known.GPU.Name, known.Batch, origin.Source), " ()")
	otherGPU := math.Log(m.perSample(known.GPU, m.Precision) / m.perSample(gpu, p))
	otherBatch := math.Log(m.fromPeak(gpu, batch, p) / float64(batch) / m.fromPeak(gpu, known.Batch, p) * float64(known.Batch))
	if known.GPU.Name != gpu.Name || otherGPU != 0 || known.Batch != batch {
		origin = models.Origin{Kind: models.Assumed, Source: "scaled from the " + string(origin.Kind) + " " + origin.Source}
	}
	return origin, math.Hypot(software, math.Hypot(min(0.5*math.Abs(otherGPU), fromPeak), 0.5*otherBatch))
}
