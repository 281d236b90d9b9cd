package grid

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"dryrack.example/dryrack/internal/quantity"
)

// IsRange reports whether text begins like "1..". A path such as ../jobs.csv does not.
func IsRange(text string) bool {
	from, _, found := strings.Cut(text, "..")
	_, err := strconv.ParseFloat(strings.TrimSpace(from), 64)
	return found && err == nil
}

// Range writes out "LO..HI" or "LO..HI step S", if that is at most so many numbers. Its error completes the sentence "TEXT ...".
func Range(text string, most int) ([]string, error) {
	const scale = 1_000_000
	from, rest, _ := strings.Cut(text, "..")
	to, step, stepped := strings.Cut(rest, "step")
	if !stepped {
		step = "1"
	}
	var n [3]int64
	for i, part := range []string{from, to, step} {
		var err error
		if n[i], err = quantity.Scaled(strings.TrimSpace(part), scale); err != nil {
			return nil, fmt.Errorf("is not a range like 1..10 or 0.5..0.9 step 0.1: %q %w", strings.TrimSpace(part), err)
		}
	}
	switch {
	case n[2] == 0 || n[1] < n[0]:
		return nil, errors.New("does not rise: write the lower end first, and a step above 0")
	case !stepped && (n[0]%scale != 0 || n[1]%scale != 0):
		return nil, fmt.Errorf("needs a step: write it like %s step 0.1", text)
	case (n[1]-n[0])/n[2] >= int64(most):
		return nil, fmt.Errorf("has too many values, as the most is %s: take a longer step", quantity.Commas(max(most, 0)))
	}
	var numbers []string
	for i := range (n[1]-n[0])/n[2] + 1 {
		numbers = append(numbers, string(quantity.AppendScaled(nil, n[0]+i*n[2], scale)))
	}
	return numbers, nil
}
