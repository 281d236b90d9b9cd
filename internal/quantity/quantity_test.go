package quantity

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/rng"
)

func TestDurations(t *testing.T) {
	for text, want := range map[string]string{
		"90": "90s", "66.0": "66s", "0.25": "250ms", "1e3": "1000s", "+5": "5s", "1709510400.123456789": "1709510400123456789ns",
		"90m": "90m", "1h30m": "90m", "1.5 hours": "90m", "2d": "48h", "1w": "168h", "1H 30Min": "90m",
		"01:30:00": "90m", "36:00:00.5": "36h0.5s", "2-12:00:00": "60h", "2-12:30": "60h30m", "2-12": "60h",
		"1 day, 2:03:04": "26h3m4s", "0 days 01:00:00": "1h", "PT1H30M": "90m", "P1DT2H": "26h",
	} {
		got, err := Duration(text, time.Second)
		require.NoError(t, err, text)
		exact, _ := time.ParseDuration(want)
		assert.Equal(t, exact, got, text)
	}
	for text, want := range map[string]string{
		"": "not a duration", "NaN": "not a duration", "inf": "not a duration", "0x10": "not a duration", "5 parsecs": "not a duration",
		"P1M": "not a duration", "1:2:3:4:5": "not a duration", "1..2": "not a duration", "1h30": "not a duration", "1:30": "HH:MM:SS",
		"-1": "negative", "-1h": "negative", "-0:10:00": "negative", "1e30": "too large", "1709510400000": "too large", "9000000000s 9000000000s": "too large",
	} {
		_, err := Duration(text, time.Second)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]int64{"16GiB": 16 << 30, "16G": 16 << 30, "16 gb": 16e9, "1.5Ti": 3 << 39, "512MiB": 512 << 20, "0": 0} {
		got, err := Bytes(text, 0)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for text, want := range map[string]string{"64": "no unit", "GiB": "not a size", "-1GiB": "negative", "3 bushels": "not a size"} {
		_, err := Bytes(text, 0)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestCounts(t *testing.T) {
	n, err := Count("8.0", 1, 10)
	require.NoError(t, err)
	assert.EqualValues(t, 8, n)
	_, err = Count("8.5", 1, 10)
	require.ErrorContains(t, err, "whole")
	_, err = Count("0", 1, 10000)
	assert.ErrorContains(t, err, "from 1 to 10,000")
}

func TestSecondsSurviveARoundTrip(t *testing.T) {
	r := rng.Stream(1, "seconds")
	for range 20_000 {
		d := time.Duration(r.Int64() >> (1 + r.IntN(62)))
		got, err := Duration(string(AppendSeconds(nil, d)), time.Second)
		require.NoError(t, err)
		require.Equal(t, d, got)
	}
}

func TestDaysBeforeAClock(t *testing.T) {
	for _, text := range []string{"1.02:30:00", "1:02:30:00", "1 day, 2 hours and 30 minutes"} {
		d, err := Duration(text, time.Second)
		require.NoError(t, err, text)
		assert.Equal(t, Day+150*time.Minute, d, text)
	}
}

func TestUngrouped(t *testing.T) {
	for text, want := range map[string]string{
		"1.234.567": "1234567", "1,234.00": "1234", "1\u202f234": "1234", "12.0": "12", "1234,000": "1234",
		"1.5": "1.5", "0.500": "0.500", "1.2345": "1.2345", "1.500G": "1.500G", "12.": "12.", "": "",
	} {
		assert.Equal(t, want, Ungrouped(text), text)
	}
}
