package target_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/target"
	"dryrack.example/dryrack/models"
)

func TestBounds(t *testing.T) {
	for text, c := range map[string][2]float64{ // a value that meets it, and one that does not
		"p95_wait<=2h": {7200, 7201}, "P95 wait < 02:00:00": {7199, 7200}, "mean_wait_s≤90": {90, math.NaN()},
		"gpu_utilisation>=70%": {0.7, 0.69}, "gpu_utilization>0.7": {0.71, 0.7}, "mean_slowdown<=1.5": {1.5, 1.6}, "rejected<=0": {0, 1},
	} {
		goal, err := target.Parse(text)
		require.NoError(t, err, text)
		assert.True(t, goal.Met(c[0]) && !goal.Met(c[1]), text)
	}
	for text, want := range map[string]string{
		"p95_wiat<=2h": `did you mean "p95_wait"`, "p95_wait=2h": "write <= or >=", "p95_wait>=2h": "less of p95_wait is better", "p95_wait<=": "the bound",
		"p95_wait<=-1h": "negative", "gpu_utilization>=70": "write 70%", "makespan[gpus>1]<=1d": "whole cluster", "p95_wait[gpus>=8<=2h": "brackets",
		"p95_wait[gpu>=8]<=2h": `did you mean "gpus"`, "p95_wait[user>ann]<=2h": "is a name", "p95_wait[]<=2h": "no condition",
	} {
		_, err := target.Parse(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestClasses(t *testing.T) {
	j := &models.Job{User: "ann", Duration: time.Hour}
	j.GPUs = 8 * models.GPU
	for class, want := range map[string]bool{
		"gpus>=8": true, "gpus>8": false, "gpus<8": false, "gpus<=8": true, "gpus==8": true, "gpus!=8": false, "gpus!=4": true,
		"user=bob|ann, duration<=1h": true, "user!=ann": false, "gpus=8,qos=high": false,
	} {
		goal, err := target.Parse("mean_wait[" + class + "]<=1h")
		require.NoError(t, err)
		assert.Equal(t, want, goal.Jobs.Has(j), class)
	}
}

func TestANearMissDoesNotLookLikeTheBound(t *testing.T) {
	goal, err := target.Parse("p95_wait<=2h")
	require.NoError(t, err)
	assert.Equal(t, []string{"2h1m5s", "2.5 h"}, []string{goal.Write(7265), goal.Write(9001)})
}
