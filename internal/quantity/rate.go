package quantity

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// splitUnit reads the number at the start of s, which may have an exponent, and returns what follows it.
func splitUnit(s string) (value float64, unit string, err error) {
	unit = strings.TrimLeft(s, "0123456789.eE+-")
	value, err = strconv.ParseFloat(s[:len(s)-len(unit)], 64)
	switch {
	case errors.Is(err, strconv.ErrRange) || value > 1e24:
		err = ErrTooLarge
	case err != nil:
		err = ErrNotNumber
	case value < 0:
		err = ErrNegative
	}
	return value, strings.TrimSpace(unit), err
}

// withUnit reads a number and a unit that scale knows. what and example word the error.
func withUnit(s, what, example string, scale func(unit string) float64) (float64, error) {
	value, unit, err := splitUnit(s)
	switch {
	case err != nil && !errors.Is(err, ErrNotNumber):
		return 0, err
	case err == nil && scale(unit) != 0:
		return value * scale(unit), nil
	case err == nil && unit == "" && value == 0:
		return 0, nil
	case err == nil && unit == "":
		return 0, errors.New("has no unit: write it like " + example)
	}
	return 0, errors.New("is not " + what + ": write it like " + example)
}

// decimal returns the multiple that a prefix such as "G" stands for, or 0.
func decimal(prefix string) float64 {
	if prefix == "" {
		return 1
	} else if i := strings.Index("kmgtp", strings.ToLower(prefix)); i >= 0 && len(prefix) == 1 {
		return math.Pow(1000, float64(i+1))
	}
	return 0
}

// Bandwidth reads "12GB/s" or "100Gb/s" as bytes a second. "gb/s" is refused: it could mean either.
func Bandwidth(s string) (float64, error) {
	return withUnit(s, "a bandwidth", "12GB/s (bytes) or 100Gb/s (bits)", func(unit string) float64 {
		size, ok := strings.CutSuffix(unit, "/s")
		if !ok {
			if size, ok = strings.CutSuffix(unit, "ps"); !ok {
				return 0
			}
		}
		if prefix, ok := strings.CutSuffix(size, "bit"); ok {
			return decimal(prefix) / 8
		} else if prefix, ok := strings.CutSuffix(size, "b"); ok && prefix == strings.ToUpper(prefix) {
			return decimal(prefix) / 8
		} else if strings.HasSuffix(size, "B") {
			return float64(SizeUnit(strings.ToLower(size)))
		}
		return 0
	})
}

// FLOPS reads "9.3TFLOPS" or "9.3 TFLOP/s" as operations a second.
func FLOPS(s string) (float64, error) {
	return withUnit(s, "a rate of arithmetic", "9.3TFLOPS", prefixed("flops", "flop/s"))
}

// FLOP reads an amount of arithmetic such as "8GFLOP".
func FLOP(s string) (float64, error) {
	return withUnit(s, "an amount of arithmetic", "8GFLOP", prefixed("flop", "flops"))
}

// Watts reads "250W" or "1.2kW".
func Watts(s string) (float64, error) {
	return withUnit(s, "a power", "250W", func(unit string) float64 {
		return map[string]float64{"W": 1, "w": 1, "kW": 1000}[unit]
	})
}

// PerSecond reads "20000/s" or "20k/s".
func PerSecond(s string) (float64, error) {
	return withUnit(s, "a rate", "4000/s", prefixed("/s", "ops/s", "images/s", "samples/s"))
}

// Percent reads "75%" as 0.75.
func Percent(s string) (float64, error) {
	value, err := withUnit(s, "a percentage", "75%", func(unit string) float64 { return map[string]float64{"%": 1}[unit] })
	return value / 100, err
}

// Multiple reads a plain number, which may end in k, M, G or B (billions).
func Multiple(s string) (float64, error) {
	return withUnit(s, "a number", "25600000 or 25.6M", func(unit string) float64 {
		return decimal(strings.Replace(unit, "B", "G", 1))
	})
}

func prefixed(names ...string) func(string) float64 {
	return func(unit string) float64 {
		for _, name := range names {
			if prefix, ok := strings.CutSuffix(strings.ToLower(unit), name); ok && decimal(prefix) != 0 {
				return decimal(prefix)
			}
		}
		return 0
	}
}

// FormatDecimal writes value to four figures, with the decimal prefix that suits it before unit.
func FormatDecimal(value float64, unit string) string {
	prefixes := []string{"", "k", "M", "G", "T", "P"}
	for math.Abs(value) >= 1000 && len(prefixes) > 1 {
		value, prefixes = value/1000, prefixes[1:]
	}
	return Figures(value, 4) + " " + prefixes[0] + unit
}

// Figures writes value to so many significant figures, with no exponent.
func Figures(value float64, figures int) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', figures, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
