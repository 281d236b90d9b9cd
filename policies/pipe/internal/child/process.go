package child

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// process is a command with all that it starts.
type process struct {
	command       *exec.Cmd
	stdin, stdout *os.File
	stderr        *errorLog
	exited        chan struct{}
	// killAll ends the command and its descendants.
	killAll func()
	logged  chan struct{}
	errors  *os.File
}

func start(line string, echo io.Writer) (_ *process, err error) {
	p := &process{command: shell(line), stderr: &errorLog{echo: echo}, exited: make(chan struct{}), logged: make(chan struct{})}
	// The pipes are ours and not exec's, whose Wait would close them with output still unread.
	theirIn, ourIn, errIn := newPipe()
	ourOut, theirOut, errOut := newPipe()
	ourErrors, theirErrors, errErrors := os.Pipe()
	if err = errors.Join(errIn, errOut, errErrors); err == nil {
		p.command.Stdin, p.command.Stdout, p.command.Stderr = theirIn, theirOut, theirErrors
		err = p.command.Start()
	}
	closeAll(theirIn, theirOut, theirErrors)
	if err == nil {
		if p.killAll, err = contain(p.command.Process, ourIn); err != nil {
			_ = p.command.Process.Kill()
			_ = p.command.Wait()
		}
	}
	if err != nil {
		closeAll(ourIn, ourOut, ourErrors)
		return nil, err
	}
	p.stdin, p.stdout, p.errors, p.killAll = ourIn, ourOut, ourErrors, sync.OnceFunc(p.killAll)
	go func() {
		_, _ = io.Copy(p.stderr, ourErrors)
		close(p.logged)
	}()
	go func() {
		_ = p.command.Wait() // its ProcessState says how it went
		p.killAll()          // a descendant may hold the pipes open
		close(p.exited)
	}()
	return p, nil
}

func (p *process) stop() {
	p.killAll()
	<-p.exited
	select {
	case <-p.logged:
	case <-time.After(grace): // something out of our reach holds the pipe
	}
	closeAll(p.errors)
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close() // pipes, some of them nil or closed already
	}
}
