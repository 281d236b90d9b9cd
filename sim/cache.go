package sim

import (
	"slices"

	"dryrack.example/dryrack/models"
)

// caches holds, for each node, the data sets in its page cache, the least recently used first.
type caches map[int][]cached

type cached struct {
	name  string
	bytes models.Bytes
}

// Cached returns how much of a data set node holds in memory, from the jobs that have started there.
func (c *Cluster) Cached(node int, dataSet string) models.Bytes {
	for _, have := range c.caches[node] {
		if have.name == dataSet {
			return have.bytes
		}
	}
	return 0
}

// read has each node of the starting job j take in a share of its input, in proportion to its GPUs there.
func (k caches) read(j *Job) {
	t, all := j.spec.Training, j.allocation.GPUs()
	if t == nil || t.DataSet == "" || all == 0 {
		return
	}
	c := j.demand.cluster
	for _, node := range j.allocation.AppendNodes(nil) {
		share := float64(t.Input) * float64(j.allocation.GPUsOn(node)) / float64(all)
		room := c.config.Cluster.Nodes[node].PageCache()
		entry := cached{t.DataSet, min(max(c.Cached(node, t.DataSet), models.Bytes(share)), room)}
		list := append(slices.DeleteFunc(k[node], func(have cached) bool { return have.name == t.DataSet }), entry)
		for i := range slices.Backward(list) {
			list[i].bytes = min(list[i].bytes, room)
			room -= list[i].bytes
		}
		k[node] = slices.DeleteFunc(list, func(have cached) bool { return have.bytes == 0 })
	}
}
