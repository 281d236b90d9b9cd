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
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/outdir"
	"dryrack.example/dryrack/internal/experiments/report"
)

var (
	made = findings.Provenance{FormatVersion: 1, Program: "dryrack", Command: "dryrack as <typed>"}
	none = results.Figure(math.NaN())
)

func saved(t *testing.T, name string, value any) string {
	var text strings.Builder
	folder := t.TempDir()
	require.NoError(t, outdir.JSON(value)(&text))
	require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text.String()), 0o600))
	return folder
}

func waiting(mean, low, high results.Figure) map[string]findings.Estimate {
	return map[string]findings.Estimate{"mean_wait_s": {Mean: mean, Low: low, High: high}}
}

func TestAComparisonsPageGivesItsIntervalsAndVerdicts(t *testing.T) {
	change := findings.Change{Difference: findings.Estimate{Mean: -300, Low: -900, High: 200}, Relative: findings.Estimate{Mean: -0.5, Low: -0.9, High: 0.25}, Verdict: findings.Unclear}
	text := shown(t, saved(t, "comparison.json", findings.Comparison{Provenance: made, Policies: []findings.Alternative{
		{Name: "<a>", Metrics: waiting(600, 500, 900)},
		{Name: "b", Oracle: true, Metrics: waiting(300, none, none), Changes: map[string]findings.Change{"mean_wait_s": change},
			Groups: []findings.GroupChange{{By: "user", Name: "u1", Change: change}, {By: "user", Name: "u2"}}},
	}}))
	for _, want := range []string{"b (oracle) against <a>", "Mean wait|no clear difference|10 min|5 min|−50% (−90% to +25%)", "u1|−5 min|u2|0|", made.Command} {
		assert.Contains(t, text, want)
	}
}

func TestASweepsPageDrawsAlongItsNumbersAndShowsWhatFailed(t *testing.T) {
	s := findings.Sweep{Provenance: made, Cells: 4, Axes: []findings.Axis{{Key: "policy", Values: []string{"a", "b"}}, {Key: "nodes", Values: []string{"4", "8"}}}}
	assert.Contains(t, shown(t, saved(t, "sweep.json", s)), "has not ended")
	s.Complete, s.Points = true, []findings.SweepPoint{
		{Values: []string{"a", "4"}, Metrics: waiting(7200, 3600, 9000), Runs: 2, Overloaded: 1}, {Values: []string{"a", "8"}, Metrics: waiting(30, none, none)},
		{Values: []string{"b", "4"}, Error: "it broke"}, {Values: []string{"b", "8"}, Metrics: waiting(0, 0, 0)},
	}
	text := shown(t, saved(t, "sweep.json", s))
	for _, want := range []string{"Mean wait|a|b|", "|4|8|nodes|", "a|4|1 of 2 overloaded|2 h (1 h to 2.5 h)", "b|4|failed: it broke|–|"} {
		assert.Contains(t, text, want)
	}
}

func TestEachKindOfPlanHasItsPage(t *testing.T) {
	p := findings.Plan{
		Provenance: made, Chosen: 1, Budget: 15, Lines: []string{"bf_window=60"}, Targets: []findings.Target{{Text: "p95_wait<=1h", Metric: "p95_wait_s", Bound: 3600}},
		Trials: []findings.Trial{
			{Name: "x", Nodes: 4, Load: 1, Values: []results.Figure{1e6}, Cost: &findings.Cost{Total: 10, OnFront: true}},
			{Name: "y", Nodes: 8, Load: 2, Values: []results.Figure{7200}, Cost: &findings.Cost{Total: 20}},
			{Name: "z", Nodes: 9, Load: 3, Values: []results.Figure{none}, Miss: "jobs were lost", Cost: &findings.Cost{Total: 30}},
		},
	}
	for question, want := range map[string]string{
		findings.PlanNodes: "y, 8 nodes|no|2 h|", findings.PlanLoad: "2× load|no|2 h|", findings.PlanHardware: "x, 4 nodes|no; on the front|11.6 d|", findings.PlanSettings: "z|no; jobs were lost|–|",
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
