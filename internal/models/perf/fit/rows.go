package fit

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"sync"

	"dryrack.example/dryrack/internal/lazy"
	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/internal/models/perf/internal/step"
	"dryrack.example/dryrack/models"
)

// Row is one training run: measured, or to be predicted. Text that is not known may be empty.
type Row struct {
	// System names a machine with its software. Rows of one system share its fitted figures.
	System, GPU, Framework, Model string
	// Link joins the GPUs of a node, such as pcie3 or nvlink1. Network is such as ethernet or infiniband.
	Link, Network string
	// Wire is the network's signalled rate, or zero.
	Wire models.Bandwidth
	// Sync is such as nccl, mpi-host or ps-distributed. Any that begins with "ps" uses parameter servers.
	Sync string
	// Servers is the number of nodes that hold parameter servers. Zero means all.
	Servers int
	// Real says that the data is read and decoded, and not synthetic.
	Real bool
	// Batch is for each GPU.
	Batch, GPUs, Nodes int
	// Rate is the measured samples a second over all GPUs.
	Rate float64
}

// effect is one unknown: a factor on one quantity, for the rows that share a key.
type effect struct {
	quantity   int
	level, key string
}

// use is an effect on a row. Its logarithm is taken to be normal about zero, with this deviation, until rows say otherwise.
type use struct {
	effect
	deviation float64
}

// point is a row as the equation sees it.
type point struct {
	terms step.Terms
	uses  []use
	// newModel and newGPU say that there is no preset, so that only measured rows can tell of it.
	newModel, newGPU bool
}

// standIn gives the first guesses for a model that is not in the catalog.
var standIn = sync.OnceValue(func() *perf.Model {
	m, _ := perf.Builtin().Find("resnet50") // it is built in
	return m
})

var families = strings.NewReplacer("pascal", "p100", "volta", "v100")

var chipName = lazy.Regexp(`(?:^|[^a-z]|tesla)(k80|[pvah]100|h200)(?:$|[^0-9])`)

// gpuPreset returns the preset for a name such as "Tesla P100-SXM2-16GB", or nil.
func gpuPreset(name string) *models.GPUType {
	m := chipName().FindStringSubmatch(families.Replace(name))
	if m == nil {
		return nil
	}
	form := "-pcie"
	if strings.Contains(name, "sxm") {
		form = "-sxm2"
	}
	return cmp.Or(models.GPUPreset(m[1]+form), models.GPUPreset(m[1]+"-sxm"), models.GPUPreset(m[1]))
}

// lower returns r with its names in one case.
func (r Row) lower() Row {
	for _, text := range []*string{&r.System, &r.GPU, &r.Framework, &r.Model, &r.Link, &r.Network, &r.Sync} {
		*text = strings.ToLower(*text)
	}
	return r
}

// insideRate returns the first guess at the gradients' bus bandwidth inside a node.
func (r *Row) insideRate(gpu *models.GPUType) float64 {
	const pcie3 = 2.9e9 // half of what an all-reduce reaches alone
	switch {
	case strings.HasPrefix(r.Link, "nv") && gpu.Tensor > 0:
		return 0.5 * float64(max(gpu.NVLink, 150*models.GBps))
	case strings.HasPrefix(r.Link, "nv"):
		return 4 * pcie3
	}
	return pcie3 * float64(gpu.PinnedBandwidth/(12*models.GBps))
}

// betweenRate returns the first guess at it between nodes.
func (r *Row) betweenRate() float64 {
	tcp := strings.Contains(r.Network, "eth") || strings.Contains(r.Network, "tcp") || strings.HasSuffix(r.Network, "gbe")
	wire, share := 7e9, 0.6
	if preset := models.NetworkPreset(r.Network); preset != nil {
		wire = float64(preset.Bandwidth)
	} else if tcp {
		wire = 1.25e9
	}
	if tcp {
		share = 0.45
	}
	if strings.HasPrefix(r.Sync, "mpi") { // it copies through host memory
		share /= 2
	}
	return share * cmp.Or(float64(r.Wire), wire)
}

