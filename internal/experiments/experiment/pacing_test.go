package experiment_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/traces/synth"
)

func TestAJobAloneIsNeitherSlowedNorTreatedUnfairly(t *testing.T) {
	const jobs = trainingHeader + "a,0,100,8,,resnet50\nb,100000,3600,16,,vgg16\nplain,200000,20,1,,\n"
	for _, scenario := range []string{"effects: all", "launch: openstack", "cluster: dgx-h100\nrecorded_on: cnic-p100", "recorded_on: dgx-h100"} {
		took, s, _ := trained(t, scenario, jobs)
		assert.InDelta(t, 1, float64(s.MeanRho), 1e-4, scenario)
		assert.InDelta(t, 1, float64(s.MaxRho), 1e-4, scenario)
		assert.Zero(t, s.UnfairShare, scenario)
		if scenario == "recorded_on: dgx-h100" {
			assert.InEpsilon(t, (8*took["a"]+16*took["b"]+took["plain"])/384/200000, float64(s.OfferedLoad), 1e-4)
		}
	}
}

func TestSlowdownDoesNotDependOnHowAJobEnded(t *testing.T) {
	rho := func(state string) float64 {
		_, s, _ := trained(t, "cluster: 2x8", "job_id,submit,duration,gpus,nodes,model,state\na,0,4h,8,2,vgg16,"+state+"\nb,0,4h,8,2,vgg16,"+state+"\n")
		return float64(s.MeanRho)
	}
	assert.Greater(t, rho("COMPLETED"), 1.3)
	assert.InDelta(t, rho("COMPLETED"), rho("FAILED"), 1e-9)
}

func TestSlurmDoesNotLaunchASuspendedJobAgain(t *testing.T) {
	conf := write(t, "slurm.conf", `SelectType=select/cons_tres
SelectTypeParameters=CR_Core
PreemptType=preempt/partition_prio
PreemptMode=SUSPEND,GANG
NodeName=n1 CPUs=4 RealMemory=4000
PartitionName=low Nodes=n1 Default=YES PriorityTier=1
PartitionName=high Nodes=n1 PriorityTier=2
`)
	_, s, _ := trained(t, "policy: slurm\neffects: launch\nrestart_cost: 1m\ncluster: "+conf, "job_id,submit,duration,cpus,partition\na,0,1h,4,low\nb,600,60,4,high\n")
	require.Equal(t, 1, s.Preemptions)
	assert.Less(t, float64(s.Effects.Stretch), 1.008, "half a percent and two starts of a few seconds")
}

func TestModelsWithoutEffectsChangeNoSchedule(t *testing.T) {
	for _, entry := range policies.Builtin() {
		if entry.RunsCommand {
			continue
		}
		s := scenario.Scenario{Policy: entry.Name, Seed: 1, Cluster: "4x8", Generate: synth.Options{Jobs: 150}}
		plain, modelled := t.TempDir(), t.TempDir()
		s.On = "none"
		run(t, s, plain)
		s.Models = "mixed"
		run(t, s, modelled)
		assert.Equal(t, files(t, plain)["jobs.csv"], files(t, modelled)["jobs.csv"], entry.Name)
	}
}

func TestNoTypeOfGPUBeatsTheRecordedTime(t *testing.T) {
	// The faster GPU is in the node that decodes more slowly.
	const cluster = "cluster: {version: 1, nodes: [{names: fast, cpus: 2, gpus: {v100-sxm2: 1}}, {names: fed, cpus: 64, gpus: {p100-pcie: 1}}]}\n"
	took, _, _ := trained(t, cluster+"effects: storage", trainingHeader+"a,0,1h,1,,alexnet\nb,0,1h,1,,alexnet\n")
	assert.GreaterOrEqual(t, min(took["a"], took["b"]), 3599.99)
}

func TestARejectionNamesTheTypeOfGPU(t *testing.T) {
	const cluster = "cluster: {version: 1, nodes: [{names: a, cpus: 8, gpus: {k80: 2}}, {names: b, cpus: 64, gpus: {p100-pcie: 2}}]}"
	_, s, _ := trained(t, cluster, "submit,duration,gpus,cpus,gpu_type\n0,60,1,32,k80\n0,60,1,32,\n")
	require.Len(t, s.Rejections, 1)
	assert.Contains(t, s.Rejections[0].Reason, "only GPUs of type k80")
}

func TestTheSummarySaysWhatPacedTheJobs(t *testing.T) {
	for _, c := range []struct{ scenario, jobs, want string }{
		{"policy: pollux", "submit,duration,gpus,max_gpus\n0,1h,1,8\n", "in proportion to its GPUs"},
		{"policy: srsf\ncluster: 1x8", trainingHeader + "a,0,1h,8,,vgg16\nb,600,60,8,,\n", "pays for its launch again"},
	} {
		_, s, _ := trained(t, c.scenario, c.jobs)
		assert.Contains(t, strings.Join(s.Assumptions, "\n"), c.want)
	}
	for scenario, want := range map[string]string{"tasks: default\nmodels: mixed": "--models is ignored", "effects: failures": "speed profiles are not used"} {
		_, _, stored := trained(t, scenario, trainingHeader+"a,0,1h,1,,gavel/lm\n")
		assert.Contains(t, stored["manifest.json"], want)
	}
}
