package pipe

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/fuzzing"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/place"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/simtest"
)

// scripted serves lines as if a program had sent them, which spares a process for each input.
type scripted struct {
	t     *testing.T
	p     Policy
	lines []string
}

func (s *scripted) Schedule(c *sim.Cluster) {
	s.p.c = c
	for s.p.gather(); len(s.lines) > 0; {
		var m, plain request
		line := []byte(s.lines[0])
		s.lines = s.lines[1:]
		err := s.p.parser.decode(line, &m)
		if err == nil {
			require.NoError(s.t, json.Unmarshal(line, &plain))
			require.Equal(s.t, plain, m)
			if m.Do == "done" {
				return
			}
			err = s.p.serve(&m)
		}
		if err != nil {
			c.Abort(err)
		}
	}
}

// Any requests end the run with an error that is no crash, or start jobs only once submitted and at a size that they allow.
func FuzzRequests(f *testing.F) {
	const started = `{"do":"start","job":1}` + "\n" + `{"do":"wake","at_ns":90000000000}` + "\n" + `{"do":"done","turn":1}` + "\n"
	for _, line := range fuzzing.Seeds(
		`{"do":"look","job":0}`, `{"do":"resize","job":1,"gpus":16}`, `{"do":"earliest","job":0}`, `{"do":"try_start","job":0}`,
		`{"do":"place","job":0,"views":[{"at_ns":2000000000000}]}`, `{"do":"beside","job":0,"other":1,"at_ns":2000000000000}`,
		`{"do":"room","job":0,"views":[{"without":[1]}]}`, `{"do":"free","views":[{"taken":[{"node":1,"milli_gpus":500,"slot":1}]}]}`,
		`{"do":"speed","job":1,"shares":[{"node":0,"milli_gpus":4000}]}`, `{"do":"preempt","job":1}`, `{"do":"requeue","job":1}`, `{"do":"kill","job":1}`,
		`{"do":"start","job":0,"shares":[{"node":1,"milli_gpus":8000,"milli_cpus":1000,"memory_bytes":1}]}`, `{"do":"start","job":0,"nodes":[1]}`,
		`{"do":"reserve","job":0,"at_ns":99000000000}`, `{"do":"wait","job":0,"reason":"Priority"}`, `{"do":"reject","job":0,"text":"no"}`,
	) {
		f.Add(started + line)
	}
	f.Fuzz(func(t *testing.T, script string) {
		job := models.Job{ID: "a", Submit: models.Time(time.Minute), Duration: 1234 * time.Second, Limit: time.Hour}
		job.GPUs = 8 * models.GPU
		elastic := job
		elastic.ID, elastic.Training = "b", &models.Training{MinGPUs: 2, MaxGPUs: 32}
		c := simtest.Case{Cluster: models.Grid(2, 8), Jobs: []models.Job{job, elastic}}
		s := &scripted{t: t, p: Policy{roster: newRoster(), encoder: json.NewEncoder(io.Discard)}, lines: strings.Split(script, "\n")}
		outcomes, err := c.Replay(sim.Config{Policy: s, Placement: place.Consolidate{}})
		if err != nil {
			require.NotContains(t, err.Error(), "runtime error")
			return
		}
		for _, o := range outcomes {
			for _, p := range o.Periods {
				require.True(t, job.Submit <= p.Start && p.Start <= p.End, "%+v", p)
				require.True(t, p.Allocation.GPUs() == job.GPUs || o.Job.Training != nil && p.Allocation.GPUs() >= 2*models.GPU, "%+v", p)
			}
		}
	})
}
