// Package predict gives the training speed of a job alone on a cluster, or from a fit to measured runs.
package predict

import (
	"slices"
	"strconv"

	"dryrack.example/dryrack/internal/experiments/modelfile"
	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/models"
)

// LoadModels returns the built-in models and then those of the YAML files. Their speeds may name the GPUs of c, which may be nil.
func LoadModels(c *models.Cluster, paths ...string) (perf.Catalog, error) {
	var gpus []*models.GPUType
	if c != nil {
		gpus = c.GPUTypes()
	}
	catalog := perf.Builtin()
	for _, path := range paths {
		source, err := yamlfile.Read(path)
		if err != nil {
			return nil, err
		}
		root, err := yamlfile.Parse(source)
		if err != nil {
			return nil, err
		}
		own, err := modelfile.FromYAML(root, gpus)
		if err != nil {
			return nil, err
		}
		catalog = append(catalog, own...)
	}
	return catalog, nil
}

// Prediction is the speed of one job at several sizes, alone on a cluster.
type Prediction struct {
	Cluster     string          `json:"cluster"`
	Model       string          `json:"model"`
	Batch       int             `json:"batch"`
	Precision   perf.Precision  `json:"precision"`
	Sync        perf.Sync       `json:"sync"`
	Data        perf.Data       `json:"data"`
	Launch      perf.LaunchMode `json:"launch"`
	Points      []Size          `json:"points"`
	Assumptions []string        `json:"assumptions"`
}

// Size is the speed on so many GPUs. A rate counts samples of any kind, after the first epoch.
type Size struct {
	GPUs     int      `json:"gpus"`
	Nodes    int      `json:"nodes"`
	GPUTypes []string `json:"gpu_types"`
	Rate     float64  `json:"images_per_s"`
	Low      float64  `json:"low"`
	High     float64  `json:"high"`
	// Efficiency is Rate over that of as many single GPUs, of the slowest type, with their input ready.
	Efficiency float64 `json:"efficiency"`
	FirstEpoch float64 `json:"first_epoch_images_per_s"`
	Step       float64 `json:"step_s"`
	Compute    float64 `json:"compute_s"`
	Network    float64 `json:"network_s"`
	Input      float64 `json:"input_s"`
	Storage    float64 `json:"storage_s"`
	StartUp    float64 `json:"startup_s"`
	Power      float64 `json:"gpu_power_w"`
}

// Speeds returns the speed of job on the best placement of each number of GPUs. With none, it takes the powers of two and
// the whole cluster. gpuType limits the GPUs, unless it is empty.
func Speeds(c *models.Cluster, job perf.Job, gpuType string, sizes []int) (*Prediction, error) {
	job, err := job.Resolved()
	if err != nil {
		return nil, err
	}
	accepts, have, err := usableGPUs(c, &job, gpuType)
	if err != nil {
		return nil, err
	}
	if len(sizes) == 0 {
		for n := 1; n < have; n *= 2 {
			sizes = append(sizes, n)
		}
		sizes = append(sizes, max(have, 1))
	}
	p := &Prediction{Cluster: c.Name, Model: job.Model.Name, Batch: job.Batch, Precision: job.Precision, Sync: job.Sync, Data: job.Data, Launch: job.Launch}
	job.Exclusive = true
	machine, cold := perf.NewMachine(c), job
	cold.Cold = true
	var used []*models.GPUType
	for _, gpus := range sizes {
		plan, parts, err := machine.Best(job, gpus, accepts)
		if err != nil {
			return nil, err
		}
		first, err := machine.Plan(cold, parts)
		if err != nil {
			return nil, err
		}
		rate, s, alone, nodes := plan.Rate(), plan.Step, 0.0, map[int]bool{}
		var names []string
		for _, part := range parts {
			t := c.Nodes[part.Node].GPUs[part.Group].Type
			if nodes[part.Node] = true; !slices.Contains(names, t.Name) {
				names, used, alone = append(names, t.Name), append(used, t), max(alone, job.Model.Alone(t, job.Batch, job.Precision))
			}
		}
		wait, image := plan.StartUp()
		p.Points = append(p.Points, Size{
			gpus, len(nodes), names, short(rate.Mid), short(rate.Low), short(rate.High), short(alone / s.Seconds()), short(first.Samples / first.Step.Seconds()),
			short(s.Seconds()), short(s.Compute), short(s.Network), short(s.Input), short(s.Storage), short(wait.Seconds() + image.Seconds), short(float64(plan.Power(s.Seconds()))),
		})
	}
	p.Assumptions = speedAssumptions(c, &job, used, slices.ContainsFunc(p.Points, func(s Size) bool { return s.Nodes > 1 }))
	return p, nil
}

// short drops the digits in which processors differ.
func short(value float64) float64 {
	value, _ = strconv.ParseFloat(quantity.Figures(value, 6), 64) // it wrote a number
	return value
}
