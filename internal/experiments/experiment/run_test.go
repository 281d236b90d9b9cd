package experiment_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/shared"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/policies/classic"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/traces/synth"
)

func write(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func prepare(t *testing.T, s scenario.Scenario, more ...policies.Entry) *experiment.Experiment {
	e, err := experiment.Prepare(s, append(policies.Builtin(), more...))
	require.NoError(t, err)
	t.Cleanup(e.Close)
	return e
}

func run(t *testing.T, s scenario.Scenario, folder string, more ...policies.Entry) *results.Summary {
	summary, err := prepare(t, s, more...).Run(t.Context(), experiment.Output{Folder: folder})
	require.NoError(t, err)
	return summary
}

func files(t *testing.T, folder string) map[string]string {
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	all := map[string]string{}
	for _, e := range entries {
		text, err := os.ReadFile(filepath.Join(folder, e.Name()))
		require.NoError(t, err)
		all[e.Name()] = string(text)
	}
	return all
}

func near(t *testing.T, want float64, got results.Figure, what string) {
	t.Helper()
	assert.InDelta(t, want, float64(got), 1e-9, what)
}

func TestMetricsByHand(t *testing.T) {
	// a runs 1000-1100. b waits until then and is killed at 1150. c runs 1150-1152. The first job is rejected.
	trace := write(t, "t.csv", "job_id,submit,duration,gpus,time_limit\nhuge,0,5,9,\na,1000,100,6,\nb,1020,999,8,50\nc,1050,2,1,\n")
	s := run(t, scenario.Scenario{Trace: trace, Cluster: "1x8", Policy: "fcfs"}, "")
	assert.Equal(t, []int{4, 3, 1, 1, 0}, []int{s.Jobs, s.Completed, s.TimedOut, s.Rejected, s.Unfinished})
	near(t, 60, s.MeanWait, "mean wait")
	near(t, 80, s.MedianWait, "median wait")
	near(t, 98, s.P95Wait, "p95 wait")
	near(t, (100+130+102)/3.0, s.MeanJCT, "mean JCT")
	near(t, (1+130.0/50+102.0/10)/3, s.MeanSlowdown, "slowdown")
	near(t, 152, s.Makespan, "makespan")
	near(t, 1002.0/(8*152), s.GPUUtilization, "utilisation")
	near(t, 0.75, s.ArrivalUtilization, "utilisation while arriving")
	near(t, (1002*187.5+(8*152-1002)*25.5)/3.6e6, s.Energy, "energy")
	// 2 GPUs are free for 100 s and 7 for 2 s. Of the three shapes, 8 GPUs can use neither and 6 only the second.
	near(t, (200+214)/3.0/214, s.Fragmentation, "fragmentation")
	assert.Equal(t, map[string]results.Figure{"Resources": 130, "Priority": 50}, s.WaitByReason)
	require.Len(t, s.BySize, 2)
	assert.Equal(t, []float64{1, 1, 6, 8}, []float64{s.BySize[0].Smallest, s.BySize[0].Largest, s.BySize[1].Smallest, s.BySize[1].Largest})
	near(t, 40, s.BySize[1].MeanWait, "mean wait of large jobs")
	near(t, 1000.0/(8*152), s.BySize[1].Utilization, "utilisation by large jobs")
	near(t, 0, s.BySize[0].Fragmentation, "fragmentation for small jobs")
}

func TestFragmentationOfFractions(t *testing.T) {
	// Free GPUs of 0.5, 0.25 and 1: a job of 0.5 cannot use the quarter, and one of 0.75 can use only the whole.
	trace := write(t, "t.csv", "submit,duration,gpus\n0,100,0.5\n0,100,0.75\n")
	s := run(t, scenario.Scenario{Trace: trace, Cluster: "1x3", Policy: "fcfs"}, "")
	near(t, (0.25+0.75)/2, s.FragmentedGPUs, "fragmented GPUs")
	near(t, 0.5/1.75, s.Fragmentation, "share")
}

type onlyFirst struct{ classic.FCFS }

func (p onlyFirst) Schedule(c *sim.Cluster) {
	if c.Now() == 0 {
		p.FCFS.Schedule(c)
	} else {
		c.Wait(c.Head(), sim.Limit)
	}
}

func TestUnfinishedJobsCountWithTheirTimesSoFar(t *testing.T) {
	entry := policies.Entry{Name: "stuck", New: func(map[string]string) (sim.Policy, error) { return onlyFirst{}, nil }}
	folder := t.TempDir()
	s := run(t, scenario.Scenario{Trace: write(t, "t.csv", "submit,duration,gpus\n0,100,1\n20,5,1\n"), Policy: "stuck"}, folder, entry)
	assert.Equal(t, []int{1, 1}, []int{s.Completed, s.Unfinished})
	near(t, 40, s.MeanWait, "mean wait")
	assert.Contains(t, files(t, folder)["jobs.csv"], "\n2,,20,,,1,3,,PENDING,")
}

func TestOverloadIsCalledOverloadAndNothingElseIs(t *testing.T) {
	for seed := range uint64(10) {
		for load, overloaded := range map[float64]bool{0.5: false, 0.8: false, 1.2: true, 3: true} {
			s := run(t, scenario.Scenario{Generate: synth.Options{Jobs: 3000, Load: load}, Cluster: "8x8", Policy: "easy", Seed: seed}, "")
			assert.Equal(t, overloaded, s.Overloaded, "load %g, seed %d", load, seed)
			assert.InEpsilon(t, load, float64(s.OfferedLoad), 0.001)
		}
	}
	// Jobs of 5 GPUs leave 3 of each node idle, so a load of 0.8 is more than can be served.
	trace := "submit,duration,gpus\n"
	for i := range 1000 {
		trace += fmt.Sprintf("%d,128,5\n", 100*i)
	}
	assert.True(t, run(t, scenario.Scenario{Trace: write(t, "t.csv", trace), Cluster: "1x8", Policy: "easy"}, "").Overloaded)
}

func TestJobsQueueInTheDefaultWeek(t *testing.T) {
	for seed := range uint64(4) {
		s := run(t, scenario.Scenario{Seed: seed}, "")
		assert.Equal(t, s.Jobs, s.Completed)
		assert.Greater(t, float64(s.MeanWait), 600.0)
		assert.False(t, s.Overloaded, "seed %d", seed)
	}
}

func TestSameSeedSameBytes(t *testing.T) {
	for _, policy := range []string{"slurm", "fcfs", "easy", "conservative"} {
		s := scenario.Scenario{Generate: synth.Options{Jobs: 400}, Cluster: "4x8", Policy: policy, Seed: 5}
		first, second, fromManifest, other := t.TempDir(), t.TempDir(), t.TempDir(), t.TempDir()
		run(t, s, first)
		run(t, s, second)
		assert.Equal(t, files(t, first), files(t, second), policy)

		again, err := scenario.Load(filepath.Join(first, "manifest.json"))
		require.NoError(t, err)
		run(t, again, fromManifest)
		assert.Equal(t, files(t, first), files(t, fromManifest), policy)

		s.Record = "totals"
		run(t, s, second)
		for _, name := range []string{"jobs.csv", "waits.csv", "summary.json"} {
			assert.Equal(t, files(t, first)[name], files(t, second)[name], "%s, %s", policy, name)
		}
		assert.NotContains(t, files(t, second), "events.csv")

		s.Seed++
		run(t, s, other)
		assert.NotEqual(t, files(t, first)["jobs.csv"], files(t, other)["jobs.csv"], policy)
	}
}

func TestAGeneratedFileReplaysAsTheGeneratedRun(t *testing.T) {
	s := scenario.Scenario{Generate: synth.Options{Jobs: 300}, Cluster: "2x8", Seed: 3}
	direct, replayed := t.TempDir(), t.TempDir()
	run(t, s, direct)
	path := filepath.Join(t.TempDir(), "jobs.csv.zst")
	require.NoError(t, prepare(t, s).SaveJobs(t.Context(), path))
	run(t, scenario.Scenario{Trace: path, Cluster: "2x8", Seed: 3}, replayed)
	assert.Equal(t, files(t, direct)["jobs.csv"], files(t, replayed)["jobs.csv"])
}

func TestAFailedRunLeavesNothingNewAndEarlierResultsWhole(t *testing.T) {
	s, root := scenario.Scenario{Generate: synth.Options{Jobs: 5000}, Policy: "easy"}, t.TempDir()
	run(t, scenario.Scenario{Generate: synth.Options{Jobs: 10}}, root)
	before := files(t, root)
	for _, folder := range []string{root, filepath.Join(root, "new", "deeper")} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := prepare(t, s).Run(ctx, experiment.Output{Folder: folder, Progress: func(done int) {
			if done > 3000 {
				cancel()
			}
		}})
		cancel()
		require.ErrorIs(t, err, context.Canceled)
		assert.Equal(t, before, files(t, root))
	}
}

