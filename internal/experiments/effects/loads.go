package effects

import (
	"fmt"
	"io"
	"math"
	"time"

	"dryrack.example/dryrack/internal/csvout"
	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/models"
)

// bins is the most stretches into which a run's loads are averaged. They double in width as it goes on.
const bins = 256

// loads adds up what each link and the storage carried.
type loads struct {
	*Settings
	to        io.Writer
	width     time.Duration
	last      models.Time
	resources []carried
}

type carried struct {
	load  float64
	since models.Time
	// amounts is nil until something is carried.
	amounts *[bins]float64
}

func newLoads(to io.Writer, s *Settings) *loads {
	return &loads{Settings: s, to: to, width: time.Second, last: s.First, resources: make([]carried, len(s.Machine.Capacities(perf.Service{})))}
}

func (l *loads) set(now models.Time, resource int, load float64) {
	for l.last = now; now.Sub(l.First)/bins >= l.width; l.width *= 2 {
		for _, r := range l.resources {
			for i := 0; r.amounts != nil && i < bins; i++ {
				amount := r.amounts[i]
				r.amounts[i] = 0
				r.amounts[i/2] += amount
			}
		}
	}
	r := &l.resources[resource]
	if r.amounts == nil {
		r.amounts = new([bins]float64)
	}
	for r.load > 0 && r.since < now {
		bin := r.since.Sub(l.First) / l.width
		until := min(now, l.First.Add(bin*l.width).Add(l.width))
		r.amounts[bin] += r.load * until.Sub(r.since).Seconds()
		r.since = until
	}
	r.load, r.since = load, now
}

// write gives each stretch's mean share of the healthy capacity: for the storage, for each uplink, and for the nodes' adapters together.
func (l *loads) write() error {
	m, out := l.Machine, csvout.New(l.to, "time", "resource", "share", "end")
	capacities, nodes := m.Capacities(m.Service(perf.Faults{})), len(l.Cluster.Nodes)
	for bin, from := 0, l.First; from < l.last; bin, from = bin+1, from.Add(l.width) {
		until := min(from.Add(l.width), l.last)
		share := func(r perf.Resource) float64 {
			if amounts := l.resources[r].amounts; amounts != nil {
				return amounts[bin] / until.Sub(from).Seconds() / capacities[r]
			}
			return 0
		}
		row := func(name string, share float64) {
			out.Seconds(time.Duration(from))
			out.Word(name)
			out.Thousandths(int64(math.Round(1000 * share)))
			out.Seconds(time.Duration(until))
			_ = out.End() // Flush reports it
		}
		row("storage_data", share(perf.StorageData))
		row("storage_index", share(perf.StorageIndex))
		var mean, busiest float64
		for node := range nodes {
			mean, busiest = mean+share(m.Adapter(node))/float64(nodes), max(busiest, share(m.Adapter(node)))
		}
		row("adapters_mean", mean)
		row("adapters_busiest", busiest)
		for leaf := 0; int(m.Uplink(leaf)) < len(capacities); leaf++ {
			row(fmt.Sprintf("uplink_%d", leaf+1), share(m.Uplink(leaf)))
		}
	}
	return out.Flush()
}
