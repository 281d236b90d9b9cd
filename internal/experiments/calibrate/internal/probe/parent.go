package probe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// Options says how to probe.
type Options struct {
	// Child is a command that calls Serve.
	Child []string
	// Duration is roughly how long one GPU's probes take, and Timeout how long a child may stay silent.
	Duration, Timeout time.Duration
	// Force loads GPUs that are in use. ReadOnly loads none.
	Force, ReadOnly bool
	// Progress is told of each step.
	Progress func(step string)
}

// stuck is the error for a child that hung or crashed.
type stuck struct {
	what, step string
	// at is the GPU that it was reading, if any.
	at *int
}

func (s *stuck) Error() string { return fmt.Sprintf("the driver %s, at the step %q", s.what, s.step) }

const mounted = "/usr/local/nvidia/lib64"

// environment returns ours, without what would change the timings.
func environment(queues int) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "CUDA_LAUNCH_BLOCKING" || name == "CUDA_DEVICE_MAX_CONNECTIONS" || name == "CUDA_DEVICE_MAX_COPY_CONNECTIONS"
	})
	if queues > 0 {
		env = append(env, fmt.Sprint("CUDA_DEVICE_MAX_CONNECTIONS=", queues))
	}
	// Some Kubernetes clusters mount the driver here, and only NVIDIA's images tell the loader so.
	if _, err := os.Stat(mounted); err == nil {
		env = append(env, "LD_LIBRARY_PATH="+strings.TrimPrefix(os.Getenv("LD_LIBRARY_PATH")+":"+mounted, ":"))
	}
	// Nothing is written to the user's cache, no kernel is loaded in mid-probe, and Go sends the driver no signals.
	return append(env, "CUDA_CACHE_DISABLE=1", "CUDA_MODULE_LOADING=EAGER", "GODEBUG=asyncpreemptoff=1")
}

// run has a child do t, and passes on its messages.
func (o *Options) run(ctx context.Context, t task, hear func(message)) error {
	t.Pace, t.Force = paceFor(o.Duration), o.Force
	answers, theirs, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = answers.Close() }() // it was only read
	var complaints firstLine
	command := exec.Command(o.Child[0], o.Child[1:]...)
	command.Env, command.ExtraFiles, command.Stderr, command.WaitDelay = environment(t.Queues), []*os.File{theirs}, &complaints, time.Second
	orders, err := command.StdinPipe()
	if err == nil {
		err = command.Start()
	}
	if err = errors.Join(err, theirs.Close()); err != nil {
		return fmt.Errorf("starting a child process: %w", err)
	}
	messages, exited, over := make(chan message), make(chan struct{}), make(chan struct{})
	defer close(over)
	go func() { _ = json.NewEncoder(orders).Encode(t) }() // a child that cannot read it ends, which is seen below
	go func() {
		_ = command.Wait() // its last message says how it went
		close(exited)
	}()
	go func() {
		defer close(messages)
		for lines := json.NewDecoder(answers); ; {
			var m message
			if lines.Decode(&m) != nil {
				return
			}
			select {
			case messages <- m:
			case <-over:
				return
			}
		}
	}()
	// A child that is stuck in the kernel outlives even a kill, so no wait is without end.
	wait := func(d time.Duration) bool {
		select {
		case <-exited:
			return true
		case <-time.After(d):
			return false
		}
	}
	defer func() {
		_ = command.Process.Kill() // it has usually ended
		wait(2 * time.Second)
	}()
	for last := (&stuck{step: "starting"}); ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(o.Timeout):
			last.what = fmt.Sprintf("timed out, with no answer for %s (--timeout)", o.Timeout)
			return last
		case m, more := <-messages:
			switch {
			case !more:
				if last.what = "crashed"; wait(2 * time.Second) {
					last.what = fmt.Sprintf("crashed (%s)", strings.TrimSuffix(command.ProcessState.String()+": "+complaints.text, ": "))
				}
				return errors.Join(ctx.Err(), last) // Ctrl-C reaches the child too
			case m.Failure != nil:
				return m.Failure
			case m.Done:
				wait(o.Timeout) // the next child needs the GPU to itself
				return nil
			case m.Step != "":
				last.step, last.at = m.Step, nil
			case m.At != nil:
				last.at = m.At
			}
			hear(m)
		}
	}
}

// firstLine keeps the start of what a child prints.
type firstLine struct{ text string }

func (f *firstLine) Write(p []byte) (int, error) {
	if f.text == "" {
		f.text, _, _ = strings.Cut(strings.TrimSpace(string(p[:min(len(p), 200)])), "\n")
	}
	return len(p), nil
}
