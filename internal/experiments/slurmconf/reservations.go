package slurmconf

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/models"
)

const reservationsCommand = "sacctmgr -P show reservation Start=DATE format=Cluster,Name,Start,End,NodeName,Flags,TRES"

const mostTimes = 1_000_000

var errTooManyTimes = errors.New("with their repeats, there are over a million reservations or outages: give fewer, or repeat them less often")

var repeats = []string{"hourly", "daily", "weekday", "weekend", "weekly"}

var reservationGaps = []gap{
	{name: "FLEX", effect: "their jobs may also run outside them; here they may not"},
	{name: "MAGNETIC", effect: "they draw in jobs that do not name them; here they do not"},
	{name: "REPLACE", effect: "their nodes are replaced as they are used; here the nodes are fixed"},
	{name: "REPLACE_DOWN", effect: "their nodes are replaced when they fail; here the nodes are fixed"},
	{name: "PURGE_COMP", effect: "they end with their last job; here they last until their end"},
}

// booking is a reservation as listed, before it repeats.
type booking struct {
	models.Reservation
	repeat string
}

// ReadReservations adds those of "sacctmgr show reservation" or "scontrol show reservation" to the cluster's site.
// One that repeats is listed for each time that begins by until.
func ReadReservations(path string, cluster *models.Cluster, zone *time.Location, until models.Time) (File, []string, error) {
	h := newHistory(cluster, zone)
	text := h.read(path)
	rows := blocks(path, text, "ReservationName", "NodeName", "PartitionName", "SwitchName")
	rows = slices.DeleteFunc(rows, func(r record) bool { return !r[0].is("ReservationName") })
	snapshot := len(rows) > 0 || strings.Contains(text, "No reservations in the system")
	if !snapshot {
		rows = h.ownRows(h.listing(path, text, reservationsCommand, "Name", "TimeStart Start", "TimeEnd End", "NodeName Nodes"))
	}
	bookings := h.bookings(rows, snapshot)
	// sacctmgr has a row for each past time. A series that has none as late as the file's latest start was deleted.
	latest, last := models.Time(0), map[string]models.Time{}
	for _, b := range bookings {
		if last[b.Name] = max(last[b.Name], b.Start); b.Start <= until && !snapshot {
			latest = max(latest, b.Start)
		}
	}
	var all []models.Reservation
	for _, b := range bookings {
		times := h.occurrences(b, until)
		if b.Start < last[b.Name] || len(times) > 1 && times[1].Start < latest {
			times = times[:1]
		}
		if all = append(all, times...); len(all) > mostTimes {
			h.failf(path, "%w", errTooManyTimes)
			break
		} else if len(times) > 1 {
			h.notef("Reservation %s is assumed to go on repeating (%s) on the same nodes.", b.Name, b.repeat)
		}
	}
	if h.noteUnknown(path); snapshot {
		h.notef("scontrol shows no reservation that has ended. For a replay of the past, write %s with: %s", path, reservationsCommand)
	}
	if h.err == nil {
		h.reserve(all)
	}
	return h.outcome()
}

