package quantity

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// SizeUnit returns the bytes in a lower-case unit, or 0. "gb" is decimal;
// "gib", and "g" as in Slurm, are binary.
func SizeUnit(name string) int64 {
	if name == "b" || name == "bytes" {
		return 1
	}
	binary, decimal := int64(1), int64(1)
	for _, prefix := range "kmgtp" {
		binary, decimal = binary<<10, decimal*1000
		switch name {
		case string(prefix), string(prefix) + "i", string(prefix) + "ib":
			return binary
		case string(prefix) + "b":
			return decimal
		}
	}
	return 0
}

// Bytes reads a size such as "16GiB". A bare number counts in unit, and is refused if unit is 0.
func Bytes(s string, unit int64) (int64, error) {
	n, err := Scaled(s, max(unit, 1))
	if err == nil && n != 0 && unit == 0 {
		return 0, errors.New("has no unit: write it like " + s + "GiB or " + s + "MiB")
	}
	if !errors.Is(err, ErrNotNumber) {
		return n, err
	}
	digits, negative := strings.CutPrefix(s, "-")
	number, name := cutNumber(digits)
	unit = SizeUnit(strings.ToLower(name))
	switch {
	case unit == 0 || number == "":
		return 0, errors.New("is not a size: write it like 512MiB or 16GiB")
	case negative:
		return 0, ErrNegative
	}
	return Scaled(number, unit)
}

// FormatBytes writes n to two decimals at most, in the binary unit that suits it.
func FormatBytes(n int64) string {
	value, units := float64(n), []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB"}
	for math.Abs(value) >= 1024 && len(units) > 1 {
		value, units = value/1024, units[1:]
	}
	return strconv.FormatFloat(math.Round(value*100)/100, 'f', -1, 64) + " " + units[0]
}
