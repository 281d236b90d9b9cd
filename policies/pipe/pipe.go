// Package pipe runs a policy that is another program, in any language. The two exchange
// lines of JSON over its standard input and output, as docs/protocol.md describes.
package pipe

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/patience"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/policies/pipe/internal/child"
	"dryrack.example/dryrack/sim"
)

const (
	protocol = 1

	// A turn may have so many messages, and so many more for each job that is waiting or running.
	mostMessages, mostMessagesPerJob = 100_000, 100
	mostReports, longestText         = 100, 1000
)

// Policy is a program as a policy. Its process starts with the first Schedule and ends with Close, which sim.Run calls.
type Policy struct {
	command string
	timeout time.Duration
	// timeoutFixed says that the user set it, so the program cannot.
	timeoutFixed bool

	c       *sim.Cluster
	link    *child.Link // nil before the first turn and after Close
	encoder *json.Encoder
	parser  parser
	line    []byte // the message in hand, if any

	name   string
	oracle bool
	// onlyIfFits spares the program the turns at which it could start nothing.
	onlyIfFits bool
	reports    []string
	turn       int
	roster
	planner
	stall stall
}

// New returns the policy that the shell command runs. The command "-" is the program that started this one.
func New(command string) (*Policy, error) {
	p := &Policy{command: strings.TrimSpace(command), roster: newRoster()}
	if p.command == "" {
		return nil, errors.New("the policy exec needs a command: write --policy 'exec:python3 policy.py'")
	}
	var err error
	if p.timeout, p.timeoutFixed, err = patience.Read(); err != nil {
		return nil, err
	}
	return p, nil
}

// DeclaredOracle implements sim.Declarer.
func (p *Policy) DeclaredOracle() bool { return p.oracle }

// Report returns what the program wants said in the summary.
func (p *Policy) Report() []string { return p.reports }

// Schedule implements sim.Policy.
func (p *Policy) Schedule(c *sim.Cluster) {
	var err error
	if p.c == nil {
		p.c = c
		err = p.greet()
	}
	if err == nil && p.gather() {
		err = p.takeTurn()
	}
	if err != nil {
		c.Abort(p.fail(err))
	}
	p.queued = c.NumPending()
}

func (p *Policy) greet() (err error) {
	if p.link, err = child.Open(p.c.Context(), p.command, os.Stderr); err != nil {
		return fmt.Errorf("could not be started: %w", err)
	}
	p.encoder = json.NewEncoder(p.link)
	p.link.SetTimeout(p.timeout)
	p.link.Begin()
	defer p.link.End()
	var m request
	err = p.receive(&m)
	switch {
	case m.Do == "hello" && m.Protocol != nil && *m.Protocol != protocol: // a later version may have other keys
		return fmt.Errorf("speaks protocol %d, and this dryrack speaks %d: use a client and a dryrack that match", *m.Protocol, protocol)
	case err != nil:
		return err
	case m.Do != "hello":
		return fmt.Errorf(`did not begin with a greeting: send {"do":"hello","protocol":%d} first`, protocol)
	case m.Timeout != nil && *m.Timeout < 0:
		return errors.New("asked for a negative timeout: 0 is none")
	case m.Timeout != nil && !p.timeoutFixed:
		p.link.SetTimeout(time.Duration(min(*m.Timeout, 1e9) * float64(time.Second)))
	}
	p.name, p.oracle, p.onlyIfFits = clip(or(m.Name, ""), 60), or(m.Oracle, false), or(m.OnlyIfFits, false)
	p.c.Declare()
	return p.encoder.Encode(describeCluster(p.c))
}

func (p *Policy) takeTurn() error {
	p.turn++
	p.link.Begin()
	defer p.link.End()
	news := &p.news
	news.Type, news.Turn, news.Now, news.Waited = "turn", p.turn, p.c.Now(), p.waited
	if err := p.encoder.Encode(news); err != nil {
		return err
	}
	quiet := len(news.Ended)+len(news.Withdrawn)+len(news.Arrived) == 0
	*news = turnMessage{Ended: news.Ended[:0], Arrived: news.Arrived[:0]}
	most := mostMessages + mostMessagesPerJob*len(p.jobs)
	for range most {
		var m request
		if err := p.receive(&m); err != nil {
			return err
		}
		if m.Do == "done" && *m.Turn != p.turn {
			return fmt.Errorf("ended turn %d during turn %d: read each turn, and end it once", *m.Turn, p.turn)
		} else if m.Do == "done" {
			p.line = nil
			return p.stall.check(p.c, len(p.running) > 0, quiet)
		}
		if err := p.serve(&m); err != nil {
			return err
		}
	}
	return fmt.Errorf("sent %s messages without ending its turn: look for an endless loop", quantity.Commas(most))
}

