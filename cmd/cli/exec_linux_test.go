package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// family is a policy with a child, an orphaned grandchild, and a daemon that has left its session and ignores signals.
// It lists them all in the file pids, and then does as its argument says.
const family = `
trap '' INT TERM HUP
echo $$ >>born
sleep 600 & echo $! >>born
(sleep 600 & echo $! >>born)
(env -i setsid sh -c 'echo $$ >>born; exec sleep 600' <&- >&- 2>&- &)
until [ "$(wc -l <born)" = 4 ]; do sleep 0.01; done
mv born pids
eval "$1"
`

func alive(pid string) bool {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestNoProcessIsLeftBehind(t *testing.T) {
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip("setsid is not installed")
	}
	const works = `printf '%s\n' '{"do":"hello","protocol":1}' '{"do":"reject","job":0,"text":"no"}' '{"do":"done","turn":1}'; cat >/dev/null`
	for name, c := range map[string]struct {
		then   string
		signal syscall.Signal
		status int
	}{
		"done": {works, 0, 0}, "crash": {"exit 3", 0, 1}, "junk": {"echo junk; wait", 0, 1},
		"ctrl-c": {"wait", syscall.SIGINT, 1}, "term": {"wait", syscall.SIGTERM, 1}, "kill": {"wait", syscall.SIGKILL, -1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(dir, "family.sh"), []byte(family), 0o666))
			command := exec.Command("dryrack", "run", "--jobs", "1", "--policy", `exec:sh family.sh "$THEN"`)
			command.Dir, command.Env, command.SysProcAttr = dir, append(os.Environ(), "THEN="+c.then), &syscall.SysProcAttr{Setpgid: true}
			require.NoError(t, command.Start())
			var pids []string
			require.Eventually(t, func() bool {
				text, _ := os.ReadFile(filepath.Join(dir, "pids"))
				pids = strings.Fields(string(text))
				return len(pids) == 4
			}, time.Minute, 5*time.Millisecond)
			if c.signal != 0 {
				for _, pid := range pids {
					require.True(t, alive(pid))
				}
				require.NoError(t, syscall.Kill(-command.Process.Pid, c.signal)) // to its group, as a terminal does
			}
			_ = command.Wait()
			assert.Equal(t, c.status, command.ProcessState.ExitCode())
			for _, pid := range pids {
				assert.Eventually(t, func() bool { return !alive(pid) }, 20*time.Second, 5*time.Millisecond)
			}
		})
	}
}
