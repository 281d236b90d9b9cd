package slurmconf

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/dates"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

// history reads what happened to a cluster's nodes, and when.
type history struct {
	report
	cluster *models.Cluster
	dates   dates.Parser
	index   map[string]int
	unknown map[string]bool
	// times counts a calendar's entries, with their repeats.
	times int
}

func newHistory(cluster *models.Cluster, zone *time.Location) *history {
	if zone == nil {
		zone = time.UTC
	}
	h := &history{cluster: cluster, dates: dates.Parser{Zone: zone}, index: map[string]int{}, unknown: map[string]bool{}}
	for i := range cluster.Nodes {
		h.index[cluster.Nodes[i].Name] = i
	}
	return h
}

// nodes returns the numbers of those names that the cluster has.
func (h *history) nodes(names []string) []int {
	var nodes []int
	for _, name := range names {
		if i, known := h.index[name]; known {
			nodes = append(nodes, i)
		} else {
			h.unknown[name] = true
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

func (h *history) noteUnknown(path string) {
	if len(h.unknown) > 0 {
		h.notef("%s names %s that the cluster lacks, and these are left out.", path, someNodes(slices.Collect(maps.Keys(h.unknown))))
	}
}

// period reads a start and an end, as dates or as the Unix times of SLURM_TIME_FORMAT=%s.
func (h *history) period(start, end pair) (from, to models.Time) {
	from, to = h.moment(start), models.Never
	if end.value != "" && !among(end.value, "Unknown", "None", "Unlimited") {
		to = models.Time(h.dates.NotBefore(int64(h.moment(end)), int64(from)))
	}
	// When clocks go back, an end can read up to an hour before its start.
	if to.Add(time.Hour) < from {
		h.check(end, errors.New("is before the start: check the order of the columns"))
	}
	return from, to
}

func (h *history) moment(p pair) models.Time {
	t, err := h.dates.Parse(p.value)
	if errors.Is(err, dates.ErrNotDate) && len(p.value) >= len("100000000") && strings.Trim(p.value, "0123456789") == "" {
		t, err = quantity.Scaled(p.value, int64(time.Second))
	} else if errors.Is(err, dates.ErrAmbiguous) {
		err = errors.New("could be day/month or month/day: use the file as Slurm wrote it, with dates like 2024-03-04T09:30:00")
	}
	h.check(p, err)
	return models.Time(t)
}

// ownRows drops the rows of other clusters, whose nodes may have the same names. Any row may show the order of day and month.
func (h *history) ownRows(rows []record) []record {
	for _, r := range rows {
		if start := r.value("TimeStart", "Start"); !strings.Contains(start, "/") || h.dates.Learn(start) || h.dates.Learn(r.value("TimeEnd", "End")) {
			break
		}
	}
	if !slices.ContainsFunc(rows, func(r record) bool { return r.value("Cluster") != rows[0].value("Cluster") }) {
		return rows
	}
	ours := slices.DeleteFunc(slices.Clone(rows), func(r record) bool {
		name, cut := strings.CutSuffix(strings.ToLower(r.value("Cluster")), "+")
		return !among(name, h.cluster.Name) && (!cut || !strings.HasPrefix(strings.ToLower(h.cluster.Name), name))
	})
	if len(ours) == 0 {
		h.failf(rows[0][0].where, "the file holds several clusters, and none is called %s: export one, with Clusters=NAME", h.cluster.Name)
	}
	h.notef("Left out, as they are of other clusters than %s: %s.", h.cluster.Name, quantity.Plural(len(rows)-len(ours), "row"))
	return ours
}
