package quantity

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// What is read is finite and not negative, and a duration reads back from its seconds.
func FuzzQuantities(f *testing.F) {
	for _, seed := range []string{"1.5e3", "2-12:00:00", "1 day, 2:00:00", "PT90M", "1h30m", "16GiB", "100Gb/s", "9.3TFLOPS", "250W", "75%", "4000/s"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		require.True(t, Ungrouped(s) == s || strings.Trim(Ungrouped(s), "0123456789") == "")
		if d, err := Duration(s, time.Minute); err == nil {
			require.GreaterOrEqual(t, d, time.Duration(0))
			back, err := Duration(string(AppendSeconds(nil, d)), time.Second)
			require.True(t, back == d || err != nil && d >= math.MaxInt64-1, "%v %v", d, err)
		}
		for _, read := range []func(string, int64) (int64, error){Bytes, Scaled} {
			n, err := read(s, 1024)
			require.True(t, err != nil || n >= 0, n)
		}
		for _, read := range []func(string) (float64, error){Bandwidth, FLOPS, FLOP, Watts, PerSecond, Percent, Multiple} {
			x, err := read(s)
			require.True(t, err != nil || x >= 0 && !math.IsInf(x, 0), x)
		}
	})
}
