package experiments_test

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/experiments"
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
func differing(t *testing.T, s experiments.Scenario, reference map[string]string) (differ, jobs int) {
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
		s := experiments.Scenario{Trace: shared.Path(t, c.trace), Policy: c.policy, Options: traces.Options{SWFSize: "requested"}}
		differ, jobs := differing(t, s, column(t, shared.Path(t, "peer-results/"+reference+".csv.gz"), 1))
		t.Logf("%s: %d of %d jobs differ", reference, differ, jobs)
		assert.Equal(t, [2]int{0, 28481}, [2]int{differ, jobs}, reference)
	}
	// With ties, the order of events matters. This is the reference figure for ours: ends, then arrivals.
	s := experiments.Scenario{Trace: shared.Path(t, "traces/swf/KTH-SP2.swf"), Policy: "conservative", Options: traces.Options{SWFSize: "requested"}}
	assert.InDelta(t, 208373805, 28481*float64(run(t, s, "").MeanWait), 0.5)
}

func TestVenusSchedulesOfHeliosAndTiresias(t *testing.T) {
	text, err := os.ReadFile(shared.Path(t, "traces/helios/venus_sept_gpu_jobs.csv"))
	require.NoError(t, err)
	placed := column(t, shared.Path(t, "peer-results/venus.fifo.csv.gz"), 1)
	counted := column(t, shared.Path(t, "peer-results/venus.fifo-count.csv.gz"), 1)
	total := 0
	for vc, cluster := range map[string]string{
		"vcEwI": "9x8", "vcWoR": "5x8", "vcHvQ": "8x8", "vcvGl": "20x8", "vc8Gr": "6x8", "vcKeu": "12x8", "vcKrE": "4x8", "vcYVn": "11x8",
		"vchbv": "4x8", "vcLTP": "8x8", "vchA3": "3x8", "vcJsw": "32x8", "vcefl": "10x8", "vcvlY": "2x8", "vcgkz": "1x8",
	} {
		var own strings.Builder
		for line := range strings.Lines(string(text)) {
			if own.Len() == 0 || strings.Contains(line, ","+vc+",") {
				own.WriteString(line)
			}
		}
		s := experiments.Scenario{Trace: write(t, vc+".csv", own.String()), Cluster: cluster, Policy: "fcfs"}
		differ, jobs := differing(t, s, placed)
		t.Logf("%s: %d of %d jobs differ", vc, differ, jobs)
		total += jobs
		assert.Zero(t, differ, vc)
		s.Placement = "spread"
		differ, _ = differing(t, s, counted)
		assert.Zero(t, differ, "%s, counted", vc)
	}
	assert.Equal(t, 23859, total)
}