func (h *history) bookings(rows []record, snapshot bool) []booking {
	var bookings []booking
	named := map[string][]string{} // reservations, by what is said of them
	for _, row := range rows {
		if h.err != nil {
			return nil
		}
		b := booking{Reservation: models.Reservation{Name: h.whole(row.get("ReservationName", "Name"), reservationsCommand)}}
		if snapshot && row.get("Flags").where == "" {
			h.failf(row[0].where, "reservation %s has no Flags: the output is cut off, so save \"scontrol show reservation\" again", b.Name)
		}
		b.Start, b.End = h.period(row.get("StartTime", "TimeStart", "Start"), row.get("EndTime", "TimeEnd", "End"))
		flags, list := items(row.get("Flags").with(h.whole(row.get("Flags"), reservationsCommand))), row.get("NodeName", "Nodes")
		if snapshot {
			list = row.get("Nodes")
		}
		names := h.reservedNames(list)
		b.Nodes = h.nodes(names)
		say := func(what string) { named[what] = append(named[what], b.Name) }
		switch {
		case len(names) == 0:
			say("nodes")
		case row.value("CoreIDs") != "" || !snapshot && h.someCores(row, b.Nodes):
			say("cores")
		case flags.get("TIME_FLOAT").where != "":
			say("float")
		case len(b.Nodes) > 0 && b.End > b.Start:
			for _, flag := range flags {
				b.repeat = cmp.Or(spelling(flag.key, repeats), b.repeat)
				say(flag.key)
			}
			bookings = append(bookings, b)
		}
	}
	list := func(what string) string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(named[what]))), ", ")
	}
	for _, g := range []gap{{name: "nodes", effect: "hold no node"}, {name: "cores", effect: "hold only some cores of their nodes"}, {name: "float", effect: "float in time"}} {
		if named[g.name] != nil {
			h.notef("Reservations that %s are left out: %s.", g.effect, list(g.name))
		}
	}
	for _, g := range reservationGaps {
		if named[g.name] != nil {
			h.notef("The flag %s of reservations is not modelled (%s): %s.", g.name, list(g.name), g.effect)
		}
	}
	return bookings
}

func (h *history) reservedNames(list pair) []string {
	if unset(h.whole(list, reservationsCommand)) == "" || among(list.value, "None") {
		return nil
	} else if !among(list.value, "ALL") {
		return h.hosts(list)
	}
	var names []string
	for i := range h.cluster.Nodes {
		names = append(names, h.cluster.Nodes[i].Name)
	}
	h.spend(list, len(names))
	return names
}

// someCores reports whether sacctmgr's row has fewer CPUs than its nodes, which is all that marks a reservation of cores.
// Only Slurm's own count of the nodes' CPUs can tell, so any other cluster's reservations are taken as whole.
func (h *history) someCores(row record, nodes []int) bool {
	cpus := items(row.get("TRES").with(h.whole(row.get("TRES"), reservationsCommand))).get("cpu")
	return cpus.value != "" && h.cluster.Origin == origin && models.CPUs(h.number(cpus))*models.CPU < h.cluster.ResourcesOf(nodes).CPUs
}

// occurrences returns b and its repeats that begin by until, within ten years. They keep their time of day when clocks change.
func (h *history) occurrences(b booking, until models.Time) []models.Reservation {
	times := []models.Reservation{b.Reservation}
	first := time.Unix(0, int64(b.Start)).In(h.dates.Zone)
	until = min(until, b.Start.Add(10*366*24*time.Hour), models.Never-1)
	for n := 1; b.repeat != "" && b.End != models.Never; n++ {
		next := first.AddDate(0, 0, n)
		switch b.repeat {
		case "hourly":
			next = first.Add(time.Duration(n) * time.Hour)
		case "weekly":
			next = first.AddDate(0, 0, 7*n)
		}
		start := b.Start.Add(next.Sub(first))
		if start > until {
			break
		}
		weekend := next.Weekday() == time.Saturday || next.Weekday() == time.Sunday
		if b.repeat == "weekday" && weekend || b.repeat == "weekend" && !weekend {
			continue
		}
		times = append(times, models.Reservation{Name: b.Name, Start: start, End: start.Add(b.End.Sub(b.Start)), Nodes: b.Nodes})
	}
	return times
}

// reserve adds reservations to the site's, which it keeps in the order of their starts.
func (h *history) reserve(more []models.Reservation) {
	if len(more) == 0 {
		return
	} else if h.cluster.Site == nil {
		h.cluster.Site = &models.Site{}
	}
	site := h.cluster.Site
	site.Reservations = append(site.Reservations, more...)
	slices.SortStableFunc(site.Reservations, func(a, b models.Reservation) int { return cmp.Compare(a.Start, b.Start) })
}
