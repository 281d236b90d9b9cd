package samples

import "slices"

// Quantile returns the value below which a share q of values lie, or 0 if there are none.
func Quantile(values []float64, q float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(values))
	at := q * float64(len(sorted)-1)
	below, above := sorted[int(at)], sorted[min(int(at)+1, len(sorted)-1)]
	return below + (above-below)*(at-float64(int(at)))
}

// Median is what every figure is taken from, since a busy host adds rare long delays.
func Median(values []float64) float64 { return Quantile(values, 0.5) }

// Spread returns half the distance from the 10th to the 90th percentile, over the median.
func Spread(values []float64) float64 {
	if Median(values) == 0 {
		return 0
	}
	return (Quantile(values, 0.9) - Quantile(values, 0.1)) / 2 / Median(values)
}

// Column returns one counter of the readings that have it.
func Column(readings []Reading, counter func(Reading) *float64) (values []float64) {
	for _, r := range readings {
		if value := counter(r); value != nil {
			values = append(values, *value)
		}
	}
	return values
}

// Power is a counter for Column.
func Power(r Reading) *float64 { return r.Power }

// Utilization is a counter for Column.
func Utilization(r Reading) *float64 { return r.Utilization }

// Used is a counter for Column.
func Used(r Reading) *float64 { return r.Used }
