package experiment_test

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/shared"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/traces"
)

// column returns a CSV file's column, by its first.
func column(t *testing.T, path string, index int) map[string]string {
	f, err := textfile.Open(path)
	require.NoError(t, err)
	defer f.Close()
	rows, err := csv.NewReader(f).ReadAll()
	require.NoError(t, err)
	values := map[string]string{}
	for _, row := range rows[1:] {
		values[row[0]] = row[index]
	}
	return values
}

// differing runs s and counts its jobs that start at another time than in the reference.
func differing(t *testing.T, s scenario.Scenario, reference map[string]string) (differ, jobs int) {
	folder := t.TempDir()
	s.Record = "totals"
	run(t, s, folder)
	for id, start := range column(t, filepath.Join(folder, "jobs.csv"), 3) {
		if jobs++; start != reference[id] {
			differ++
		}
	}
	return differ, jobs
}

func TestKTHSchedulesOfPyss(t *testing.T) {
	for reference, c := range map[string]struct{ trace, policy string }{
		"kth-sp2.fcfs":                 {"traces/swf/KTH-SP2.swf", "fcfs"},
		"kth-sp2.easy":                 {"traces/swf/KTH-SP2.swf", "easy"},
		"kth-sp2-no-ties.conservative": {"peer-results/kth-sp2-no-ties.swf.gz", "conservative"},
	} {
		s := scenario.Scenario{Trace: shared.Path(t, c.trace), Policy: c.policy, Options: traces.Options{SWFSize: "requested"}}
		differ, jobs := differing(t, s, column(t, shared.Path(t, "peer-results/"+reference+".csv.gz"), 1))
		t.Logf("%s: %d of %d jobs differ", reference, differ, jobs)
		assert.Equal(t, [2]int{0, 28481}, [2]int{differ, jobs}, reference)
	}
	// With ties, the order of events matters. This is the reference figure for ours: ends, then arrivals.
	s := scenario.Scenario{Trace: shared.Path(t, "traces/swf/KTH-SP2.swf"), Policy: "conservative", Options: traces.Options{SWFSize: "requested"}}
	assert.InDelta(t, 208373805, 28481*float64(run(t, s, "").MeanWait), 0.5)
}

func TestVenusSchedulesOfHeliosAndTiresias(t *testing.T) {
	for reference, c := range map[string]struct{ policy, placement string }{
		"fifo": {"fcfs", "consolidate"}, "sjf": {"sjf", "consolidate"}, "fifo-count": {"fcfs", "spread"},
	} {
		s := scenario.Scenario{Trace: shared.Path(t, "traces/helios/venus_sept_gpu_jobs.csv"), Policy: c.policy, Placement: c.placement}
		s.QuotaFile, s.QuotaDate = shared.Path(t, "traces/helios/venus_cluster_gpu_number.csv"), "2020-09-15"
		differ, jobs := differing(t, s, column(t, shared.Path(t, "peer-results/venus."+reference+".csv.gz"), 1))
		t.Logf("%s: %d of %d jobs differ", reference, differ, jobs)
		assert.Equal(t, [2]int{0, 23859}, [2]int{differ, jobs}, reference)
	}
}

func TestSchedulesOfTiresias(t *testing.T) {
	text, err := os.ReadFile(shared.Path(t, "peer-results/tiresias-60.csv"))
	require.NoError(t, err)
	for gpus, onTime := range map[string]float64{"8": 839.067, "16": 220.750} {
		s := scenario.Scenario{Trace: shared.Path(t, "traces/tiresias/60_job.csv"), Cluster: "1x" + gpus}
		for theirs, ours := range map[string]string{"fifo": "fcfs", "srtf": "srsf:by=time", "srsf": "srsf", "dlas-gpu": "tiresias"} {
			folder, jobs, preemptions := t.TempDir(), 0, 0
			s.Policy = ours
			summary := run(t, s, folder)
			starts, ends := column(t, filepath.Join(folder, "jobs.csv"), 3), column(t, filepath.Join(folder, "jobs.csv"), 4)
			for line := range strings.Lines(string(text)) {
				if row := strings.Split(strings.TrimSpace(line), ","); row[0] == gpus && row[1] == theirs {
					assert.Equal(t, row[3:5], []string{starts[row[2]], ends[row[2]]}, line)
					n, _ := strconv.Atoi(row[5])
					jobs, preemptions = jobs+1, preemptions+n
				}
			}
			assert.Equal(t, [2]int{60, preemptions}, [2]int{jobs, summary.Preemptions}, "%s on %s GPUs", ours, gpus)
		}
		// The authors' simulator demotes jobs of several GPUs late. These are the means with demotion on time.
		s.Policy = "tiresias:thresholds=200/800"
		assert.InDelta(t, onTime, float64(run(t, s, "").MeanJCT), 0.001)
	}
}
