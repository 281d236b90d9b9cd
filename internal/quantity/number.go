// Package quantity reads and writes numbers, durations and sizes as people type them.
// Its errors complete the sentence "VALUE ...", and the caller adds the position.
package quantity

import (
	"errors"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf8"
)

// The ways in which a number can be wrong.
var (
	ErrNotNumber = errors.New("is not a number")
	ErrNegative  = errors.New("is negative: it must be zero or more")
	ErrTooLarge  = errors.New("is too large: check its unit")
)

// Scaled returns the decimal number s times scale, rounded to the nearest integer.
// Plain decimals are converted exactly: a float64 would blur a Unix time's nanoseconds.
func Scaled(s string, scale int64) (int64, error) {
	const mostDigits = 19
	var digits uint64
	count, divisor, point := 0, uint64(1), false
	for i := range len(s) {
		switch c := s[i]; {
		case c >= '0' && c <= '9' && count < mostDigits:
			digits = digits*10 + uint64(c-'0')
			count++
			if point {
				divisor *= 10
			}
		case c == '.' && !point:
			point = true
		default:
			return scaledFloat(s, scale)
		}
	}
	if count == 0 {
		return 0, ErrNotNumber
	}
	high, low := bits.Mul64(digits, uint64(scale))
	if high >= divisor {
		return 0, ErrTooLarge
	}
	var rest uint64
	if divisor > 1 {
		low, rest = bits.Div64(high, low, divisor)
	}
	if low >= math.MaxInt64-1 {
		return 0, ErrTooLarge
	}
	if rest >= divisor-rest {
		low++
	}
	return int64(low), nil
}

// scaledFloat takes the rare forms: signs, exponents and very many digits.
func scaledFloat(s string, scale int64) (int64, error) {
	if strings.Trim(s, "0123456789.eE+-") != "" || strings.ContainsAny(s, "_xXpP") {
		return 0, ErrNotNumber
	}
	f, err := strconv.ParseFloat(s, 64)
	switch {
	case errors.Is(err, strconv.ErrSyntax):
		return 0, ErrNotNumber
	case f < 0:
		return 0, ErrNegative
	case f*float64(scale) >= math.MaxInt64:
		return 0, ErrTooLarge
	}
	whole, fraction := math.Modf(f)
	return int64(whole)*scale + int64(math.Round(fraction*float64(scale))), nil
}

// Count reads a whole number from least to most. "8.0" is 8.
func Count(s string, least, most int64) (int64, error) {
	const fine = 1_000_000
	n, err := Scaled(s, 1)
	if err != nil {
		return 0, err
	}
	if exact, err := Scaled(s, fine); err == nil && exact != n*fine {
		return 0, errors.New("is not a whole number")
	}
	if n < least || n > most {
		return 0, errors.New("is out of range: it must be from " + Commas(least) + " to " + Commas(most))
	}
	return n, nil
}

// Ungrouped returns the digits of a whole number that a spreadsheet or a data frame
// has written as 1.234.567, 1 234 or 12.0. It returns any other text as it is.
func Ungrouped(s string) string {
	n := 0
	for n < len(s) && s[n]-'0' <= 9 {
		n++
	}
	digits, rest := s[:n], s[n:]
	if rest == "" || digits == "" || rest[0] == '-' {
		return s
	}
	mark, size := utf8.DecodeRuneInString(rest)
	separator := rest[:size]
	if len(digits) <= 3 && digits[0] != '0' && strings.ContainsRune(".,' \u00a0\u202f\u2009\u2019", mark) {
		for after, ok := strings.CutPrefix(rest, separator); ok; after, ok = strings.CutPrefix(rest, separator) {
			if rest = strings.TrimLeft(after, "0123456789"); len(after)-len(rest) != 3 {
				rest = separator + after
				break
			}
			digits += after[:3]
		}
	}
	if rest == "" || len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') && strings.Trim(rest[1:], "0") == "" {
		return digits
	}
	return s
}

// AppendScaled appends n/scale exactly, for n >= 0 and a scale that is a power of ten.
func AppendScaled(b []byte, n, scale int64) []byte {
	return appendFraction(strconv.AppendInt(b, n/scale, 10), n%scale, scale)
}

func appendFraction(b []byte, rest, scale int64) []byte {
	if rest != 0 {
		b = append(b, '.')
	}
	for rest != 0 {
		scale /= 10
		b = append(b, byte('0'+rest/scale))
		rest %= scale
	}
	return b
}

// Commas writes n >= 0 with its thousands separated.
func Commas[N int | int64](n N) string {
	s := strconv.FormatInt(int64(n), 10)
	for i := len(s) - 3; i > 0; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// Plural writes a count with its noun: "1 job", "1,200 jobs".
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Commas(n) + " " + noun
}

// cutNumber splits s after its leading decimal number.
func cutNumber(s string) (number, rest string) {
	rest = strings.TrimLeft(s, "0123456789.")
	return s[:len(s)-len(rest)], strings.TrimSpace(rest)
}
