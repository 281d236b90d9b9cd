package experiment_test

import (
	"encoding/csv"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/experiments/predict"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/traces/synth"
)

// trained replays jobs under fcfs, and returns each one's seconds on nodes. The scenario is YAML.
func trained(t *testing.T, yaml, jobs string) (map[string]float64, *results.Summary, map[string]string) {
	t.Helper()
	s, err := scenario.Load(write(t, "s.yaml", "version: 1\n"+yaml))
	require.NoError(t, err)
	if s.Trace = write(t, "jobs.csv", jobs); s.Policy == "" {
		s.Policy = "fcfs"
	}
	out, took := t.TempDir(), map[string]float64{}
	summary := run(t, s, out)
	stored := files(t, out)
	for _, row := range rowsOf(t, stored["jobs.csv"]) {
		took[row["job_id"]] = number(row["end"]) - number(row["start"])
	}
	return took, summary, stored
}

func rowsOf(t *testing.T, text string) (rows []map[string]string) {
	all, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	require.NoError(t, err)
	for _, cells := range all[1:] {
		row := map[string]string{}
		for i, cell := range cells {
			row[all[0][i]] = cell
		}
		rows = append(rows, row)
	}
	return rows
}

func number(text string) float64 {
	x, _ := strconv.ParseFloat(text, 64)
	return x
}

const trainingHeader = "job_id,submit,duration,gpus,nodes,model\n"

func TestAJobAloneOnItsBestPlacementTakesItsRecordedTime(t *testing.T) {
	for _, cluster := range []string{"cnic-p100", "dgx-h100"} {
		jobs := trainingHeader
		for i, request := range []string{"1,,resnet50", "8,,vgg16", "16,,bert-large", "8,4,alexnet", "64,,vit-b16", "0.5,,inception3"} {
			jobs += strconv.Itoa(i) + "," + strconv.Itoa(i*1e6) + ",36000," + request + "\n"
		}
		took, _, _ := trained(t, "cluster: "+cluster+"\neffects: [network, storage, launch]\nlaunch: bare\ndata: files", jobs)
		require.Len(t, took, 6)
		for id, seconds := range took {
			assert.InDelta(t, 36000, seconds, 0.01, "job %s on %s", id, cluster)
		}
	}
}

func TestASlowerPlacementCostsWhatTheModelSays(t *testing.T) {
	const cluster = "cluster: {version: 1, preset: cnic-p100, network: 10gbe}\n"
	took, _, _ := trained(t, cluster+"effects: network\nplacement: spread", trainingHeader+"a,0,3600,2,,vgg16\n")
	c := models.Preset("cnic-p100")
	c.Network = models.NetworkPreset("10gbe")
	vgg, err := perf.Builtin().Find("vgg16")
	require.NoError(t, err)
	together, err := perf.NewMachine(c).Plan(perf.Job{Model: vgg}, []perf.Part{{GPUs: 2}})
	require.NoError(t, err)
	apart, err := perf.NewMachine(c).Plan(perf.Job{Model: vgg}, []perf.Part{{GPUs: 1}, {Node: 1, GPUs: 1}})
	require.NoError(t, err)
	assert.InEpsilon(t, 3600*apart.Step.Seconds()/together.Step.Seconds(), took["a"], 1e-3)
	assert.Greater(t, took["a"], 2*3600.0)
}

