package show

import (
	"fmt"
	"math"

	"dryrack.example/dryrack/internal/experiments/paper"
	"dryrack.example/dryrack/internal/quantity"
)

// Paper describes the paper's experiments, and those past it.
func Paper(r *paper.Result) string {
	var p page
	rate := func(x float64) string { return quantity.Commas(int64(math.Round(x))) }
	share := func(point paper.Point) string { return fmt.Sprintf("%.0f%%", 100*point.Efficiency) }
	for i, group := range [][]paper.Series{r.OneNode, r.Distributed} {
		rows := seriesTable(group, "GPUs", 1, func(point paper.Point) string { return rate(point.Rate) })
		rows[0] = append(rows[0], "low", "high", "of linear")
		for k, point := range group[0].Points {
			rows[k+1] = append(rows[k+1], rate(point.Low), rate(point.High), share(point))
		}
		p.WriteString([]string{"ResNet-50 on one node\n", "\nResNet-50 with parameter servers\n"}[i])
		p.table(map[int]string{1: "Images a second", len(group) + 1: "Bare"}, rows)
	}
	var claims []string
	for _, c := range r.Claims {
		claims = append(claims, fmt.Sprintf("%s: %s (%s). %s", c.Claim, map[bool]string{true: "holds", false: "DOES NOT HOLD"}[c.Holds], c.Found, c.Basis))
	}
	p.list("The paper's claims", claims)
	p.WriteString("\nPast the paper, under Slurm and Singularity\n")
	p.table(map[int]string{1: "Share of linear speed-up"}, seriesTable(r.Beyond, "GPUs", 1, share))
	p.gap()
	p.table(map[int]string{1: "Images a second in the first epoch, with a job on each node"},
		seriesTable(r.SmallFiles, "nodes", r.SmallFiles[0].Points[0].GPUs, func(point paper.Point) string { return rate(point.Rate) }))
	p.list("Where scaling breaks", r.Findings)
	p.list("What this rests on", r.Notes)
	return p.String()
}

// seriesTable has a column for each series, and a row for each size in units of so many GPUs.
func seriesTable(group []paper.Series, unit string, gpus int, cell func(paper.Point) string) [][]string {
	rows := [][]string{{unit}}
	for _, point := range group[0].Points {
		rows = append(rows, []string{fmt.Sprint(point.GPUs / gpus)})
	}
	for _, s := range group {
		rows[0] = append(rows[0], s.Name)
		for k, point := range s.Points {
			rows[k+1] = append(rows[k+1], cell(point))
		}
	}
	return rows
}
