package show

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/experiments/slurmconf"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

// SiteInfo is what inspect --json gives for a Slurm site. A setting that is not set is nil.
type SiteInfo struct {
	ClusterInfo
	SystemCPUs          float64                  `json:"system_cpus"`
	GPUNodes            int                      `json:"gpu_nodes"`
	InNoPartition       int                      `json:"nodes_in_no_partition"`
	NodeStates          map[string]int           `json:"node_states"`
	Partitions          map[string]SitePartition `json:"partitions"`
	DefaultPartition    *string                  `json:"default_partition"`
	SchedulerType       *string                  `json:"scheduler_type"`
	SchedulerParameters *string                  `json:"scheduler_parameters"`
	SelectType          *string                  `json:"select_type"`
	PriorityType        *string                  `json:"priority_type"`
	PriorityWeights     map[string]string        `json:"priority_weights"`
	PreemptType         *string                  `json:"preempt_type"`
	TopologyPlugin      *string                  `json:"topology_plugin"`
	Topology            *slurmconf.Topology      `json:"topology,omitempty"`
	Accounts            int                      `json:"accounts"`
	Users               int                      `json:"users"`
	QOS                 int                      `json:"qos"`
	Files               []SiteFile               `json:"files"`
	NotModelled         []slurmconf.Unmodelled   `json:"not_modelled"`
	Notes               []string                 `json:"notes"`
}

// SitePartition describes a partition of a Slurm site.
type SitePartition struct {
	PartitionInfo
	DefaultTime   *float64 `json:"default_time_s"`
	MarkedDefault bool     `json:"marked_default"`
	State         string   `json:"state"`
}

