package feature

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHolds(t *testing.T) {
	for constraint, want := range map[string]bool{
		"": true, "x86": true, "arm": false, "x86&ib": true, "x86,arm": false, "arm|ib": true, "x86&(32gb|48gb)": true,
		"x86&(16gb|32gb)": false, "[p100|48gb]": true, "[arm*2&ib*1]": true, "x86|arm&none": false, "((": true, "))arm": false,
	} {
		assert.Equal(t, want, Holds(constraint, []string{"x86", "ib", "48gb"}), constraint)
	}
}
