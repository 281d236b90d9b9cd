package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/experiments/chart"
	"dryrack.example/dryrack/internal/experiments/effects"
	"dryrack.example/dryrack/internal/experiments/explain"
	"dryrack.example/dryrack/internal/experiments/report/internal/schedule"
	"dryrack.example/dryrack/internal/quantity"
)

// cost is the words for one use of a job's time on its nodes. With best, a job has some on its best placement too.
type cost struct {
	title, loss string
	best        bool
}

func costs() map[string]cost {
	return map[string]cost{
		"computing": {"Computing", "slower or fewer GPUs", true}, "input": {"Waiting for input", "waiting for input", true},
		"network": {"Exchanging gradients", "exchanging gradients", true}, "storage": {"Reading and writing", "reading and writing", true},
		"launch": {"Launching", "its launch", true}, "restart": {"Restarting", "restarting", false}, "lost": {"Work done again", "work that it did again", false},
		"shared_network": {"Sharing links", "sharing links", false}, "shared_gpu": {"Sharing a GPU", "sharing its GPU", false},
		"shared_storage": {"Sharing storage, or its faults", "sharing the storage, or its faults", false},
	}
}

// readSlowing finds what each job lost against its best placement. An id that two jobs share gets nothing.
func (r *run) readSlowing() error {
	if !r.has(effects.JobsFile) {
		return nil
	}
	words, count := costs(), map[string]int{}
	names := slices.Sorted(maps.Keys(words))
	for i := range r.Jobs {
		count[r.Jobs[i].ID]++
	}
	r.slowing = map[string][]schedule.Wait{}
	return explain.Scan(r.folder, effects.JobsFile, func(row explain.Row) {
		id, least := row.Text("job_id"), max(row.Number("recorded")/1000, 0.5)
		for _, name := range names {
			lost := row.Number(name)
			if words[name].best {
				lost -= row.Number("best_" + name)
			}
			if lost >= least && count[id] == 1 {
				r.slowing[id] = append(r.slowing[id], schedule.Wait{Reason: words[name].loss, Seconds: lost})
			}
		}
	})
}

func (r *run) storageOutages() (warnings []string) {
	for i := 0; r.summary.Effects != nil && i < len(r.summary.Effects.StorageFaults); i++ {
		if f := r.summary.Effects.StorageFaults[i]; f.Outage != "" {
			warnings = append(warnings, fmt.Sprintf("The storage was out for %s from %s: %s.", span(f.End-f.Start), r.clock.At(f.Start), f.Outage))
		}
	}
	return warnings
}

func (r *run) addEffects(p *page, d *digest) error {
	x := r.summary.Effects
	if x == nil {
		p.Facts = append(p.Facts, fact{"Speeds", "as in the trace"})
		return nil
	}
	p.Facts = append(p.Facts, fact{"Effects", cmp.Or(strings.Join(x.On, ", "), "none")})
	figures, err := r.loadCharts(d)
	if err != nil {
		return err
	}
	hours, allocated, words := map[string]float64{}, 0.0, costs()
	for _, name := range slices.Sorted(maps.Keys(x.ByCause)) {
		if h := float64(x.ByCause[name]); h > 0 {
			hours[name], allocated = h, allocated+h
		}
	}
	if allocated > 0 {
		figures = append(figures, draw(shares("Where "+number(allocated)+" allocated GPU-hours went", "Modelled, not measured.", hours,
			func(name string) string { return cmp.Or(words[name].title, name) }))...)
	}
	var lead []string
	if x.Stretch.Known() {
		lead = append(lead, fmt.Sprintf("The effects touched %s, which held their nodes for %s of their recorded time.", quantity.Plural(x.Jobs, "job"), percent(x.Stretch)))
	}
	if slices.Contains(x.On, "failures") {
		lead = append(lead, fmt.Sprintf("%s stopped a job %s.", quantity.Plural(x.Failures, "failure"), quantity.Plural(x.Interruptions, "time")))
	}
	for _, f := range x.StorageFaults {
		if f.Outage == "" {
			lead = append(lead, fmt.Sprintf("From %s the storage had %s of its bandwidth, for %s.", r.clock.At(f.Start), percent(f.Read), span(f.End-f.Start)))
		}
	}
	p.add("Links, storage and speed", strings.Join(lead, " "), figures)
	return nil
}

// loadCharts draws the links and the storage. Of several uplinks it shows the busiest at each time.
func (r *run) loadCharts(d *digest) ([]figure, error) {
	if !r.has(effects.LoadsFile) {
		return nil, nil
	}
	loads, end, width := map[string][]chart.Point{}, d.to, 0.0
	err := explain.Scan(r.folder, effects.LoadsFile, func(row explain.Row) {
		name, from, to := row.Text("resource"), row.Number("time"), row.Number("end")
		if strings.HasPrefix(name, "uplink_") {
			name = "uplink"
		}
		p, points := chart.Point{X: (from + to) / 2, Y: row.Number("share")}, loads[name]
		if n := len(points); n > 0 && points[n-1].X == p.X {
			points[n-1].Y = max(points[n-1].Y, p.Y)
		} else if p.X >= d.from {
			loads[name], end, width = append(points, p), max(end, p.X), max(width, to-from)
		}
	})
	if len(loads) == 0 {
		return nil, err
	}
	loadChart := func(title string, names ...[2]string) chart.Lines {
		c := chart.Lines{
			Title: title, Note: "Modelled. Each point is a mean over " + span(width) + ", so a short peak may have been higher.",
			X: timeAxis(d.from, end, r.clock, 6), Y: shareAxis("Share of capacity"), Width: half, Height: 170,
		}
		for _, name := range names {
			if len(loads[name[0]]) > 0 {
				c.Series = append(c.Series, chart.Line{Name: name[1], Points: loads[name[0]]})
			}
		}
		return c
	}
	return draw(
		loadChart("Link load", [2]string{"adapters_mean", "adapters' mean"}, [2]string{"adapters_busiest", "busiest adapter"}, [2]string{"uplink", "busiest uplink"}),
		loadChart("Storage load", [2]string{"storage_data", "bytes"}, [2]string{"storage_index", "file operations"}),
	), err
}
