package helios

import (
	"fmt"
	"strings"
	"unicode"

	"dryrack.example/dryrack/internal/models/profile"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/policies/internal/param"
	"dryrack.example/dryrack/sim"
)

// qssf orders jobs by size times predicted run time.
type qssf struct {
	inOrder
	// blend is the weight of history where a job has an estimate too.
	blend   float64
	history map[group]*mean
	// These count the jobs by what their prediction came from.
	named, unnamed, unknown, estimated int
}

// group is a set of like jobs. Its level says which fields count.
type group struct {
	level      int
	name, user string
	size       float64
}

type mean struct{ sum, jobs float64 }

// The levels, closest first.
const (
	nameUserSize = iota
	nameUser
	nameOnly
	userOnly
	everyone
	levels
)

// QSSF returns Quasi-Shortest-Service-First. Its parameter is history.
func QSSF(parameters map[string]string) (sim.Policy, error) {
	r := param.Reader{Policy: "qssf", Values: parameters}
	p := &qssf{blend: r.Number("history", 0.1, 0, 1), history: map[group]*mean{}}
	p.board.Joined, p.board.Left = p.predict, p.learn
	return p, r.Err
}

// groups returns those of e. Names are alike if they differ only in their digits. Jobs without one are alike too,
// but only if they are one user's.
func groups(e *entry) [levels]group {
	name, user := e.Job.Options().Name, e.Job.User()
	if t := e.Job.Training(); name == "" && t != nil {
		// Any other model may have been drawn at random, and then says nothing of the run time.
		if name = t.Label; profile.Known(t.Model) {
			name = t.Model + t.Label
		}
	}
	name = strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return -1
		}
		return r
	}, name)
	all := [levels]group{{nameUserSize, name, user, e.Size}, {nameUser, name, user, 0}, {nameOnly, name, "", 0}, {userOnly, "", user, 0}, {level: everyone}}
	if name == "" {
		all[nameOnly].user = user
	}
	return all
}

func (p *qssf) learn(e *entry) {
	if !e.Running() || !e.Job.State().Ended() {
		return
	}
	for _, g := range groups(e) {
		if p.history[g] == nil {
			p.history[g] = &mean{}
		}
		m := p.history[g]
		m.sum, m.jobs = m.sum+e.Job.Ran().Seconds(), m.jobs+1
	}
}

func (p *qssf) predict(e *entry) {
	// With nothing to go by, a second keeps the order of size.
	seconds, count := 1.0, &p.unknown
	for _, g := range groups(e) {
		if m := p.history[g]; m != nil {
			if seconds, count = m.sum/m.jobs, &p.named; g.name == "" {
				count = &p.unnamed
			}
			break
		}
	}
	if t := e.Job.Training(); t != nil && t.Estimate > 0 {
		if count == &p.unknown {
			seconds = t.Estimate.Seconds()
		}
		seconds, count = float64(p.blend*seconds)+float64((1-p.blend)*t.Estimate.Seconds()), &p.estimated
	}
	*count++
	e.Key = e.Size * seconds
}

func (p *qssf) Report() []string {
	lines := []string{"QSSF, history only: the trace gives no estimates, so run times are predicted from the jobs that had ended."}
	if p.estimated > 0 {
		lines[0] = fmt.Sprintf("QSSF predicts the run time of %s as %g of history and the rest of the trace's estimate, and of %s from history only.",
			quantity.Plural(p.estimated, "job"), p.blend, quantity.Commas(p.named+p.unnamed+p.unknown))
	}
	if p.unnamed > 0 {
		lines = append(lines, fmt.Sprintf("Fallback: for %s with no name, or none seen before, history is the user's, or else everyone's.", quantity.Plural(p.unnamed, "job")))
	}
	if p.unknown > 0 {
		lines = append(lines, fmt.Sprintf("Fallback: %s came before any had ended, and went first, by size.", quantity.Plural(p.unknown, "job")))
	}
	return append(lines, p.board.Fallbacks()...)
}
