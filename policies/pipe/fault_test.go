//go:build unix

package pipe_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/pipe"
	"dryrack.example/dryrack/policies/place"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/simtest"
)

// twoJobs each need one of two nodes, from 60 s on.
func twoJobs() simtest.Case {
	job := models.Job{ID: "a", Submit: models.Time(time.Minute), Duration: 1234 * time.Second, Limit: time.Hour}
	job.GPUs = 8 * models.GPU
	other := job
	other.ID, other.Training = "b", &models.Training{MinGPUs: 2, MaxGPUs: 32, Steps: 5678}
	return simtest.Case{Cluster: models.Grid(2, 8), Jobs: []models.Job{job, other}}
}

func replay(t *testing.T, c simtest.Case, command string, placement sim.Placement) ([]sim.Outcome, *pipe.Policy, error) {
	p, err := pipe.New(command)
	require.NoError(t, err)
	outcomes, err := c.Replay(sim.Config{Policy: p, PolicyName: "exec", Placement: placement})
	return outcomes, p, err
}

const (
	greet = `echo '{"do":"hello","protocol":1,"name":"mine"}'; read -r cluster; read -r turn; `
	// quick is greet for a program that is going to run out of time.
	quick = `echo '{"do":"hello","protocol":1,"name":"mine","timeout_s":0.2}'; read -r cluster; read -r turn; `
	// finish starts both jobs, and sits out the turn in which they end.
	finish = `echo '{"do":"start","job":0}'; echo '{"do":"start","job":1}'; echo '{"do":"done","turn":1}'; echo '{"do":"done","turn":2}'; `
	listen = `while read -r line; do :; done; `
)

func says(messages ...string) string {
	return greet + "echo clue >&2; echo '" + strings.Join(messages, "'; echo '") + "'; " + listen
}

func TestWrongMessagesEndTheRunWithAllThatIsKnown(t *testing.T) {
	const share = `{"node":0,"milli_gpus":8000}`
	for want, messages := range map[string][]string{
		"not a message: standard output is for": {"Loading model..."},
		"not a message: standard":               {`{"do":"done","turn":1} {"do":"done","turn":2}`},
		"not a message:":                        {`{"do":"done",`},
		"is not a message":                      {`{"do":"done","turn":01}`},
		"not a message":                         {`[1]`},
		`(did you mean "start"?)`:               {`{"do":"strat","job":0}`},
		`unknown key "share" (did you mean`:     {`{"do":"start","job":0,"share":[]}`},
		`sent start without "job"`:              {`{"do":"start"}`},
		`with "at_ns", which it does not take`:  {`{"do":"start","job":0,"at_ns":5}`},
		`"job" (string): it must be a 64-bit`:   {`{"do":"start","job":"a"}`},
		`"at_ns" (number 1.5e11): it must be`:   {`{"do":"wake","at_ns":1.5e11}`},
		"job number 7, which is neither":        {`{"do":"start","job":7}`},
		"ended turn 0 during turn 1":            {`{"do":"done","turn":0}`},
		"second greeting":                       {`{"do":"hello","protocol":1}`},
		"not in the future":                     {`{"do":"wake","at_ns":-5}`},
		"in the past":                           {`{"do":"place","job":0,"views":[{"at_ns":5}]}`},
		`"a": preempted while PENDING`:          {`{"do":"preempt","job":0}`},
		`"a", which is RUNNING`:                 {`{"do":"start","job":0}`, `{"do":"try_start","job":0}`},
		"unknown reason to wait":                {`{"do":"wait","job":0,"reason":"BeforeRun"}`},
		"without saying why":                    {`{"do":"reject","job":0,"text":""}`},
		"which does not have that free":         {`{"do":"start","job":0,"shares":[` + share + `]}`, `{"do":"start","job":1,"shares":[` + share + `]}`},
		"on node n02, which has no room":        {`{"do":"start","job":0,"nodes":[1]}`, `{"do":"start","job":1,"nodes":[1]}`},
		"does not fit, with":                    {`{"do":"start","job":1,"gpus":16}`, `{"do":"start","job":0}`},
		"given 4 GPUs, but it needs 8":          {`{"do":"start","job":0,"shares":[{"node":0,"milli_gpus":4000}]}`},
		"named 9 GPUs on node":                  {`{"do":"free","views":[{"taken":[{"node":0,"milli_gpus":9000}]}]}`},
		"named a GPU that node":                 {`{"do":"free","views":[{"taken":[{"node":0,"milli_gpus":5,"slot":9223372036854775807}]}]}`},
		"node number -1":                        {`{"do":"start","job":0,"nodes":[-1]}`},
		`a share without "node"`:                {`{"do":"speed","job":0,"shares":[{"milli_gpus":8000}]}`},
		"one for each of its 8 units":           {`{"do":"start","job":0,"nodes":[0,1]}`},
		"is not elastic":                        {`{"do":"start","job":0,"gpus":4}`},
		"runs on 2 to 32 GPUs, not on 1":        {`{"do":"start","job":1,"gpus":1}`},
		"cannot run on 32 GPUs here":            {`{"do":"start","job":1,"gpus":32}`},
		"which is not running":                  {`{"do":"room","job":0,"views":[{"without":[1]}]}`},
	} {
		_, _, err := replay(t, twoJobs(), says(messages...), place.Consolidate{})
		require.Error(t, err, want)
		// The command is quoted too, and must not be what matches.
		text := strings.Replace(err.Error(), strings.TrimSpace(says(messages...)), "", 1)
		assert.True(t, strings.HasPrefix(text, "policy exec, at 60 s: mine (``): "), text)
		assert.Contains(t, text, want)
		assert.Contains(t, text, "\nIts message: "+messages[len(messages)-1]+"\nIts standard error ends with:\n  clue")
	}
}

