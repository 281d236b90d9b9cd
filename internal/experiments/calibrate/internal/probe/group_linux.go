package probe

import (
	"os"
	"os/exec"
	"syscall"
)

// endWhole makes the cancelling of a command end all that it started, since a script passes no signal on.
func endWhole(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGTERM) }
	if info, err := os.Stdin.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
		command.Stdin = nil // a group of its own would be stopped if it read the terminal
	}
}
