package predict

import (
	"fmt"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/models"
)

// usableGPUs returns the test for GPUs of the named type, or of any, and counts those in which job fits.
func usableGPUs(c *models.Cluster, job *perf.Job, name string) (accepts func(int, *models.GPUType) bool, count int, err error) {
	accepts = func(_ int, t *models.GPUType) bool { return name == "" || strings.EqualFold(t.Name, name) }
	var names []string
	for _, t := range c.GPUTypes() {
		names = append(names, t.Name)
	}
	if len(names) == 0 {
		return nil, 0, fmt.Errorf("cluster %s has no GPUs: choose one that has, such as %s", c.Name, strings.Join(models.Presets(), ", "))
	} else if !slices.ContainsFunc(c.GPUTypes(), func(t *models.GPUType) bool { return accepts(0, t) }) {
		return nil, 0, suggest.Unknown("GPU type of "+c.Name, name, names)
	}
	for i := range c.Nodes {
		for _, g := range c.Nodes[i].GPUs {
			if accepts(i, g.Type) && job.Model.CheckFits(g.Type, job.Batch, job.Precision) == nil {
				count += g.Count
			}
		}
	}
	return accepts, count, nil
}

// speedAssumptions says what a prediction on those GPUs rests on.
func speedAssumptions(c *models.Cluster, job *perf.Job, gpus []*models.GPUType, severalNodes bool) (list []string) {
	add := func(when bool, format string, args ...any) {
		if line := fmt.Sprintf(format, args...); when && !slices.Contains(list, line) {
			list = append(list, line)
		}
	}
	for _, t := range gpus {
		basis, _ := job.Model.Basis(t, job.Batch, job.Precision)
		add(true, "The speed of one %s is %s.", t.Name, basis)
		add(t.Tensor > 0 && job.Precision == perf.FP32, "At fp32 no tensor cores are used, not even as TF32, so expect more of most software. For them, pass --precision mixed.")
		add(t.Tensor == 0 && job.Precision == perf.Mixed, "The %s has no tensor cores, so it trains at fp32.", t.Name)
	}
	add(true, "The losses on several GPUs are fitted to measurements of 2016 to 2019, on K80 and P100.")
	network := c.NetworkOrDefault()
	add(severalNodes, "An all-reduce reaches %s for each %s adapter (%s).", network.AllReduce, network.Name, network.Origins["all_reduce"])
	add(job.Data != perf.Synthetic, "The speeds of decoding and of the storage are the cluster's, which are assumed in every preset. dryrack inspect lists them.")
	add(job.Launch != perf.Bare, "What %s costs is an input of the cluster, assumed in every preset, and not a finding.", job.Launch)
	return list
}
