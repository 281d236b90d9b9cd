package slurmconf

import (
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

const eventsCommand = "sacctmgr -P show event Start=DATE format=Cluster,NodeName,TimeStart,TimeEnd,State,Reason"

// ReadEvents adds the node events of "sacctmgr show event" to the cluster's outages.
// They kill nothing, since the run times in a log already hold the failures.
func ReadEvents(path string, cluster *models.Cluster, zone *time.Location) (File, []string, error) {
	h := newHistory(cluster, zone)
	var outages []models.Outage
	during, asleep := map[[2]models.Time]int{}, 0
	rows := h.listing(path, h.read(path), eventsCommand, "NodeName", "TimeStart Start", "TimeEnd End")
	if len(rows) > 0 && rows[0].get("State", "StateRaw", "Reason").where == "" && rows[0].get("Name").where != "" {
		h.failf(path, "it lists reservations, not events: write the file with: %s", eventsCommand)
	}
	for _, row := range h.ownRows(rows) {
		name := h.whole(row.get("NodeName"), eventsCommand)
		from, to := h.period(row.get("TimeStart", "Start"), row.get("TimeEnd", "End"))
		if name == "" || to <= from { // without a node, it is a change in the cluster's size
			continue
		} else if poweredDown(row) {
			asleep++
			continue
		}
		for _, node := range h.nodes(h.hosts(row.get("NodeName"))) {
			i, seen := during[[2]models.Time{from, to}]
			if !seen {
				i, outages = len(outages), append(outages, models.Outage{From: from, To: to})
				during[[2]models.Time{from, to}] = i
			}
			outages[i].Nodes = append(outages[i].Nodes, node)
		}
	}
	for i := range outages {
		slices.Sort(outages[i].Nodes)
		outages[i].Nodes = slices.Compact(outages[i].Nodes)
	}
	if h.noteUnknown(path); asleep > 0 {
		h.notef("Not taken as outages, since Slurm wakes such nodes for jobs: %s of power saving in %s.", quantity.Plural(asleep, "event"), path)
	}
	if len(outages) == 0 {
		h.notef("%s has no outage of the cluster's nodes. Without Start=, sacctmgr lists only the last day's.", path)
	}
	if h.err == nil {
		cluster.Outages = append(cluster.Outages, outages...)
	}
	return h.outcome()
}

func poweredDown(row record) bool {
	state := strings.ToUpper(row.value("State"))
	return among(row.value("Reason"), "Powered down") || among(state, "IDLE~", "POW_DN", "POWERED_DOWN", "IDLE+POWERED_DOWN", "IDLE+CLOUD+POWERED_DOWN")
}
