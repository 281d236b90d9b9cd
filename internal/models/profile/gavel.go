package profile

import (
	"strings"

	"dryrack.example/dryrack/models"
)

// gavelNode is the GPUs of a node in Gavel's measurements, and the most that were measured.
const gavelNode = 8

// gavelGPUs are the types that Gavel measured. The last is the nominal one.
var gavelGPUs = [...]string{"k80", "p100", "v100"}

// v100 is the FP32 rate from which the speed on other types is scaled.
const v100 = 15.7 * models.TFLOPS

// family is one of Gavel's models.
type family struct {
	batch  int // for a job that gives none
	curves [len(gavelGPUs)]curve
}

// Measured reports whether Gavel's job types were measured on such a GPU. On any other they take a V100's figures,
// with the time for each sample scaled by the peak FP32 rate.
func Measured(gpu *models.GPUType) bool { return measuredAs(gpu) >= 0 }

func measuredAs(gpu *models.GPUType) int {
	for i, name := range gavelGPUs {
		if strings.HasPrefix(gpu.Preset, name) || strings.Contains(strings.ToLower(gpu.Name), name) {
			return i
		}
	}
	return -1
}

// throughput returns steps a second, summed over the GPUs.
func (f *family) throughput(totalBatch int, p Place) float64 {
	c := f.curves[len(gavelGPUs)-1]
	if p.GPU != nil {
		if i := measuredAs(p.GPU); i >= 0 {
			c = f.curves[i]
		} else if p.GPU.FP32 > 0 {
			c.perSample *= float64(v100 / p.GPU.FP32)
		}
	}
	// A ring's time hardly grows past the sizes measured, where the fitted line would.
	return float64(p.GPUs) / c.step(float64(totalBatch)/float64(p.GPUs), min(p.GPUs, gavelNode), p.Nodes)
}

// The curves are fitted to the throughputs of stanford-futuredata/gavel at c4fa400 (MIT); TestFit repeats that.
// A3C, CycleGAN and Recommendation were measured on one GPU only, and are assumed to synchronise as ResNet-18 does.
var families = map[string]*family{
	"gavel/a3c": {1, [...]curve{
		{0.146, 0.144, sync{0.188, 0.00648}, sync{0.177, 0.00456}, 10},
		{0.0887, 0.0874, sync{0.0154, 0.00531}, sync{0.0492, 0.00827}, 1.72},
		{0.0702, 0.0692, sync{0, 0}, sync{0.0544, 0.0114}, 2.31},
	}},
	"gavel/cyclegan": {1, [...]curve{
		{0.998, 0.983, sync{0.188, 0.00648}, sync{0.177, 0.00456}, 10},
		{0.21, 0.207, sync{0.0154, 0.00531}, sync{0.0492, 0.00827}, 1.72},
		{0.114, 0.112, sync{0, 0}, sync{0.0544, 0.0114}, 2.31},
	}},
	"gavel/lm": {20, [...]curve{
		{0.0277, 0.00165, sync{0.0254, 0.00792}, sync{0.053, 0.00549}, 1},
		{0.00806, 0.000501, sync{0.0146, 0.00584}, sync{0.0471, 0.00758}, 1},
		{0.00801, 0.000351, sync{0.000559, 0.000116}, sync{0.0524, 0.0107}, 1},
	}},
	"gavel/recommendation": {2048, [...]curve{
		{0.00736, 4.36e-05, sync{0.188, 0.00648}, sync{0.177, 0.00456}, 10},
		{0.00893, 2.33e-05, sync{0.0154, 0.00531}, sync{0.0492, 0.00827}, 1.72},
		{0.0205, 4.99e-05, sync{0, 0}, sync{0.0544, 0.0114}, 2.31},
	}},
	"gavel/resnet-18": {64, [...]curve{
		{0.0731, 0.00307, sync{0.188, 0.00648}, sync{0.177, 0.00456}, 10},
		{0.0178, 0.000454, sync{0.0154, 0.00531}, sync{0.0492, 0.00827}, 1.72},
		{0.0206, 0.000297, sync{0, 0}, sync{0.0544, 0.0114}, 2.31},
	}},
	"gavel/resnet-50": {64, [...]curve{
		{0.0648, 0.0231, sync{0.0341, 0.0121}, sync{0, 0.000777}, 1},
		{0.0312, 0.00515, sync{0.0427, 0.0153}, sync{0.0995, 0.0204}, 1.81},
		{0.0424, 0.0028, sync{0.0535, 0.0286}, sync{0.096, 0.0195}, 1.01},
	}},
	"gavel/transformer": {64, [...]curve{
		{0.0389, 0.00837, sync{0.185, 0.016}, sync{0.217, 0.022}, 1},
		{0.062, 0.00221, sync{0.0462, 0.0238}, sync{0.179, 0.0225}, 1},
		{0.0458, 0.00167, sync{0.06, 0}, sync{0.226, 0.0212}, 1},
	}},
}
