package probe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/samples"
)

// Job is a user's command.
type Job struct {
	Command []string
	// Stdout and Stderr get its output.
	Stdout, Stderr io.Writer
	// Speed, if set, finds its samples a second in its output, as the first group.
	Speed *regexp.Regexp
	// Limit, if set, ends it after so long.
	Limit time.Duration
}

// Watch reads the GPUs while a job runs. It loads none itself.
func (o *Options) Watch(ctx context.Context, job Job) (*samples.File, error) {
	if _, err := exec.LookPath(job.Command[0]); err != nil {
		return nil, fmt.Errorf("the job cannot start: %w", err)
	}
	o.ReadOnly = true
	f, err := o.find(ctx)
	if err != nil {
		return nil, err
	}
	// Under a scheduler, the GPUs that CUDA does not show are other jobs'.
	watched, anyShown := slices.Clone(f.GPUs), slices.ContainsFunc(f.GPUs, func(g samples.GPU) bool { return g.CUDA != nil })
	watched = slices.DeleteFunc(watched, func(g samples.GPU) bool {
		use := inUse(g)
		if use != "" && !o.Force && (g.CUDA != nil || !anyShown) {
			f.Notef("GPU %d was already in use (%s), so it is left out; --force would count it.", g.Index, use)
		}
		return g.CUDA == nil && anyShown || use != "" && !o.Force || len(g.Readings) == 0
	})
	if len(watched) == 0 {
		return nil, errors.New(strings.Join(append([]string{"the job was not started, since no GPU can be watched."}, f.Notes...), " "))
	}
	watching, stop := context.WithCancel(ctx)
	defer stop()
	reading, ended := make(chan struct{}), make(chan error, 1)
	begun := sync.OnceFunc(func() { close(reading) })
	go func() {
		ended <- o.run(watching, task{Kind: "watch", GPUs: watched}, func(m message) {
			o.record(f, m)
			begun()
		})
	}()
	select {
	case <-reading:
	case err := <-ended:
		return nil, fmt.Errorf("the job was not started, since the GPUs cannot be read: %w", err)
	}
	o.Progress("running " + job.Command[0])
	record, err := job.run(ctx)
	stop()
	if lost := <-ended; lost != nil && !errors.Is(lost, context.Canceled) { // the job must not suffer for it
		f.Notef("The readings ended before the job did: %v.", lost)
	}
	f.Job = record
	return f, err
}

func (j *Job) run(ctx context.Context) (*samples.Job, error) {
	limited := ctx
	if j.Limit > 0 {
		var cancel func()
		limited, cancel = context.WithTimeout(ctx, j.Limit)
		defer cancel()
	}
	log := &speedLog{pattern: j.Speed, began: time.Now()}
	stdout, stderr := &lines{to: log}, &lines{to: log}
	command := exec.CommandContext(limited, j.Command[0], j.Command[1:]...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, io.MultiWriter(j.Stdout, stdout), io.MultiWriter(j.Stderr, stderr)
	// Python holds back what it prints into a pipe, and would lose it when ended.
	command.Env = append([]string{"PYTHONUNBUFFERED=1"}, os.Environ()...)
	command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(syscall.SIGTERM) }, 10*time.Second
	if j.Limit > 0 {
		endWhole(command)
	}
	err := command.Run()
	log.scan(stdout.rest)
	log.scan(stderr.rest)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && limited.Err() == nil && !errors.Is(err, exec.ErrWaitDelay):
		return nil, fmt.Errorf("the job failed (%w), so no profile was written", err)
	}
	return &samples.Job{Seconds: time.Since(log.began).Round(time.Millisecond).Seconds(), Speeds: log.speeds}, nil
}

// lines cuts output into lines. A progress bar ends its own with a carriage return.
type lines struct {
	to   *speedLog
	rest []byte
}

func (l *lines) Write(p []byte) (int, error) {
	l.rest = append(l.rest, p...)
	for end := bytes.IndexAny(l.rest, "\r\n"); end >= 0; end = bytes.IndexAny(l.rest, "\r\n") {
		l.to.scan(l.rest[:end])
		l.rest = l.rest[end+1:]
	}
	l.rest = l.rest[max(len(l.rest)-1<<16, 0):]
	return len(p), nil
}

// speedLog gathers the speeds that a job prints.
type speedLog struct {
	sync.Mutex
	pattern *regexp.Regexp
	began   time.Time
	speeds  []samples.Speed
}

const number = `(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?(?:e[+-]?\d+)?)`

// speedPatterns match "images/sec: 134.5" and "train_samples_per_second': 88", then "134.5 img/s", then "2.5s/it".
var speedPatterns = sync.OnceValue(func() [3]*regexp.Regexp {
	const rate = `(images?|imgs?|samples?|examples?|sequences?|seqs?|it|iters?|iterations?|steps?|batch(?:es)?)(?: ?/ ?|[ _]per[ _])s(?:ec(?:ond)?)?\b`
	return [3]*regexp.Regexp{
		regexp.MustCompile(`(?i)(?:^|[^a-z])` + rate + `['"]? ?[:=] *` + number),
		regexp.MustCompile(`(?i)(?:^|[^\d.,])` + number + ` ?` + rate),
		regexp.MustCompile(`(?i)(?:^|[^\d.,])` + number + ` ?(m?s)/(?:it|iter|step|batch)\b`),
	}
})

func (s *speedLog) scan(line []byte) {
	speed, found := speedIn(string(line), s.pattern)
	if !found {
		return
	}
	s.Lock()
	defer s.Unlock()
	speed.At = time.Since(s.began).Round(time.Millisecond).Seconds()
	// A bar that is redrawn for days must not fill the memory.
	if n := len(s.speeds); n < 1000 || speed.Total || speed.At > 1.001*s.speeds[n-1].At {
		s.speeds = append(s.speeds, speed)
	}
}

// speedIn returns the speed of training in a line. One in samples is preferred to one in steps.
func speedIn(line string, own *regexp.Regexp) (best samples.Speed, found bool) {
	parse := func(text string) float64 {
		value, err := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
		if err != nil || !(value < 1e12) {
			return 0
		}
		return value
	}
	offer := func(rate float64, unit string) {
		unit = strings.ToLower(unit)
		steps := strings.HasPrefix(unit, "it") || strings.HasPrefix(unit, "step") || strings.HasPrefix(unit, "batch")
		if rate > 0 && (!found || best.Steps && !steps) {
			best, found = samples.Speed{Rate: rate, Steps: steps}, true
		}
	}
	if own != nil {
		if m := own.FindStringSubmatch(line); m != nil {
			offer(parse(m[1]), "samples")
		}
		return best, found
	}
	lower := strings.ToLower(line)
	if strings.Contains(lower, "eval") || strings.Contains(lower, "validat") || strings.Contains(lower, "loading") {
		return best, false
	}
	patterns := speedPatterns()
	for _, m := range patterns[0].FindAllStringSubmatch(line, -1) {
		offer(parse(m[2]), m[1])
	}
	// In "step 10 images/sec: 134", the 10 is no speed.
	for _, m := range patterns[1].FindAllStringSubmatch(patterns[0].ReplaceAllString(line, " "), -1) {
		offer(parse(m[1]), m[2])
	}
	if m := patterns[2].FindStringSubmatch(lower); m != nil && parse(m[1]) > 0 {
		offer(map[string]float64{"s": 1, "ms": 1000}[m[2]]/parse(m[1]), "steps")
	}
	best.Total = !best.Steps && (strings.Contains(lower, "total images/sec") || strings.Contains(lower, "train_samples_per_second"))
	return best, found
}
