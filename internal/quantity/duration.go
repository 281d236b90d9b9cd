package quantity

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Day is 24 hours.
const Day = 24 * time.Hour

var (
	errNotDuration = errors.New("is not a duration: write seconds, or a form like 90m, 1h30m, 01:30:00 or 2-12:00:00")
	// ErrTwoFields is the error for 1:30.
	ErrTwoFields = errors.New("could be hours:minutes or minutes:seconds: write all of HH:MM:SS")
)

// TimeUnit returns the length of a unit such as "min" or "hours", or 0.
func TimeUnit(name string) time.Duration {
	switch name {
	case "ns":
		return time.Nanosecond
	case "us", "usec", "microsecond", "microseconds":
		return time.Microsecond
	case "ms", "msec", "millisecond", "milliseconds":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return Day
	case "w", "week", "weeks":
		return 7 * Day
	}
	return 0
}

// Duration reads a bare number of units, Slurm's "2-12:00:00", "1h30m",
// Python's "1 day, 2:00:00" or ISO 8601's "PT90M".
func Duration(s string, unit time.Duration) (time.Duration, error) {
	n, err := Scaled(s, int64(unit))
	if !errors.Is(err, ErrNotNumber) {
		return time.Duration(n), err
	}
	s = strings.ToLower(s)
	if strings.ContainsAny(s, "µμ") { // the micro sign, and the Greek letter
		s = strings.NewReplacer("µ", "u", "μ", "u").Replace(s)
	}
	if rest, negative := strings.CutPrefix(s, "-"); negative {
		if number, _ := cutNumber(rest); number != "" {
			return 0, ErrNegative
		}
	}
	if days, clock, ok := strings.Cut(s, "-"); ok {
		// After days, Slurm's fields start at hours.
		s = days + "d" + clock + strings.Repeat(":0", max(0, 2-strings.Count(clock, ":")))
	}
	if iso, ok := strings.CutPrefix(s, "p"); ok {
		date, clock, _ := strings.Cut(iso, "t")
		if strings.Contains(date, "m") { // months have no fixed length
			return 0, errNotDuration
		}
		s = date + clock
	}
	return sumOfTerms(s)
}

// sumOfTerms adds up numbers with units, and a closing HH:MM:SS.
func sumOfTerms(s string) (time.Duration, error) {
	if s == "" {
		return 0, errNotDuration
	}
	var sum time.Duration
	for s != "" {
		number, rest := cutNumber(s)
		if strings.HasPrefix(rest, ":") {
			fields := strings.Split(s, ":")
			if days, hours, ok := strings.Cut(fields[0], "."); ok && len(fields) == 3 { // PowerShell's 1.02:00:00
				fields[0] = days + "d" + hours
			} else if len(fields) == 4 {
				fields = []string{fields[0] + "d" + fields[1], fields[2], fields[3]}
			}
			if len(fields) == 2 {
				return 0, ErrTwoFields
			} else if len(fields) != 3 {
				return 0, errNotDuration
			}
			s = fields[0] + "h" + fields[1] + "m" + fields[2] + "s"
			continue
		}
		s = strings.TrimLeft(rest, "abcdefghijklmnopqrstuvwxyz")
		unit := TimeUnit(rest[:len(rest)-len(s)])
		n, err := Scaled(number, int64(unit))
		if unit == 0 || errors.Is(err, ErrNotNumber) {
			return 0, errNotDuration
		}
		if err != nil || time.Duration(n) >= math.MaxInt64-sum {
			return 0, ErrTooLarge
		}
		sum += time.Duration(n)
		s = strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(s, ", "), " "), "and ")
	}
	return sum, nil
}

// AppendSeconds appends d >= 0 in seconds, exactly.
func AppendSeconds(b []byte, d time.Duration) []byte {
	const scale = int64(time.Second)
	return appendFraction(strconv.AppendInt(b, int64(d)/scale, 10), int64(d)%scale, scale)
}

// Roughly writes seconds to about three figures, in the unit that suits them.
func Roughly(seconds float64) string {
	value, unit := seconds, "s"
	switch {
	case seconds >= 2*Day.Seconds():
		value, unit = seconds/Day.Seconds(), "d"
	case seconds >= time.Hour.Seconds():
		value, unit = seconds/time.Hour.Seconds(), "h"
	case seconds >= 2*time.Minute.Seconds():
		value, unit = seconds/time.Minute.Seconds(), "min"
	}
	if value >= 100 || value == math.Trunc(value) {
		return fmt.Sprintf("%.0f %s", value, unit)
	}
	return fmt.Sprintf("%.1f %s", value, unit)
}
