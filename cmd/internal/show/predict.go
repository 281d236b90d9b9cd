package show

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/experiments/predict"
	"dryrack.example/dryrack/internal/quantity"
)

// Prediction returns the table of predicted speeds.
func Prediction(r *predict.Prediction) string {
	var p page
	p.field("Job", "%s, batch %d a GPU, %s, sync %s, data %s, launch %s", r.Model, r.Batch, r.Precision, r.Sync, r.Data, r.Launch)
	rows := [][]string{{"GPUs", "nodes", "predicted", "low", "high", "epoch 1", "of linear", "network", "input", "storage", "start-up"}}
	var uses []string
	for i, s := range r.Points {
		share := func(seconds float64) string { return fmt.Sprintf("%.0f%%", 100*seconds/s.Step) }
		rows = append(rows, []string{
			fmt.Sprint(s.GPUs), fmt.Sprint(s.Nodes), rate(s.Rate), rate(s.Low), rate(s.High), rate(s.FirstEpoch), fmt.Sprintf("%.0f%%", 100*s.Efficiency),
			share(s.Network), share(s.Input), share(s.Storage), fmt.Sprintf("%.1f s", s.StartUp),
		})
		if i == 0 {
			uses = append(uses, strings.Join(s.GPUTypes, " and "))
		} else if !slices.Equal(s.GPUTypes, r.Points[i-1].GPUTypes) {
			uses = append(uses, fmt.Sprintf("at %s, %s", quantity.Plural(s.GPUs, "GPU"), strings.Join(s.GPUTypes, " and ")))
		}
	}
	p.field("Cluster", "%s, with nothing else running, on %s", r.Cluster, strings.Join(uses, "; "))
	p.gap()
	p.table(map[int]string{2: "Samples a second", 7: "Share of a step"}, rows)
	p.list("Notes", append([]string{"Low to high is meant to hold nine measurements in ten. In epoch 1 the page cache is empty."}, r.Assumptions...))
	return p.String()
}

// rate gives three figures, which is more than the model knows.
func rate(value float64) string {
	if value < 1000 || value > 1e15 {
		return quantity.Figures(value, 3)
	}
	unit := math.Pow(10, math.Floor(math.Log10(value))-2)
	return quantity.Commas(int64(math.Round(value/unit) * unit))
}
