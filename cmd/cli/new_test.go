package cli_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var goTutorial = flag.Bool("go-tutorial", os.Getenv("CI") != "", "follow the tutorial in Go too, which may compile all of dryrack again")

// Each section's bash blocks are run in one shell. A block of code that begins with a file's name is written to that file.
func TestTutorial(t *testing.T) {
	page, err := os.ReadFile("../../docs/own-policy.md")
	require.NoError(t, err)
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	blocks := regexp.MustCompile("(?s)```(?:bash|python\n# (\\S+))\n(.*?)```")
	for language, program := range map[string]string{"Python": "python3", "Go": "go"} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(program); err != nil {
				t.Skip(program, "is not installed")
			} else if language == "Go" && !*goTutorial {
				t.Skip("pass -go-tutorial")
			}
			_, section, _ := strings.Cut(string(page), "## In "+language)
			section, _, _ = strings.Cut(section, "\n## ")
			script := ""
			for _, block := range blocks.FindAllStringSubmatch(section, -1) {
				if file, text := block[1], block[2]; file != "" {
					script += "cat >" + file + " <<'END'\n" + text + "END\n"
				} else {
					script += strings.ReplaceAll(text, "~/src/dryrack", `"$CHECKOUT"`)
				}
			}
			require.Contains(t, script, "dryrack new policy")
			command := exec.Command("sh", "-exc", script)
			command.Dir, command.Env = t.TempDir(), append(os.Environ(), "CHECKOUT="+root, "GOPROXY=off")
			output, err := command.CombinedOutput()
			require.NoError(t, err, "%s", output)
			require.Contains(t, string(output), "completed, 0 unfinished")
		})
	}
}
