package experiment_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/policies"
)

// Whatever the files hold, they are refused or every job in them is accounted for.
func FuzzTraceAndCluster(f *testing.F) {
	const cluster = "nodes:\n- {names: 'n[1-3]', cpus: 8, memory: 64GiB, gpus: {k80: 2, a100-sxm: 2}, weight: 1}\npartitions: [{name: p, nodes: 'n[1-2]'}]\ncpus_per_gpu: 1\n"
	for policy, trace := range []string{
		"job_id,submit,duration,gpus,cpus,memory,nodes,gpu_type,time_limit,linger\na,0,100,4,8,1GiB,2,k80,60,9\nb,1.5,1h,0.5,,,,,,\nc,2,9e9,8,,,,,,\n",
		"Submit;Duration (min);GPUs\n03/14/2024 9:00 PM;1.234,5;8\n4 Mar 2024;1-02:03:04;7\nTotal;;\n",
		"; MaxProcs: 4\n1 0 5 100 4 -1 -1 8 200 -1 1 3 7 -1 -1 -1 -1 -1\n",
		`[{"id": "a", "num_gpus": 2, "submitted_time": "2017-01-02 00:00:00", "attempts": [{"start_time": "2017-01-02 00:00:30", "end_time": "2017-01-02 00:00:40"}]}]`,
	} {
		f.Add(trace, cluster, uint8(policy))
	}
	save, table, folder := scratch(f, "trace"), fuzzable(), f.TempDir()
	f.Fuzz(func(t *testing.T, trace, cluster string, choice uint8) {
		require.NoError(t, checkRun(t, scenario.Scenario{
			Trace: save(t, trace), Cluster: "fuzzed", ClusterYAML: cluster + "\n",
			Policy: table[int(choice)%len(table)].Name, Placement: policies.Placements()[choice%3],
		}, experiment.Output{Folder: folder}))
	})
}

// Reading a scenario, and any cluster in it, never panics. Preparing it would open the files that it names.
func FuzzScenario(f *testing.F) {
	for _, seed := range []string{
		"version: 1\ntrace: a.csv\nmap: {submit: a}\nfilter: [gpus>1]\nwindow: +1d..\nload: 2\nset: [a=b]\noutages: [{nodes: n1, from: 0, for: 1h}]\n",
		"generate: {jobs: 5, like: a}\ncluster: &c\n  preset: dgx-a100\n  nodes: 4\n  gpu_types: {x: {<<: {preset: k80}, memory: {value: 1GiB}}}\n  network: {preset: edr, ports: 36}\n  storage: {protection: 8+2:1}\n",
		`{"format_version": 1, "scenario": {"cluster": "2x8", "seed": 3}, "inputs": [{"path": "a", "sha256": "b"}]}`,
	} {
		f.Add(seed)
	}
	save := scratch(f, "s.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := scenario.Load(save(t, text)); err == nil {
			require.NoError(t, errors.Join(s.Check(), s.Generate.Check()))
		}
	})
}
