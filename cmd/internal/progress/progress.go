// Package progress shows how far a long run has come. A short run shows nothing.
package progress

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/term"

	"dryrack.example/dryrack/internal/quantity"
)

const slow = 15 * time.Second

// Bar is drawn in place on a terminal. Elsewhere, as in a log, it writes a line now and then.
type Bar struct {
	total   int
	done    atomic.Int64
	stop    chan struct{}
	stopped chan struct{}
}

// Start begins to show progress towards total jobs. Advice, if any, is shown once the run has proved slow.
func Start(to *os.File, total int, advice string) *Bar {
	b := &Bar{total: max(total, 1), stop: make(chan struct{}), stopped: make(chan struct{})}
	go b.draw(to, advice)
	return b
}

// Set records how many jobs are done.
func (b *Bar) Set(done int) { b.done.Store(int64(done)) }

// Stop removes the bar.
func (b *Bar) Stop() {
	close(b.stop)
	<-b.stopped
}

func (b *Bar) draw(to *os.File, advice string) {
	defer close(b.stopped)
	onTerminal := term.IsTerminal(int(to.Fd()))
	pause, every := slow, slow
	if onTerminal {
		pause, every = 500*time.Millisecond, 200*time.Millisecond
	}
	began, drawn := time.Now(), 0
	// Progress that cannot be shown is no reason to fail a run, so write errors are dropped.
	for ; ; pause = every {
		select {
		case <-b.stop:
			if drawn > 0 {
				_, _ = fmt.Fprintf(to, "\r%*s\r", drawn, "")
			}
			return
		case <-time.After(pause):
		}
		if advice != "" && time.Since(began) >= slow {
			_, _ = fmt.Fprintf(to, "\r%-*s\n", drawn, "dryrack: "+advice)
			advice = ""
		}
		text := line(int(b.done.Load()), b.total, time.Since(began))
		if !onTerminal {
			_, _ = fmt.Fprintln(to, text)
			continue
		}
		if columns, _, err := term.GetSize(int(to.Fd())); err == nil && columns > 0 {
			text = text[:min(len(text), columns-1)] // a line that wraps cannot be redrawn
		}
		drawn = max(drawn, len(text))
		_, _ = fmt.Fprintf(to, "\r%-*s", drawn, text)
	}
}

func line(done, total int, elapsed time.Duration) string {
	const cells = 24
	filled := done * cells / total
	return fmt.Sprintf("[%s%s] %3d%%  %s of %s, %s", strings.Repeat("#", filled), strings.Repeat("-", cells-filled),
		done*100/total, quantity.Commas(done), quantity.Plural(total, "job"), elapsed.Round(time.Second))
}
