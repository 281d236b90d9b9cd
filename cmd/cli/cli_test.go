package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/cmd/cli"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/sim"
)

// faulty starts jobs for a while and then makes a wrong act, or with hang=1 never lets the run end.
type faulty struct{ hang bool }

func (f faulty) Schedule(c *sim.Cluster) {
	switch j := c.Head(); {
	case f.hang:
		time.Sleep(5 * time.Millisecond)
		c.WakeAt(c.Now().Add(time.Second))
	case j != nil && j.Index() < 2:
		c.TryStart(j)
	case j != nil:
		c.Start(j, nil)
	}
}

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"dryrack": func() {
		os.Exit(cli.Main(cli.WithPolicy(policies.Entry{
			Name: "faulty", Keys: []string{"hang"},
			New: func(p map[string]string) (sim.Policy, error) { return faulty{p["hang"] != ""}, nil },
		})))
	}})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", UpdateScripts: os.Getenv("UPDATE") != "",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits STATUS ARGS... runs dryrack and requires that exit status.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				status := 0
				if exit, ok := errors.AsType[*exec.ExitError](ts.Exec("dryrack", args[1:]...)); ok {
					status = exit.ExitCode()
				}
				if strconv.Itoa(status) != args[0] {
					ts.Fatalf("the exit status is %d", status)
				}
			},
		},
	})
}

func TestInterruptsLeaveEarlierResultsWhole(t *testing.T) {
	out := t.TempDir()
	require.NoError(t, exec.Command("dryrack", "run", "--jobs", "5", "--out", out).Run())
	before, err := os.ReadFile(filepath.Join(out, "jobs.csv"))
	require.NoError(t, err)
	staged := func() []string {
		found, err := filepath.Glob(filepath.Join(out, ".dryrack-partial-*", "*"))
		require.NoError(t, err)
		return found
	}
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		command := exec.Command("dryrack", "run", "--policy", "faulty:hang=1", "--out", out)
		require.NoError(t, command.Start())
		require.Eventually(t, func() bool { return len(staged()) > 0 }, time.Minute, time.Millisecond)
		require.NoError(t, command.Process.Signal(signal))
		require.Error(t, command.Wait())
		after, err := os.ReadFile(filepath.Join(out, "jobs.csv"))
		require.NoError(t, err)
		assert.Equal(t, before, after)
		if signal == os.Interrupt {
			assert.Equal(t, 1, command.ProcessState.ExitCode())
			assert.Empty(t, staged())
		}
		for _, name := range staged() {
			assert.True(t, strings.HasSuffix(name, ".partial"), name)
		}
	}
	assert.NoError(t, exec.Command("dryrack", "run", "--jobs", "6", "--out", out).Run())
}

// shell runs a documented command in dir, and returns its standard output.
func shell(t *testing.T, dir, line string) string {
	var complaints strings.Builder
	command := exec.Command("sh", "-c", strings.ReplaceAll(strings.TrimPrefix(line, "make build && "), "bin/dryrack", "dryrack"))
	command.Dir, command.Stderr = dir, &complaints
	output, err := command.Output()
	require.NoError(t, err, "%s\n%s", line, &complaints)
	return string(output)
}

// checkout returns a folder that looks like the checkout to a documented command, and whether ../shared is beside it.
func checkout(t *testing.T) (dir string, hasShared bool) {
	dir = filepath.Join(t.TempDir(), "dryrack")
	require.NoError(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS("../../examples")))
	shared, err := filepath.Abs("../../../shared")
	require.NoError(t, err)
	require.NoError(t, os.Symlink(shared, filepath.Join(dir, "../shared")))
	_, err = os.Stat(shared)
	return dir, err == nil
}

// The lines of an sh block are run. A text block straight after it must be part of what they printed.
func TestDocumentedCommands(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	labs, err := filepath.Glob("../../docs/labs/*.md")
	require.NoError(t, err)
	pages = append(pages, labs...)
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?")
	for _, page := range append(pages, "../../README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(page)
			require.NoError(t, err)
			dir, hasShared := checkout(t)
			for _, block := range blocks.FindAllStringSubmatch(string(text), -1) {
				if strings.Contains(block[1], "../shared") && !hasShared {
					t.Logf("skipped, as ../shared is not here: %s", block[1])
					continue
				}
				printed := ""
				for line := range strings.Lines(block[1]) {
					if strings.Contains(line, "dryrack ") || strings.HasPrefix(line, "cat ") { // make and go are what runs this test
						printed += shell(t, dir, line)
					}
				}
				assert.Contains(t, printed, block[2], block[1])
			}
		})
	}
}

func TestHelpExamples(t *testing.T) {
	dir, _ := checkout(t)
	commands := []string{"", "generate"} // these write the files that the others read
	_, listed, _ := strings.Cut(shell(t, dir, "dryrack --help"), "Available Commands:\n")
	listed, _, _ = strings.Cut(listed, "\n\n")
	for _, line := range append([]string{"run", "validate"}, strings.Split(listed, "\n")...) {
		// calibrate needs a GPU, and has a test of its own.
		if name := strings.Fields(line)[0]; !slices.Contains(append([]string{"completion", "help", "version", "reproduce", "calibrate"}, commands...), name) {
			commands = append(commands, name)
		}
	}
	for _, command := range commands {
		_, examples, _ := strings.Cut(shell(t, dir, "dryrack "+command+" --help"), "Examples:\n")
		examples, _, _ = strings.Cut(examples, "\n\n")
		require.NotEmpty(t, examples, command)
		for line := range strings.Lines(examples) {
			shell(t, dir, line)
		}
	}
}
