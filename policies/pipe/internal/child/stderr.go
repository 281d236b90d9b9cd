package child

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"

	"dryrack.example/dryrack/internal/quantity"
)

const (
	mostEchoed = 1 << 20
	tailBytes  = 4 << 10
	tailLines  = 30
	// holdTicks delays the echo, so that a dying program's last words are shown once, in the run's error.
	holdTicks = 6
)

// errorLog echoes a program's standard error, up to a bound, and keeps its end.
type errorLog struct {
	echo io.Writer

	mutex   sync.Mutex
	total   int64
	tail    []byte
	unsent  []byte
	held    int // ticks since unsent was empty
	dropped bool
}

func (e *errorLog) Write(p []byte) (int, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.unsent = append(e.unsent, p[:min(max(mostEchoed-e.total, 0), int64(len(p)))]...)
	e.total += int64(len(p))
	e.tail = append(e.tail, p[max(len(p)-tailBytes, 0):]...)
	e.tail = e.tail[max(len(e.tail)-tailBytes, 0):]
	return len(p), nil
}

// relay is called at every tick.
func (e *errorLog) relay() {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if len(e.unsent) == 0 {
		e.held = 0
	} else if e.held++; e.held >= holdTicks {
		e.send(len(e.unsent))
	}
}

// send echoes the first n unsent bytes. An echo that cannot be shown is no reason to fail a run.
func (e *errorLog) send(n int) {
	_, _ = e.echo.Write(e.unsent[:n])
	if e.unsent, e.held = e.unsent[:0], 0; e.total > mostEchoed && !e.dropped {
		e.dropped = true
		_, _ = fmt.Fprintf(e.echo, "\ndryrack: only the first %s of the policy's standard error is shown: add 2>FILE to its command to keep it all\n",
			quantity.FormatBytes(mostEchoed))
	}
}

func (e *errorLog) finish(failed bool) string {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if !failed {
		e.send(len(e.unsent))
		return ""
	}
	tail := e.tail
	for cut := e.total > tailBytes; cut || bytes.Count(tail, []byte("\n")) > tailLines; cut = false {
		if _, rest, _ := bytes.Cut(tail, []byte("\n")); len(rest) > 0 {
			tail = rest
		}
	}
	if e.total > mostEchoed {
		e.send(len(e.unsent))
	} else {
		e.send(max(len(e.unsent)-len(tail), 0))
	}
	return strings.TrimRight(strings.ReplaceAll(strings.ToValidUTF8(string(tail), "\uFFFD"), "\r\n", "\n"), "\n")
}
