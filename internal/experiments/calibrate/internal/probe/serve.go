// Package probe reads and loads this machine's GPUs. Every call of the driver is made in a child process that
// reports as it goes, since a hung call cannot be interrupted and a fault in C ends its process.
// Measure and Watch are the parent's side, and Serve is the child's.
package probe

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/driver"
	"dryrack.example/dryrack/internal/experiments/calibrate/internal/samples"
)

// task is what one child does.
type task struct {
	Kind string
	// GPUs are those to load or watch. Skip lists NVML's indexes of those that hung an earlier survey.
	GPUs []samples.GPU
	Skip []int
	// Queues is CUDA_DEVICE_MAX_CONNECTIONS, which CUDA reads only once in a process.
	Queues int
	Pace   pace
	Force  bool
}

// pace is how long the probes take.
type pace struct {
	Repeats    int
	Idle, Hold time.Duration
}

// paceFor shares out a total for one GPU. Starting CUDA six times takes a good part of it.
func paceFor(total time.Duration) pace {
	return pace{Repeats: max(int(30*total/time.Minute), 9), Idle: min(total/30, 10*time.Second), Hold: max(total/5, 3*time.Second)}
}

// message is one line from a child. An empty one only shows that it lives.
type message struct {
	// Step is what it does next, and At is NVML's index of the GPU that this is about.
	Step    string           `json:",omitempty"`
	At      *int             `json:",omitempty"`
	Driver  string           `json:",omitempty"`
	GPU     *samples.GPU     `json:",omitempty"`
	Reading *samples.Reading `json:",omitempty"`
	Series  *samples.Series  `json:",omitempty"`
	Note    string           `json:",omitempty"`
	Failure *failure         `json:",omitempty"`
	Done    bool             `json:",omitempty"`
}

// failure ends a task. Absent says that there is no driver to speak of, rather than a broken one.
type failure struct {
	Text   string
	Absent bool
}

func (f *failure) Error() string { return f.Text }

// child is the state of a child process.
type child struct {
	task
	out   *json.Encoder
	began time.Time
}

// Serve does the task on standard input. It answers on descriptor 3, since NVIDIA's libraries may print.
func Serve() error {
	runtime.LockOSThread() // CUDA's current context and the choice of processors belong to the thread
	c := &child{out: json.NewEncoder(os.NewFile(3, "answers")), began: time.Now()}
	if err := json.NewDecoder(os.Stdin).Decode(&c.task); err != nil {
		return fmt.Errorf("only dryrack calibrate itself can use this: %w", err)
	}
	go func() { // with the parent gone, the GPU must not stay loaded
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	do, ok := map[string]func(){
		"survey": c.survey, "list": c.list, "watch": c.watch,
		"full": c.full, "brief": c.brief, "queues": c.queues, "together": c.together,
	}[c.Kind]
	if !ok {
		return fmt.Errorf("unknown task %q", c.Kind)
	}
	defer func() {
		switch f := recover().(type) {
		case nil:
		case *failure:
			c.send(message{Failure: f})
		default:
			panic(f)
		}
	}()
	do()
	c.send(message{Done: true})
	return nil
}

// send drops its error, which can only mean that the parent is gone.
func (c *child) send(m message) { _ = c.out.Encode(m) }

func (c *child) notef(format string, args ...any) {
	c.send(message{Note: fmt.Sprintf(format, args...)})
}

// fail unwinds the task: after most errors a CUDA context is of no further use.
func fail(format string, args ...any) {
	err := fmt.Errorf(format, args...)
	panic(&failure{err.Error(), errors.Is(err, driver.ErrAbsent) || errors.Is(err, driver.NotLoaded) || errors.Is(err, driver.NoLibrary)})
}

func must(result driver.Result, call string) {
	if result != 0 {
		fail("%s: %w", call, result)
	}
}
