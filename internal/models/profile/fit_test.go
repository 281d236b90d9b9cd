package profile

import (
	"cmp"
	"encoding/csv"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/optimize"

	"dryrack.example/dryrack/internal/shared"
)

var refit = flag.Bool("refit", false, "fit the curves again, and print them")

type point struct {
	batch       float64
	gpus, nodes int
	step        float64
}

func rows(t *testing.T, name string) [][]string {
	text, err := os.ReadFile(shared.Path(t, "hardware/measurements/"+name))
	require.NoError(t, err)
	all, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	require.NoError(t, err)
	return all[1:]
}

func number(text string) float64 {
	x, _ := strconv.ParseFloat(cmp.Or(text, "1"), 64)
	return x
}

// fit minimises the squared error of the logarithms. One-GPU points count for more, since most jobs are such.
func fit(t *testing.T, points []point, single float64) curve {
	scale, batch := points[0].step, points[0].batch
	from := func(x []float64) curve {
		s := func(i int) float64 { return x[i] * x[i] * scale }
		return curve{s(0), s(1) / batch, sync{s(2), s(3) / 10}, sync{s(4), s(5) / 10}, 1 + 9*x[6]*x[6]/(1+x[6]*x[6])}
	}
	problem := optimize.Problem{Func: func(x []float64) (sum float64) {
		c := from(x)
		for _, p := range points {
			e := math.Log(c.step(p.batch, p.gpus, p.nodes) / p.step)
			if sum += e * e; p.gpus == 1 {
				sum += (single - 1) * e * e
			}
		}
		return sum
	}}
	x := []float64{0.7, 0.7, 0.5, 0.5, 1, 0.5, 0.3}
	for range 3 {
		result, err := optimize.Minimize(problem, x, nil, &optimize.NelderMead{})
		require.NoError(t, err)
		x = result.X
	}
	return from(x)
}

func TestFit(t *testing.T) {
	points, curves := map[string][]point{}, map[string]*curve{}
	for _, r := range rows(t, "gavel-scaling.csv") {
		model, gpu := gavelPrefix+strings.ToLower(r[2]), strings.ToLower(r[1])
		p := point{number(r[3]), int(number(r[4])), 1, number(r[4]) / number(r[6])}
		if r[5] == "spread" {
			p.nodes = 2
		}
		points[model+" "+gpu] = append(points[model+" "+gpu], p)
		curves[model+" "+gpu] = &families[model].curves[slices.Index(gavelGPUs[:], gpu)]
	}
	for _, r := range rows(t, "pollux-steps.csv") {
		model := polluxPrefix + r[2]
		points[model] = append(points[model], point{number(r[6]), int(number(r[5])), int(number(r[4])), number(r[7])})
		curves[model] = &applications[model].curve
	}
	errs := map[string][]float64{}
	for _, name := range slices.Sorted(maps.Keys(points)) {
		paper, _, _ := strings.Cut(name, "/")
		c := *curves[name]
		if *refit {
			c = fit(t, points[name], map[string]float64{"gavel": 4, "pollux": 20}[paper])
			fmt.Printf("%s %.3g\n", name, c)
		}
		for _, p := range points[name] {
			errs[paper] = append(errs[paper], math.Abs(c.step(p.batch, p.gpus, p.nodes)/p.step-1))
		}
	}
	for paper, e := range errs {
		slices.Sort(e)
		t.Logf("%s: %d points, median error %.1f%%, 90th percentile %.1f%%", paper, len(e), 100*e[len(e)/2], 100*e[len(e)*9/10])
		assert.Less(t, e[len(e)/2], 0.07)
		assert.Less(t, e[len(e)*9/10], 0.25)
	}
}
