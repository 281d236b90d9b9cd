// Package target reads what a plan must reach, such as "p95_wait<=2h" or "mean_wait[gpus>=8,account=vision]<=30m".
package target

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/metric"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/internal/textfile"
)

// Target is a bound on a figure, or with no bound a figure to make as good as can be.
type Target struct {
	findings.Target
	Figure metric.Metric
	// Jobs is empty for all jobs.
	Jobs   Class
	strict bool
}

// Parse reads one target.
func Parse(text string) (Target, error) {
	t, err := parse(strings.NewReplacer("≤", "<=", "≥", ">=").Replace(text))
	if t.Text = strings.TrimSpace(text); err != nil {
		return t, fmt.Errorf("--target %s: %w", textfile.Quote(text), err)
	}
	return t, nil
}

func parse(text string) (t Target, err error) {
	if open, shut := strings.Index(text, "["), strings.LastIndex(text, "]"); open >= 0 || shut >= 0 {
		if open < 0 || shut < open {
			return t, errors.New("its brackets do not match: write it like p95_wait[gpus>=8]<=2h")
		}
		t.Class, text = strings.TrimSpace(text[open+1:shut]), text[:open]+text[shut+1:]
		if t.Jobs, err = parseClass(t.Class); err != nil {
			return t, err
		}
	}
	name, sign, bound := split(text)
	if t.Figure, err = figure(name); err != nil {
		return t, err
	}
	t.Metric, t.Bound, t.strict = t.Figure.Key, results.Figure(math.NaN()), len(sign) == 1
	t.AtLeast = strings.HasPrefix(sign, ">") || sign == "" && t.Figure.Better() > 0
	switch {
	case len(t.Jobs) > 0 && !t.Figure.OfJobs():
		return t, fmt.Errorf("%s is a figure of the whole cluster: a class of jobs has waits, completion times and slowdowns", name)
	case sign == "":
		return t, nil
	case !slices.Contains([]string{"<", "<=", ">", ">="}, sign):
		return t, fmt.Errorf("%q is no bound: write <= or >=", sign)
	case t.AtLeast && t.Figure.Better() < 0:
		return t, fmt.Errorf("less of %s is better: write <=", name)
	}
	value, err := amount(t.Figure, bound)
	if err != nil {
		return t, fmt.Errorf("the bound %s %w", textfile.Quote(bound), err)
	}
	t.Bound = results.Figure(value)
	return t, nil
}

// split cuts text round its sign of comparison, if it has one.
func split(text string) (left, sign, right string) {
	const signs = "<>=!"
	at := strings.IndexAny(text, signs)
	if at < 0 {
		return strings.TrimSpace(text), "", ""
	}
	right = strings.TrimLeft(text[at:], signs)
	return strings.TrimSpace(text[:at]), text[at : len(text)-len(right)], strings.TrimSpace(right)
}

func figure(name string) (metric.Metric, error) {
	plain := strings.NewReplacer("-", "_", " ", "_", "utilisation", "utilization").Replace(strings.ToLower(name))
	var names []string
	for _, m := range metric.All() {
		short := strings.TrimSuffix(m.Key, "_s")
		if plain == m.Key || plain == short || plain == strings.Replace(short, "_bounded", "", 1) {
			return m, nil
		}
		if !strings.Contains(short, ".") {
			names = append(names, short)
		}
	}
	return metric.Metric{}, suggest.Unknown("figure", name, names)
}

func amount(m metric.Metric, text string) (float64, error) {
	const scale = 1_000_000
	switch {
	case strings.HasSuffix(m.Key, "_s"):
		d, err := quantity.Duration(text, time.Second)
		return d.Seconds(), err
	case m.IsShare() && strings.HasSuffix(text, "%"):
		return quantity.Percent(text)
	}
	n, err := quantity.Scaled(text, scale)
	if err == nil && m.IsShare() && n > scale {
		err = fmt.Errorf("is above 1: write %s%%, or a share from 0 to 1", text)
	}
	return float64(n) / scale, err
}

// Met reports whether value is within the bound.
func (t *Target) Met(value float64) bool {
	bound := float64(t.Bound)
	return !t.Bound.Known() || t.Badness(value) < t.Badness(bound) || value == bound && !t.strict
}

// Badness is lower for a better value, and highest where there is none.
func (t *Target) Badness(value float64) float64 {
	switch {
	case math.IsNaN(value):
		return math.Inf(1)
	case t.AtLeast:
		return -value
	}
	return value
}

// WantsRoom reports whether the target gets easier with more nodes or less load. One on utilisation or energy gets harder.
func (t *Target) WantsRoom() bool {
	if strings.Contains(t.Metric, "utilization") || t.Metric == "offered_load" {
		return !t.AtLeast
	}
	return t.Metric != "energy_kwh" && !strings.Contains(t.Metric, "fragment")
}

// Write writes a value of the target's figure in its unit, with more digits if it would look like the bound.
func (t *Target) Write(value results.Figure) string {
	switch {
	case value == t.Bound || !(math.Abs(float64(value/t.Bound-1)) < 0.05):
		return t.roughly(value)
	case strings.HasSuffix(t.Metric, "_s"):
		return time.Duration(float64(value) * float64(time.Second)).Round(100 * time.Millisecond).String()
	}
	return quantity.Figures(float64(value), 6)
}

func (t *Target) roughly(value results.Figure) string {
	switch {
	case !value.Known():
		return "unknown"
	case strings.HasSuffix(t.Metric, "_s"):
		return quantity.Roughly(float64(value))
	case t.Figure.IsShare():
		return fmt.Sprintf("%.1f%%", 100*value)
	}
	return quantity.Figures(float64(value), 3)
}

// Name is the target without its bound.
func (t *Target) Name() string {
	return strings.TrimSuffix(strings.TrimSuffix(t.Metric, "_s")+"["+t.Class+"]", "[]")
}
