package comparison_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/comparison"
	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/traces/synth"
)

var repeats = flag.Int("repeats", 0, "check the coverage of compare's intervals over that many comparisons")

func changedBy(t *testing.T, s scenario.Scenario, change string) scenario.Scenario {
	changed, err := s.With(change)
	require.NoError(t, err)
	return changed
}

func summaryOf(t *testing.T, s scenario.Scenario) *results.Summary {
	e, err := experiment.Prepare(s, policies.Builtin())
	require.NoError(t, err)
	defer e.Close()
	summary, err := e.Run(t.Context(), experiment.Output{})
	require.NoError(t, err)
	return summary
}

func versus(t *testing.T, s scenario.Scenario, change string, o comparison.Options) *findings.Comparison {
	c, err := comparison.Run(t.Context(), []comparison.Alternative{{Name: "a", Scenario: s}, {Name: "b", Scenario: changedBy(t, s, change)}}, policies.Builtin(), o)
	require.NoError(t, err)
	return c
}

// poissonTrace writes weeks of one-GPU jobs of 30 minutes on average, which come every hour on average, from five users.
func poissonTrace(t *testing.T, path string, seed uint64, weeks float64) string {
	r := rng.Stream(seed, "M/M/c")
	var text strings.Builder
	text.WriteString("submit,duration,gpus,user\n")
	for now := 0.0; now < weeks*7*86400; now += 3600 * r.ExpFloat64() {
		fmt.Fprintf(&text, "%.3f,%.3f,1,u%d\n", now, 1800*r.ExpFloat64()+0.001, r.IntN(5))
	}
	require.NoError(t, os.WriteFile(path, []byte(text.String()), 0o666))
	return path
}

func TestComparisonIsTheMeanOfItsRuns(t *testing.T) {
	s, out := scenario.Scenario{Cluster: "4x8", Policy: "fcfs", Generate: synth.Options{Jobs: 200}, Seed: 7}, t.TempDir()
	c := versus(t, s, "policy=easy", comparison.Options{Seeds: 3, Folder: out})
	var base, difference float64
	for ; s.Seed < 10; s.Seed++ {
		wait := float64(summaryOf(t, s).MeanWait)
		base, difference = base+wait/3, difference+(float64(summaryOf(t, changedBy(t, s, "policy=easy")).MeanWait)-wait)/3
	}
	assert.InEpsilon(t, base, float64(c.Policies[0].Metrics["mean_wait_s"].Mean), 1e-9)
	assert.InEpsilon(t, difference, float64(c.Policies[1].Changes["mean_wait_s"].Difference.Mean), 1e-9)

	var stored findings.Comparison
	text, err := os.ReadFile(filepath.Join(out, "comparison.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &stored))
	assert.InEpsilon(t, base, float64(stored.Policies[0].Metrics["mean_wait_s"].Mean), 1e-9)
	var keys map[string]any
	text, err = json.Marshal(summaryOf(t, s))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &keys))
	for key, value := range keys {
		if _, isNumber := value.(float64); isNumber {
			assert.Contains(t, stored.Policies[1].Metrics, key)
		}
	}
}

func TestClustersOfDifferentSizesGetTheSameJobs(t *testing.T) {
	s := scenario.Scenario{Cluster: "4x8", Policy: "easy", Generate: synth.Options{Days: 3}, Seed: 1}
	c := versus(t, s, "nodes=8", comparison.Options{Seeds: 1})
	assert.Equal(t, summaryOf(t, s).MeanWait, c.Policies[0].Metrics["mean_wait_s"].Mean)
	assert.Equal(t, findings.Same, c.Policies[1].Changes["jobs"].Verdict)
	assert.InDelta(t, -0.5, float64(c.Policies[1].Changes["offered_load"].Relative.Mean), 1e-9)

	s = scenario.Scenario{Trace: poissonTrace(t, filepath.Join(t.TempDir(), "jobs.csv"), 1, 1), Cluster: "1x1", Generate: synth.Options{Load: 0.8}}
	c = versus(t, s, "nodes=2", comparison.Options{Seeds: 1, Resample: "none"})
	assert.InDelta(t, 0.4, float64(c.Policies[1].Metrics["offered_load"].Mean), 0.001)
}

