package sweep

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/csvout"
	"dryrack.example/dryrack/internal/experiments/batch"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/interval"
	"dryrack.example/dryrack/internal/experiments/ledger"
	"dryrack.example/dryrack/internal/experiments/metric"
	"dryrack.example/dryrack/internal/quantity"
)

// mainMetrics are those that sweep.json gives for each point.
func mainMetrics() (list []metric.Metric) {
	for _, key := range []string{
		"mean_wait_s", "p95_wait_s", "mean_jct_s", "mean_bounded_slowdown", "makespan_s",
		"gpu_utilization", "cpu_utilization", "energy_kwh", "unfinished", "rejected",
	} {
		list = append(list, metric.Named(key))
	}
	return list
}

// Merge gathers the cells in the folder. If none is missing it writes results.csv, and the result is Complete.
// It goes by the cells' files alone, so the bytes do not depend on who ran which.
func (w *Sweep) Merge() (*findings.Sweep, error) {
	about, all, main := w.about, metric.All(), mainMetrics()
	about.Warnings = slices.Clone(about.Warnings)
	var table bytes.Buffer
	rows := w.header(&table, all)
	for index, p := range w.points {
		found := findings.SweepPoint{Values: p.labels, Metrics: map[string]findings.Estimate{}}
		values := make([][]float64, len(main))
		for i, seed := range about.Seeds {
			c, err := w.ledger.Read(index*len(about.Seeds) + i + 1)
			if err != nil {
				return nil, err
			} else if c == nil {
				continue
			}
			writeCell(rows, c, p.labels, seed, all)
			if about.Done++; c.Summary == nil {
				if about.Failed++; found.Error == "" {
					found.Error = c.Error
				}
				continue
			}
			if found.Runs++; found.Runs == 1 && len(about.Assumptions) < batch.MostRemarks {
				batch.AddAssumptions(&about.Assumptions, c.Summary.Assumptions)
			}
			if found.Oracle = c.Summary.Oracle; c.Summary.Overloaded {
				found.Overloaded++
			}
			for k, m := range main {
				values[k] = append(values[k], m.Of(c.Summary))
			}
		}
		for k, m := range main {
			found.Metrics[m.Key] = interval.For(m, 0).Estimate(values[k])
		}
		about.Points = append(about.Points, found)
	}
	if about.Done < about.Cells {
		about.Points = []findings.SweepPoint{}
		return &about, nil
	}
	about.Warnings = append(about.Warnings, w.warnings(&about)...)
	if err := rows.Flush(); err != nil {
		return nil, err
	}
	return &about, w.ledger.Finish(&about, table.Bytes())
}

func (w *Sweep) header(to *bytes.Buffer, all []metric.Metric) *csvout.Writer {
	columns := []string{"cell"}
	for _, axis := range w.about.Axes {
		name := axis.Key
		if slices.ContainsFunc(all, func(m metric.Metric) bool { return m.Key == name }) {
			name = "vary." + name
		}
		columns = append(columns, name)
	}
	columns = append(columns, "seed", "status", "oracle")
	for _, m := range all {
		columns = append(columns, m.Key)
	}
	// An axis's name is the user's text, which New would not quote.
	var line bytes.Buffer
	names := csvout.New(&line)
	for _, name := range append(columns, "error") {
		names.Text(name)
	}
	_, _ = names.End(), names.Flush() // a buffer takes all that it is given
	return csvout.New(to, string(bytes.TrimSpace(line.Bytes())))
}

func writeCell(to *csvout.Writer, c *ledger.Cell, labels []string, seed uint64, all []metric.Metric) {
	to.Word(strconv.Itoa(c.Cell))
	for _, label := range labels {
		if _, err := strconv.Atoi(label); err == nil && label[0] == '-' { // a number, not a formula
			to.Word(label)
		} else {
			to.Text(label)
		}
	}
	to.Word(strconv.FormatUint(seed, 10))
	if c.Summary == nil {
		to.Word("failed")
		for range 1 + len(all) {
			to.Empty()
		}
	} else {
		to.Word("ok")
		to.Word(strconv.FormatBool(c.Summary.Oracle))
		for _, m := range all {
			switch value := m.Of(c.Summary); {
			case !results.Figure(value).Known():
				to.Empty()
			case m.IsFlag:
				to.Word(strconv.FormatBool(value > 0))
			default:
				to.Word(strconv.FormatFloat(value, 'f', -1, 64))
			}
		}
	}
	to.Text(c.Error)
	_ = to.End() // the error stays, for Flush
}

func (w *Sweep) warnings(about *findings.Sweep) (list findings.Statements) {
	var overloaded, lost, oracles, still int
	for _, p := range about.Points {
		wait := p.Metrics["mean_wait_s"]
		for count, is := range map[*int]bool{
			&overloaded: p.Overloaded > 0, &lost: p.Metrics["rejected"].Mean > 0, &oracles: p.Oracle, &still: wait.Mean > 0 && wait.Low == wait.High,
		} {
			if is {
				*count++
			}
		}
	}
	some := func(n int) string {
		return fmt.Sprintf("%s of %s", quantity.Commas(n), quantity.Plural(len(about.Points), "point"))
	}
	list.Add(about.Failed > 0, "FAILED: %s of %s. The others are kept, and running the sweep again tries only those.", quantity.Commas(about.Failed), quantity.Plural(about.Cells, "cell"))
	list.Add(overloaded > 0, "OVERLOAD at %s: work arrived faster than it was cleared, so waits there grow with the length of the workload.", some(overloaded))
	list.Add(lost > 0, "REJECTED jobs at %s: no figure includes them, so those points look better than they are.", some(lost))
	list.Add(oracles > 0, "ORACLE at %s: the policy saw true run times, which no real scheduler can.", some(oracles))
	list.Add(len(about.Seeds) > 1 && w.points[0].scenario.Trace != "", "The seeds all replay the same trace, so the intervals say nothing of other weeks. compare resamples it.")
	list.Add(still > 0, "Nothing depends on the seed at %s, so the intervals there have no width.", some(still))
	return list
}