func (p *Policy) serve(m *request) (err error) {
	var reply any
	if wrong := p.c.Try(func() { reply, err = p.answer(m) }); wrong != nil || err != nil || reply == nil {
		return cmp.Or(wrong, err)
	}
	return p.encoder.Encode(reply)
}

func (p *Policy) receive(m *request) (err error) {
	if p.line, err = p.link.Receive(); err != nil {
		return err
	}
	return p.parser.decode(p.line, m)
}

func (p *Policy) report(text string) error {
	if text = clip(text, longestText); slices.Contains(p.reports, text) {
		return nil
	}
	if p.reports = append(p.reports, text); len(p.reports) > mostReports {
		return fmt.Errorf("sent more than %d reports for the summary: write a log to standard error", mostReports)
	}
	return nil
}

// Close ends the program and all that it started. It is an error if the program then fails, or left an idle cluster with jobs waiting.
func (p *Policy) Close() error {
	if p.link == nil {
		return nil
	}
	err := p.c.Context().Err()
	if err == nil && abandoned(p.c, len(p.running) > 0) {
		err = neverStarted(p.c, "nothing more is going to happen")
	}
	if err == nil {
		err = p.sayGoodbye()
	}
	if err != nil {
		return fmt.Errorf("policy exec, at %s: %w", p.c.Now(), p.fail(err))
	}
	p.link.Close(false)
	p.link = nil
	return nil
}

func (p *Policy) sayGoodbye() error {
	p.link.Begin()
	p.countWaiting()
	if err := p.encoder.Encode(ending{Type: "end", Now: p.c.Now(), Waited: p.waited}); err != nil {
		return err
	}
	p.link.HangUp()
	for {
		var m request
		err := p.receive(&m)
		switch {
		case errors.Is(err, io.EOF) || err == nil && m.Do == "bye":
			p.line = nil
			state, err := p.link.Wait()
			if state != nil && !state.Success() {
				return fmt.Errorf("failed after the last turn (%s)", state)
			}
			return err
		case err != nil:
			return err
		case m.Do != "report":
			return errors.New("sent something other than a report after the last turn")
		}
		if err := p.report(*m.Text); err != nil {
			return err
		}
	}
}

// fail ends the program, and returns err with all that is known of it.
func (p *Policy) fail(err error) error {
	who := fmt.Sprintf("`%s`", p.command)
	if p.name != "" {
		who = fmt.Sprintf("%s (%s)", p.name, who)
	}
	if p.link == nil {
		return fmt.Errorf("%s %w", who, err)
	}
	more := ""
	if len(p.line) > 0 {
		more = "\nIts message: " + clip(string(p.line), 400)
	}
	if errors.Is(err, io.EOF) {
		err = errors.New("closed its standard output before the run's end")
		if state := p.link.Exit(); state != nil {
			err = fmt.Errorf("ended before the run did (%s)", state)
		}
	} else if _, late := errors.AsType[child.Timeout](err); late {
		err = fmt.Errorf("%w over one turn: if it is waiting, check that it flushes each line; if it is slow, set %s=10m", err, patience.Variable)
	} else {
		// Told what went wrong, a client can show on its standard error where.
		p.link.LastWords(ending{Type: "error", Now: p.c.Now(), Waited: p.waited, Error: err.Error()}.line())
	}
	if stderr := p.link.Close(true); stderr != "" {
		more += "\nIts standard error ends with:\n  " + strings.ReplaceAll(stderr, "\n", "\n  ")
	} else if p.command != child.Parent {
		more += "\nIts standard error is empty."
	}
	p.link = nil
	return fmt.Errorf("%s: %w%s", who, err, more)
}

// clip returns text as valid UTF-8, cut short if it has more than most bytes.
func clip(text string, most int) string {
	if len(text) > most {
		text = text[:most] + "..."
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

func or[T any](given *T, otherwise T) T {
	if given == nil {
		return otherwise
	}
	return *given
}
