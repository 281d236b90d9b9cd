package slurmconf

import (
	"path/filepath"
	"testing"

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
