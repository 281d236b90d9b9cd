//go:build unix

package child

import (
	"context"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// newPipe is os.Pipe without the runtime's poller, whose threads would wake at every message and cost a third of a run.
func newPipe() (r, w *os.File, err error) {
	var ends [2]int
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := syscall.Pipe(ends[:]); err != nil {
		return nil, nil, os.NewSyscallError("pipe", err)
	}
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	return os.NewFile(uintptr(ends[0]), "pipe"), os.NewFile(uintptr(ends[1]), "pipe"), nil
}

// awaitInput returns when a read of f would not block, or with an error once ctx is done.
func awaitInput(ctx context.Context, f *os.File) error {
	for watched := []unix.PollFd{{Fd: int32(f.Fd()), Events: unix.POLLIN}}; ctx.Err() == nil; {
		if ready, err := unix.Poll(watched, int(tick.Milliseconds())); ready > 0 || err != nil && err != unix.EINTR {
			return nil
		}
	}
	return ctx.Err()
}
