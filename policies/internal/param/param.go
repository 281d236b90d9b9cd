// Package param reads the key=value parameters of a policy.
package param

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
)

// thousands finds a comma that may group digits, as in 3,250 or 57,600. In 200,800 it may not, but nothing tells them apart.
var thousands = regexp.MustCompile(`(^|[^\d.])\d{1,3},\d{3}($|\D)`)

// Reader keeps the first error, so that a policy reads all its parameters and checks once.
type Reader struct {
	Policy string
	Values map[string]string
	Err    error
}

// Fail records that the value of key has a problem.
func (r *Reader) Fail(key string, problem error) {
	if r.Err == nil && problem != nil {
		r.Err = fmt.Errorf("%s parameter %s: %q %w", r.Policy, key, r.Values[key], problem)
	}
}

// Choice returns one of choices. The first is the default.
func (r *Reader) Choice(key string, choices ...string) string {
	value, given := r.Values[key]
	if lower := strings.ToLower(value); given && slices.Contains(choices, lower) {
		return lower
	}
	if given && r.Err == nil {
		r.Err = suggest.Unknown(r.Policy+" "+key, value, choices)
	}
	return choices[0]
}

// Duration returns a time from least to a year. A bare number is seconds.
func (r *Reader) Duration(key string, otherwise, least time.Duration) time.Duration {
	value, given := r.Values[key]
	if !given {
		return otherwise
	}
	d, err := quantity.Duration(value, time.Second)
	if err == nil && (d < least || d > 365*quantity.Day) {
		err = fmt.Errorf("must be from %s to 365 days", least)
	}
	r.Fail(key, err)
	return d
}

// Number returns a number from least to most.
func (r *Reader) Number(key string, otherwise, least, most float64) float64 {
	value, given := r.Values[key]
	if !given {
		return otherwise
	}
	n, err := strconv.ParseFloat(value, 64)
	if err != nil || !(n >= least && n <= most) {
		r.Fail(key, fmt.Errorf("must be a number from %g to %g", least, most))
	}
	return n
}

// Numbers returns positive numbers that are separated by slashes or commas, or none for "none".
func (r *Reader) Numbers(key string, otherwise []float64) (numbers []float64) {
	value, given := r.Values[key]
	if !given {
		return otherwise
	}
	if value == "none" {
		return nil
	}
	if thousands.MatchString(value) {
		r.Fail(key, errors.New("could be one number or several: write slashes between numbers and no commas within them, such as 3250/7200"))
	}
	for item := range strings.SplitSeq(strings.NewReplacer(",", "/", ";", "/", ":", "/").Replace(strings.Trim(value, "[]")), "/") {
		n, err := strconv.ParseFloat(strings.TrimSpace(item), 64)
		if err != nil || !(n > 0 && n <= 1e15) {
			r.Fail(key, errors.New("must be numbers above 0 with slashes between them, such as 3250/7200, or none"))
		}
		numbers = append(numbers, n)
	}
	return numbers
}