func TestFaultyProgramsEndTheRun(t *testing.T) {
	const polls = `turn=1; while echo "{\"do\":\"wake\",\"at_ns\":$((60000000000 + turn * STEP))}"; echo "{\"do\":\"done\",\"turn\":$turn}"; do turn=$((turn + 1)); done`
	for name, c := range map[string]struct{ command, want string }{
		"missing":        {"no-such-program", "(exit status 127)\nIts standard error ends with:"},
		"no greeting":    {`echo '{"do":"done","turn":1}'`, "did not begin with a greeting"},
		"newer":          {`echo '{"do":"hello","protocol":2,"novelty":1}'`, "speaks protocol 2, and this dryrack speaks 1"},
		"crash":          {greet + "echo clue >&2; exit 3", "ended before the run did (exit status 3)\nIts standard error ends with:\n  clue"},
		"crash, heir":    {greet + "sleep 600 & kill -SEGV $$", "(signal: segmentation fault"},
		"mute":           {greet + "exec >&-; sleep 600", "closed its standard output"},
		"hang":           {quick + "printf unended; sleep 600", "took more than 0.2 s over one turn"},
		"stopped":        {quick + "kill -STOP 0", "took more than"},
		"empty line":     {greet + "echo; " + listen, "printed an empty line"},
		"endless line":   {greet + "cat /dev/zero", "wrote more than 16 MiB without ending the line"},
		"endless asks":   {quick + `yes '{"do":"free"}'`, "took more than"},
		"endless tells":  {greet + `yes '{"do":"wake","at_ns":70000000000}' | head -n 200000`, "sent 100,200 messages without ending its turn"},
		"idle":           {says(`{"do":"done","turn":1}`), `never starts job "a": the cluster is idle with 2 jobs waiting, and nothing more`},
		"idle, polling":  {greet + "exec 3<&0; cat <&3 >/dev/null & STEP=1000000000; " + polls, "it has been so for 1,000 turns"},
		"wrong unit":     {greet + `exec 3<&0; cat <&3 >/dev/null & echo '{"do":"start","job":0}'; STEP=60; ` + polls, "at_ns is in nanoseconds"},
		"late crash":     {greet + finish + listen + "exit 4", "failed after the last turn (exit status 4)"},
		"late act":       {greet + finish + listen + `echo '{"do":"free"}'`, "other than a report after the last turn"},
		"will not leave": {quick + finish + "sleep 600", "took more than"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, _, err := replay(t, twoJobs(), c.command, place.Consolidate{})
			require.Error(t, err)
			assert.Regexp(t, `^policy exec, at [0-9.]+ s: `, err.Error())
			assert.Contains(t, err.Error(), c.want)
			assert.Less(t, len(err.Error()), 2000)
		})
	}
}

func TestTheUsersTimeoutOutranksThePrograms(t *testing.T) {
	t.Setenv("DRYRACK_POLICY_TIMEOUT", "10m")
	_, _, err := replay(t, twoJobs(), quick+"sleep 0.4; "+finish+listen, place.Consolidate{})
	require.NoError(t, err)
	t.Setenv("DRYRACK_POLICY_TIMEOUT", "soon")
	_, err = pipe.New("true")
	assert.ErrorContains(t, err, `DRYRACK_POLICY_TIMEOUT="soon"`)
}
