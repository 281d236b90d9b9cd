package perf_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/models/figure"
	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/models"
)

func model(t testing.TB, name string) *perf.Model {
	m, err := perf.Builtin().Find(name)
	require.NoError(t, err)
	return m
}

func best(t testing.TB, c *models.Cluster, job perf.Job, gpus int) *perf.Plan {
	plan, _, err := perf.NewMachine(c).Best(job, gpus, nil)
	require.NoError(t, err)
	return plan
}

func loadOn(loads []perf.Load, r perf.Resource) perf.Load {
	for _, load := range loads {
		if load.Resource == r {
			return load
		}
	}
	return perf.Load{}
}

// The bounds are the estimates of the simple model, which was fitted separately.
func TestThePapersCluster(t *testing.T) {
	job := perf.Job{Model: model(t, "ResNet-50"), Batch: 32, Exclusive: true}
	for gpus, want := range map[int][2]float64{1: {165, 175}, 8: {1200, 1320}, 16: {2200, 2450}, 64: {8400, 9500}} {
		rate := best(t, models.Preset("cnic-p100"), job, gpus).Rate()
		assert.True(t, want[0] <= rate.Mid && rate.Mid <= want[1], "%d GPUs: %v", gpus, rate)
		assert.True(t, rate.Low < want[0] && want[1] < rate.High, "%d GPUs: %v", gpus, rate)
	}
}

func TestWhatLimitsAJobIsNamed(t *testing.T) {
	slow := models.Preset("cnic-p100")
	slow.Network = models.NetworkPreset("10gbe")
	s := best(t, slow, perf.Job{Model: model(t, "vgg16")}, 64).Step
	assert.Greater(t, s.Network, 0.7*s.Seconds())

	s = best(t, models.Preset("cnic-p100"), perf.Job{Model: model(t, "alexnet"), Batch: 512}, 8).Step
	assert.InDelta(t, 3800, 8*512/s.Seconds(), 200, "a node decodes 4,000 images a second")
	assert.Greater(t, s.Input, 0.7*s.Seconds())

	files := perf.Job{Model: model(t, "resnet50"), Data: perf.Files, Cold: true}
	cold := best(t, models.Preset("cnic-p100"), files, 384)
	assert.InDelta(t, 38_500, cold.Rate().Mid, 1500, "the index controllers open 40,000 files a second")
	assert.Equal(t, 384*32.0, loadOn(cold.Loads, perf.StorageIndex).Amount)
	files.Cold = false
	warm := best(t, models.Preset("cnic-p100"), files, 384)
	assert.InDelta(t, 1, warm.Cached, 1e-9)
	assert.Zero(t, warm.Step.Storage)
	assert.InEpsilon(t, 0.75*32*float64(models.GiB)/147.9e9, best(t, models.Preset("cnic-p100"), files, 1).Cached, 0.001, "one GPU has an eighth of the cache")
}

func TestTrafficByHand(t *testing.T) {
	c := models.Grid(6, 2)
	c.Network.NodesPerLeaf, c.Network.Oversubscription = 2, 20
	m, job := perf.NewMachine(c), perf.Job{Model: model(t, "resnet50"), Data: perf.Synthetic}
	gradient := float64(job.Model.Gradient())
	// The gradients that pass the adapters of nodes 0 and 3, and the uplink of the first leaf.
	traffic := func(parts ...perf.Part) []float64 {
		plan, err := m.Plan(job, parts)
		require.NoError(t, err)
		var amounts []float64
		for _, r := range []perf.Resource{m.Adapter(0), m.Adapter(3), m.Uplink(0)} {
			amounts = append(amounts, loadOn(plan.Loads, r).Amount/gradient)
		}
		return amounts
	}
	on := func(node int) perf.Part { return perf.Part{Node: node, GPUs: 2} }
	assert.Equal(t, []float64{0, 0, 0}, traffic(on(0)))
	assert.Equal(t, []float64{1.5, 0, 0}, traffic(on(0), on(1)))
	assert.Equal(t, []float64{1.75, 1.75, 1.75}, traffic(on(3), on(0), on(2), on(1)))
	job.Sync = perf.ParameterServers
	assert.Equal(t, []float64{1.5, 1.5, 2}, traffic(on(0), on(1), on(2), on(3)))
	assert.Equal(t, []float64{1, 3, 2}, traffic(on(0), on(1), on(2), perf.Part{Node: 3, Servers: 1}))
	job.Servers = 1
	assert.Equal(t, []float64{3, 1, 2}, traffic(on(0), on(1), on(2), on(3)))

	job = perf.Job{Model: job.Model}
	near, _ := m.Plan(job, []perf.Part{on(0), on(1)})
	far, _ := m.Plan(job, []perf.Part{on(0), on(2)})
	assert.Greater(t, far.Step.Network, near.Step.Network+0.1, "the uplink carries 0.64 GB/s")
}

