package limits

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
)

func TestNoModelCutsAJobShort(t *testing.T) {
	r := rng.Stream(1, "limits")
	for _, spec := range []string{"rounded", "rounded:1", "uniform", "uniform:1.5", "factor:1", "factor:1000", "exact", "none"} {
		m, err := Parse(spec)
		require.NoError(t, err)
		for i := range 20_000 {
			j := models.Job{ID: fmt.Sprint(i), Duration: 1 + time.Duration(r.Int64()>>(1+r.IntN(62)))}
			if limit := m.Limit(&j, 1); limit < j.Duration {
				t.Fatalf("%s gives %s to a job of %s", spec, limit, j.Duration)
			}
		}
	}
}

func TestModelsOverAskAsDocumented(t *testing.T) {
	share := func(spec string, seed uint64, limit time.Duration) float64 {
		m, err := Parse(spec)
		require.NoError(t, err)
		within := 0.0
		for i := range 10_000 {
			if m.Limit(&models.Job{ID: fmt.Sprint(i), Duration: time.Hour}, seed) <= limit {
				within++
			}
		}
		return within / 10_000
	}
	assert.InDelta(t, 0.602, share("rounded", 1, 4*time.Hour), 0.02) // log10(4)
	assert.InDelta(t, share("rounded", 1, 4*time.Hour), share("rounded", 1, 7*time.Hour), 0)
	assert.InDelta(t, 1, share("rounded", 1, 12*time.Hour), 0)
	assert.InDelta(t, 1.0/3, share("uniform", 1, 4*time.Hour), 0.02)
	assert.InDelta(t, 0, share("factor:2.5", 1, 149*time.Minute), 0)
	assert.InDelta(t, 1, share("factor:2.5", 1, 150*time.Minute), 0)
	assert.NotEqual(t, share("uniform", 1, 4*time.Hour), share("uniform", 2, 4*time.Hour))
}

func TestBadModels(t *testing.T) {
	for spec, want := range map[string]string{"factor:0.5": "cut short", "exact:2": "no factor", "roundd": `did you mean "rounded"`, "uniform:x": "not a number"} {
		_, err := Parse(spec)
		assert.ErrorContains(t, err, want)
	}
}
