// Package limits supplies time limits to jobs that have none, by a model of how
// users over-ask. The models are assumed, not fitted.
package limits

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/models"
)

const (
	// Default names the model that is used unless another is chosen.
	Default = "rounded"
	// Partition names the model that does as Slurm does. It is the only one that can cut a job short.
	Partition = "partition"
)

// Model gives a job a time limit of at least its run time.
type Model struct {
	name   string
	factor float64
}

// Parse reads "rounded", "rounded:F", "uniform", "uniform:F", "factor:F", "exact", "none" or "partition".
func Parse(spec string) (Model, error) {
	name, value, hasValue := strings.Cut(strings.ToLower(spec), ":")
	factors := map[string]float64{"rounded": 10, "uniform": 10, "factor": 2, "exact": 1, "none": 1, Partition: 1}
	m := Model{name, factors[name]}
	switch {
	case m.factor == 0:
		return m, suggest.Unknown("time-limit model", spec, []string{"rounded", "uniform", "factor", "exact", "none", Partition})
	case !hasValue:
		return m, nil
	case m.factor == 1:
		return m, fmt.Errorf("time-limit model %q takes no factor: write %s", spec, name)
	}
	hundredths, err := quantity.Scaled(value, 100)
	if err == nil && (hundredths < 100 || hundredths > 100_000) {
		err = errors.New("is out of range: it must be from 1, so that no job is cut short, to 1000")
	}
	if err != nil {
		return m, fmt.Errorf("time-limit model %q: the factor %q %w", spec, value, err)
	}
	m.factor = float64(hundredths) / 100
	return m, nil
}

// Describe says in words what the model does.
func (m Model) Describe() string {
	switch m.name {
	case "rounded":
		return fmt.Sprintf("1 to %g times the run time, rounded up to a usual value", m.factor)
	case "uniform":
		return fmt.Sprintf("1 to %g times the run time, in whole minutes", m.factor)
	case "factor":
		return fmt.Sprintf("%g times the run time, which tells backfill more than a real user could", m.factor)
	case "exact":
		return "the true run time, which no real user knows"
	case Partition:
		return "the partition's DefaultTime, or else its MaxTime, as Slurm gives"
	}
	return "no limit, so backfill cannot tell when they end"
}

// OfPartition reports whether the limit is left to the job's partition, for which Limit gives none.
func (m Model) OfPartition() bool { return m.name == Partition }

// Limit returns the limit for j. It depends only on the seed, j's id and j's run time.
func (m Model) Limit(j *models.Job, seed uint64) time.Duration {
	draw := rng.Keyed(seed, "time limit", j.ID)
	switch m.name {
	case "rounded":
		return usual(times(j.Duration, math.Pow(m.factor, draw)))
	case "uniform":
		return roundUp(times(j.Duration, 1+(m.factor-1)*draw), time.Minute)
	case "factor", "exact":
		return times(j.Duration, m.factor)
	}
	return models.Unlimited
}

// times multiplies by a factor of at least 1, rounded to hundredths so that processors agree.
func times(d time.Duration, factor float64) time.Duration {
	hundredths := time.Duration(math.Round(factor * 100))
	if d/100 >= models.Unlimited/hundredths-1 {
		return models.Unlimited
	}
	return d/100*hundredths + d%100*hundredths/100
}

// usual rounds up to a value that people type: users' limits cluster on a few round ones.
func usual(d time.Duration) time.Duration {
	const day = quantity.Day
	for _, value := range [...]time.Duration{
		10 * time.Minute, 30 * time.Minute, time.Hour, 2 * time.Hour, 4 * time.Hour, 8 * time.Hour, 12 * time.Hour,
		day, 2 * day, 3 * day, 5 * day,
	} {
		if d <= value {
			return value
		}
	}
	return roundUp(d, 7*day)
}

func roundUp(d, step time.Duration) time.Duration {
	if d > models.Unlimited-step {
		return models.Unlimited
	}
	return (d + step - 1) / step * step
}
