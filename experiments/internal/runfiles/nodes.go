package runfiles

import (
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/csvout"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// writeCluster stores what a picture of the run needs, since the cluster's own files may be gone by then.
func (w *Writer) writeCluster(create func(name string) (io.Writer, error), cluster *models.Cluster) error {
	to, err := create(Nodes)
	if err != nil {
		return err
	}
	file := csvout.New(to, "node", "gpus", "cpus", "gpu_types")
	for i := range cluster.Nodes {
		node := &cluster.Nodes[i]
		var types []string
		for _, g := range node.GPUs {
			types = append(types, g.Type.Name)
		}
		file.Text(node.Name)
		file.Thousandths(int64(node.Resources().GPUs))
		file.Thousandths(int64(node.CPUs))
		file.Text(strings.Join(types, "|"))
		_ = file.End() // Flush reports it
	}
	if err := file.Flush(); err != nil || len(cluster.Outages) == 0 {
		return err
	}
	if to, err = create(Outages); err != nil {
		return err
	}
	file = csvout.New(to, "start", "end", "nodes")
	for _, o := range cluster.Outages {
		if file.Seconds(time.Duration(max(o.From, 0))); o.To == models.Never {
			file.Empty()
		} else {
			file.Seconds(time.Duration(max(o.To, 0)))
		}
		file.Text(w.hosts(slices.Compact(slices.Sorted(slices.Values(o.Nodes)))))
		_ = file.End()
	}
	return file.Flush()
}

// amount is the part of r that counts on a node, in thousandths: its GPUs, or its CPUs where there are none.
func (w *Writer) amount(node int, r models.Resources) int64 {
	if w.byCPUs[node] {
		return int64(r.CPUs)
	}
	return int64(r.GPUs)
}

// plain reports whether the row of jobs.csv tells all of a job's one period: its end, and an even split over its nodes.
func (w *Writer) plain(o *sim.Outcome) bool {
	p := &o.Periods[0]
	if p.End != o.End || !o.State.Ended() {
		return false
	}
	asked := o.Demand.Request().Resources
	for i := range p.Allocation {
		s := &p.Allocation[i]
		if w.amount(s.Node, s.Resources)*int64(len(p.Allocation)) != w.amount(s.Node, asked) || i > 0 && s.Node <= p.Allocation[i-1].Node {
			return false
		}
	}
	return true
}

// heldText lists what a holds on each of w.nodes, with "8x2" for "8 8".
func (w *Writer) heldText(a sim.Allocation) string {
	w.held = append(w.held[:0], make([]int64, len(w.nodes))...)
	for i := range a {
		at, _ := slices.BinarySearch(w.nodes, a[i].Node)
		w.held[at] += w.amount(a[i].Node, a[i].Resources)
	}
	w.list = w.list[:0]
	for from, to := 0, 0; from < len(w.held); from = to {
		for to < len(w.held) && w.held[to] == w.held[from] {
			to++
		}
		if from > 0 {
			w.list = append(w.list, ' ')
		}
		if w.list = quantity.AppendScaled(w.list, w.held[from], 1000); to-from > 1 {
			w.list = strconv.AppendInt(append(w.list, 'x'), int64(to-from), 10)
		}
	}
	return string(w.list)
}
