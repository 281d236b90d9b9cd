package experiment_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/outdir"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/fuzzing"
	"dryrack.example/dryrack/policies"
)

// scratch returns what saves a text as one and the same file, which is cheaper than a folder for each input.
func scratch(f *testing.F, name string) func(t testing.TB, text string) string {
	path := filepath.Join(f.TempDir(), name)
	return func(t testing.TB, text string) string { return fuzzing.Save(t, path, text) }
}

// fuzzable leaves out the policy that would run its text as a command.
func fuzzable() []policies.Entry {
	return slices.DeleteFunc(policies.Builtin(), func(e policies.Entry) bool { return e.RunsCommand })
}

// checkRun requires that a scenario is refused, or stopped with an error that is no crash, or accounts for every job.
func checkRun(t *testing.T, s scenario.Scenario, out experiment.Output) (err error) {
	e, err := experiment.Prepare(s, fuzzable())
	if err != nil {
		return nil
	}
	defer e.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond) // a wait of centuries takes some policies a while
	defer cancel()
	summary, err := e.Run(ctx, out)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil
	} else if err != nil {
		require.NotContains(t, err.Error(), "runtime error")
		return err
	}
	require.Equal(t, e.Jobs, summary.Completed+summary.Rejected+summary.Unfinished)
	require.NoError(t, outdir.JSON(summary)(io.Discard))
	return nil
}

const threeJobs = "job_id,submit,duration,gpus,account,time_limit\na,0,100,2,x,200\nb,1,50,4,y,60\nc,2,10,1,x,20\n"

func FuzzPolicyParameters(f *testing.F) {
	seeds := []string{
		"slurm:bf_window=60,bf_resolution=1,bf_interval=30,sched_interval=60,bf_max_job_test=9,default_queue_depth=9,batch_sched_delay=3,defer",
		"slurm:PriorityType=priority/multifactor,PriorityWeightAge=10,PriorityWeightFairshare=10,PriorityMaxAge=5,PriorityCalcPeriod=1,PriorityDecayHalfLife=1-0",
		"tiresias:thresholds=50/300",
	}
	for _, entry := range fuzzable() {
		for _, key := range entry.Keys {
			seeds = append(seeds, entry.Name+":"+key+"=2")
		}
	}
	for _, seed := range fuzzing.Seeds(seeds...) {
		f.Add(seed, "")
	}
	for _, seed := range fuzzing.Seeds("uniform:5", "factor:1.5", "rounded:3") {
		f.Add("easy", seed)
	}
	trace := scratch(f, "trace")(f, threeJobs)
	f.Fuzz(func(t *testing.T, policy, limits string) {
		require.NoError(t, checkRun(t, scenario.Scenario{Trace: trace, Cluster: "2x2", Policy: policy, TimeLimits: limits}, experiment.Output{}))
	})
}

// FuzzRunFlags gives a text to one of the flags of run that has a syntax and no target of its own.
func FuzzRunFlags(f *testing.F) {
	flags := []struct {
		seed string
		set  func(s *scenario.Scenario, text string)
	}{
		{"resnet50=3,vgg16:1%", func(s *scenario.Scenario, text string) { s.Models = text }},
		{"datasets=2,input=1GiB,flops_per_byte=100,skew=0.3,share=50%", func(s *scenario.Scenario, text string) { s.Tasks, s.Balancer = text, "even" }},
		{"locality:streams=2,learn=off", func(s *scenario.Scenario, text string) { s.Tasks, s.Balancer = "datasets=1,input=1MiB,share=50%", text }},
		{"rate=90000,gpu=53%,repair=1m,restart=10s", func(s *scenario.Scenario, text string) { s.Failures = text }},
		{"at=+2s,data_controllers=1; at=5,disks=2,for=6h", func(s *scenario.Scenario, text string) { s.Models, s.StorageFaults = "alexnet", text }},
		{"network,launch", func(s *scenario.Scenario, text string) { s.On = text }},
		{"30s", func(s *scenario.Scenario, text string) {
			s.Failures, s.Checkpoint, s.RestartCost = "rate=90000", text, text
		}},
		{"1s", func(s *scenario.Scenario, text string) { s.WarmUp = text }},
		{"x=2,y=2", func(s *scenario.Scenario, text string) { s.Quotas = text }},
		{"outages: [{nodes: n01, from: 5, for: 1m, repeat: daily, state: drain}]\nreservations: [{nodes: all, from: 1h, to: 2h}]", func(s *scenario.Scenario, text string) { s.CalendarYAML = text }},
	}
	trace := scratch(f, "trace")(f, threeJobs)
	with := func(which int, text string) scenario.Scenario {
		s := scenario.Scenario{Trace: trace, Cluster: "2x2", Policy: "easy"}
		flags[which%len(flags)].set(&s, text)
		return s
	}
	for i, flag := range flags {
		e, err := experiment.Prepare(with(i, flag.seed), fuzzable())
		require.NoError(f, err)
		e.Close()
		for _, seed := range fuzzing.Seeds(flag.seed) {
			f.Add(uint8(i), seed)
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		_ = checkRun(t, with(int(which), text), experiment.Output{})
	})
}

