// Package patience says how long one call of a user's policy may take on the wall clock.
package patience

import (
	"fmt"
	"os"
	"time"

	"dryrack.example/dryrack/internal/quantity"
)

// Variable is the environment's way to change that. 0 is for ever.
const Variable = "DRYRACK_POLICY_TIMEOUT"

// Read returns the time allowed, and whether the environment set it.
func Read() (allowed time.Duration, given bool, err error) {
	value := os.Getenv(Variable)
	if value == "" {
		return 30 * time.Second, false, nil
	} else if allowed, err = quantity.Duration(value, time.Second); err != nil {
		return 0, false, fmt.Errorf("%s=%q %w", Variable, value, err)
	}
	return allowed, true, nil
}
