package quantity

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestRates(t *testing.T) {
	for text, want := range map[string]float64{"12GB/s": 12e9, "100 Gb/s": 12.5e9, "100Gbps": 12.5e9, "8 gbit/s": 1e9, "1GiB/s": 1 << 30, "1.2e4 MB/s": 12e9, "0": 0} {
		got, err := Bandwidth(text)
		assert.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for text, want := range map[string]string{"12": "has no unit", "12gb/s": "is not a bandwidth", "12GB": "is not", "12G/s": "is not", "-1GB/s": "is negative", "NaN": "is not", "1e999GB/s": "too large"} {
		_, err := Bandwidth(text)
		assert.ErrorContains(t, err, want, text)
	}
	must := func(value float64, err error) float64 {
		assert.NoError(t, err)
		return value
	}
	assert.Equal(t, []float64{9e12, 8e9, 1200, 20e3, 0.75, 1.5e9, 4000},
		[]float64{must(FLOPS("9 TFLOP/s")), must(FLOP("8GFLOP")), must(Watts("1.2kW")), must(PerSecond("20k/s")), must(Percent("75 %")), must(Multiple("1.5B")), must(PerSecond("4000 images/s"))})
	for _, text := range []string{"0.7us", "0.7 µs", "700ns"} {
		d, err := Duration(text, time.Second)
		assert.NoError(t, err)
		assert.Equal(t, 700*time.Nanosecond, d)
	}
}
