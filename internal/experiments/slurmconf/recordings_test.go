package slurmconf

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/shared"
	"dryrack.example/dryrack/models"
)

func TestRecordingsLoadWithNothingLeftOut(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(shared.Path(t, "slurm/recordings"), "*", "slurm.conf"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		c, err := Load(path, Options{})
		require.NoError(t, err)
		assert.Empty(t, c.NotModelled, path)
		assert.Empty(t, c.Notes, path)
		assert.Equal(t, models.Resources{GPUs: 8 * models.GPU, CPUs: 24 * models.CPU, Memory: 256000 * models.MiB}, c.Cluster.Nodes[0].Resources(), path)
	}
}

func TestTraps(t *testing.T) {
	c := load(t, shared.Path(t, "traces/traps/hostlist-padding.conf"))
	var all []string
	for _, n := range c.Cluster.Nodes {
		all = append(all, n.Name)
	}
	assert.Equal(t, []string{"r07-08", "r07-09", "r07-10", "r07-11", "r09-099", "r09-100", "r10-099", "r10-100"}, all)
	partition := func(name string) (p models.Partition, gpus int) {
		i := slices.IndexFunc(c.Cluster.Partitions, func(p models.Partition) bool { return p.Name == name })
		require.GreaterOrEqual(t, i, 0, name)
		return c.Cluster.Partitions[i], c.Cluster.ResourcesOf(c.Cluster.Partitions[i].Nodes).GPUs.Whole()
	}
	edge, gpus := partition("edge")
	assert.Equal(t, []int{24, 2, 6}, []int{c.Cluster.Resources().GPUs.Whole(), len(edge.Nodes), gpus})

	c = load(t, shared.Path(t, "traces/traps/line-continuation.conf"))
	total := c.Cluster.Resources()
	assert.Equal(t, []any{3, 192 * models.CPU, 12 * models.GPU}, []any{len(c.Cluster.Nodes), total.CPUs, total.GPUs})
	train, gpus := partition("train")
	assert.Equal(t, []any{"ga1 gb1", 8, 720 * time.Minute}, []any{names(c.Cluster, train.Nodes), gpus, train.MaxTime})
}
