package models

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Set refuses a zero, so this also shows that no default leaves out a figure that is divided by.
func TestEveryFigureReadsBackAndHasItsOrigin(t *testing.T) {
	bare := &Cluster{Nodes: []Node{{GPUs: []GPUGroup{{GPULike("odd", ""), 3}}}}}
	clusters := []*Cluster{bare, Grid(200, 2)}
	for _, name := range Presets() {
		clusters = append(clusters, Preset(name))
	}
	var all []Figure
	for _, c := range clusters {
		for _, some := range [][]Figure{
			c.GPUTypes()[0].Figures(), c.Nodes[0].LayoutOrDefault().Figures(), c.NetworkOrDefault().Figures(), c.StorageOrDefault().Figures(), c.LaunchOrDefault().Figures(),
		} {
			all = append(all, some...)
		}
	}
	for _, gpu := range GPUTypes() {
		all = append(all, gpu.Figures()...)
	}
	for _, name := range NetworkNames() {
		all = append(all, NetworkPreset(name).Figures()...)
	}
	for _, f := range all {
		assert.True(t, f.Origin().Kind == Assumed || f.Origin().Source != "", f.Key)
		before, _ := f.Value()
		require.NoError(t, f.Set(f.String(), Origin{Kind: Given}), f.Key)
		after, _ := f.Value()
		assert.InDelta(t, before, after, before/1000, f.Key)
	}
	assert.Equal(t, Published, GPUPreset("k80").Origins["fp32"].Kind, "presets are copies")
}

func TestLayoutOfThePapersNode(t *testing.T) {
	l := CNICP100().Nodes[0].Layout
	var switches []int
	for gpu := range 8 {
		switches = append(switches, l.Switch(gpu))
	}
	assert.Equal(t, []int{0, 0, 1, 1, 2, 2, 3, 3}, switches)
}

func TestLeaves(t *testing.T) {
	c := Grid(5, 1)
	leafOf, _ := c.Leaves()
	assert.Nil(t, leafOf)
	c.Site = &Site{Switches: []Switch{{Children: []int{1, 2}}, {Nodes: []int{0, 4}}, {Nodes: []int{1, 2, 3}}}}
	leafOf, _ = c.Leaves()
	assert.Equal(t, []int{0, 1, 1, 1, 0}, leafOf)
	c.Network.NodesPerLeaf, c.Network.Oversubscription = 4, 2
	leafOf, uplinks := c.Leaves()
	assert.Equal(t, []int{0, 0, 0, 0, 1}, leafOf)
	assert.Equal(t, []Bandwidth{2 * 6.36e9, 2 * 6.36e9}, uplinks)
}