func FuzzQuotaFiles(f *testing.F) {
	for _, text := range fuzzing.Seeds("x=2 # ours\ny=2\n", "Account;GPUs\nx;2\ny;2,0\n", "date,x,y,total\n2020-09-01,2,2,4\n2020-09-02,4,0,4\n") {
		f.Add(text)
	}
	trace, save := scratch(f, "trace")(f, threeJobs), scratch(f, "quotas")
	f.Fuzz(func(t *testing.T, text string) {
		s := scenario.Scenario{Trace: trace, Cluster: "3x2", Policy: "fcfs", QuotaFile: save(t, text)}
		require.NoError(t, checkRun(t, s, experiment.Output{}))
	})
}

// FuzzRunFolder puts a text in place of one of a run's files, and asks why jobs waited.
func FuzzRunFolder(f *testing.F) {
	folder := f.TempDir()
	e, err := experiment.Prepare(scenario.Scenario{Trace: scratch(f, "trace")(f, threeJobs), Cluster: "2x2", Effects: scenario.Effects{Models: "alexnet"}}, fuzzable())
	require.NoError(f, err)
	defer e.Close()
	_, err = e.Run(f.Context(), experiment.Output{Folder: folder})
	require.NoError(f, err)
	paths, err := filepath.Glob(filepath.Join(folder, "[a-z]*.*"))
	require.NoError(f, err)
	var stored [][]byte
	for i, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(f, err)
		stored = append(stored, text)
		seeds := fuzzing.Seeds(string(text))
		if filepath.Ext(path) == ".csv" { // in job b's rows, 1 is the submission and 4 the GPUs
			for _, change := range [][2]string{{",1,", ",-Inf,"}, {"\n1,", "\n,"}, {",4,", ",,"}, {",4,", ",Inf,"}} {
				f.Add(uint8(i), []byte(strings.ReplaceAll(string(text), change[0], change[1])))
			}
		}
		for _, seed := range seeds[:min(len(seeds), 400)] { // the summary has thousands of numbers
			f.Add(uint8(i), []byte(seed))
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, text []byte) {
		i := int(which) % len(paths)
		fuzzing.Save(t, paths[i], string(text))
		defer fuzzing.Save(t, paths[i], string(stored[i]))
		if waiting, err := experiment.ExplainRun(folder); err == nil {
			require.NoError(t, outdir.JSON(waiting)(io.Discard))
		}
		if x, err := experiment.ExplainJob(t.Context(), folder, "b", fuzzable()); err == nil {
			require.False(t, slices.ContainsFunc(x.Periods, func(p findings.Period) bool { return len(p.Causes) == 0 }), "%+v", x.Periods)
			require.NoError(t, outdir.JSON(x)(io.Discard))
		} else {
			require.True(t, strings.Contains(err.Error(), folder) || strings.Contains(err.Error(), `"b"`), err)
		}
	})
}
