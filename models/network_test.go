package models

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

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
