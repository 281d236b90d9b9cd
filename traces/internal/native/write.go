package native

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/csvout"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// A column marks generated traces, since a comment line would trip other CSV readers.
const (
	generatorColumn = "generator"
	generatorName   = "dryrack"
)

func generatedHeader() []string {
	return []string{"job_id", "user", "submit", "duration", "gpus", "cpus", "time_limit", generatorColumn}
}

// WriteGenerated writes generated jobs, which ask for GPUs or CPUs and nothing else.
func WriteGenerated(to io.Writer, jobs sim.Source) error {
	w := csvout.New(to, generatedHeader()...)
	for {
		j, err := jobs.Next()
		if errors.Is(err, io.EOF) {
			return w.Flush()
		} else if err != nil {
			return err
		}
		w.Text(j.ID)
		w.Text(j.User)
		w.Seconds(time.Duration(j.Submit))
		w.Seconds(j.Duration)
		w.Thousandths(int64(j.GPUs))
		w.Thousandths(int64(j.CPUs))
		if j.Limit == models.Unlimited {
			w.Text("UNLIMITED")
		} else {
			w.Seconds(j.Limit)
		}
		w.Text(generatorName)
		if err := w.End(); err != nil {
			return err
		}
	}
}

// IsGenerated reports whether head begins a file that WriteGenerated wrote.
func IsGenerated(head []byte) bool {
	header, rest, _ := bytes.Cut(head, []byte("\n"))
	first, _, _ := bytes.Cut(rest, []byte("\n"))
	return string(header) == strings.Join(generatedHeader(), ",") && bytes.HasSuffix(first, []byte(","+generatorName))
}
