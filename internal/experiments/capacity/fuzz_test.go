package capacity

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/grid"
	"dryrack.example/dryrack/internal/experiments/prices"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/experiments/target"
	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/models"
)

// FuzzDecisionFiles reads a text as a sweep, down to its first and last scenario, and as a price list.
func FuzzDecisionFiles(f *testing.F) {
	for _, path := range []string{"../../../examples/sweep.yaml", "../../../examples/prices.yaml"} {
		text, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(string(text))
	}
	f.Add("cluster: dgx-a100\ncases: [{name: a, set: [x], policy.depth: 3}]\nvary: {nodes: 1..3, cluster.network: {ports: [8]}, seed: [4]}")
	f.Add("a: &a [*a]\nvary: {<<: *a}")
	f.Fuzz(func(t *testing.T, text string) {
		source := yamlfile.Source{Name: "fuzz.yaml", Text: text}
		if list, err := prices.Read(source); err == nil {
			require.True(t, len(list.Nodes)*len(list.Networks)*len(list.Storage) > 0 && list.Nodes[0].Price >= 0)
		}
		g, err := grid.Read(source)
		if err != nil {
			return
		}
		require.True(t, g.Points()*g.SeedCount >= 1 && g.Points()*g.SeedCount <= grid.MostCells)
		for _, index := range []int{0, g.Points() - 1} {
			_, changes := g.Point(index)
			_, _ = scenario.ReadChanged(g.Base, t.TempDir(), changes)
		}
	})
}

// FuzzDecisionFlags reads a text as each flag of compare and plan that has a syntax.
func FuzzDecisionFlags(f *testing.F) {
	for _, text := range []string{"p95_wait[gpus>=8,user=a|b]<=2h", "30%", "1..8", "bf_window=1..9 step 2", "{policy: easy, generate.load: 2}", "750k"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if goal, err := target.Parse(text); err == nil {
			require.False(t, goal.Bound < 0)
			goal.Jobs.Has(&models.Job{})
		}
		if growth, err := readGrowth(text); err == nil {
			require.Positive(t, growth)
		}
		if low, high, err := readSpan("load", text, 100, 1000); err == nil {
			require.True(t, 0 < low && low <= high)
		}
		if all, err := combinations([]string{text}); err == nil {
			require.LessOrEqual(t, len(all), mostTrials)
		}
		_, _ = scenario.Scenario{}.With(text)
	})
}
