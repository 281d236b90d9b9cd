package balance

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/experiments/chart"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/device"
)

// Timeline is the copies and kernels of a run, from its start.
type Timeline struct {
	Rows []Row
	// Length is the time that the rows cover. Cut says that the run went on after it, and Hidden counts the rows left out.
	Length time.Duration
	Cut    bool
	Hidden int

	title, note string
	origin      models.Time
	until       time.Duration
	spans       []device.Span
	// iterations is how far each job has been recorded.
	iterations []int
	nodes      []models.Node
	tasks      []string
}

// Row is a stream, a GPU's kernels or its copies, or the network.
type Row struct {
	Name string
	Bars []Bar
}

// Bar is an operation, or with Held the time that it stood behind another stream's work. Task is an index into the tasks.
type Bar struct {
	From, To time.Duration
	Kind     device.Kind
	Held     bool
	Task     int
}

const mostRows = 64

func newTimeline(s Setup, jobs []device.Job) *Timeline {
	t := &Timeline{origin: models.Never, until: s.Until, iterations: make([]int, len(jobs)), nodes: s.Cluster.Nodes}
	for _, j := range jobs {
		t.origin, t.tasks = min(t.origin, j.Arrival), append(t.tasks, j.Name)
	}
	return t
}

// record keeps spans until there are too many, or until iterations were counted and not simulated.
func (t *Timeline) record(s device.Span) {
	if t.Cut = t.Cut || len(t.spans) == mostSpans || s.Iteration > t.iterations[s.Job]+1; t.Cut {
		return
	}
	t.iterations[s.Job], t.Length = s.Iteration, s.End.Sub(t.origin)
	if t.until == 0 || s.Start.Sub(t.origin) < t.until {
		t.spans = append(t.spans, s)
	}
}

func (t *Timeline) bar(s *device.Span) Bar {
	return Bar{From: s.Start.Sub(t.origin), To: s.End.Sub(t.origin), Kind: s.Kind, Task: s.Job}
}

// byGPU gives each GPU that was used a row of copies and one of kernels.
func (t *Timeline) byGPU(r *Result) {
	if t.until > 0 && t.until < t.Length {
		t.Length, t.Cut = t.until, true
	}
	type place struct {
		node  string
		index int
	}
	network, copies, kernels := Row{Name: "network"}, map[place][]Bar{}, map[place][]Bar{}
	for i := range t.spans {
		switch s := &t.spans[i]; s.Kind {
		case device.Send:
			network.Bars = append(network.Bars, t.bar(s))
		case device.Kernel:
			kernels[place{t.nodes[s.Node].Name, s.GPU}] = append(kernels[place{t.nodes[s.Node].Name, s.GPU}], t.bar(s))
		default:
			copies[place{t.nodes[s.Node].Name, s.GPU}] = append(copies[place{t.nodes[s.Node].Name, s.GPU}], t.bar(s))
		}
	}
	if len(network.Bars) > 0 {
		t.Rows = append(t.Rows, network)
	}
	for _, g := range r.GPUs {
		if p, name := (place{g.Node, g.Index}), fmt.Sprintf("%s:%d", g.Node, g.Index); g.PeakMemory > 0 && len(t.Rows)+1 < mostRows {
			t.Rows = append(t.Rows, Row{name + " copies", copies[p]}, Row{name + " kernels", kernels[p]})
		} else if g.PeakMemory > 0 {
			t.Hidden += 2
		}
	}
	t.title = fmt.Sprintf("%s on %s under %s", quantity.Plural(len(r.Tasks), "task"), r.Cluster, r.Balancer)
	t.note = "Simulated. " + strings.Join(r.Notes, " ")
}

func streamsTimeline(s Streams, r *StreamsResult, spans []device.Span) *Timeline {
	t := &Timeline{spans: spans, Rows: make([]Row, min(s.Streams, mostRows)), Hidden: max(s.Streams-mostRows, 0), tasks: []string{""}}
	for i := range spans {
		span, index := &spans[i], spans[i].Stream-1
		if span.Stream == device.DefaultStream {
			index = s.Streams / 2
		}
		if t.Length = max(t.Length, time.Duration(span.End)); index >= mostRows {
			continue
		}
		row := &t.Rows[index]
		if span.Stream == device.DefaultStream {
			row.Name = "default stream"
		} else if span.Kind == device.Kernel && row.Name == "" {
			row.Name = fmt.Sprintf("stream %d, queue %d", span.Stream, span.Queue+1)
		}
		if row.Bars = append(row.Bars, t.bar(span)); span.Held > 0 {
			row.Bars = append(row.Bars, Bar{From: time.Duration(span.Ready), To: time.Duration(span.Ready) + span.Held, Held: true})
		}
	}
	t.title = fmt.Sprintf("%s of %s on %s, %s", quantity.Plural(s.Streams, "stream"), quantity.Plural(s.Kernels, "kernel"),
		quantity.Plural(r.Queues, "work queue"), []string{"depth-first", "breadth-first"}[s.Order])
	t.note = fmt.Sprintf("Simulated on a %s. %s", r.GPU, strings.Join(r.Notes, " "))
	return t
}

// Unit returns the unit in which the timeline's times read best.
func (t *Timeline) Unit() (time.Duration, string) {
	switch {
	case t.Length < 2*time.Millisecond:
		return time.Microsecond, "µs"
	case t.Length < 2*time.Second:
		return time.Millisecond, "ms"
	}
	return time.Second, "s"
}

func (t *Timeline) writeSVG(to io.Writer) error {
	unit, name := t.Unit()
	in := func(d time.Duration) float64 { return float64(d) / float64(unit) }
	const held = 4
	kinds, ofTask := []string{"kernel", "copy in", "copy out", "network", "held behind another stream", "", "", ""}, []int{0, 4, 5, 6, 7}
	for i := 0; len(t.tasks) > 1 && i < min(len(t.tasks), len(ofTask)); i++ {
		if kinds[ofTask[i]] = "kernel of " + t.tasks[i]; i+len(ofTask) < len(t.tasks) {
			kinds[ofTask[i]] += ", " + t.tasks[i+len(ofTask)] + " and so on"
		}
	}
	c := chart.Timeline{Title: t.title, Note: t.note, Label: "Time (" + name + ")", End: in(t.Length), Kinds: make([]string, len(kinds))}
	if t.Cut {
		c.Note = "Only the start of the run is shown. " + c.Note
	}
	if t.Hidden > 0 {
		c.Note = quantity.Plural(t.Hidden, "more row") + " would follow. " + c.Note
	}
	for _, row := range t.Rows {
		intervals := slices.Grow([]chart.Interval(nil), len(row.Bars))
		for _, b := range row.Bars {
			kind := int(b.Kind)
			if b.Held {
				kind = held
			} else if b.Kind == device.Kernel {
				kind = ofTask[b.Task%len(ofTask)]
			}
			c.Kinds[kind], intervals = kinds[kind], append(intervals, chart.Interval{From: in(b.From), To: in(b.To), Kind: kind, Thin: b.Held})
		}
		c.Rows = append(c.Rows, chart.Row{Name: row.Name, Intervals: intervals})
	}
	return c.Write(to)
}
