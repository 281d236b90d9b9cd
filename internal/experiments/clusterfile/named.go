package clusterfile

import (
	"fmt"
	"strings"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

// Default is the cluster that is used unless another is chosen.
const Default = "cnic-p100"

// DefaultSize is the default on which only GPUs limit jobs.
const DefaultSize = "48x8"

const mostGPUsInNode = 1 << 20

// Named returns the cluster for a preset, "NODESxGPUS" or "cpus:N". It returns nil if spec is none of those.
func Named(spec string) (*models.Cluster, error) {
	name := strings.ToLower(strings.TrimSpace(spec))
	count := func(what, text string, most int64) (int, error) {
		n, err := quantity.Count(strings.TrimSpace(text), 1, most)
		if err != nil {
			err = fmt.Errorf("cluster %q: the number of %s, %q, %w", spec, what, text, err)
		}
		return int(n), err
	}
	if preset := models.Preset(name); preset != nil {
		return preset, nil
	}
	if text, ok := strings.CutPrefix(name, "cpus:"); ok {
		cpus, err := count("processors", text, int64(models.MaxCPUs/models.CPU))
		if err != nil {
			return nil, err
		}
		return models.ProcessorPool(cpus), nil
	}
	left, right, ok := strings.Cut(name, "x")
	if !ok || strings.Trim(left+right, "-0123456789 ") != "" {
		return nil, nil
	}
	nodes, err := count("nodes", left, models.MaxNodes)
	if err != nil {
		return nil, err
	}
	gpus, err := count("GPUs in a node", right, min(mostGPUsInNode, int64(models.MaxGPUs.Whole()/nodes)))
	if err != nil {
		return nil, err
	}
	return models.Grid(nodes, gpus), nil
}
