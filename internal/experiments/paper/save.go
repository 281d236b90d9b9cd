package paper

import (
	"io"
	"maps"
	"strconv"

	"dryrack.example/dryrack/internal/csvout"
	"dryrack.example/dryrack/internal/experiments/chart"
	"dryrack.example/dryrack/internal/experiments/outdir"
	"dryrack.example/dryrack/internal/version"
)

// Save writes the tables, the figures, and each series' scenario and trace to a folder.
func (r *Result) Save(folder string) error {
	const simulated = "Simulated on cnic-p100, ImageNet, batch 32 a GPU. "
	const modes = simulated + "Bars are the range of the bare prediction. The four modes nearly coincide because their costs are assumed to be small."
	rate := chart.Axis{Label: "Images a second"}
	files := outdir.Files{
		"paper.json": outdir.JSON(r), "paper.csv": r.writeCSV,
		"one-node.svg":    rates(r.OneNode, chart.Lines{Title: "ResNet-50 on one node", Note: modes, Y: rate}).Write,
		"distributed.svg": rates(r.Distributed, chart.Lines{Title: "ResNet-50 with parameter servers, on 1 to 8 nodes", Note: modes, Y: rate}).Write,
		"small-files.svg": rates(r.SmallFiles, chart.Lines{
			Title: "Every node reads its own ImageNet, in a first epoch of ResNet-50", Note: simulated + "All speeds of the storage are assumed.", Y: rate,
		}).Write,
		"beyond.svg": r.scaling(simulated + "The figures of 10 GbE are assumed, and few measurements go beyond 128 GPUs.").Write,
	}
	maps.Copy(files, r.files)
	return files.Save(folder, version.String())
}

// rates draws each series against linear scaling from the first one's first point.
func rates(all []Series, c chart.Lines) chart.Lines {
	linear, first := chart.Line{Name: "linear", Reference: true}, all[0].Points[0]
	per := 1.0
	if c.X.Label = "GPUs"; all[0].Separate {
		c.X.Label, per = "Nodes", gpusPerNode
	}
	for i, s := range all {
		line := chart.Line{Name: s.Name}
		for _, p := range s.Points {
			point := chart.Point{X: float64(p.GPUs) / per, Y: p.Rate}
			if i == 0 {
				c.X.Ticks = append(c.X.Ticks, point.X)
				linear.Points = append(linear.Points, chart.Point{X: point.X, Y: first.Rate * float64(p.GPUs) / float64(first.GPUs)})
			}
			if i == 0 && !s.Separate {
				point.Low, point.High = p.Low, p.High
			}
			line.Points = append(line.Points, point)
		}
		c.Series = append(c.Series, line)
	}
	c.Series = append(c.Series, linear)
	return c
}

func (r *Result) scaling(note string) chart.Lines {
	c := chart.Lines{Title: "Where scaling breaks", Note: note, X: chart.Axis{Label: "GPUs", Log: true}, Y: chart.Axis{Label: "Share of linear speed-up (%)"}}
	mark := chart.Line{Name: "near-linear", Reference: true}
	for i, s := range r.Beyond {
		line := chart.Line{Name: s.Name}
		for _, p := range s.Points {
			if line.Points = append(line.Points, chart.Point{X: float64(p.GPUs), Y: 100 * p.Efficiency}); i == 0 {
				c.X.Ticks, mark.Points = append(c.X.Ticks, float64(p.GPUs)), append(mark.Points, chart.Point{X: float64(p.GPUs), Y: 100 * nearLinear})
			}
		}
		c.Series = append(c.Series, line)
	}
	c.Series = append(c.Series, mark)
	return c
}

func (r *Result) writeCSV(to io.Writer) error {
	w := csvout.New(to, "experiment", "series", "model", "launch", "sync", "data", "network", "gpus", "seconds", "images_per_s", "low", "high", "efficiency")
	names := []string{"one_node", "distributed", "beyond", "small_files"}
	for i, group := range [][]Series{r.OneNode, r.Distributed, r.Beyond, r.SmallFiles} {
		for _, s := range group {
			for _, p := range s.Points {
				for _, text := range []string{names[i], s.Name, s.Model, string(s.Launch), string(s.Sync), string(s.Data), s.Network} {
					w.Text(text)
				}
				for _, x := range []float64{float64(p.GPUs), p.Seconds, p.Rate, p.Low, p.High, p.Efficiency} {
					w.Word(strconv.FormatFloat(x, 'f', -1, 64))
				}
				_ = w.End() // Flush reports it
			}
		}
	}
	return w.Flush()
}