func TestResampledComparisonKeepsTheRecordedFigures(t *testing.T) {
	s := scenario.Scenario{Trace: poissonTrace(t, filepath.Join(t.TempDir(), "jobs.csv"), 1, 6), Cluster: "1x1", Policy: "fcfs"}
	c := versus(t, s, "nodes=2", comparison.Options{})
	wait := c.Policies[0].Metrics["mean_wait_s"]
	assert.Equal(t, "week", c.Resampled)
	assert.Equal(t, summaryOf(t, s).MeanWait, wait.Mean)
	assert.True(t, wait.Low < 0.9*wait.Mean && wait.High > 1.1*wait.Mean, wait)
	assert.Equal(t, findings.Better, c.Policies[1].Changes["mean_wait_s"].Verdict)
	total := results.Figure(0)
	for _, g := range c.Policies[1].Groups {
		if g.By == "user" {
			total += g.Jobs * g.Baseline
		}
	}
	assert.InEpsilon(t, float64(wait.Mean*c.Policies[0].Metrics["jobs"].Mean), float64(total), 1e-9)
	assert.Equal(t, findings.Same, versus(t, s, "placement=first-fit", comparison.Options{Seeds: 2}).Policies[1].Changes["mean_wait_s"].Verdict)
}

// coverage counts how often the intervals of mean_wait_s hold the true means of two alternatives, and their ratio.
func coverage(t *testing.T, base, other float64, compare func(repeat uint64) *findings.Comparison) {
	if *repeats == 0 {
		t.Skip("skipped: this takes minutes, and runs with -repeats 1000")
	}
	var covered [3]float64
	for repeat := range uint64(*repeats) {
		c := compare(repeat)
		for i, e := range []findings.Estimate{c.Policies[0].Metrics["mean_wait_s"], c.Policies[1].Metrics["mean_wait_s"], c.Policies[1].Changes["mean_wait_s"].Relative} {
			if truth := results.Figure([]float64{base, other, other/base - 1}[i]); !(truth < e.Low || truth > e.High) {
				covered[i] += 1 / float64(*repeats)
			}
		}
	}
	t.Logf("the first mean, the second and the change are covered in %.3f of %d comparisons", covered, *repeats)
	assert.InDeltaSlice(t, []float64{0.95, 0.95, 0.95}, covered[:], 0.03)
}

// One server at a load of 1/2 has a mean wait of one service time. By Erlang's formula, two have a fifteenth of that.
func TestCoverageOnOneTrace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "jobs.csv")
	coverage(t, 1800, 1800.0/15, func(repeat uint64) *findings.Comparison {
		s := scenario.Scenario{Trace: poissonTrace(t, path, repeat, 8), Cluster: "1x1", Policy: "fcfs", Seed: 100 * repeat}
		return versus(t, s, "nodes=2", comparison.Options{})
	})
}

// No formula gives these waits, so the mean of many other seeds stands for the truth.
func TestCoverageOnGeneratedJobs(t *testing.T) {
	s := scenario.Scenario{Cluster: "8x8", Policy: "fcfs", Generate: synth.Options{Load: 0.8}, Seed: 1 << 40}
	all := versus(t, s, "policy=easy", comparison.Options{Seeds: min(1+10**repeats, 10_000)})
	coverage(t, float64(all.Policies[0].Metrics["mean_wait_s"].Mean), float64(all.Policies[1].Metrics["mean_wait_s"].Mean), func(repeat uint64) *findings.Comparison {
		s.Seed = 100 * repeat
		return versus(t, s, "policy=easy", comparison.Options{})
	})
}

func TestFasterHardwareShortensJobsWithAModel(t *testing.T) {
	s := scenario.Scenario{Trace: poissonTrace(t, filepath.Join(t.TempDir(), "jobs.csv"), 1, 0.2), Cluster: "cnic-p100", Policy: "fcfs"}
	s.Models = "resnet50"
	c := versus(t, s, "cluster=dgx-a100", comparison.Options{Seeds: 1})
	assert.Less(t, c.Policies[1].Changes["mean_jct_s"].Relative.Mean, results.Figure(-0.3))
}
