package fit

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/optimize"

	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/internal/models/perf/internal/step"
	"dryrack.example/dryrack/models"
)

// The presets alone, with no fit, on clusters shaped like the measured systems.
func TestPresetsAgainstMeasurements(t *testing.T) {
	var all, one score
	for _, r := range training(t) {
		perNode, ok := map[string]int{"azure": 4, "dgx1": 8, "ec2": 8, "gce": 8}[strings.Split(r.System, "-")[0]]
		if !ok || r.System == "ec2-k80x16" { // the others have a network or a card with no preset
			continue
		}
		c := models.Grid(r.Nodes, perNode)
		for i := range c.Nodes {
			c.Nodes[i] = models.Node{CPUs: 40 * models.CPU, GPUs: []models.GPUGroup{{Type: gpuPreset(strings.ToLower(r.GPU)), Count: perNode}}}
		}
		if r.Network == "ethernet" {
			c.Network = models.NetworkPreset("10gbe")
		}
		model, err := perf.Builtin().Find(r.Model)
		require.NoError(t, err)
		job := perf.Job{Model: model, Batch: r.Batch, Data: map[bool]perf.Data{false: perf.Synthetic}[r.Real], Servers: r.Servers, Exclusive: true}
		if strings.HasPrefix(r.Sync, "ps") {
			job.Sync = perf.ParameterServers
		}
		plan, _, err := perf.NewMachine(c).Best(job, r.GPUs, nil)
		require.NoError(t, err, "every measured batch must fit")
		if all.add(plan.Rate(), r.Rate); r.GPUs == 1 {
			one.add(plan.Rate(), r.Rate)
		}
	}
	t.Log("all:", &all)
	t.Log("one GPU:", &one)
	assert.Less(t, all.mean(), 8.0)
	assert.GreaterOrEqual(t, all.coverage(), 90.0)
}

// Gavel's one-GPU speeds are of other software, and had no part in the presets.
func TestPresetsAgainstOtherSoftware(t *testing.T) {
	var s score
	model, err := perf.Builtin().Find("resnet50")
	require.NoError(t, err)
	for _, r := range measurements(t, "gavel-scaling.csv") {
		if r["model"] == "ResNet-50" && r["gpus"] == "1" {
			c := &models.Cluster{Nodes: []models.Node{{GPUs: []models.GPUGroup{{Type: gpuPreset(strings.ToLower(r["gpu"])), Count: 1}}}}}
			plan, _, err := perf.NewMachine(c).Best(perf.Job{Model: model, Batch: r.count("batch_per_gpu")}, 1, nil)
			require.NoError(t, err)
			s.add(plan.Rate(), r.number("steps_per_s_sum")*r.number("batch_per_gpu"))
		}
	}
	t.Log(&s)
	assert.Less(t, s.mean(), 20.0)
	assert.GreaterOrEqual(t, s.coverage(), 75.0)
}

func TestAllReduce(t *testing.T) {
	const rounding = 1e-9
	c := models.Preset("cnic-p100")
	var ours, simple score
	for _, r := range measurements(t, "allreduce.csv") {
		gpus, bytes := r.count("gpus"), step.Ring(r.count("gpus"))*r.number("bytes")
		terms, rate := step.Terms{Inside: bytes / float64(c.Nodes[0].Layout.AllReduce), Latency: step.Latency(gpus, r.count("nodes"), c.Network.Latency)}, 5.8e9
		if r.count("nodes") > 1 {
			terms.Between, rate = bytes/float64(c.Network.AllReduce), 2.6e9
		}
		ours.add(perf.Rate{Mid: terms.Exchange()}, r.number("time_ms")/1000)
		simple.add(perf.Rate{Mid: 2*float64(gpus-1)*8e-6 + bytes/rate}, r.number("time_ms")/1000)
	}
	t.Log("ours:  ", &ours)
	t.Log("simple:", &simple)
	assert.LessOrEqual(t, quantile(0.5, ours.errors), quantile(0.5, simple.errors)+rounding)
	assert.LessOrEqual(t, slices.Max(ours.errors), slices.Max(simple.errors)+rounding)
}

// simpleModel is the model to beat. Its three parameters are the logarithms of the straggling, and of the seconds
// to send the gradients once inside a node and between nodes.
func simpleModel(r Row, alone float64, x []float64) float64 {
	compute := alone * (1 + math.Exp(x[0])*math.Log2(float64(r.GPUs)))
	return compute/3 + math.Hypot(2*compute/3, step.Ring(r.GPUs)*math.Exp(x[min(r.Nodes, 2)]))
}

// ourThree is our equation with as few parameters: Tail, and the same two times.
func ourThree(r Row, alone float64, x []float64) float64 {
	t := step.Terms{GPUs: float64(r.GPUs), Nodes: float64(r.Nodes), Compute: alone, Straggle: 0.028, Tail: 20 * math.Exp(x[0]), Latency: step.Latency(r.GPUs, r.Nodes, 0)}
	if r.GPUs > r.Nodes {
		t.Inside = step.Ring(r.GPUs) * math.Exp(x[1])
	}
	if r.Nodes > 1 {
		t.Between = step.Ring(r.GPUs) * math.Exp(x[2])
	}
	return t.Parts().Total()
}

