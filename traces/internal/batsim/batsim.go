// Package batsim reads the JSON workloads of the Batsim simulator (Dutot et al., JSSPP 2016).
// Only a profile that is a delay has a run time without a model of the platform.
package batsim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/jsonlist"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

// Matches reports whether head begins a workload.
func Matches(head []byte) bool {
	has := func(s string) bool { return bytes.Contains(head, []byte(s)) }
	return jsonlist.Begins(head) && (has(`"subtime"`) || has(`"nb_res"`) || has(`"profiles"`) && has(`"delay"`))
}

// scalar is a number or a string, as text.
type scalar string

// UnmarshalJSON implements json.Unmarshaler.
func (s *scalar) UnmarshalJSON(raw []byte) error {
	if raw[0] == '"' || raw[0] == 'n' {
		return json.Unmarshal(raw, (*string)(s))
	}
	*s = scalar(raw)
	return nil
}

type entry struct {
	ID, User, Profile, Subtime, Walltime, Res scalar
	line                                      int
}

type reader struct {
	*format.Reading
	profiles map[string]struct{ Delay scalar }
}

// Read reads the workload. Its profiles may follow its jobs, so those are held until the end.
func Read(reading *format.Reading) error {
	r := reader{Reading: reading}
	r.Format = "batsim"
	r.Heed("time-unit")
	var entries []entry
	var problem error
	err := jsonlist.Under(r.File, "jobs", func(e *entry, line int) error {
		e.line = line
		entries = append(entries, *e)
		return nil
	}, func(key string, value []byte) { problem = cmp.Or(problem, r.member(key, value)) })
	if err = cmp.Or(err, r.File.Wrap(problem)); err != nil {
		return err
	}
	for _, e := range entries {
		r.Records++
		j, skip, err := r.job(&e)
		if err != nil {
			return r.File.Errorf(e.line, "job %s: %w", textfile.Quote(string(e.ID)), err)
		}
		if err := r.Take(j, e.line, format.NoWait, skip); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) member(key string, value []byte) error {
	if string(value) == "null" {
		return nil
	}
	switch key {
	case "profiles":
		if json.Unmarshal(value, &r.profiles) != nil {
			return errors.New(`"profiles" must hold an object for each name, like {"p": {"type": "delay", "delay": 10}}`)
		}
	case "nb_res":
		n, err := quantity.Count(strings.Trim(string(value), `"`), 0, int64(models.MaxCPUs/models.CPU))
		if r.Processors = int(n); err != nil {
			return fmt.Errorf("nb_res %s %w", textfile.Quote(string(value)), err)
		}
	}
	return nil
}

func (r *reader) job(e *entry) (j *models.Job, skip string, err error) {
	check := func(key string, value scalar, problem error) {
		if value == "" {
			err = cmp.Or(err, fmt.Errorf("it has no %s: add it", key))
		} else if problem != nil {
			err = cmp.Or(err, fmt.Errorf("%s %s %w", key, textfile.Quote(string(value)), problem))
		}
	}
	length := func(key string, value scalar) time.Duration {
		d, problem := quantity.Duration(string(value), cmp.Or(r.Style.TimeUnit, time.Second))
		check(key, value, problem)
		return d
	}
	size, problem := quantity.Count(string(e.Res), 0, int64(models.MaxCPUs/models.CPU))
	check("res", e.Res, problem)
	j = &models.Job{ID: string(e.ID), User: string(e.User), Submit: models.Time(length("subtime", e.Subtime))}
	if j.CPUs = models.CPUs(size) * models.CPU; e.Walltime != "" && e.Walltime[0] != '-' {
		j.Limit = length("walltime", e.Walltime)
	}
	switch profile, known := r.profiles[string(e.Profile)]; {
	case !known:
		check("profile", e.Profile, errors.New(`is not under "profiles": add it there`))
	case profile.Delay == "":
		skip = "its profile is not a delay, so it has no run time without a model of the platform"
	case size == 0:
		skip = "it asks for no resource"
	default:
		if j.Duration = length("its profile's delay", profile.Delay); j.Limit > 0 && j.Duration > j.Limit {
			j.Duration, j.Fate = j.Limit, &models.Fate{Ending: models.TimedOut}
			r.Remark(e.line, "The delay is longer than the walltime, at which the job is killed")
		}
	}
	return j, skip, err
}
