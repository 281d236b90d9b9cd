package runfiles

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/csvout"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// writeNodes stores what a picture of the run needs, since the cluster's own files may be gone by then.
func writeNodes(file *csvout.Writer, cluster *models.Cluster) {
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
}

type outage struct {
	from, to models.Time
	node     int
}

// nodeSwitched notes that a node went down or came back, whether by a calendar or by failing.
func (w *Writer) nodeSwitched(now models.Time, node int, up bool) {
	if up {
		w.outages[w.down[node]].to = now
		delete(w.down, node)
	} else {
		w.down[node], w.outages = len(w.outages), append(w.outages, outage{now, models.Never, node})
	}
}

// writeOutages writes a row for the nodes that share a stretch. A run without any has no such file.
func (w *Writer) writeOutages() error {
	if len(w.outages) == 0 {
		return nil
	}
	to, err := w.create(Outages)
	if err != nil {
		return err
	}
	file := csvout.New(to, "start", "end", "nodes")
	slices.SortFunc(w.outages, func(a, b outage) int {
		return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to), a.node-b.node)
	})
	for rest := w.outages; len(rest) > 0; {
		first, nodes := rest[0], []int(nil)
		for ; len(rest) > 0 && rest[0].from == first.from && rest[0].to == first.to; rest = rest[1:] {
			nodes = append(nodes, rest[0].node)
		}
		if file.Seconds(time.Duration(first.from)); first.to == models.Never {
			file.Empty()
		} else {
			file.Seconds(time.Duration(first.to))
		}
		file.Text(w.hosts(slices.Compact(nodes)))
		_ = file.End() // Flush reports it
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
