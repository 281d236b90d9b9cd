package cli_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/listing"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/traces"
)

func TestCommandsAndFlagsAreKept(t *testing.T) {
	var lines []string
	command := ""
	page := strings.ReplaceAll(shell(t, t.TempDir(), "dryrack manual"), `\-`, "-")
	for _, m := range regexp.MustCompile(`(?m)^\.SS "(dryrack[a-z ]*?)(?: [A-Z\[].*)?"$|^\\fB(--[a-z0-9-]+)\\fR \\fI(.?)`).FindAllStringSubmatch(page, -1) {
		if m[1] != "" {
			command, lines = m[1], append(lines, m[1])
		} else {
			lines = append(lines, command+" "+m[2]+map[bool]string{true: " VALUE"}[m[3] != `\`])
		}
	}
	require.Greater(t, len(lines), 200)
	keys := func(kind, name string, keys []string) {
		lines = append(lines, kind+" "+name)
		for _, key := range keys {
			lines = append(lines, kind+" "+name+":"+key)
		}
	}
	for _, entry := range policies.Builtin() {
		keys("policy", entry.Name, entry.Keys)
	}
	for _, entry := range policies.Balancers() {
		keys("balancer", entry.Name, entry.Keys)
	}
	for kind, names := range map[string][]string{"placement": policies.Placements(), "format": traces.Formats()} {
		for _, name := range names {
			keys(kind, name, nil)
		}
	}
	listing.Check(t, "testdata/promised/flags.txt", lines)
}
