package batch

import (
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/experiments/findings"
)

// AddOnce appends the items that list lacks.
func AddOnce[T comparable](list *[]T, items ...T) {
	for _, item := range items {
		if !slices.Contains(*list, item) {
			*list = append(*list, item)
		}
	}
}

// NewCaveats returns empty lists, which JSON does not write as null.
func NewCaveats() findings.Caveats {
	return findings.Caveats{Warnings: []string{}, Notes: []string{}, Assumptions: []string{}}
}

// Reading is what was read for an experiment.
type Reading struct {
	Inputs []findings.Input
	Notes  []string
}

// ReadingOf returns what was read for e.
func ReadingOf(e *experiment.Experiment) Reading {
	r := Reading{e.Inputs(), slices.Clone(e.Notes)}
	for i := 0; e.Site != nil && i < len(e.Site.NotModelled); i++ {
		r.Notes = append(r.Notes, "Not modelled: "+e.Site.NotModelled[i].String())
	}
	return r
}

// MostRemarks bounds the notes and the assumptions of many runs, which may differ only in their counts.
const MostRemarks = 40

// AddTo adds what p and c lack.
func (r Reading) AddTo(p *findings.Provenance, c *findings.Caveats) {
	if AddOnce(&p.Inputs, r.Inputs...); len(c.Notes) < MostRemarks {
		AddOnce(&c.Notes, r.Notes...)
	}
}

// AddAssumptions adds the lines of one more run. Of lines that begin alike, only the first sentence of the first is kept.
func AddAssumptions(list *[]string, lines []string) {
	words := func(line string) string {
		return string(slices.DeleteFunc([]byte(line), func(b byte) bool { return b >= '0' && b <= '9' || b == ',' || b == '.' }))
	}
	first := func(line string) string {
		sentence, _, _ := strings.Cut(line, ". ")
		return strings.TrimSuffix(sentence, ".") + "."
	}
	const differs = " This differs between runs."
	for _, line := range lines {
		at := slices.IndexFunc(*list, func(had string) bool { return words(first(had)) == words(first(line)) })
		switch {
		case at < 0:
			*list = append(*list, line)
		case first((*list)[at]) != first(line):
			(*list)[at] = first((*list)[at]) + differs
		case (*list)[at] != line && !strings.HasSuffix((*list)[at], differs):
			(*list)[at] = first(line)
		}
	}
}

// UsersDoNotReact is the warning on every what-if.
const UsersDoNotReact = "Replayed users do not react: real ones submit more, or sooner, when waits get shorter, and so use up part of any gain."