func TestNeighboursSlowEachOtherAndTheHoursAddUp(t *testing.T) {
	jobs := trainingHeader + "a,0,4h,8,2,vgg16\nb,0,4h,8,2,vgg16\nplain,0,1h,8,1,\n"
	took, summary, stored := trained(t, "cluster: 3x8", jobs)
	assert.Greater(t, took["a"], 1.3*4*3600)
	assert.InDelta(t, 3600, took["plain"], 0)
	h := summary.Effects.GPUHours
	assert.InDelta(t, float64(h.Total), float64(h.Computing+h.Input+h.Network+h.Storage+h.Sharing+h.Launch+h.Restarts+h.Idle), 1e-6)
	assert.InDelta(t, float64(summary.GPUUtilization), float64(1-h.Idle/h.Total), 1e-6)
	for _, row := range rowsOf(t, stored["effects.csv"]) {
		assert.InDelta(t, took[row["job_id"]]-4*3600, number(row["shared_network"])+number(row["launch"])-number(row["best_launch"]), 5)
	}
	busiest := 0.0
	for _, row := range rowsOf(t, stored["loads.csv"]) {
		busiest = max(busiest, number(row["share"]))
	}
	assert.InDelta(t, 1, busiest, 0.05)

	exact, none, stored := trained(t, "cluster: 3x8\neffects: none", jobs)
	assert.InDelta(t, 4*3600, exact["a"], 0)
	assert.Nil(t, none.Effects)
	assert.NotContains(t, stored, "effects.csv")
	assert.Less(t, summary.Energy/summary.Makespan, none.Energy/none.Makespan, "a GPU that waits draws less")
}

func TestTopologyKeepsJobsOffTheUplinks(t *testing.T) {
	const tree = "cluster: {version: 1, preset: cnic-p100, nodes: 8, network: {preset: fdr, nodes_per_leaf: 4, oversubscription: 24}}\neffects: network\n"
	jobs := trainingHeader + "first,0,1h,8,,\nwide,0,1h,32,,vgg16\n"
	across, _, _ := trained(t, tree, jobs)
	within, _, _ := trained(t, tree+"placement: topology", jobs)
	assert.InDelta(t, 3600, within["wide"], 0.01)
	assert.Greater(t, across["wide"], 3700.0)
}

func TestABatchGoesOnlyWhereItFits(t *testing.T) {
	const cluster = "cluster: {version: 1, nodes: [{names: small, gpus: {p100-pcie: 1}}, {names: large, gpus: {a100-sxm: 2}}]}"
	_, summary, stored := trained(t, cluster, "job_id,submit,duration,gpus,model,batch\nfits,0,60,1,resnet50,512\nhuge,0,60,1,resnet50,9000\n")
	assert.Contains(t, stored["jobs.csv"], ",large,COMPLETED")
	require.Len(t, summary.Rejections, 1)
	assert.Contains(t, summary.Rejections[0].Reason, "GPU memory")
}

func TestStorageIsDegradedAndThenOut(t *testing.T) {
	jobs := trainingHeader + "a,0,1h,8,,resnet50\n"
	took, summary, _ := trained(t, "effects: storage\nstorage_faults: [{at: +1m, data_controllers: 1}, {at: +10m, disks: 1, for: 20m}]", jobs)
	require.Len(t, summary.Effects.StorageFaults, 3)
	assert.Less(t, summary.Effects.StorageFaults[0].Read, results.Figure(0.8))
	assert.InDelta(t, 3600+1200, took["a"], 0.01)
	assert.Contains(t, strings.Join(summary.Assumptions, "\n"), "STORAGE OUTAGE")
}

func TestFailuresComeAtTheirRateWhateverThePolicy(t *testing.T) {
	s := scenario.Scenario{Policy: "fcfs", Seed: 3, Trace: write(t, "jobs.csv", "submit,duration,gpus\n0,400d,1\n0,50d,64\n")}
	s.Failures = "rate=50,repair=1s"
	kept := run(t, s, "")
	assert.InEpsilon(t, 50*48*float64(kept.Makespan)/86400/1000, kept.Effects.Failures, 0.1)
	assert.Greater(t, kept.Effects.Interruptions, 10)
	s.Checkpoint = "1d"
	assert.Greater(t, run(t, s, "").Effects.ByCause["lost"], 5*kept.Effects.ByCause["lost"])
}

