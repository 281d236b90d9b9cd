package policies_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dryrack.example/dryrack/policies"
)

func TestParametersAsPeopleWriteThem(t *testing.T) {
	for _, spec := range []string{
		"tiresias:thresholds=3250,7200,promote=0", "tiresias:thresholds=[3250, 7200]", "tiresias:thresholds=3250;7200", "Tiresias:Preset=Reference",
	} {
		assert.Contains(t, create(t, spec).(policies.Reporter).Report()[0], "split at 3250 and 7200 GPU-seconds", spec)
	}
}

func TestNamesFromElsewhereAreAnswered(t *testing.T) {
	for spec, want := range map[string]string{
		"srtf":                       "srsf:by=time",
		"FIFO":                       "--policy fcfs",
		"fgd":                        "--placement fgd",
		"pollux:restart_cost=0":      "--restart-cost",
		"tiresias:knob=2":            "promote",
		"tiresias:thresholds=57,600": "one number or several",
		"tiresias:3200":              `unknown tiresias parameter "3200"`,
		"tiresias:promote=1,5":       "must be a number",
		"tiresias:promote=1,=5":      `unknown tiresias parameter ""`,
	} {
		_, _, err := policies.New(spec, policies.Builtin())
		assert.ErrorContains(t, err, want, spec)
	}
}
