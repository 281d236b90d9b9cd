package report_test

import (
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/experiments/report"
)

var (
	made = results.Provenance{FormatVersion: 1, Program: "dryrack", Command: "dryrack as <typed>"}
	none = results.Figure(math.NaN())
)

func saved(t *testing.T, name string, value any) string {
	var text strings.Builder
	folder := t.TempDir()
	require.NoError(t, experiment.WriteJSON(&text, value))
	require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text.String()), 0o600))
	return folder
}

func waiting(mean, low, high results.Figure) map[string]results.Estimate {
	return map[string]results.Estimate{"mean_wait_s": {Mean: mean, Low: low, High: high}}
}

func TestAComparisonsPageGivesItsIntervalsAndVerdicts(t *testing.T) {
	change := results.Change{Difference: results.Estimate{Mean: -300, Low: -900, High: 200}, Relative: results.Estimate{Mean: -0.5, Low: -0.9, High: 0.25}, Verdict: results.Unclear}
	text := shown(t, saved(t, "comparison.json", results.Comparison{Provenance: made, Policies: []results.Alternative{
		{Name: "<a>", Metrics: waiting(600, 500, 900)},
		{Name: "b", Oracle: true, Metrics: waiting(300, none, none), Changes: map[string]results.Change{"mean_wait_s": change},
			Groups: []results.GroupChange{{By: "user", Name: "u1", Change: change}, {By: "user", Name: "u2"}}},
	}}))
	for _, want := range []string{"b (oracle) against <a>", "Mean wait|no clear difference|10 min|5 min|−50% (−90% to +25%)", "u1|−5 min|u2|0|", made.Command} {
		assert.Contains(t, text, want)
	}
}

func TestASweepsPageDrawsAlongItsNumbersAndShowsWhatFailed(t *testing.T) {
	s := results.Sweep{Provenance: made, Cells: 4, Axes: []results.Axis{{Key: "policy", Values: []string{"a", "b"}}, {Key: "nodes", Values: []string{"4", "8"}}}}
	assert.Contains(t, shown(t, saved(t, "sweep.json", s)), "has not ended")
	s.Complete, s.Points = true, []results.SweepPoint{
		{Values: []string{"a", "4"}, Metrics: waiting(7200, 3600, 9000), Runs: 2, Overloaded: 1}, {Values: []string{"a", "8"}, Metrics: waiting(30, none, none)},
		{Values: []string{"b", "4"}, Error: "it broke"}, {Values: []string{"b", "8"}, Metrics: waiting(0, 0, 0)},
	}
	text := shown(t, saved(t, "sweep.json", s))
	for _, want := range []string{"Mean wait|a|b|", "|4|8|nodes|", "a|4|1 of 2 overloaded|2 h (1 h to 2.5 h)", "b|4|failed: it broke|–|"} {
		assert.Contains(t, text, want)
	}
}

func TestEachKindOfPlanHasItsPage(t *testing.T) {
	p := results.Plan{
		Provenance: made, Chosen: 1, Budget: 15, Lines: []string{"bf_window=60"}, Targets: []results.Target{{Text: "p95_wait<=1h", Metric: "p95_wait_s", Bound: 3600}},
		Trials: []results.Trial{
			{Name: "x", Nodes: 4, Load: 1, Values: []results.Figure{1e6}, Cost: &results.Cost{Total: 10, OnFront: true}},
			{Name: "y", Nodes: 8, Load: 2, Values: []results.Figure{7200}, Cost: &results.Cost{Total: 20}},
			{Name: "z", Nodes: 9, Load: 3, Values: []results.Figure{none}, Miss: "jobs were lost", Cost: &results.Cost{Total: 30}},
		},
	}
	for question, want := range map[string]string{
		results.PlanNodes: "y, 8 nodes|no|2 h|", results.PlanLoad: "2× load|no|2 h|", results.PlanHardware: "x, 4 nodes|no; on the front|11.6 d|", results.PlanSettings: "z|no; jobs were lost|–|",
	} {
		p.Question = question
		text := shown(t, saved(t, "plan.json", p))
		for _, want := range []string{want, "No trial met the targets", "95th percentile wait|2 h|target: at most 1 h", "bf_window=60"} {
			assert.Contains(t, text, want)
		}
	}
	p.Chosen = 3
	assert.ErrorContains(t, report.Write(t.Context(), io.Discard, []string{saved(t, "plan.json", p)}), "plan.json cannot be read")
}
