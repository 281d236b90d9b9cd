package native

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/internal/table"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

// Mapping says which columns of another table stand for native ones.
type Mapping []pair

type pair struct {
	name, unit string
	// source is empty to ignore the table's own column of that name. place counts from 1, and is 0 unless source is like "#3".
	source string
	place  int
}

// ParseMapping reads "submit=queued,duration_min=runtime,gpus=#3".
func ParseMapping(text string) (m Mapping, err error) {
	known := slices.Concat(namesOf(jobColumns(new(models.Job), nil, false)), []string{"end", "wait"}, namesOf(new(extras).columns(false)))
	for item := range strings.SplitSeq(text, ",") {
		name, source, ok := strings.Cut(item, "=")
		if !ok {
			return nil, fmt.Errorf("the map's %s has no =: write it like submit=COLUMN,duration=COLUMN,gpus=COLUMN", textfile.Quote(item))
		}
		p := pair{name: strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(strings.TrimSpace(name))), source: strings.TrimSpace(source)}
		if at := strings.LastIndexByte(p.name, '_'); at > 0 && !slices.Contains(known, p.name) {
			name, unit := p.name[:at], p.name[at+1:]
			sized := slices.Contains([]string{"memory", "asked_memory", "input"}, name)
			timed := slices.Contains([]string{"submit", "start", "end", "wait", "duration", "time_limit", "linger", "deadline", "estimate", "begin", "cancel", "eligible", "min_limit"}, name)
			if sized && quantity.SizeUnit(unit) != 0 || timed && quantity.TimeUnit(unit) != 0 {
				p.name, p.unit = name, unit
			}
		}
		if !slices.Contains(known, p.name) {
			return nil, fmt.Errorf("the map has %s on the left, which is no native column%s: write ours=theirs, as in duration=runtime",
				textfile.Quote(name), suggest.Hint(p.name, known))
		}
		if m.has(p.name) {
			return nil, fmt.Errorf("the map gives %s twice: keep one", p.name)
		}
		if digits, ok := strings.CutPrefix(p.source, "#"); ok {
			p.place, _ = strconv.Atoi(digits) // otherwise it is a name, such as #GPUs
			p.place = max(p.place, 0)
		}
		m = append(m, p)
	}
	return m, nil
}

func (m Mapping) has(name string) bool {
	return slices.ContainsFunc(m, func(p pair) bool { return p.name == name })
}

// index returns the place of p's column in h from 0, or -1.
func (p pair) index(h *table.Header) int {
	if p.place == 0 || p.place > len(h.Names) {
		return h.Index(p.source)
	}
	return p.place - 1
}

// Read reads the table that head begins, under the first line that has all the columns which m names.
func (m Mapping) Read(r *format.Reading, head []byte) error {
	var best table.Header
	missing := slices.Clone(m)
	for h := range table.Headers(head) {
		absent := slices.DeleteFunc(slices.Clone(m), func(p pair) bool { return p.source == "" || p.index(&h) >= 0 })
		if len(absent) == 0 {
			if h = m.apply(h); h.Has("submit") {
				return read(r, h, m)
			}
		}
		if best.Names == nil || len(absent) < len(missing) || len(absent) == len(missing) && len(h.Names) > len(best.Names) && h.Line == best.Line {
			best, missing = h, absent
		}
	}
	switch {
	case best.Names == nil:
		return r.File.Errorf(1, "--map is for a table with commas, semicolons, tabs, bars or spaces between its cells, and this is none")
	case len(missing) == 0:
		return read(r, best, m) // which names what else is needed
	}
	const mostNamed = 30
	names := slices.Clone(best.Names[:min(len(best.Names), mostNamed)])
	for i, name := range names {
		names[i] = textfile.Quote(name)
	}
	return r.File.Errorf(best.Line, "there is no column %s%s for the map's %s: name one of %s",
		textfile.Quote(missing[0].source), suggest.Hint(missing[0].source, best.Names), missing[0].name, strings.Join(names, ", "))
}

// apply renames h's columns. If m goes by places and the line has a number at one of them, the table has no header.
func (m Mapping) apply(h table.Header) table.Header {
	if slices.ContainsFunc(m, func(p pair) bool {
		return p.place > 0 && strings.IndexAny(strings.TrimSpace(h.Names[p.index(&h)]), "0123456789") == 0
	}) && !slices.ContainsFunc(m, func(p pair) bool { return p.place == 0 && p.source != "" }) {
		names := make([]string, len(h.Names))
		for i := range names {
			names[i] = "#" + strconv.Itoa(i+1)
		}
		h, _ = h.Bare(names...)
	}
	places := make([]int, len(m))
	for i, p := range m {
		if places[i] = -1; p.source != "" {
			places[i] = p.index(&h)
		}
	}
	for i, p := range m {
		h.Alias(p.name, p.unit, places[i])
	}
	return h
}