func TestLaunchCheckpointAndPower(t *testing.T) {
	job := perf.Job{Model: model(t, "resnet50"), Data: perf.Synthetic}
	bare := best(t, models.Preset("cnic-p100"), job, 384)
	job.Launch = perf.SlurmSingularity
	boxed := best(t, models.Preset("cnic-p100"), job, 384)
	assert.InEpsilon(t, 1.005, boxed.Step.Compute/bare.Step.Compute, 1e-9)
	wait, image := boxed.StartUp()
	assert.Equal(t, 31500*time.Millisecond, wait)
	assert.InEpsilon(t, 48*float64(models.GiB)/15e9, image.Seconds, 1e-9, "48 nodes share the storage")
	wait, image = bare.StartUp()
	assert.Equal(t, []any{30 * time.Second, 0.0}, []any{wait, image.Seconds})

	written := loadOn(bare.Checkpoint().Loads, perf.StorageData)
	assert.Equal(t, 8*25_610_269.0, written.Amount)
	assert.InEpsilon(t, 1.25*1.5, written.Use/written.Amount, 1e-9, "parity, and writes are slower than reads")
	assert.InEpsilon(t, written.Amount/6.36e9, bare.Restore().Seconds, 1e-9)

	one := best(t, models.Preset("cnic-p100"), job, 1)
	assert.InDelta(t, 187.5, float64(one.Power(one.Step.Seconds())), 1e-9)
	assert.InDelta(t, (187.5+25.5)/2, float64(one.Power(2*one.Step.Seconds())), 1e-9)
}

func TestBatchesThatCannotFitAreRefused(t *testing.T) {
	m := perf.NewMachine(models.Preset("cnic-p100"))
	_, _, err := m.Best(perf.Job{Model: model(t, "resnet50"), Batch: 256}, 8, nil)
	assert.EqualError(t, err, "batch 256 of resnet50 needs about 20.4 GiB of GPU memory, and one p100-pcie has 16 GiB: the largest batch that fits is 198")
	_, err = m.Plan(perf.Job{Model: model(t, "gpt2-xl")}, []perf.Part{{GPUs: 1}})
	assert.ErrorContains(t, err, "no batch fits")
	assert.NoError(t, model(t, "gpt2-xl").CheckFits(figure.GPULike("unknown", ""), 1, perf.Mixed), "its memory is not known")
	for _, own := range perf.Builtin() {
		assert.NoError(t, own.CheckFits(models.GPUPreset("a100-sxm"), own.Batch, own.Precision))
	}
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func TestRandomPlansKeepTheirPromises(t *testing.T) {
	catalog := perf.Builtin()
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 1))
		c := models.Preset(pick(r, models.Presets()...))
		c.Network = models.NetworkPreset(pick(r, models.NetworkNames()...))
		c.Network.NodesPerLeaf, c.Network.Oversubscription = pick(r, 0, 1, 3), pick(r, 1.0, 16)
		job := perf.Job{Model: catalog[r.IntN(9)], Batch: 8, Sync: pick(r, perf.AllReduce, perf.ParameterServers), Data: pick(r, perf.Packed, perf.Files), Cold: r.IntN(2) == 0}
		var parts []perf.Part
		for _, node := range r.Perm(32)[:1+r.IntN(32)] {
			parts = append(parts, perf.Part{Node: node, GPUs: 1 + r.IntN(8)})
		}
		m := perf.NewMachine(c)
		plan, err := m.Plan(job, parts)
		require.NoError(t, err)
		s, capacities := plan.Step, m.Capacities(m.Service(perf.Faults{}))
		require.GreaterOrEqual(t, min(s.Network, s.Input, s.Storage), 0.0, seed)
		require.GreaterOrEqual(t, s.Compute, job.Model.Alone(c.Nodes[0].GPUs[0].Type, 8, job.Model.Precision), seed)
		seen, received := map[perf.Resource]bool{}, 0.0
		for _, load := range plan.Loads {
			require.False(t, seen[load.Resource], seed)
			require.LessOrEqual(t, load.Use/s.Seconds(), capacities[load.Resource]*(1+1e-9), seed)
			require.LessOrEqual(t, load.Amount, load.Use*(1+1e-9), seed)
			if seen[load.Resource] = true; m.Adapter(0) <= load.Resource && load.Resource < m.Uplink(0) {
				received += load.Storage
			}
		}
		missed := plan.Samples * (1 - plan.Cached) * float64(job.Model.Data.SampleSize)
		require.InDelta(t, missed, loadOn(plan.Loads, perf.StorageData).Amount, 1, "seed %d: the storage sends what the cache lacks", seed)
		require.InDelta(t, missed, received, 1, "seed %d: and the nodes receive it", seed)

		c.Network.Bandwidth, c.Network.AllReduce = 2*c.Network.Bandwidth, 2*c.Network.AllReduce
		faster, err := perf.NewMachine(c).Plan(job, parts)
		require.NoError(t, err)
		require.LessOrEqual(t, faster.Step.Seconds(), s.Seconds()*(1+1e-9), "seed %d: a faster network never slows a job", seed)
	}
}

