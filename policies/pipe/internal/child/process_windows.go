package child

import (
	"context"
	"io"
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// shell returns a command that runs line in a process group of its own, so Ctrl-C reaches only dryrack.
func shell(line string) *exec.Cmd {
	command := exec.Command("cmd.exe")
	command.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + line + `"`, CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	return command
}

// contain puts p in a job object, whose processes Windows kills when its last handle closes, as it does however dryrack ends.
func contain(p *os.Process, _ io.Writer) (killAll func(), err error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	killAll = func() { _ = windows.CloseHandle(job) }
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		var assigned error
		if err = p.WithHandle(func(h uintptr) { assigned = windows.AssignProcessToJobObject(job, windows.Handle(h)) }); err == nil {
			err = assigned
		}
	}
	if err != nil {
		killAll()
		return nil, err
	}
	return killAll, nil
}

func newPipe() (r, w *os.File, err error) { return os.Pipe() }

// awaitInput does not wait. A read ends when the job object's processes are killed.
func awaitInput(ctx context.Context, _ *os.File) error { return ctx.Err() }
