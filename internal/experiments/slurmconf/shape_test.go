package slurmconf

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
)

func job(partition string, nodes, gpus, cpus, megabytes int) models.Job {
	return models.Job{Request: models.Request{Partition: partition, Nodes: nodes,
		Resources: models.Resources{GPUs: models.GPUs(gpus) * models.GPU, CPUs: models.CPUs(cpus) * models.CPU, Memory: models.Bytes(megabytes) * models.MiB}}}
}

const shaping = `SelectType=select/cons_tres
DefMemPerGPU=9000
DefMemPerNode=7000
DefMemPerCPU=1000
DefCpuPerGPU=2
NodeName=z[1-4] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=64000 Gres=gpu:4
PartitionName=plain Nodes=ALL Default=YES
PartitionName=cpu Nodes=ALL DefMemPerCPU=500
PartitionName=both Nodes=ALL DefMemPerNode=3000 DefMemPerCPU=500
PartitionName=max Nodes=ALL MaxMemPerCPU=600
PartitionName=socket Nodes=ALL SelectTypeParameters=CR_Socket_Memory DefMemPerCPU=100
PartitionName=whole Nodes=ALL OverSubscribe=EXCLUSIVE DefMemPerCPU=100
`

func TestShape(t *testing.T) {
	c := load(t, write(t, shaping))
	for _, tc := range []struct {
		job             models.Job
		cpus, megabytes int
		given           Defaults
	}{
		// What Slurm 22.05.8 allocated.
		{job("", 1, 0, 2, 0), 2, 7000, DefaultMemory},
		{job("cpu", 1, 0, 3, 0), 4, 2000, DefaultMemory},
		{job("cpu", 1, 1, 0, 0), 2, 9000, DefaultCPUs | DefaultMemory},
		{job("cpu", 2, 0, 3, 0), 4, 2000, DefaultMemory},
		{job("cpu", 2, 0, 6, 0), 6, 3000, DefaultMemory},
		{job("both", 1, 0, 2, 0), 2, 3000, DefaultMemory},
		{job("max", 1, 0, 2, 0), 12, 7000, DefaultMemory},
		{job("socket", 1, 0, 2, 0), 8, 800, DefaultMemory},
		// What follows from the manual.
		{job("plain,cpu", 0, 0, 40, 0), 40, 21000, DefaultMemory},
		{job("plain", 3, 0, 0, 100), 6, 100, DefaultCPUs},
		{job("whole", 2, 0, 4, 0), 4, 3200, DefaultMemory},
	} {
		j := tc.job
		assert.Equal(t, tc.given, c.Shape(&j), "%+v", tc.job)
		assert.Equal(t, job("", 0, j.GPUs.Whole(), tc.cpus, tc.megabytes).Resources, j.Resources, "%+v", tc.job)
		assert.Equal(t, j.Partition == "whole", j.Options != nil && j.Options.Exclusive)
	}
}

func TestShapeSetsOptions(t *testing.T) {
	path := write(t, "NodeName=n CPUs=4 RealMemory=100\nJobRequeue=0\nDependencyParameters=kill_invalid_depend")
	j := models.Job{Options: &models.Options{Dependency: "afterok:1"}}
	assert.Equal(t, DefaultCPUs|AllMemory, load(t, path, "SelectType=select/cons_tres").Shape(&j))
	assert.Equal(t, models.Options{NodeNeeds: models.NodeNeeds{AllMemory: true}, Dependency: "afterok:1", KillInvalid: true, NoRequeue: true}, *j.Options)
	j = models.Job{}
	load(t, path).Shape(&j)
	assert.Equal(t, models.NodeNeeds{Exclusive: true}, j.Options.NodeNeeds, "select/linear")
	j = job("", 1, 0, 2, 0)
	load(t, write(t, shaping), "DefMemPerCPU=10").Shape(&j)
	assert.Equal(t, 20*models.MiB, j.Memory, "an override beats the file's DefMemPerNode")
}

func TestShapingTwiceChangesNothing(t *testing.T) {
	r := rng.Stream(1, "shape")
	for _, c := range []*Config{load(t, write(t, shaping)), load(t, lab)} {
		for range 20_000 {
			j := job(c.Cluster.Partitions[r.IntN(len(c.Cluster.Partitions))].Name, r.IntN(4), r.IntN(2)*r.IntN(12), r.IntN(2)*r.IntN(50), r.IntN(2)*r.IntN(150_000))
			before := j.Request
			c.Shape(&j)
			once := j.Request
			require.Zero(t, c.Shape(&j))
			require.Equal(t, once, j.Request, "%+v", before)
		}
	}
}

func TestJobRequeueSparesAJobThatWasRequeued(t *testing.T) {
	c := load(t, write(t, "NodeName=n\nJobRequeue=0"))
	plain, requeued := models.Job{}, models.Job{Fate: &models.Fate{Earlier: []models.Attempt{{Ending: models.Preempted}}}}
	c.Shape(&plain)
	c.Shape(&requeued)
	assert.Equal(t, []bool{true, false}, []bool{plain.Options.NoRequeue, requeued.Options.NoRequeue})
}
