package philly

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"dryrack.example/dryrack/internal/jsonlist"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

// MatchesJSON reports whether head begins a JSON list of Philly jobs.
func MatchesJSON(head []byte) bool {
	return jsonlist.Begins(head) && bytes.Contains(head, []byte(`"attempts"`))
}

type record struct {
	JobID     string      `json:"jobid"`
	ID        string      `json:"id"`
	User      string      `json:"user"`
	Status    string      `json:"status"`
	VC        string      `json:"vc"`
	GPUs      json.Number `json:"num_gpus"`
	Submitted string      `json:"submitted_time"`
	Attempts  []struct {
		Start  string `json:"start_time"`
		End    string `json:"end_time"`
		Detail []struct {
			GPUs []string `json:"gpus"`
		} `json:"detail"`
	} `json:"attempts"`
}

// ReadJSON reads the list. A job's run time is the sum of its attempts, and its size that of the largest.
func ReadJSON(r *format.Reading) error {
	r.Format, r.Dated = "philly-json", true
	retried, latest := 0, int64(0)
	err := jsonlist.Each(r.File, func(rec *record, line int) error {
		r.Records++
		j := models.Job{ID: cmp.Or(rec.JobID, rec.ID), User: rec.User, Account: rec.VC}
		if rec.GPUs != "" {
			r.Format = "philly-attempts-json"
		}
		wait, skip, err := rec.fill(&j, r, &latest)
		if err != nil {
			return r.File.Errorf(line, "job %s: %w", textfile.Quote(j.ID), err)
		}
		if skip == "" && len(rec.Attempts) > 1 {
			retried++
		}
		r.End(&j, rec.Status)
		return r.Take(&j, line, wait, skip)
	})
	if retried > 0 {
		r.Notef("%s had several attempts; each is replayed as one run as long as their sum.", quantity.Plural(retried, "job"))
	}
	return err
}

func (rec *record) fill(j *models.Job, r *format.Reading, latest *int64) (wait time.Duration, skip string, err error) {
	date := func(key, text string, after models.Time) models.Time {
		t, problem := r.Style.Dates.Parse(text)
		if problem != nil && err == nil {
			err = fmt.Errorf("%s %s %w", key, textfile.Quote(text), problem)
		}
		return models.Time(r.Style.Dates.NotBefore(t, int64(after)))
	}
	missing := func(text string) bool { return text == "" || text == "None" }
	j.Submit = models.Time(r.Style.Dates.InOrder(int64(date("submitted_time", rec.Submitted, 0)), latest))
	if len(rec.Attempts) == 0 {
		return 0, "it has no attempt", err
	}
	first := models.Never
	for _, a := range rec.Attempts {
		if missing(a.Start) || missing(a.End) {
			return 0, "an attempt has no start or no end", err
		}
		start := date("start_time", a.Start, j.Submit)
		first, j.Duration = min(first, start), j.Duration+date("end_time", a.End, start).Sub(start)
		var gpus models.GPUs
		for _, node := range a.Detail {
			gpus += models.GPUs(len(node.GPUs)) * models.GPU
		}
		j.GPUs = max(j.GPUs, gpus)
	}
	if rec.GPUs != "" {
		n, problem := quantity.Count(rec.GPUs.String(), 0, int64(models.MaxGPUs.Whole()))
		if problem != nil {
			return 0, "", fmt.Errorf("num_gpus %s %w", rec.GPUs, problem)
		}
		j.GPUs = models.GPUs(n) * models.GPU
	}
	if j.GPUs == 0 {
		skip = format.NoGPUs
	} else if j.Duration < 0 {
		skip = format.Backwards(first, -j.Duration, true)
	}
	return first.Sub(j.Submit), skip, err
}