// The twin tries every placement of one GPU type on as few nodes.
func TestBestAgreesWithTryingAll(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 2))
		c := models.Grid(6, 4)
		c.Network.NodesPerLeaf, c.Network.Oversubscription = 2, 8
		types := []*models.GPUType{models.GPUPreset("k80"), models.GPUPreset("v100-sxm2")}
		for i := range c.Nodes {
			c.Nodes[i].GPUs, c.Nodes[i].Layout = []models.GPUGroup{{Type: pick(r, types...), Count: 4}}, nil
		}
		m, job, gpus := perf.NewMachine(c), perf.Job{Model: model(t, "resnet50"), Data: perf.Synthetic}, 1+r.IntN(8)
		least := math.Inf(1)
		try := func(parts ...perf.Part) {
			if plan, err := m.Plan(job, parts); err == nil {
				least = min(least, plan.Step.Seconds())
			}
		}
		for a := range c.Nodes {
			try(perf.Part{Node: a, GPUs: gpus})
			for b := 0; b < a && gpus > 4; b++ {
				for first := gpus - 4; first <= 4 && c.Nodes[a].GPUs[0].Type == c.Nodes[b].GPUs[0].Type; first++ {
					try(perf.Part{Node: a, GPUs: first}, perf.Part{Node: b, GPUs: gpus - first})
				}
			}
		}
		assert.InEpsilon(t, least, best(t, c, job, gpus).Step.Seconds(), 1e-9, seed)
	}
}

func BenchmarkPlan(b *testing.B) {
	m, job := perf.NewMachine(models.Preset("cnic-p100")), perf.Job{Model: model(b, "resnet50"), Cold: true}
	parts := []perf.Part{{Node: 3, GPUs: 8}, {Node: 7, GPUs: 8}}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := m.Plan(job, parts); err != nil {
			b.Fatal(err)
		}
	}
}

func TestASustainedRateIsNotTakenForAPeak(t *testing.T) {
	model, err := perf.Builtin().Find("resnet50")
	require.NoError(t, err)
	step := func(share float64) float64 {
		gpu := models.GPUPreset("p100-pcie")
		gpu.FP32, gpu.Origins["fp32"] = models.FLOPS(share)*gpu.FP32, models.Origin{Kind: models.Measured}
		return model.Alone(gpu, 32, perf.FP32) / model.Alone(models.GPUPreset("p100-pcie"), 32, perf.FP32)
	}
	assert.InDelta(t, 1, step(0.93), 1e-9)
	assert.Greater(t, step(0.6), 1.3)
}
