// Package depend reads and writes job dependencies in Slurm's syntax, such as "afterok:12:13,singleton".
package depend

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Kind is what a term waits for.
type Kind string

// The kinds. AfterCorr waits for the task of the same index in another array to succeed.
const (
	After      Kind = "after"
	AfterAny   Kind = "afterany"
	AfterOK    Kind = "afterok"
	AfterNotOK Kind = "afternotok"
	AfterCorr  Kind = "aftercorr"
	Singleton  Kind = "singleton"
)

// Term is one condition. Job is empty for Singleton, and only After has a Delay.
type Term struct {
	Kind  Kind
	Job   string
	Delay time.Duration
}

// List is met when all its terms are or, with Any, one of them.
type List struct {
	Terms []Term
	Any   bool
}

// Parse reads text. Its error completes the sentence "TEXT ...".
func Parse(text string) (List, error) {
	l := List{Any: strings.Contains(text, "?")}
	if l.Any && strings.Contains(text, ",") {
		return List{}, errors.New(`mixes "," with "?": use one of them`)
	}
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '?' }) {
		fields := strings.Split(strings.TrimSpace(item), ":")
		kind, jobs := Kind(strings.ToLower(fields[0])), fields[1:]
		switch {
		case kind == Singleton && len(jobs) == 0:
			l.Terms = append(l.Terms, Term{Kind: Singleton})
			continue
		case len(jobs) == 0 && kind != "" && kind[0]-'0' <= 9: // a bare id
			kind, jobs = AfterAny, fields
		case kind == "afterburstbuffer":
			kind = AfterAny
		}
		if len(jobs) == 0 || !slices.Contains([]Kind{After, AfterAny, AfterOK, AfterNotOK, AfterCorr}, kind) {
			return List{}, errors.New("is not a dependency: write it like afterok:12, afterany:12:13 or singleton")
		}
		for _, job := range jobs {
			term, err := parseTerm(kind, job)
			if err != nil {
				return List{}, err
			}
			l.Terms = append(l.Terms, term)
		}
	}
	return l, nil
}

func parseTerm(kind Kind, job string) (Term, error) {
	term := Term{Kind: kind, Job: job}
	if id, delay, delayed := strings.Cut(term.Job, "+"); delayed && kind == After {
		minutes, err := strconv.ParseUint(strings.TrimSpace(delay), 10, 24)
		if err != nil {
			return term, fmt.Errorf("has the delay %q: write whole minutes", delay)
		}
		term.Job, term.Delay = id, time.Duration(minutes)*time.Minute
	}
	// 12_* is every task of array 12, and so is 12.
	if term.Job = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(term.Job), "_*")); term.Job == "" || strings.HasSuffix(term.Job, "_*") {
		return term, fmt.Errorf("has no job id after %s", kind)
	}
	return term, nil
}

func (t Term) String() string {
	text := string(t.Kind)
	if t.Job != "" {
		text += ":" + t.Job
	}
	if t.Delay > 0 {
		text += fmt.Sprint("+", int(t.Delay/time.Minute))
	}
	return text
}

func (l List) String() string {
	var items []string
	for _, t := range l.Terms {
		items = append(items, t.String())
	}
	if l.Any {
		return strings.Join(items, "?")
	}
	return strings.Join(items, ",")
}
