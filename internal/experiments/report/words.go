package report

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/report/internal/schedule"
	"dryrack.example/dryrack/internal/quantity"
)

// idleTitle says in a chart why GPUs stood idle: for a waiting job's reason, or for one of the schedule's own.
func idleTitle(cause string) string {
	return cmp.Or(findings.Causes()[cause].Idle, map[string]string{
		schedule.Down: "Nodes were down", schedule.Exiting: "Killed jobs were exiting",
		schedule.NoDemand: "No job was waiting for them", schedule.Drained: "The trace had run out of jobs",
	}[cause])
}

// metric is a key of summary.json, for a person.
type metric struct {
	key, title string
	format     func(float64) string
}

func metrics() []metric {
	return []metric{
		{"mean_wait_s", "Mean wait", span[float64]}, {"p95_wait_s", "95th percentile wait", span[float64]},
		{"mean_jct_s", "Mean completion time", span[float64]}, {"mean_bounded_slowdown", "Mean bounded slowdown", number[float64]},
		{"gpu_utilization", "GPU utilisation", percent[float64]}, {"cpu_utilization", "CPU utilisation", percent[float64]},
		{"makespan_s", "Makespan", span[float64]}, {"energy_kwh", "Energy (kWh)", number[float64]},
	}
}

func metricOf(key string) metric {
	for _, m := range metrics() {
		if m.key == key {
			return m
		}
	}
	title := strings.NewReplacer("_", " ", "jct", "completion time").Replace(strings.TrimSuffix(key, "_s"))
	m := metric{key, capital(title), number[float64]}
	if strings.HasSuffix(key, "_s") {
		m.format = span
	} else if strings.Contains(key, "utilization") || key == "fragmentation" {
		m.format = percent
	}
	return m
}

func capital(text string) string {
	if text == "" || text[0] < 'a' || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

const unknown = "–"

func span[F ~float64](seconds F) string {
	switch s := float64(seconds); {
	case !results.Figure(s).Known():
		return unknown
	case s < 0:
		return "−" + span(-s)
	case s > 0 && s < 1:
		return quantity.Figures(s*1e3, 3) + " ms"
	}
	return quantity.Roughly(float64(seconds))
}

func number[F ~float64](f F) string {
	switch n := float64(f); {
	case !results.Figure(n).Known():
		return unknown
	case n < 0:
		return "−" + number(-n)
	case n >= 1e15:
		return strconv.FormatFloat(n, 'g', 3, 64)
	case n >= 100:
		return quantity.Commas(int64(math.Round(n)))
	}
	return quantity.Figures(float64(f), 3)
}

func percent[F ~float64](share F) string {
	switch {
	case !results.Figure(share).Known():
		return unknown
	case share > 0 && share < 0.0005:
		return "<0.1%"
	}
	return strings.Replace(strings.TrimSuffix(fmt.Sprintf("%.1f", 100*float64(share)), ".0"), "-", "−", 1) + "%"
}

func signed[F ~float64](share F) string {
	if share >= 0.0005 {
		return "+" + percent(share)
	} else if math.Abs(float64(share)) < 0.0005 {
		return "0%"
	}
	return percent(share)
}

// interval writes an estimate as "mean (low to high)".
func interval(e findings.Estimate, format func(float64) string) string {
	if !e.Low.Known() || !e.High.Known() || e.Low == e.High {
		return format(float64(e.Mean))
	}
	return fmt.Sprintf("%s (%s to %s)", format(float64(e.Mean)), format(float64(e.Low)), format(float64(e.High)))
}

func amount(n float64, unit string) string {
	if n != 1 {
		unit += "s"
	}
	if n == math.Trunc(n) {
		return quantity.Commas(int64(n)) + " " + unit
	}
	return fmt.Sprintf("%g %s", n, unit)
}

func sizeName(k results.SizeClass) string {
	if k.Smallest != k.Largest {
		return fmt.Sprintf("%g–%g %ss", k.Smallest, k.Largest, k.Unit)
	}
	return amount(k.Largest, k.Unit)
}

func jobSize(j *schedule.Job) string {
	if j.GPUs > 0 {
		return amount(j.GPUs, "GPU")
	}
	return amount(j.CPUs, "CPU")
}

func yes(is bool) string { return map[bool]string{true: "yes", false: "no"}[is] }

func orUnknown(text string) string { return cmp.Or(text, unknown) }

const oracleWarning = "This policy saw true run times, which no real scheduler can."
