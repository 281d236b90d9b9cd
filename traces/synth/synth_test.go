package synth

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/models"
)

func generate(t *testing.T, cluster *models.Cluster, options Options, seed uint64) (jobs []models.Job) {
	w, err := New(cluster, options, seed)
	require.NoError(t, err)
	source := w.Jobs()
	for range w.Count {
		j, err := source.Next()
		require.NoError(t, err)
		jobs = append(jobs, *j)
	}
	assert.Equal(t, models.Time(w.Span), jobs[len(jobs)-1].Submit)
	return jobs
}

func TestLoadIsTheOneAskedFor(t *testing.T) {
	for _, cluster := range []*models.Cluster{models.Preset("cnic-p100"), models.Grid(1, 4), models.ProcessorPool(100)} {
		for _, options := range []Options{{Jobs: 500, Load: 0.3}, {Jobs: 5000, Load: 1.5}, {Days: 7, Load: 0.8}} {
			jobs, has, work := generate(t, cluster, options, 7), cluster.Resources(), 0.0
			for i, j := range jobs {
				work += (j.GPUs.Float()/max(has.GPUs.Float(), 1) + j.CPUs.Float()/has.CPUs.Float()) * j.Duration.Seconds()
				if !has.Covers(j.Resources) || i > 0 && j.Submit < jobs[i-1].Submit {
					t.Fatalf("job %s is too large or out of order", j.ID)
				}
			}
			assert.InEpsilon(t, options.Load, work/jobs[len(jobs)-1].Submit.Seconds(), 0.001, "%s, %+v", cluster.Name, options)
		}
	}
}

func TestShape(t *testing.T) {
	jobs := generate(t, models.Preset("cnic-p100"), Options{Days: 70}, 1)
	var byHour [24]float64
	var byDay [7]float64
	var runs []time.Duration
	users, sizes := map[string]int{}, map[int]int{}
	for _, j := range jobs {
		hour := time.Duration(j.Submit) / time.Hour
		byHour[hour%24]++
		byDay[hour/24%7]++
		users[j.User]++
		sizes[j.GPUs.Whole()]++
		runs = append(runs, j.Duration)
	}
	slices.Sort(runs)
	assert.Greater(t, byHour[15], 3*byHour[4])
	assert.Greater(t, byDay[2], 1.7*byDay[6])
	assert.Greater(t, runs[len(runs)*99/100], 30*runs[len(runs)/2])
	assert.Len(t, users, 40)
	assert.Greater(t, users["u01"], 10*users["u40"])
	assert.Len(t, sizes, 7)
	assert.InDelta(t, 0.54, float64(sizes[1])/float64(len(jobs)), 0.02)
}

func TestSeedDecides(t *testing.T) {
	one := generate(t, models.Preset("cnic-p100"), Options{Jobs: 100}, 1)
	assert.Equal(t, one, generate(t, models.Preset("cnic-p100"), Options{Jobs: 100}, 1))
	assert.NotEqual(t, one, generate(t, models.Preset("cnic-p100"), Options{Jobs: 100}, 2))
}
