// Package research_test runs the scenarios in this folder, and sets each paper's main effect beside ours:
//
//	go test ./examples/research -v
//	go test ./examples/research -v -public
package research_test

import (
	"encoding/csv"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/internal/shared"
	"dryrack.example/dryrack/policies"
)

var public = flag.Bool("public", false, "also run the public traces, which takes a minute")

type figure func(*results.Summary) float64

func meanJCT(s *results.Summary) float64     { return float64(s.MeanJCT) }
func worstRho(s *results.Summary) float64    { return float64(s.MaxRho) }
func unallocated(s *results.Summary) float64 { return 100 - 100*float64(s.ArrivalUtilization) }

// of runs s under a policy, or under a placement for a choice like "placement fgd".
func (f figure) of(t *testing.T, s scenario.Scenario, choice string) float64 {
	if placement, ok := strings.CutPrefix(choice, "placement "); ok {
		s.Placement = placement
	} else {
		s.Policy = choice
	}
	e, err := experiment.Prepare(s, policies.Builtin())
	require.NoError(t, err)
	defer e.Close()
	summary, err := e.Run(t.Context(), experiment.Output{})
	require.NoError(t, err)
	require.Equal(t, summary.Jobs, summary.Completed)
	return f(summary)
}

func (f figure) compare(t *testing.T, s scenario.Scenario, what, policy, baseline, theirs string) (ours, base float64) {
	ours, base = f.of(t, s, policy), f.of(t, s, baseline)
	fmt.Printf("%s: %.6g under %s, %.6g under %s\n    our factor %.2f; %s\n", what, ours, policy, base, baseline, base/ours, theirs)
	return ours, base
}

func load(t *testing.T, name string) scenario.Scenario {
	s, err := scenario.Load(name + ".yaml")
	require.NoError(t, err)
	return s
}

func TestMainEffects(t *testing.T) {
	for _, c := range []struct {
		scenario, what           string
		figure                   figure
		policy, baseline, theirs string
	}{
		{"testbed", "mean JCT (s)", meanJCT, "tiresias:preset=paper", "fcfs", "the paper's up to 5.5"},
		{"testbed", "mean JCT (s)", meanJCT, "gittins:preset=paper", "fcfs", "the paper's up to 5.5"},
		{"testbed", "mean JCT (s)", meanJCT, "srsf", "fcfs", "an oracle, for comparison"},
		{"testbed", "mean JCT (s)", meanJCT, "sjf", "fcfs", "an oracle, for comparison"},
		{"testbed", "mean JCT (s)", meanJCT, "qssf", "fcfs", "the paper's up to 6.5"},
		{"testbed", "worst finish-time fairness", worstRho, "themis", "tiresias:preset=paper", "the paper's over 2.25"},
		{"mixed", "mean JCT (s)", meanJCT, "gavel", "gavel:types=blind", "the paper's up to 3.5"},
		{"elastic", "mean JCT (s)", meanJCT, "pollux", "tiresias:preset=pollux", "the authors' simulator's 1.18 to 1.77 on their eight workloads"},
		{"fractions", "GPUs left unallocated (%)", unallocated, "placement fgd", "placement consolidate", "the authors' 1.51 over best fit"},
	} {
		ours, base := c.figure.compare(t, load(t, c.scenario), c.scenario+", "+c.what, c.policy, c.baseline, c.theirs)
		assert.Greater(t, base/ours, 1.15, c.policy)
	}
}

func publicTrace(t *testing.T, name string) string {
	if !*public {
		t.Skip("pass -public to run the public traces")
	}
	return shared.Path(t, "traces/"+name)
}

func write(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "trace")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestPublicVenus(t *testing.T) {
	s := scenario.Scenario{Trace: publicTrace(t, "helios/venus_sept_gpu_jobs.csv")}
	s.QuotaFile, s.QuotaDate = publicTrace(t, "helios/venus_cluster_gpu_number.csv"), "2020-09-15"
	for policy, theirs := range map[string]string{"qssf": "the paper's up to 6.5", "tiresias": "the paper's up to 5.5"} {
		ours, base := figure(meanJCT).compare(t, s, "Venus, mean JCT (s)", policy, "fcfs", theirs)
		assert.Greater(t, base/ours, 2.0)
	}
}

// The authors' figures are those that they published with their simulator.
func TestPublicPollux(t *testing.T) {
	s := load(t, "elastic")
	s.Trace = publicTrace(t, "pollux/workload-1.csv")
	ours, base := figure(meanJCT).compare(t, s, "Pollux's workload 1, mean JCT (s)", "pollux", "tiresias:preset=pollux", "the authors' 2089 and 2474 make 1.18")
	assert.InEpsilonSlice(t, []float64{2089, 2474}, []float64{ours, base}, 0.1)
	// Pollux chooses sizes itself, so this is their workload 6 to it.
	s.Trace = publicTrace(t, "pollux/workload-realistic-6.csv")
	ours = figure(meanJCT).of(t, s, "pollux")
	fmt.Printf("Pollux's workload 6, mean JCT (s): %.0f under pollux; the authors' 2446\n", ours)
	assert.InEpsilon(t, 2446, ours, 0.1)
}

// The authors' figures are from their simulator at c4fa400, with the policies max_min_fairness_perf and max_min_fairness.
func TestPublicGavel(t *testing.T) {
	text, err := os.ReadFile(publicTrace(t, "gavel/philly_0e4a51.trace"))
	require.NoError(t, err)
	var trace strings.Builder
	for line := range strings.Lines(string(text)) {
		// It has no speeds for these types on several GPUs.
		if strings.HasPrefix(line, "Recommendation") || strings.HasPrefix(line, "A3C") || strings.HasPrefix(line, "CycleGAN") {
			line = line[:strings.LastIndex(line, "\t")] + "\t1\n"
		}
		trace.WriteString(line)
	}
	s := scenario.Scenario{Trace: write(t, trace.String()), Cluster: "gavel-108.yaml"}
	ours, base := figure(meanJCT).compare(t, s, "Gavel's trace 0e4a51, mean JCT (s)", "gavel", "gavel:types=blind", "the authors' 304870 and 400577 make 1.31")
	assert.InEpsilonSlice(t, []float64{304870, 400577}, []float64{ours, base}, 0.1)
}

// The authors' figures are the means of the ten seeds that they published.
func TestPublicFGD(t *testing.T) {
	text, err := os.ReadFile(publicTrace(t, "alibaba-v2023/openb_pod_list_default.csv"))
	require.NoError(t, err)
	pods, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	require.NoError(t, err)
	trace, r := "submit,duration,gpus,cpus,memory\n", rng.Stream(1, "pods")
	for asked := 0.0; asked < 1.3*6212; {
		pod := pods[1+r.IntN(len(pods)-1)]
		cpus, _ := strconv.ParseFloat(pod[1], 64)
		count, _ := strconv.ParseFloat(pod[3], 64)
		each, _ := strconv.ParseFloat(pod[4], 64)
		trace, asked = trace+fmt.Sprintf("0,3600,%g,%g,%sMiB\n", count*each/1000, cpus/1000, pod[2]), asked+count*each/1000
	}
	s := load(t, "fractions")
	s.Trace, s.Cluster, s.ClusterYAML = write(t, trace+"3599,1,0,1,1MiB\n"), publicTrace(t, "alibaba-v2023/openb_node_list_all_node.csv"), ""
	ours, base := figure(unallocated).compare(t, s, "Alibaba 2023, GPUs left unallocated (%)", "placement fgd", "placement consolidate", "the authors' 4.6 and 6.9 make 1.51")
	assert.Less(t, ours, base)
}
