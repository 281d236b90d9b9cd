package slurm

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/hostlist"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/simtest"
)

// recording is one run of the real Slurm.
type recording struct {
	simtest.Case
	parameters map[string]string
	results    []map[string]string
	Epoch      int64 `json:"t0_unix"`
	Controller int   `json:"controller_start_s"`
}

func readCSV(t *testing.T, path string) (rows []map[string]string) {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	records, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	require.NoError(t, err)
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, name := range records[0] {
			row[name] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func integer(t *testing.T, text string) int {
	n, err := strconv.Atoi(text)
	require.NoError(t, err)
	return n
}

func second(t *testing.T, text string) models.Time {
	return models.Time(integer(t, text)) * models.Time(time.Second)
}

func (r *recording) nodes(t *testing.T, list string) (nodes []int) {
	names, err := hostlist.Expand(list, 1000)
	require.NoError(t, err)
	for _, name := range names {
		nodes = append(nodes, slices.IndexFunc(r.Cluster.Nodes, func(n models.Node) bool { return n.Name == name }))
	}
	return nodes
}

// readSettings reads the little of slurm.conf that differs between the recordings.
func (r *recording) readSettings(t *testing.T, path string) {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	r.Cluster, r.parameters = &models.Cluster{}, map[string]string{}
	for line := range strings.Lines(string(text)) {
		keys := map[string]string{}
		for word := range strings.FieldsSeq(line) {
			key, value, _ := strings.Cut(word, "=")
			keys[key] = value
		}
		switch key, _, _ := strings.Cut(line, "="); key {
		case "SchedulerType":
			r.parameters[key] = keys[key]
		case "SchedulerParameters":
			for item := range strings.SplitSeq(keys[key], ",") {
				name, value, _ := strings.Cut(item, "=")
				r.parameters[name] = value
			}
		case "NodeName":
			names, err := hostlist.Expand(keys[key], 1000)
			require.NoError(t, err)
			node := models.CNICP100().Nodes[0]
			node.Weight = integer(t, cmp.Or(keys["Weight"], "0"))
			for _, node.Name = range names {
				r.Cluster.Nodes = append(r.Cluster.Nodes, node)
			}
		case "PartitionName":
			r.Cluster.Partitions = append(r.Cluster.Partitions, models.Partition{Name: keys[key], Nodes: r.nodes(t, keys["Nodes"])})
		}
	}
}

func load(t *testing.T, run string) *recording {
	r := &recording{results: readCSV(t, filepath.Join(run, "result.csv"))}
	r.readSettings(t, filepath.Join(run, "../slurm.conf"))
	meta, err := os.ReadFile(filepath.Join(run, "meta.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(meta, r))
	for i, row := range readCSV(t, filepath.Join(run, "../jobs.csv")) {
		result, nodes := r.results[i], integer(t, row["nodes"])
		j := models.Job{
			ID: row["job"], User: row["user"], Submit: second(t, result["submit_s"]),
			Duration: second(t, result["end_s"]).Sub(second(t, result["start_s"])), Limit: time.Duration(integer(t, row["limit_min"])) * time.Minute,
		}
		j.Nodes, j.Partition = nodes, row["partition"]
		j.GPUs, j.CPUs = models.GPUs(nodes*integer(t, row["gpus_per_node"]))*models.GPU, models.CPUs(nodes*integer(t, row["cpus_per_node"]))*models.CPU
		if result["state"] == "TIMEOUT" {
			j.Duration = time.Duration(second(t, row["run_s"]))
		}
		if strings.Contains(row["script"], "trap '' TERM") {
			j.Linger = j.Duration
		}
		r.Jobs = append(r.Jobs, j)
	}
	return r
}

// replay runs with the recorded phase of the timers, or with the seed's if it is not 0.
func (r *recording) replay(t *testing.T, seed uint64) []sim.Outcome {
	parameters := maps.Clone(r.parameters)
	if seed == 0 {
		parameters["phase"] = fmt.Sprint(int(r.Jobs[0].Submit.Seconds()) - r.Controller)
	}
	policy, err := New(parameters)
	require.NoError(t, err)
	outcomes, err := r.Replay(sim.Config{Policy: policy, Epoch: r.Epoch, Seed: seed})
	require.NoError(t, err)
	require.NoError(t, r.Verify(outcomes))
	return outcomes
}

func runs(t *testing.T, patterns ...string) (all []string) {
	for _, pattern := range patterns {
		found, err := filepath.Glob("testdata/" + pattern + "/run?")
		require.NoError(t, err)
		require.NotEmpty(t, found, pattern)
		all = append(all, found...)
	}
	return all
}

func TestRecordedNodesAndStarts(t *testing.T) {
	worst := 0.0
	for _, run := range runs(t, "fifo-blocks", "backfill-*", "early-finish", "place-*", "node-weight") {
		r := load(t, run)
		for seed := range uint64(30) {
			for i, o := range r.replay(t, seed) {
				want, label := r.results[i], fmt.Sprintf("%s, job %s, seed %d", run, o.Job.ID, seed)
				off := math.Abs(o.Periods[0].Start.Sub(second(t, want["start_s"])).Seconds())
				require.Equal(t, r.nodes(t, want["nodelist"]), o.Periods[0].Allocation.AppendNodes(nil), label)
				require.LessOrEqual(t, off, 60.0, label)
				worst = max(worst, off)
			}
		}
	}
	t.Logf("the worst start, over the recorded phase and 29 others, is %g s off", worst)
}

func TestRecordedTimeLimits(t *testing.T) {
	for _, run := range runs(t, "time-limit") {
		// The partitions share no node and differ in OverTimeLimit, so each is replayed with its own.
		for partition, overTime := range map[string]string{"": "0", "lenient": "5"} {
			r := load(t, run)
			r.parameters["OverTimeLimit"] = overTime
			for i, o := range r.replay(t, 0) {
				if want := r.results[i]; o.Job.Partition == partition {
					assert.Equal(t, want["state"], o.State.String(), o.Job.ID)
					assert.Equal(t, r.nodes(t, want["nodelist"]), o.Periods[0].Allocation.AppendNodes(nil), o.Job.ID)
					assert.InDelta(t, integer(t, want["start_s"]), o.Periods[0].Start.Seconds(), 4, "%s %s", run, o.Job.ID)
					assert.InDelta(t, integer(t, want["end_s"]), o.End.Seconds(), 4, "%s %s", run, o.Job.ID)
				}
			}
		}
	}
}

func TestRecordedMeanWaits(t *testing.T) {
	// Slurm differs from itself by up to a third under backfill, and not at all without.
	for scenario, tolerance := range map[string]float64{"medium-backfill-48": 0.25, "medium-fifo-16": 0.01} {
		var recorded, simulated float64
		for _, run := range runs(t, scenario) {
			r := load(t, run)
			for i, o := range r.replay(t, 0) {
				recorded += second(t, r.results[i]["start_s"]).Sub(o.Job.Submit).Seconds()
				simulated += o.Periods[0].Start.Sub(o.Job.Submit).Seconds()
			}
		}
		t.Logf("%s: the mean wait is %+.1f%% off", scenario, 100*(simulated/recorded-1))
		assert.InEpsilon(t, recorded, simulated, tolerance, scenario)
	}
}

// The real Slurm put these on n01, n02 and n02.
func TestAJobWithoutGPUsTakesTheFullestNodeOfItsRun(t *testing.T) {
	r := recording{Case: simtest.Case{Cluster: models.CNICP100()}}
	for i, cpus := range []models.CPUs{10, 18, 4} {
		j := models.Job{ID: fmt.Sprint(i), Submit: models.Time(i) * 10e9, Duration: 200 * time.Second}
		j.CPUs = cpus * models.CPU
		r.Jobs = append(r.Jobs, j)
	}
	for i, o := range r.replay(t, 1) {
		assert.Equal(t, []int{min(i, 1)}, o.Periods[0].Allocation.AppendNodes(nil))
	}
}

func TestReasonsInRecordings(t *testing.T) {
	for _, c := range []struct {
		scenario string
		job      int
		want     string
	}{
		{"fifo-blocks", 2, "[{Resources 5m0s} {Priority 9m40s}]"},
		{"backfill-by-limit", 3, "[{Resources 10m15s} {Reservation 22m20s} {SchedulerCycle 15s}]"},
		{"backfill-by-limit", 4, "[{Resources 3m5s} {SchedulerCycle 15s}]"},
		{"backfill-max-job-user", 3, "[{Resources 8m21s} {Priority 22m51s}]"},
	} {
		assert.Equal(t, c.want, fmt.Sprint(load(t, "testdata/"+c.scenario+"/run1").replay(t, 0)[c.job].Waits), c.scenario)
	}
}