func TestPhillyOnThePapersCluster(t *testing.T) {
	s := run(t, scenario.Scenario{Trace: shared.Path(t, "traces/philly/philly.csv"), Seed: 1}, "")
	assert.Equal(t, []int{82247, 82247, 0}, []int{s.Jobs, s.Completed, s.TimedOut})
	assert.InEpsilon(t, 3521082502, float64(s.GPUUtilization*s.Makespan)*384, 1e-9)
	assert.True(t, s.Overloaded)
	assert.Contains(t, strings.Join(s.Assumptions, " "), "Time limits are assumed for 82,247 jobs")
}

func TestReusingJobsChangesNothing(t *testing.T) {
	trace := filepath.Join(t.TempDir(), "jobs.swf")
	text := "; MaxProcs: 32\n"
	for i := range 1500 {
		text += fmt.Sprintf("%d %d -1 %d %d -1 -1 -1 %d -1 1 %d -1 -1 -1 -1 -1 -1\n", i+1, 60*i, 10+i*37%300, 1+i*7%20, 600*(1+i%3), i%5)
	}
	require.NoError(t, os.WriteFile(trace, []byte(text), 0o600))
	reusing := 0
	for _, entry := range policies.Builtin() {
		if !entry.Forgets {
			continue
		}
		keeping, a, b := entry, t.TempDir(), t.TempDir()
		keeping.Name, keeping.Forgets, reusing = "keeping", false, reusing+1
		run(t, scenario.Scenario{Trace: trace, Policy: entry.Name}, a)
		run(t, scenario.Scenario{Trace: trace, Policy: keeping.Name}, b, keeping)
		assert.Equal(t, files(t, b)["jobs.csv"], files(t, a)["jobs.csv"], entry.Name)
		assert.Equal(t, files(t, b)["waits.csv"], files(t, a)["waits.csv"], entry.Name)
	}
	assert.GreaterOrEqual(t, reusing, 3)
}

func TestARepeatedRunHasTheSameManifest(t *testing.T) {
	cluster := write(t, "cluster.yaml", "nodes: [{names: a, cpus: 8, gpus: {k80: 2}}]")
	s, err := scenario.Load(write(t, "s.yaml", "policy: easy\ngenerate: {jobs: 5}\ncluster: "+cluster))
	require.NoError(t, err)
	first, second := t.TempDir(), t.TempDir()
	run(t, s, first)
	require.NoError(t, os.Remove(cluster), "the manifest holds its text")
	s, err = scenario.Load(filepath.Join(first, "manifest.json"))
	require.NoError(t, err)
	run(t, s, second)
	assert.Contains(t, files(t, first)["manifest.json"], `"role": "cluster"`)
	assert.Equal(t, files(t, first), files(t, second))

	s, err = s.With("cluster.network=edr")
	require.NoError(t, err)
	run(t, s, second)
	assert.NotContains(t, files(t, second)["manifest.json"], `"role": "cluster"`, "that file is no longer the cluster")
}