func TestEffectsAreRepeatedFromAManifest(t *testing.T) {
	s := scenario.Scenario{Seed: 5, Cluster: "4x8", Generate: synth.Options{Jobs: 150}}
	s.On, s.Models, s.Tasks, s.Balancer, s.Failures = "all", "mixed", "datasets=1,input=1GiB,share=30%", "locality", "rate=2000,repair=10m"
	first, again := t.TempDir(), t.TempDir()
	assert.Positive(t, run(t, s, first).Effects.Interruptions)
	s, err := scenario.Load(first + "/manifest.json")
	require.NoError(t, err)
	run(t, s, again)
	for _, name := range []string{"jobs.csv", "summary.json", "effects.csv", "loads.csv"} {
		assert.Equal(t, files(t, first)[name], files(t, again)[name], name)
	}
}

func TestBalancersSetTheSpeedOfIterativeJobs(t *testing.T) {
	const job = "job_id,submit,duration,gpus,dataset,input,flops_per_byte,skew\na,0,10h,4,d,8GiB,2000,2\n"
	took := map[string]float64{}
	for _, balancer := range []string{"even", "locality", "gpu-state"} {
		times, _, _ := trained(t, "effects: none\nbalancer: "+balancer, job)
		took[balancer] = times["a"] / 36000
	}
	assert.InDelta(t, 1, took["even"], 1e-6)
	assert.Less(t, took["locality"], 0.97)
	assert.InDelta(t, 4*took["locality"], took["gpu-state"], 0.05)
}

func TestLocalityReturnsToTheCachedData(t *testing.T) {
	const jobs = "job_id,submit,duration,gpus,dataset,input\nx,0,100,8,x,100GiB\ny,0,100,8,y,100GiB\nagain,1000,100,8,y,100GiB\n"
	blind, _, _ := trained(t, "effects: storage\npolicy: easy", jobs)
	local, _, _ := trained(t, "effects: storage\npolicy: locality", jobs)
	assert.Greater(t, blind["again"], 110.0)
	assert.InDelta(t, 100, local["again"], 0)
}

func TestBadEffectsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"effects: netwrk":                         `s.yaml:2: unknown effect "netwrk"`,
		"effects: [none, launch]":                 "none cannot stand with others",
		"models: resnet5":                         "resnet50",
		"models: {vgg16: 0}":                      "must be a number above 0",
		"models: gpt2-xl":                         "GPU memory",
		"failures: {rate: often}":                 `rate "often" is not a number of failures`,
		"failures: mtbf=3d":                       "rate, gpu, repair, restart",
		"launch: docker":                          "singularity",
		"checkpoint: hourly":                      `--checkpoint "hourly"`,
		"tasks: input=5":                          "has no unit",
		"tasks: skew=40":                          "skew",
		"balancer: best":                          "gpu-state",
		"models: vgg16\nstorage_faults: at=+1h":   "names nothing that fails",
		"models: vgg16\nstorage_faults: disks=-1": "disks",
	} {
		s, err := scenario.Load(write(t, "s.yaml", "version: 1\n"+text))
		require.NoError(t, err)
		_, err = experiment.Prepare(s, policies.Builtin())
		assert.ErrorContains(t, err, want, text)
	}
	_, err := experiment.Prepare(scenario.Scenario{Trace: write(t, "jobs.csv", trainingHeader+"a,0,60,1,,llama\n")}, policies.Builtin())
	assert.ErrorContains(t, err, `job "a": unknown model "llama"`)
}

func TestATraceRecordedElsewhereRunsAtThisClustersSpeed(t *testing.T) {
	rate := func(cluster string) float64 {
		resnet, err := perf.Builtin().Find("resnet50")
		require.NoError(t, err)
		p, err := predict.Speeds(models.Preset(cluster), perf.Job{Model: resnet}, "", []int{16})
		require.NoError(t, err)
		return p.Points[0].Rate
	}
	took, _, _ := trained(t, "cluster: dgx-a100\nrecorded_on: cnic-p100\neffects: network", trainingHeader+"a,0,3600,16,,resnet50\n")
	assert.InEpsilon(t, 3600*rate("cnic-p100")/rate("dgx-a100"), took["a"], 1e-3)
}