// SiteFile is one of the files that were read.
type SiteFile struct {
	File   string `json:"file"`
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

// DescribeSite adds up a site. As in Slurm's own totals, what nodes keep for the system is counted.
func DescribeSite(s *slurmconf.Config) SiteInfo {
	c, stated := s.Cluster, &s.Stated
	ifSet := func(value string) *string {
		if value == "" {
			return nil
		}
		return &value
	}
	info := SiteInfo{
		ClusterInfo: Describe(c), SystemCPUs: stated.System.CPUs.Float(), NodeStates: stated.NodeStates, Partitions: map[string]SitePartition{},
		DefaultPartition: ifSet(stated.DefaultPartition), SchedulerType: ifSet(stated.SchedulerType), SchedulerParameters: ifSet(stated.SchedulerParameters),
		SelectType: ifSet(stated.SelectType), PriorityType: ifSet(stated.PriorityType), PriorityWeights: stated.PriorityWeights,
		PreemptType: ifSet(stated.PreemptType), TopologyPlugin: ifSet(stated.TopologyPlugin), Topology: stated.Topology, QOS: len(c.Site.QOS),
		NotModelled: append([]slurmconf.Unmodelled{}, s.NotModelled...), Notes: append([]string{}, s.Notes...),
	}
	info.CPUs += info.SystemCPUs
	info.Memory += int64(stated.System.Memory)
	used, users := map[int]bool{}, map[string]bool{}
	for _, p := range c.Partitions {
		info.Partitions[p.Name] = SitePartition{info.ClusterInfo.Partitions[p.Name], secondsIfSet(p.DefaultTime), p.Name == stated.DefaultPartition, state(&p)}
		for _, node := range p.Nodes {
			used[node] = true
		}
	}
	for i := range c.Nodes {
		info.GPUNodes += min(1, len(c.Nodes[i].GPUs))
	}
	for _, a := range c.Site.Associations {
		if a.User != "" {
			users[a.User] = true
		} else {
			info.Accounts++
		}
	}
	info.InNoPartition, info.Users = len(c.Nodes)-len(used), len(users)
	for _, f := range s.Files {
		info.Files = append(info.Files, SiteFile{filepath.Base(f.Path), f.Path, f.SHA256})
	}
	return info
}

func state(p *models.Partition) string {
	switch {
	case p.Down && p.Closed:
		return "INACTIVE"
	case p.Down:
		return "DOWN"
	case p.Closed:
		return "DRAIN"
	}
	return "UP"
}

// Site returns the description of a Slurm site.
func Site(s *slurmconf.Config) string {
	var p page
	c, stated, info := s.Cluster, &s.Stated, DescribeSite(s)
	p.cluster(c, func(partition *models.Partition) string { return rules(c, partition) })
	if stated.System != (models.Resources{}) {
		p.field("System", "%s more are kept from jobs", stated.System)
	}
	if info.InNoPartition > 0 && len(c.Partitions) > 0 {
		p.field("Unused", "%s in no partition", quantity.Plural(info.InNoPartition, "node"))
	}
	p.field("Selection", "%s", cmp.Or(strings.Join(stated.Selection, " "), "Slurm's defaults"))
	groups := map[string][]string{}
	for _, setting := range c.Site.Settings {
		label := "Scheduler"
		if strings.HasPrefix(setting.Name, "Priority") || strings.HasPrefix(setting.Name, "FairShare") {
			label = "Priority"
		} else if strings.HasPrefix(setting.Name, "Preempt") {
			label = "Preemption"
		}
		groups[label] = append(groups[label], strings.TrimSuffix(setting.Name+"="+setting.Value, "="))
	}
	for _, label := range []string{"Scheduler", "Priority", "Preemption"} {
		p.field(label, "%s", cmp.Or(strings.Join(groups[label], " "), "Slurm's defaults"))
	}
	if t := stated.Topology; t != nil {
		p.field("Switches", "%d, of which %d with nodes", t.Switches, t.Leaves)
	}
	if info.Accounts+info.QOS > 0 {
		p.field("Accounting", "%s, %s, %d QOS", quantity.Plural(info.Accounts, "account"), quantity.Plural(info.Users, "user"), info.QOS)
	}
	for i := range c.Site.QOS {
		p.field("QOS", "%s", qos(&c.Site.QOS[i]))
	}
	for _, f := range s.Files {
		p.field("Read", "%s", f.Path)
	}
	p.figures(c)
	var gaps []string
	for _, u := range s.NotModelled {
		gaps = append(gaps, u.String())
	}
	p.list("Not modelled", gaps)
	p.list("Notes", s.Notes)
	return p.String()
}

// rules lists what a partition sets.
func rules(c *models.Cluster, p *models.Partition) string {
	parts := []string{""}
	add := func(set bool, format string, args ...any) {
		if set {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	gpus := c.ResourcesOf(p.Nodes).GPUs
	add(gpus > 0, "%s", gpus)
	add(p.Name == c.Partitions[0].Name, "the default")
	add(state(p) != "UP", "%s", state(p))
	add(p.MaxTime == 0, "no time limit")
	add(p.MaxTime > 0, "MaxTime=%s", slurmTime(p.MaxTime))
	add(p.DefaultTime > 0, "DefaultTime=%s", slurmTime(p.DefaultTime))
	add(p.MinNodes > 1, "MinNodes=%d", p.MinNodes)
	add(p.MaxNodes > 0, "MaxNodes=%d", p.MaxNodes)
	add(p.Tier != 1, "PriorityTier=%d", p.Tier)
	add(p.JobFactor != 1, "PriorityJobFactor=%d", p.JobFactor)
	add(p.QOS != "", "QOS=%s", p.QOS)
	add(p.LeastLoaded, "least loaded first")
	add(p.PreemptMode != models.PreemptInherit, "PreemptMode=%s", []string{"", "OFF", "REQUEUE", "CANCEL", "SUSPEND"}[p.PreemptMode])
	var weights []string
	for _, of := range slices.Sorted(maps.Keys(p.Billing)) {
		if weight := p.Billing[of]; of == models.TRESMemory {
			weights = append(weights, fmt.Sprintf("%.6g a GiB", weight*1024))
		} else if weight != 0 {
			weights = append(weights, fmt.Sprintf("%.6g a %s", weight, of))
		}
	}
	add(p.Billing != nil, "bills %s", cmp.Or(strings.Join(weights, ", "), "nothing"))
	return strings.Join(parts, "; ")
}

// qos gives a QOS's priority, preemption and limits.
func qos(q *models.QOS) string {
	parts := []string{fmt.Sprintf("%s: Priority=%d", q.Name, q.Priority)}
	if len(q.Preempts) > 0 {
		parts = append(parts, "preempts "+strings.Join(q.Preempts, ", "))
	}
	for _, limit := range q.Limits {
		scope := map[models.Scope]string{
			models.PerGroup: "in all", models.PerAccount: "an account", models.PerUser: "a user",
			models.PerJob: "a job", models.PerNode: "a node", models.AtLeast: "or more a job",
		}[limit.Scope]
		unit := map[models.TRES]string{models.TRESMemory: "M", models.WallMinutes: " min"}[limit.Of]
		parts = append(parts, fmt.Sprintf("%s=%d%s %s", limit.Of, limit.Amount, unit, scope))
	}
	return strings.Join(parts, "; ")
}

func slurmTime(d time.Duration) string {
	clock := fmt.Sprintf("%02d:%02d:00", d%quantity.Day/time.Hour, d%time.Hour/time.Minute)
	if d < quantity.Day {
		return clock
	}
	return fmt.Sprintf("%d-%s", d/quantity.Day, clock)
}
