package dates

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A date that is read is in range, and reads back from ISO 8601.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"2024-03-04 09:30:00", "3/14/24 9:30 PM", "Monday, March 4th, 2024", "04.03.2024 09:30:00,5 +01:00", "2023-10-29T02:30"} {
		f.Add(seed, uint8(len(seed)))
	}
	zone, err := time.LoadLocation("Europe/Stockholm")
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, s string, order uint8) {
		p := Parser{Zone: zone, Order: Order(order % 4)}
		n, err := p.Parse(s)
		if err != nil {
			return
		}
		require.GreaterOrEqual(t, n, int64(0))
		if at := time.Unix(0, n).UTC(); at.Year() < 2262 {
			back, err := p.Parse(at.Format(time.RFC3339Nano))
			require.NoError(t, err)
			require.Equal(t, n, back)
		}
	})
}