func seconds(r Row) float64 { return float64(r.GPUs*r.Batch) / r.Rate }

// compare fits the rows for which use is true and scores those for which test is, among the rows on several GPUs that
// have a one-GPU row. The forms of three parameters are fitted to each system, by least squares in logarithms.
func compare(t *testing.T, rows []Row, use, test func(i int) bool) (whole, simple score) {
	var three score
	type series struct {
		system string
		batch  int
	}
	alone, bySystem, fitted := map[series]float64{}, map[string][]int{}, []Row{}
	for _, r := range rows {
		if r.GPUs == 1 {
			alone[series{r.System, r.Batch}], fitted = seconds(r), append(fitted, r)
		}
	}
	one := make([]float64, len(rows))
	for i, r := range rows {
		if one[i] = alone[series{r.System, r.Batch}]; r.GPUs > 1 && one[i] > 0 {
			if bySystem[r.System] = append(bySystem[r.System], i); use(i) {
				fitted = append(fitted, r)
			}
		}
	}
	f, err := New(fitted, perf.Builtin())
	require.NoError(t, err)
	for _, system := range slices.Sorted(maps.Keys(bySystem)) {
		members := bySystem[system]
		for s, form := range map[*score]func(Row, float64, []float64) float64{&three: ourThree, &simple: simpleModel} {
			best, err := optimize.Minimize(optimize.Problem{Func: func(x []float64) (sum float64) {
				for _, i := range members {
					if use(i) {
						miss := math.Log(form(rows[i], one[i], x) / seconds(rows[i]))
						sum += miss * miss
					}
				}
				return sum
			}}, []float64{-3, math.Log(one[members[0]] / 2), math.Log(one[members[0]])}, &optimize.Settings{FuncEvaluations: 200}, &optimize.NelderMead{SimplexSize: 1})
			require.NoError(t, err)
			for _, i := range members {
				if test(i) {
					s.add(perf.Rate{Mid: 1 / form(rows[i], one[i], best.X)}, 1/seconds(rows[i]))
				}
			}
		}
		for _, i := range members {
			if test(i) {
				p := newPoint(rows[i], f.catalog)
				whole.add(perf.Rate{Mid: 1 / p.terms.Seconds(new(f.mean(&p)))}, 1/seconds(rows[i]))
			}
		}
	}
	t.Logf("predict --fit: %v\nours with three parameters: %v\nsimple model: %v", &whole, &three, &simple)
	return whole, simple
}

// beatsSimple checks the errors on the fitted rows, as the simple model's were given. Since the fit has more
// unknowns than that, it also checks them on a third of the rows that it has not seen.
func beatsSimple(t *testing.T, rows []Row) {
	all := func(int) bool { return true }
	held := func(i int) bool { return rand.New(rand.NewPCG(uint64(i), 1)).IntN(3) == 0 }
	kept := make([]bool, len(rows))
	for i := range kept {
		kept[i] = !held(i)
	}
	t.Run("fitted", func(t *testing.T) {
		whole, simple := compare(t, rows, all, all)
		assert.LessOrEqual(t, quantile(0.5, whole.errors), min(6, quantile(0.5, simple.errors)))
		assert.LessOrEqual(t, quantile(0.9, whole.errors), min(20, quantile(0.9, simple.errors)))
	})
	t.Run("unseen", func(t *testing.T) {
		whole, simple := compare(t, rows, func(i int) bool { return kept[i] }, held)
		assert.LessOrEqual(t, whole.mean(), simple.mean())
	})
}

// Gavel's spread runs are taken to have one GPU on each node.
func TestGavel(t *testing.T) {
	var rows []Row
	for _, r := range measurements(t, "gavel-scaling.csv") {
		batch, nodes := max(r.count("batch_per_gpu"), 1), map[string]int{"packed": 1, "spread": r.count("gpus")}[r["placement"]]
		rows = append(rows, Row{System: r["gpu"] + r["model"], GPU: r["gpu"], Model: r["model"], Real: true, Batch: batch, GPUs: r.count("gpus"), Nodes: nodes, Rate: r.number("steps_per_s_sum") * float64(batch)})
	}
	beatsSimple(t, rows)
}

func TestPollux(t *testing.T) {
	var rows []Row
	for _, r := range measurements(t, "pollux-steps.csv") {
		batch, gpus := r.count("batch_per_gpu"), r.count("gpus")
		rows = append(rows, Row{System: r["app"], GPU: r["gpu"], Model: r["app"], Real: true, Batch: batch, GPUs: gpus, Nodes: r.count("nodes"), Rate: float64(batch*gpus) / r.number("step_s")})
	}
	beatsSimple(t, rows)
}
