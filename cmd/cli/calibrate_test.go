package cli_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/standin"
)

func TestCalibrateOnTheStandIn(t *testing.T) {
	libraries := standin.Build(t)
	testscript.Run(t, testscript.Params{Dir: "testdata/standin", Setup: func(e *testscript.Env) error {
		e.Setenv("LD_LIBRARY_PATH", libraries)
		return nil
	}})
}

func TestCalibrateHelpExamples(t *testing.T) {
	dir, _ := checkout(t)
	_, examples, _ := strings.Cut(shell(t, dir, "dryrack calibrate --help"), "Examples:\n")
	examples, _, _ = strings.Cut(examples, "\n\n")
	assert.Contains(t, shell(t, dir, strings.ReplaceAll(examples, "\n", " &&")), "mine.yaml: 16 nodes")
}

func TestTheStandInIsNotInTheProgram(t *testing.T) {
	packages, err := exec.Command("go", "list", "-deps", "../dryrack").Output()
	require.NoError(t, err)
	assert.Contains(t, string(packages), "calibrate/internal/driver")
	assert.NotContains(t, string(packages), "standin")
}
