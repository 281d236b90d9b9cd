package batch

import (
	"fmt"

	"dryrack.example/dryrack/internal/quantity"
)

// DefaultSeeds is how many give an interval, unless the user says otherwise.
const DefaultSeeds = 10

const mostSeeds = 10_000

// CheckSeeds returns n if that many can be run.
func CheckSeeds(n int) (int, error) {
	if n < 1 || n > mostSeeds {
		return 0, fmt.Errorf("--seeds %d is out of range: it is how many to run, from 1 to %s", n, quantity.Commas(mostSeeds))
	}
	return n, nil
}
