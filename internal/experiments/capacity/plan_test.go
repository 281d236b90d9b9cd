package capacity_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/experiments"
	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/capacity"
	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/shared"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/traces/synth"
)

var philly = flag.Bool("philly", false, "size a cluster for the whole Philly trace")

func planned(t *testing.T, s scenario.Scenario, o capacity.Options) *findings.Plan {
	found, err := capacity.Plan(t.Context(), s, policies.Builtin(), o)
	require.NoError(t, err)
	return found
}

// summaryOf runs a scenario's file, or the default one, with changes.
func summaryOf(t *testing.T, file string, changes ...string) *experiments.Result {
	r, err := experiments.Run(t.Context(), experiments.Scenario{File: file, Changes: changes}, experiments.Options{})
	require.NoError(t, err)
	return r
}

func asking(vary string, targets ...string) capacity.Options {
	return capacity.Options{Vary: []string{vary}, Targets: targets}
}

func fileWith(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

func TestAnAnswerMeetsItsTargetAndOneNodeFewerDoesNot(t *testing.T) {
	file := fileWith(t, "cluster.yaml", `{nodes: [{names: "g[1-6]", cpus: 24, gpus: {k80: 4}}, {names: login, cpus: 8}], partitions: [{name: all, nodes: "g[1-6],login"}]}`)
	for _, c := range []struct {
		s     scenario.Scenario
		span  string
		extra int // nodes that are not counted
	}{
		{scenario.Scenario{Cluster: "6x8", Policy: "slurm"}, "1..40", 0},
		{scenario.Scenario{Cluster: "cpus:40", Policy: "easy"}, "1..400", 0},
		{scenario.Scenario{Cluster: "cnic-p100", Policy: "fcfs"}, "1..200", 0},
		{scenario.Scenario{Cluster: file, Policy: "easy"}, "2..60", 1},
		{scenario.Scenario{Cluster: "../../../examples/lab", Trace: "../../../examples/lab/sacct.txt"}, "10..40", 0},
	} {
		if c.s.Seed = 1; c.s.Trace == "" {
			c.s.Generate = synth.Options{Days: 1, Load: 1.2}
		}
		o := asking("nodes="+c.span, "p95_wait<=10m")
		o.Folder, o.Growth = t.TempDir(), "10%"
		found := planned(t, c.s, o)
		require.True(t, found.Met, found.Answer)
		answer := filepath.Join(o.Folder, "answer.yaml")
		s, err := scenario.Load(answer)
		require.NoError(t, err)
		e, err := experiment.Prepare(s, policies.Builtin())
		require.NoError(t, err)
		if e.Close(); !e.Cluster.Pooled {
			assert.Len(t, e.Cluster.Nodes, found.Nodes+c.extra)
		}
		enough, fewer := summaryOf(t, answer), summaryOf(t, answer, fmt.Sprint("nodes=", found.Nodes-1))
		assert.Equal(t, found.Trials[found.Chosen].Values[0], enough.P95Wait, c.s.Cluster)
		assert.True(t, enough.P95Wait <= 600 && enough.Rejected == 0, c.s.Cluster)
		assert.True(t, fewer.P95Wait > 600 || fewer.Rejected > 0, c.s.Cluster)
	}
}

func TestSizingPhillyTakesAtMost15Replays(t *testing.T) {
	if !*philly {
		t.Skip("skipped: this takes half a minute, and runs with -philly")
	}
	s := scenario.Scenario{Trace: shared.Path(t, "traces/philly/philly.csv"), Cluster: "cnic-p100", Seed: 1}
	found := planned(t, s, asking("nodes=1..1000", "p95_wait<=2h"))
	t.Log(found.Replays, "replays:", found.Answer)
	assert.True(t, found.Met)
	assert.LessOrEqual(t, found.Replays, 15)
	assert.Greater(t, summaryOf(t, "", "trace="+s.Trace, "cluster="+s.Cluster, fmt.Sprint("nodes=", found.Nodes-1)).P95Wait, results.Figure(7200))
}

// steady has a job of 8 GPUs and 10 minutes come every 200 s, so three nodes are just enough.
func steady(t *testing.T, more string) scenario.Scenario {
	text := "submit,duration,gpus,user\n" + more
	for i := range 100 {
		text += fmt.Sprintf("%d,600,8,u%d\n", 200*i, i%2)
	}
	return scenario.Scenario{Trace: fileWith(t, "jobs.csv", text), Cluster: "6x8", Policy: "fcfs"}
}

func TestPlansWorkedByHand(t *testing.T) {
	assert.Equal(t, 3, planned(t, steady(t, ""), asking("nodes=1..20", "max_wait<=0")).Nodes)
	assert.InDelta(t, 2, float64(planned(t, steady(t, ""), asking("load=0.5..4", "max_wait<=0")).Load), 1e-9)
	doubled := asking("nodes=1..20", "max_wait<=0")
	doubled.Growth = "2x"
	assert.Equal(t, 6, planned(t, steady(t, ""), doubled).Nodes)

	wide := steady(t, "90000,600,40,late\n")
	assert.Equal(t, 5, planned(t, wide, asking("nodes=1..20", "max_wait<=0")).Nodes, "a size that rejects a job is not enough")
	short := planned(t, wide, asking("nodes=1..4", "max_wait<=0"))
	assert.False(t, short.Met)
	assert.Contains(t, short.Answer, "it needs 40 GPUs")

	mixed, o := steady(t, ""), asking("nodes=1..9", "max_wait<=0")
	mixed.Trace = fileWith(t, "jobs.csv", "submit,duration,cpus\n"+strings.Repeat("0,60,8\n", 6))
	mixed.Cluster, o.NodeLike = fileWith(t, "mixed.yaml", "nodes: [{names: c1, cpus: 8}, {names: g1, cpus: 16, gpus: {k80: 1}}]"), "c1"
	assert.Contains(t, planned(t, mixed, o).Answer, "4 nodes (without GPUs, 3 more than today)")

	first := steady(t, "0,600,8,first\n")
	assert.Equal(t, 1, planned(t, first, asking("nodes=1..20", "max_wait[user=first]<=0")).Nodes)
	assert.Equal(t, 4, planned(t, first, asking("nodes=1..20", "max_wait[user=first]<=0", "max_wait[user=u0|u1]<=0")).Nodes)
	assert.Equal(t, 3, planned(t, steady(t, ""), asking("nodes=1..20", "gpu_utilization>=90%", "max_wait<=0")).Nodes)
	assert.Contains(t, planned(t, steady(t, ""), asking("nodes=1..20", "gpu_utilization>=99.9%", "max_wait<=0")).Bottleneck, "pull apart")
}

func TestHardwareIsChosenByItsWholeCost(t *testing.T) {
	o := asking("nodes=1..8", "max_wait<=0")
	o.Prices = fileWith(t, "prices.yaml", `{electricity: 1, years: 1, nodes: [
		{name: small, price: 100, cluster: 1x8}, {name: double, price: 120, cluster: 1x16}, {name: hot, price: 1, watts: 1000, cluster: 1x24}]}`)
	found := planned(t, steady(t, ""), o)
	best := found.Trials[found.Chosen]
	assert.Equal(t, "small", best.Name, "the idle GPUs of two double nodes cost more than they save")
	assert.InDelta(t, 300, float64(best.Cost.Purchase), 0)
	assert.InEpsilon(t, float64(best.Energy)/(20400.0/3600)*8766, float64(best.Cost.Electricity), 1e-9)
	for _, a := range found.Trials {
		beaten := false
		for _, b := range found.Trials {
			beaten = beaten || b.Cost.Total < a.Cost.Total && b.Values[0] <= a.Values[0]
		}
		assert.Equal(t, !beaten, a.Cost.OnFront, a)
	}
	o.Budget = fmt.Sprint(int(best.Cost.Total) - 1)
	assert.False(t, planned(t, steady(t, ""), o).Met)
}

// Each day, a small job can be backfilled only if passes come often. With late, that stops before the last third.
func TestSettingsAreConfirmedOnJobsThatTheSearchDidNotSee(t *testing.T) {
	conf := fileWith(t, "slurm.conf", "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core\nSchedulerParameters=bf_interval=3000,bf_window=2880\nGresTypes=gpu\n"+
		"NodeName=n[1-2] CPUs=8 Gres=gpu:8\nPartitionName=gpu Nodes=ALL Default=YES\n")
	for _, helpedDays := range []int{21, 14} {
		text := "submit,duration,time_limit,gpus\n"
		for day := range 21 {
			text += fmt.Sprintf("%d,20000,20000,8\n%d,600,600,16\n", day*86400, day*86400+100)
			for i := 0; day < helpedDays && i < 8; i++ {
				text += fmt.Sprintf("%d,60,60,1\n", day*86400+1000+1700*i)
			}
			text += fmt.Sprintf("%d,60,60,1\n", day*86400+86000)
		}
		found := planned(t, scenario.Scenario{Trace: fileWith(t, "jobs.csv", text), Cluster: conf, Seed: 1}, asking("bf_interval=30,6000"))
		require.NotNil(t, found.Confirmation)
		assert.Equal(t, "the first 14 d", found.Confirmation.Searched)
		assert.Equal(t, helpedDays == 21, found.Confirmation.Confirmed, found.Answer)
		assert.Equal(t, map[int]string{21: "SchedulerParameters=bf_window=2880,bf_interval=30"}[helpedDays], strings.Join(found.Lines, "\n"))
	}
}

func TestFasterHardwareShortensJobsWithAModel(t *testing.T) {
	s, o := steady(t, ""), asking("nodes=8..8", "mean_jct")
	s.Models, s.Cluster, s.ClusterYAML = "resnet50", "today", "{preset: cnic-p100, nodes: 6}"
	o.Folder, o.Prices = t.TempDir(), fileWith(t, "prices.yaml", "nodes: [{name: same, price: 1}, {name: fast, price: 2, cluster: dgx-a100}]")
	found := planned(t, s, o)
	require.Equal(t, []string{"same", "fast"}, []string{found.Trials[0].Name, found.Trials[1].Name})
	assert.Less(t, found.Trials[1].Values[0], 0.7*found.Trials[0].Values[0])
	assert.Equal(t, found.Trials[1].Values[0], summaryOf(t, filepath.Join(o.Folder, "answer.yaml")).MeanJCT)
}
