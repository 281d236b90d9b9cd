package slurmconf

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/dates"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/models"
)

// ReadCalendar adds a scenario's outages and reservations to the cluster. Those that repeat are
// listed for each time that begins by until. Either value may be absent, and errors stay with their file.
func ReadCalendar(outages, reservations yamlfile.Value, cluster *models.Cluster, zone *time.Location, until models.Time) {
	h := newHistory(cluster, zone)
	for _, item := range outages.List() {
		f := item.Fields("nodes", "from", "to", "for", "repeat", "state")
		kills := oneOf(f["state"], "down", "drain") != "drain"
		for _, r := range h.entry(f, until) {
			cluster.Outages = append(cluster.Outages, models.Outage{From: r.Start, To: r.End, Nodes: r.Nodes, Kills: kills})
		}
	}
	var all []models.Reservation
	for i, item := range reservations.List() {
		f := item.Fields("name", "nodes", "from", "to", "for", "repeat")
		for _, r := range h.entry(f, until) {
			if r.Name = f["name"].Text(); r.Name == "" {
				r.Name = fmt.Sprint("reservation-", i+1)
			}
			all = append(all, r)
		}
	}
	h.reserve(all)
}

// entry returns each time of an outage or a reservation.
func (h *history) entry(f map[string]yamlfile.Value, until models.Time) []models.Reservation {
	b := booking{models.Reservation{End: models.Never, Nodes: h.listed(f["nodes"])}, oneOf(f["repeat"], repeats...)}
	from, to, length := f["from"], f["to"], f["for"]
	var fromDate, toDate bool
	if from.Given() {
		b.Start, fromDate = h.when(from)
	}
	switch {
	case to.Given() && length.Given():
		to.Fail("both to and for are given: keep one")
	case to.Given():
		if b.End, toDate = h.when(to); from.Given() && fromDate != toDate {
			to.Fail("of from and to, one is a date and the other is not: write both alike, or give the length with for")
		} else if b.End <= b.Start {
			to.Check(errors.New("is not after from"))
		}
	case length.Given():
		d, err := quantity.Duration(length.Text(), time.Second)
		if err == nil && d == 0 {
			err = errors.New("is no time at all: write a length like 4h")
		}
		length.Check(err)
		b.End = b.Start.Add(d)
	}
	if !from.Given() && (length.Given() || b.repeat != "") {
		from.Fail("from is missing: add it, as in from: 2024-03-04T08:00")
	} else if b.repeat != "" && b.End == models.Never {
		f["repeat"].Fail("what repeats needs an end: add to or for")
	}
	if from.Err() != nil {
		return nil
	}
	times := h.occurrences(b, until)
	if h.times += len(times); h.times > mostTimes {
		from.Fail("%w", errTooManyTimes)
	}
	return times
}

// when reads a date, or a time on the trace's own clock.
func (h *history) when(v yamlfile.Value) (t models.Time, isDate bool) {
	if d, err := quantity.Duration(v.Text(), time.Second); err == nil {
		return models.Time(d), false
	}
	n, err := h.dates.Parse(v.Text())
	if errors.Is(err, dates.ErrNotDate) || errors.Is(err, dates.ErrAmbiguous) {
		err = errors.New("is not a time: write a date like 2024-03-04T08:00, or a time on the trace's clock like 36h")
	}
	v.Check(err)
	return models.Time(n), true
}

// listed reads a host list, a list of them, or "all". Unlike in an export, an unknown node is a slip.
func (h *history) listed(v yamlfile.Value) []int {
	var lists []string
	if v.IsList() {
		for _, item := range v.List() {
			lists = append(lists, item.Text())
		}
	} else {
		lists = append(lists, v.Text())
	}
	nodes := h.nodes(h.reservedNames(pair{v.Key(), strings.Join(lists, ","), v.Where()}))
	switch {
	case h.err != nil:
		v.Fail("%s", strings.TrimPrefix(h.err.Error(), v.Where()+": "))
	case len(h.unknown) > 0:
		v.Fail("the cluster lacks %s: correct the names", someNodes(slices.Collect(maps.Keys(h.unknown))))
	case len(nodes) == 0:
		v.Fail(`nodes is missing: add it, as in nodes: "n[01-04]" or nodes: all`)
	}
	return nodes
}

func oneOf(v yamlfile.Value, choices ...string) string {
	found := spelling(v.Text(), choices)
	if found == "" && v.Given() {
		v.Fail("%w", suggest.Unknown(v.Key(), v.Text(), choices))
	}
	return found
}
