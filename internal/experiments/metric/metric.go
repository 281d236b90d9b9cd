// Package metric lists the numbers of a summary by their keys, so that a new one needs no mention elsewhere.
package metric

import (
	"math"
	"reflect"
	"slices"
	"strings"

	"dryrack.example/dryrack/experiments/results"
)

// Metric is one number of summary.json. One inside an object has a key like "effects.name".
type Metric struct {
	Key string
	// IsFlag says that it is true or false, as 1 or 0.
	IsFlag bool
	path   []int
}

// All returns the metrics in the order of summary.json.
func All() []Metric { return within(reflect.TypeFor[results.Summary](), "", nil) }

func within(t reflect.Type, prefix string, path []int) (all []Metric) {
	for i := range t.NumField() {
		field := t.Field(i)
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		m, inner := Metric{Key: prefix + key, path: append(slices.Clone(path), i)}, field.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch kind := inner.Kind(); {
		case key == "oracle" || key == "-" || !field.IsExported():
		case kind == reflect.Struct && field.Anonymous:
			all = append(all, within(inner, prefix, m.path)...)
		case kind == reflect.Struct:
			all = append(all, within(inner, m.Key+".", m.path)...)
		case kind == reflect.Int || kind == reflect.Int64 || kind == reflect.Float64 || kind == reflect.Bool:
			m.IsFlag = kind == reflect.Bool
			all = append(all, m)
		}
	}
	return all
}

// Named returns the metric with that key, which must exist.
func Named(key string) Metric {
	all := All()
	return all[slices.IndexFunc(all, func(m Metric) bool { return m.Key == key })]
}

// Of returns the metric's value in s, or NaN.
func (m Metric) Of(s *results.Summary) float64 {
	v, err := reflect.ValueOf(s).Elem().FieldByIndexErr(m.path)
	if err == nil {
		v = reflect.Indirect(v)
	}
	switch {
	case err != nil || !v.IsValid():
		return math.NaN()
	case v.CanFloat():
		return v.Float()
	case v.CanInt():
		return float64(v.Int())
	case v.Bool():
		return 1
	}
	return 0
}

func (m Metric) has(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(m.Key, word) })
}

// OfJobs reports whether the metric is a statistic of jobs' times, and so has a meaning for a class of them.
func (m Metric) OfJobs() bool { return m.has("_wait_s", "_jct_s", "_bounded_slowdown") }

// IsShare reports whether the metric runs from 0 to 1.
func (m Metric) IsShare() bool {
	return m.IsFlag || m.has("utilization") || slices.Contains([]string{"fragmentation", "unfair_share", "deadlines_met", "loss_of_capacity"}, m.Key)
}

// Better is -1 if less is better, 1 if more is, and 0 if neither.
func (m Metric) Better() int {
	switch {
	case strings.Contains(m.Key, "."):
	case m.OfJobs() || m.has("makespan", "backlog", "fragment", "energy", "unfinished", "rejected", "timed_out", "overloaded", "queueing", "wait_from", "fairness", "unfair", "loss_of"):
		return -1
	case m.has("utilization", "completed", "deadlines_met"):
		return 1
	}
	return 0
}
