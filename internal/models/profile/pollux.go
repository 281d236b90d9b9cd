package profile

import "math"

// polluxNode is the GPUs of a node in Pollux's measurements, and polluxMost the most that were measured.
const polluxNode, polluxMost = 4, 64

// stageEnds are the shares of the work at which the stages end. Gradient noise grows fastest at first.
var stageEnds = [...]float64{0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.75, 1}

// application is one of Pollux's training tasks.
type application struct {
	// work is the steps that training takes with firstBatch.
	work float64
	// firstBatch and lastBatch bound the total batch, and leastLocal and mostLocal that of one GPU's gradient.
	firstBatch, lastBatch, leastLocal, mostLocal int
	mostGPUs                                     int
	// noise is the gradient noise scale in each stage, in samples.
	noise [len(stageEnds)]float64
	curve curve
}

// goodput returns the work a second with that total batch. What does not fit a GPU is accumulated in further gradients.
func (a *application) goodput(stage, totalBatch int, p Place) float64 {
	local := float64(totalBatch) / float64(p.GPUs)
	gradients := math.Ceil(local / float64(a.mostLocal))
	local /= gradients
	step := (gradients-1)*a.curve.gradient(local) + a.curve.step(local, min(p.GPUs, polluxMost), p.Nodes)
	batch, first := float64(totalBatch), float64(a.firstBatch)
	efficiency := (a.noise[stage] + first) / (a.noise[stage] + batch)
	return batch / first * efficiency / step
}

// bestGoodput tries 50 batches in geometric steps, as Pollux does.
func (a *application) bestGoodput(stage int, p Place) (best float64) {
	const tries = 50
	least := float64(max(a.firstBatch, a.leastLocal*p.GPUs))
	ratio := math.Pow(max(1, float64(a.lastBatch)/least), 1.0/(tries-1))
	for i, batch := 0, least; i < tries; i, batch = i+1, batch*ratio {
		best = max(best, a.goodput(stage, int(math.Round(batch)), p))
	}
	return best
}

// The figures come from the simulator of petuum/adaptdl at c793c70 (Apache-2.0). The curves are fitted to its step
// times; TestFit repeats that. A stage's noise is fitted to the steps that the simulator's gradient statistics imply
// for that stage, by least squares on their logarithms over all batches. As there, ncf gets no second GPU.
var applications = map[string]*application{
	"pollux/bert": {
		14774, 12, 384, 4, 12, 64,
		[...]float64{7600, 7600, 7600, 7600, 7600, 7600, 14e3, 14e3},
		curve{0.224, 0.0582, sync{0.144, 0.0708}, sync{1.42, 0.00881}, 2.14},
	},
	"pollux/cifar10": {
		39063, 128, 4096, 32, 1024, 64,
		[...]float64{95, 440, 1400, 3800, 6900, 12e3, 36e3, 120e3},
		curve{0.0155, 0.000731, sync{0.034, 0.00527}, sync{0.129, 0.00267}, 2.47},
	},
	"pollux/deepspeech2": {
		28536, 20, 640, 10, 80, 64,
		[...]float64{12, 46, 340, 1200, 3300, 8900, 83e3, 72e3},
		curve{0.131, 0.0292, sync{0.335, 0.104}, sync{0.829, 0.00894}, 2.45},
	},
	"pollux/imagenet": {
		576526, 200, 12800, 20, 200, 64,
		[...]float64{830, 2600, 7600, 10e3, 13e3, 48e3, 52e3, 180e3},
		curve{0.0688, 0.00442, sync{0.0331, 0.0264}, sync{0.307, 0.00627}, 2.52},
	},
	"pollux/ncf": {
		194174, 256, 32768, 32, 32768, 1,
		[...]float64{150e3, 150e3, 150e3, 1.6e6, 1.5e6, 2.6e6, 8.5e6, 50e6},
		curve{0.00748, 4.87e-07, sync{0.00296, 0.00113}, sync{0.0142, 0.000565}, 1},
	},
	"pollux/yolov3": {
		103444, 8, 512, 4, 8, 64,
		[...]float64{1, 7.9, 220, 370, 410, 520, 810, 1600},
		curve{0.191, 0.0268, sync{0.052, 0.0894}, sync{0.789, 0.00991}, 1.19},
	},
}
