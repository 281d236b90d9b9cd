package cli_test

import (
	"flag"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/traces/synth"
)

var walkthrough = flag.Bool("walkthrough", false, "run the researcher's walk-through, which takes half a minute")

// A report spells out a run's command from its scenario's keys. Those that are not flags need a case in report's command.go.
func TestEachKeyOfAScenarioIsAFlagOrKnownToTheReport(t *testing.T) {
	help := shell(t, t.TempDir(), "dryrack run --help")
	for _, field := range slices.Concat(reflect.VisibleFields(reflect.TypeFor[scenario.Scenario]()), reflect.VisibleFields(reflect.TypeFor[synth.Options]())) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if !slices.Contains([]string{"", "-", "generate", "cluster_yaml", "calendar_yaml", "quota_file"}, key) {
			assert.Regexp(t, `(?m)^ +--`+strings.ReplaceAll(key, "_", "-")+`\b`, help)
		}
	}
}

// The page's blocks are one script, and each of its text blocks must be part of what that prints.
func TestResearchersWalkthrough(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil || !*walkthrough {
		t.Skip("it needs python3 and -walkthrough")
	}
	page, err := os.ReadFile("../../docs/walkthrough-researcher.md")
	require.NoError(t, err)
	blocks := map[string][]string{}
	for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		kind, text := block[1], block[2]
		if kind == "python" {
			kind, text = "bash", "cat >policy.py <<'END'\n"+text+"END\n"
		}
		blocks[kind] = append(blocks[kind], text)
	}
	printed := shell(t, t.TempDir(), "set -e\n"+strings.Join(blocks["bash"], ""))
	require.NotEmpty(t, blocks["text"])
	for _, text := range blocks["text"] {
		assert.Contains(t, printed, text)
	}
}
