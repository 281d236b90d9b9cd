//go:build unix

package child

import (
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// shell returns a command that waits for an empty line, which contain sends, before it runs line.
// It has a session of its own, so Ctrl-C reaches only dryrack.
func shell(line string) *exec.Cmd {
	command := exec.Command("/bin/sh", "-c", `read -r go && exec /bin/sh -c "$1"`, "sh", line)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return command
}

// guardScript waits for the end of its input, which comes however dryrack ends, even by kill -9. It then kills the
// process group $1, and whatever bears the mark $2. It looks again until nothing changes, as they may have forked meanwhile.
const guardScript = `
read -r never
kill -s KILL -- "-$1"
while [ -n "$2" ] && marked=$(grep -lsE "^Max file locks +$2 " /proc/[0-9]*/limits); [ "$marked" != "$before" ]; do
	for path in $marked; do
		path=${path#/proc/}
		kill -s KILL "${path%/limits}"
	done
	before=$marked
done`

// contain sets a guard over the waiting process p, lets it go on, and returns a function that kills it and its descendants.
func contain(p *os.Process, stdin io.Writer) (killAll func(), err error) {
	guard := exec.Command("/bin/sh", "-c", guardScript, "dryrack-guard", strconv.Itoa(p.Pid), mark(p.Pid))
	guard.SysProcAttr, guard.Dir = &syscall.SysProcAttr{Setsid: true}, "/"
	guard.Env = []string{"LC_ALL=C", "PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	lifeline, err := guard.StdinPipe()
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		return nil, err
	}
	_, _ = io.WriteString(stdin, "\n") // if it is gone already, reading will tell
	return func() {
		_ = lifeline.Close()
		if guard.Wait(); !guard.ProcessState.Exited() { //nolint:errcheck // kill's status means nothing: only whether the guard itself was killed
			_ = syscall.Kill(-p.Pid, syscall.SIGKILL)
		}
	}, nil
}
