package figure

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/models"
)

// Set refuses a zero, so this also shows that no default leaves out a figure that is divided by.
func TestEveryFigureReadsBackAndHasItsOrigin(t *testing.T) {
	bare := &models.Cluster{Nodes: []models.Node{{GPUs: []models.GPUGroup{{Type: GPULike("odd", ""), Count: 3}}}}}
	clusters := []*models.Cluster{bare, models.Grid(200, 2)}
	for _, name := range models.Presets() {
		clusters = append(clusters, models.Preset(name))
	}
	var all []Figure
	for _, c := range clusters {
		for _, some := range [][]Figure{
			Of(c.GPUTypes()[0]), Of(c.Nodes[0].LayoutOrDefault()), Of(c.NetworkOrDefault()), Of(c.StorageOrDefault()), Of(c.LaunchOrDefault()),
		} {
			all = append(all, some...)
		}
	}
	for _, gpu := range models.GPUTypes() {
		all = append(all, Of(&gpu)...)
	}
	for _, name := range models.NetworkNames() {
		all = append(all, Of(models.NetworkPreset(name))...)
	}
	for _, f := range all {
		assert.True(t, f.Origin().Kind == models.Assumed || f.Origin().Source != "", f.Key)
		before, _ := f.Value()
		require.NoError(t, f.Set(f.String(), models.Origin{Kind: models.Given}), f.Key)
		after, _ := f.Value()
		assert.InDelta(t, before, after, before/1000, f.Key)
	}
	assert.Equal(t, models.Published, models.GPUPreset("k80").Origins["fp32"].Kind, "presets are copies")
}
