package native

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

func secondsText(d time.Duration) string { return string(quantity.AppendSeconds(nil, d)) }

func amountText[N ~int64](n N) string { return string(quantity.AppendScaled(nil, int64(n), 1000)) }

func memoryText(b models.Bytes) string {
	switch {
	case b%models.GiB == 0:
		return strconv.FormatInt(int64(b/models.GiB), 10) + "GiB"
	case b%models.MiB == 0:
		return strconv.FormatInt(int64(b/models.MiB), 10) + "MiB"
	}
	return strconv.FormatInt(int64(b), 10) + "B"
}

func timeText(t models.Time, dated bool) string {
	switch {
	case t == models.Never:
		return "never"
	case dated:
		return time.Unix(0, int64(t)).UTC().Format(time.RFC3339Nano)
	}
	return secondsText(time.Duration(t))
}

// parseAttempts reads "1h PREEMPTED; 600".
func parseAttempts(list string) (attempts []models.Attempt, err error) {
	var total time.Duration
	for item := range strings.SplitSeq(list, ";") {
		item = strings.TrimSpace(item)
		a := models.Attempt{Ending: models.Requeued}
		if at := strings.LastIndexByte(item, ' '); at >= 0 {
			if e, ok := format.ParseEnding(item[at+1:]); ok && e >= models.NodeFailed && e <= models.Requeued {
				item, a.Ending = strings.TrimSpace(item[:at]), e
			}
		}
		a.Duration, err = quantity.Duration(item, time.Second)
		if total += a.Duration; err != nil || a.Duration == 0 || total < 0 {
			return nil, errors.New(`is not a list of runs: write each one's length and PREEMPTED, NODE_FAIL or REQUEUED, like "1h PREEMPTED; 90 REQUEUED"`)
		}
		attempts = append(attempts, a)
	}
	return attempts, nil
}

func attemptsText(attempts []models.Attempt) string {
	var items []string
	for _, a := range attempts {
		items = append(items, secondsText(a.Duration)+" "+a.Ending.String())
	}
	return strings.Join(items, "; ")
}

// runsColumn holds the runs where a start and a node list do not say it all. Its times count from the job's submission.
const runsColumn = "recorded_runs"

func runsText(j *models.Job, runs []format.Run) string {
	var items []string
	for _, run := range runs {
		item := fmt.Sprintf("submit=%s start=%s end=%s state=%s", secondsText(run.Submit.Sub(j.Submit)),
			secondsText(run.Start.Sub(j.Submit)), secondsText(run.End.Sub(j.Submit)), run.Ending)
		if run.Nodes != "" {
			item += " nodes=" + strings.NewReplacer(" ", ",", ";", ",").Replace(run.Nodes)
		}
		if h := run.Held; h != (models.Resources{}) {
			item += fmt.Sprintf(" gpus=%s cpus=%s memory=%s", amountText(h.GPUs), amountText(h.CPUs), memoryText(h.Memory))
		}
		items = append(items, item)
	}
	return strings.Join(items, "; ")
}

func parseRuns(j *models.Job, list string) (runs []format.Run, err error) {
	for item := range strings.SplitSeq(list, ";") {
		run := format.Run{Submit: j.Submit}
		for pair := range strings.FieldsSeq(item) {
			if key, value, _ := strings.Cut(pair, "="); !setRun(&run, j.Submit, key, value) {
				return nil, fmt.Errorf(`has %q: write each run like "submit=0 start=60 end=90 state=PREEMPTED nodes=n01"`, pair)
			}
		}
		if run.Start < run.Submit || run.End < run.Start {
			return nil, errors.New("has a run whose submit, start and end are not in that order")
		}
		runs = append(runs, run)
	}
	return runs, nil
}

func setRun(run *format.Run, submit models.Time, key, value string) (ok bool) {
	moment := func(to *models.Time) bool {
		d, err := quantity.Duration(value, time.Second)
		*to = submit.Add(d)
		return err == nil && *to != models.Never
	}
	amount, err := quantity.Scaled(value, 1000)
	switch key {
	case "submit":
		return moment(&run.Submit)
	case "start":
		return moment(&run.Start)
	case "end":
		return moment(&run.End)
	case "state":
		run.Ending, ok = format.ParseEnding(value)
	case "nodes":
		run.Nodes, ok = value, true
	case "gpus":
		run.Held.GPUs, ok = models.GPUs(amount), err == nil
	case "cpus":
		run.Held.CPUs, ok = models.CPUs(amount), err == nil
	case "memory":
		bytes, err := quantity.Bytes(value, 0)
		run.Held.Memory, ok = models.Bytes(bytes), err == nil
	}
	return ok
}