func newPoint(r Row, catalog perf.Catalog) point {
	r = r.lower()
	var p point
	model, err := catalog.Find(r.Model)
	if p.newModel = err != nil; p.newModel {
		model = standIn()
	} else {
		r.Model = model.Name
	}
	gpu := gpuPreset(r.GPU)
	if p.newGPU = gpu == nil; p.newGPU {
		gpu = models.GPUPreset("p100-pcie")
	}
	inNode, gradient := (r.GPUs+r.Nodes-1)/r.Nodes, float64(model.Gradient())
	p.terms = step.Terms{
		GPUs: float64(r.GPUs), Nodes: float64(r.Nodes), Compute: model.Alone(gpu, r.Batch, model.Precision),
		Rounded: true, Straggle: 0.03, Tail: 0.06, Crowd: 0.02, Contend: 1, Latency: step.Latency(r.GPUs, r.Nodes, 0), Staged: strings.HasPrefix(r.Sync, "ps"),
	}
	inside, between := step.Ring(r.GPUs), step.Ring(r.GPUs)
	if p.terms.Staged {
		inside, between = step.Ring(inNode), step.Served(1/float64(min(cmp.Or(r.Servers, r.Nodes), r.Nodes)), r.Nodes, true)
	}
	if inNode > 1 {
		p.terms.Inside = inside * gradient / r.insideRate(gpu)
	}
	if r.Nodes > 1 {
		p.terms.Between = between * gradient / r.betweenRate()
	}
	if r.Real {
		// A newer GPU comes with more cores.
		p.terms.Decode = float64(r.Batch*inNode) * model.Data.Decode / (7450 * math.Sqrt(max(1, float64(gpu.FP32/(10.6*models.TFLOPS)))))
	}
	_, doubt := model.Basis(gpu, r.Batch, model.Precision)
	p.addUses(&r, inNode, doubt > 0.4)
	return p
}

// addUses lists the effects on a row: for each quantity, what all rows share and how far a system may depart from that.
func (p *point) addUses(r *Row, inNode int, unmeasured bool) {
	add := func(quantity int, deviation float64, level string, key ...string) {
		p.uses = append(p.uses, use{effect{quantity, level, strings.Join(key, "\x00")}, deviation})
	}
	widen := func(wide bool, from, to float64) float64 {
		if wide {
			return to
		}
		return from
	}
	system := r.System + "\n" + r.GPU + "\n" + r.Framework
	add(step.Compute, widen(p.newGPU, 0.3, 1.5), "gpu", r.GPU)
	add(step.Compute, widen(p.newModel, 0.1, 3), "model", r.Model)
	add(step.Compute, 0.1, "system", system)
	add(step.Compute, widen(p.newModel || p.newGPU || unmeasured, 0.05, 0.3), "system and model", system, r.Model)
	add(step.Compute, widen(p.newModel, 0.04, 0.3), "batch", system, r.Model, strconv.Itoa(r.Batch))
	if r.Real {
		add(step.Compute, 0.02, "data", system, r.Model, strconv.Itoa(r.Batch))
		add(step.Decode, 0.5, "all")
		add(step.Decode, widen(p.newModel, 0.05, 2), "model", r.Model)
		add(step.Decode, 0.4, "system", system)
	}
	if r.GPUs == 1 {
		return
	}
	add(step.Straggle, 0.7, "all")
	add(step.Straggle, 0.5, "system", system)
	add(step.Straggle, 0.3, "system and model", system, r.Model)
	add(step.Traffic, widen(p.newModel, 0.15, 1.5), "model", r.Model)
	add(step.Tail, 0.7, "all")
	add(step.Tail, 1, "system", system)
	if p.newModel { // a recurrent network has nearly all its gradients ready last
		add(step.Tail, 3, "model", r.Model)
	}
	if r.Real {
		add(step.Contend, 1, "all")
		add(step.Contend, 0.7, "sync", r.Sync)
		add(step.Contend, 0.5, "system and model", system, r.Model)
	}
	if inNode > 1 {
		add(step.Inside, 0.6, "link", r.Link)
		add(step.Inside, 0.4, "sync", r.Sync)
		add(step.Inside, 0.4, "system", system, r.Link)
	}
	if inNode > 4 { // more than one socket's GPUs
		add(step.Inside, 0.4, "sockets", system)
	}
	if r.Nodes > 1 {
		add(step.Hop, 1, "system", system)
		add(step.Between, 0.3, "all")
		add(step.Between, widen(r.Wire == 0, 0.4, 0.7), "system", system, r.Network, r.Sync)
	}
	if r.Nodes == 2 { // libraries use other algorithms for a pair
		add(step.Between, 0.15, "pair", system)
	}
	if r.Nodes > 16 {
		add(step.Crowd, 1.7, "system", system)
	}
}
