package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/cmd/cli"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/policies/balancer"
	"dryrack.example/dryrack/sim/device"
)

func TestDeviceHelpExamples(t *testing.T) {
	dir, _ := checkout(t)
	for _, command := range []string{"streams", "balance"} {
		_, examples, _ := strings.Cut(shell(t, dir, "dryrack "+command+" --help"), "Examples:\n")
		examples, _, _ = strings.Cut(examples, "\n\n")
		require.NotEmpty(t, examples, command)
		for line := range strings.Lines(examples) {
			shell(t, dir, line)
		}
	}
}

func TestWithBalancer(t *testing.T) {
	out, err := os.Create(filepath.Join(t.TempDir(), "out"))
	require.NoError(t, err)
	args, stdout := os.Args, os.Stdout
	os.Args, os.Stdout = []string{"dryrack", "balance", "../../examples/task.yaml", "--balancer", "mine"}, out
	status := cli.Main(cli.WithBalancer(policies.BalancerEntry{
		Name: "mine", Note: "It is mine.",
		New: func(map[string]string) (func() device.Balancer, error) {
			return func() device.Balancer { return balancer.Even(balancer.Defaults()) }, nil
		},
	}))
	os.Args, os.Stdout = args, stdout
	require.NoError(t, out.Close())
	printed, err := os.ReadFile(out.Name())
	require.NoError(t, err)
	assert.Zero(t, status)
	assert.Contains(t, string(printed), "It is mine.")
}
