// Package child exchanges lines with another program, bounds how long it may take
// and how much it may say, and sees to it that none of its processes outlives the link.
package child

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"dryrack.example/dryrack/internal/quantity"
)

// Parent is the command that stands for whoever started this program, on its standard input and output.
const Parent = "-"

const (
	longestLine = 16 << 20
	tick        = 50 * time.Millisecond
	// grace is how long a program has to exit once its input is closed after a failure.
	grace = time.Second
)

// Timeout is the error for a program that took too long.
type Timeout time.Duration

func (t Timeout) Error() string {
	return "took more than " + quantity.Roughly(time.Duration(t).Seconds())
}

// Link is a conversation with one program. Close it after use.
type Link struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	in      io.WriteCloser
	out     *os.File
	unsent  *bufio.Writer
	lines   *bufio.Scanner
	tooLong bool
	process *process // nil for Parent
	watched chan struct{}

	timeout atomic.Int64
	// turns is odd while the program is on the clock.
	turns atomic.Uint64
}

// parentTaken is set once standard input has been given to a link. What that one has buffered is lost to any other.
var parentTaken atomic.Bool

// Open runs command in the system's shell, and copies its standard error to echo.
func Open(ctx context.Context, command string, echo io.Writer) (l *Link, err error) {
	l = &Link{watched: make(chan struct{})}
	switch {
	case command != Parent:
		if l.process, err = start(command, echo); err != nil {
			return nil, err
		}
		l.in, l.out = l.process.stdin, l.process.stdout
	case parentTaken.Swap(true):
		return nil, errors.New("standard input and output can serve only one run: use dryrack run")
	default:
		l.in, l.out = keptOpen{os.Stdout}, os.Stdin
	}
	l.ctx, l.cancel = context.WithCancelCause(ctx)
	l.unsent = bufio.NewWriterSize(l.in, 64<<10)
	l.lines = bufio.NewScanner(flushFirst{l})
	l.lines.Buffer(make([]byte, 64<<10), 2*longestLine)
	l.lines.Split(l.split)
	go l.watch()
	return l, nil
}

// flushFirst holds back what we have to say until we would have to wait. A switch
// between the processes costs more than the messages do, and this saves a third of them.
type flushFirst struct{ *Link }

func (f flushFirst) Read(p []byte) (int, error) {
	_ = f.unsent.Flush() // as in Write
	if err := awaitInput(f.ctx, f.out); err != nil {
		return 0, err
	}
	return f.out.Read(p)
}

type keptOpen struct{ io.Writer }

func (keptOpen) Close() error { return nil }

func (l *Link) split(data []byte, atEOF bool) (int, []byte, error) {
	advance, line, err := bufio.ScanLines(data, atEOF)
	if l.tooLong = advance == 0 && len(data) > longestLine; l.tooLong {
		return len(data), data, nil
	}
	return advance, line, err
}

// watch counts ticks and reads no clock, so that time spent suspended is not held against the program.
func (l *Link) watch() {
	defer close(l.watched)
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var seen uint64
	var waited time.Duration
	for {
		select {
		case <-l.ctx.Done():
			if l.process != nil {
				l.process.stop()
			}
			return
		case <-ticker.C:
		}
		if l.process != nil {
			l.process.stderr.relay()
		}
		if turn := l.turns.Load(); turn != seen || turn%2 == 0 {
			seen, waited = turn, 0
		} else {
			waited += tick
		}
		if timeout := time.Duration(l.timeout.Load()); timeout > 0 && waited >= timeout {
			l.cancel(Timeout(timeout))
		}
	}
}

// SetTimeout bounds the time from Begin to End. Zero is no bound.
func (l *Link) SetTimeout(d time.Duration) { l.timeout.Store(int64(d)) }

// Begin puts the program on the clock.
func (l *Link) Begin() { l.turns.Add(1) }

// End takes it off.
func (l *Link) End() { l.turns.Add(1) }

// Write sends p. A failure is left for Receive to find, since what the program said before it went is the better account.
func (l *Link) Write(p []byte) (int, error) {
	_, _ = l.unsent.Write(p)
	return len(p), nil
}

// Receive returns the next line, valid until the next call, or io.EOF. With another error, it returns what there was of a line.
func (l *Link) Receive() ([]byte, error) {
	ok := l.lines.Scan()
	switch line := l.lines.Bytes(); {
	case l.ctx.Err() != nil:
		return line, context.Cause(l.ctx)
	case l.tooLong:
		return line, fmt.Errorf("wrote more than %s without ending the line", quantity.FormatBytes(longestLine))
	case ok:
		return line, nil
	}
	if err := l.lines.Err(); err != nil {
		return nil, err
	}
	return nil, io.EOF
}

// HangUp closes the program's input.
func (l *Link) HangUp() { _, _ = l.unsent.Flush(), l.in.Close() }

// Exit hangs up and gives the program a moment to exit. It returns how it did, or nil if it has not.
func (l *Link) Exit() *os.ProcessState {
	timer := time.NewTimer(grace)
	defer timer.Stop()
	return l.await(timer.C)
}

// LastWords sends p, which the program may never read, and gives it a moment to exit.
func (l *Link) LastWords(p []byte) {
	if l.ctx.Err() != nil {
		return
	}
	defer time.AfterFunc(grace, func() { l.cancel(nil) }).Stop() // its pipe may be full
	_, _ = l.Write(p)
	l.Exit()
}

// Wait is Exit for as long as the clock allows. For Parent it returns nil at once.
func (l *Link) Wait() (*os.ProcessState, error) {
	if state := l.await(nil); state != nil {
		return state, nil
	}
	return nil, context.Cause(l.ctx)
}

func (l *Link) await(giveUp <-chan time.Time) *os.ProcessState {
	if l.HangUp(); l.process == nil {
		return nil
	}
	select {
	case <-l.process.exited:
		if l.ctx.Err() == nil { // or it was we who killed it
			return l.process.command.ProcessState
		}
	case <-l.ctx.Done():
	case <-giveUp:
	}
	return nil
}

// Close kills what is left of the program. After a failure it returns the end of its standard error, and does not echo that.
func (l *Link) Close(failed bool) (stderr string) {
	l.cancel(nil)
	if <-l.watched; l.process == nil {
		return ""
	}
	closeAll(l.process.stdin, l.process.stdout)
	return l.process.stderr.finish(failed)
}
