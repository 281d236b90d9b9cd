package slurmconf

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/models"
)

const lab = "testdata/lab"

func TestScontrolAgreesWithTheFile(t *testing.T) {
	want := load(t, lab)
	for i := range want.Cluster.Partitions { // scontrol shows the cluster's mode where a partition has none
		if p := &want.Cluster.Partitions[i]; p.PreemptMode == models.PreemptInherit {
			p.PreemptMode = models.PreemptRequeue
		}
	}
	config, nodes, rest := text(t, "scontrol/config.txt"), text(t, "scontrol/node.txt"), text(t, "scontrol/partition.txt")+text(t, "scontrol/topology.txt")
	oneLine := regexp.MustCompile(`\n +`)
	const cgroup = "\nCgroup Support Configuration:\nConstrainCores = yes\n"
	for _, path := range []string{
		"testdata/scontrol", "testdata/scontrol/node.txt", write(t, config+cgroup+nodes+rest),
		write(t, "Our Configuration\n"+strings.ReplaceAll(strings.SplitN(config, "\n", 2)[1]+nodes+rest, " ", "\u00a0")),
		write(t, "$ scontrol -o show ...\n"+oneLine.ReplaceAllString(rest+nodes, " ")+config),
	} {
		got := load(t, path)
		assert.Equal(t, want.Cluster.Nodes, got.Cluster.Nodes)
		assert.Equal(t, want.Cluster.Partitions, got.Cluster.Partitions)
		assert.Equal(t, want.Cluster.Site.Switches, got.Cluster.Site.Switches)
		assert.Equal(t, want.shapes, got.shapes)
		assert.Equal(t, []string{"SchedulerParameters bf_continue", "Licenses", "Partition AllowAccounts"}, gaps(got))
		assert.Subset(t, settings(got), map[string]string{"version": "22.05", "KillWait": "30", "OverTimeLimit": "3", "PriorityCalcPeriod": "2",
			"PriorityFavorSmall": "NO", "PriorityWeightFairshare": "10000", "bf_window": "4320", "bf_continue": ""})
		assert.NotContains(t, settings(got), "Epilog")
	}
	assert.Equal(t, "c02 c1 c3 c9 c10", members(want)["cpu"], "Slurm's own order")
	assert.Equal(t, map[models.TRES]float64{"cpu": 1, "mem": 0.25 / 1024, "gres/gpu": 10, "gres/gpu:a100": 100}, want.Cluster.Partitions[0].Billing)
	assert.Equal(t, models.Resources{CPUs: 2 * models.CPU, Memory: 4000 * models.MiB}, want.Stated.System)
}

func TestNodesAloneGiveThePartitions(t *testing.T) {
	c := load(t, write(t, strings.Replace(text(t, "scontrol/node.txt"), "State=IDLE", "State=IDLE+DRAIN", 1)))
	assert.Equal(t, map[string]string{"cpu": "c02 c1 c3 c9 c10", "gpu": "g2 z9 z10", "whole": "z9 z10"}, members(c))
	assert.Empty(t, c.Cluster.Outages)
	assert.Contains(t, notes(c), "--set 'DownNodes=c02'")
	assert.Contains(t, notes(c), "limits, defaults and tiers are unknown")
}

func limit(scope models.Scope, of models.TRES, amount int64) models.Limit {
	return models.Limit{Scope: scope, Of: of, Amount: amount}
}

func association(t *testing.T, site *models.Site, m member) models.Association {
	tree := newTree(site)
	require.True(t, tree.has(m), m)
	return *tree.at(m, "")
}

func TestAccountsAndQOS(t *testing.T) {
	c := load(t, lab)
	site := c.Cluster.Site
	assert.Len(t, site.Associations, 10)
	assert.Equal(t, []models.Limit{limit(models.PerGroup, "cpu", 9000), limit(models.PerUser, "jobs", 500)}, site.Associations[0].Limits)
	assert.Equal(t, models.Association{Account: "science", Parent: "root", Shares: 60, Priority: 4, DefaultQOS: "low", Limits: []models.Limit{
		limit(models.PerGroup, "gres/gpu", 12), limit(models.PerGroup, "mem", 1<<20), limit(models.PerGroup, "jobs", 50),
		limit(models.PerGroup, "submit", 70), limit(models.PerJob, "wall", 2880),
	}}, association(t, site, member{account: "science"}))
	assert.Equal(t, models.ParentShares, association(t, site, member{"science", "bob", "gpu"}).Shares)
	assert.Equal(t, member{"a-very-long-account-name-indeed", "alice", ""}, member{site.Associations[9].Account, site.Associations[9].User, ""}, "not her default")
	assert.Equal(t, models.QOS{Name: "low", Priority: 1, PreemptMode: models.PreemptCancel, GraceTime: 2 * time.Minute,
		ExemptTime: 10 * time.Minute, UsageFactor: 0.5, NoReserve: true}, site.QOS[1])
	assert.Equal(t, models.QOS{Name: "high", Priority: 100, Preempts: []string{"low", "normal"}, UsageFactor: 1,
		DenyOnLimit: true, OverPartQOS: true, PartitionTimeLimit: true, Limits: []models.Limit{
			limit(models.PerGroup, "cpu", 100), limit(models.PerGroup, "gres/gpu", 8), limit(models.PerGroup, "mem", 500<<10),
			limit(models.PerGroup, "jobs", 10), limit(models.PerGroup, "submit", 20),
			limit(models.PerJob, "gres/gpu:a100", 4), limit(models.PerJob, "node", 2), limit(models.PerNode, "cpu", 8), limit(models.PerJob, "wall", 2160),
			limit(models.PerUser, "billing", 50), limit(models.PerUser, "mem", 1500), limit(models.PerUser, "jobs", 3), limit(models.PerUser, "submit", 6),
			limit(models.PerAccount, "cpu", 64), limit(models.PerAccount, "jobs", 5), limit(models.PerAccount, "submit", 9), limit(models.AtLeast, "gres/gpu", 1),
		}}, site.QOS[2])
	assert.Subset(t, gaps(c), []string{"Association GrpTRESRunMins", "Association GrpWall", "QOS GrpTRESMins", "QOS GrpWall", "QOS flag NoDecay"})

	untracked := load(t, lab, "AccountingStorageTRES=gres/gpu", "AccountingStorageEnforce=qos")
	assert.Len(t, untracked.Cluster.Site.QOS[2].Limits, len(site.QOS[2].Limits)-1)
	assert.Contains(t, notes(untracked), "Limits on gres/gpu:a100 are dropped")
	assert.Contains(t, notes(untracked), "limits of accounts and QOS have no effect")
}

func TestColonsInADump(t *testing.T) {
	c := load(t, write(t, `NodeName=n
AccountingStorageTRES=gres/gpu:a100
-- sacctmgr-dump.cfg --
Account - Lab:Description='Bob's: a=b':GrpTRES=gres/gpu:a100=4,cpu=2:MaxWallDurationPerJob=1:30:00:Fairshare=5
`))
	assert.Equal(t, models.Association{Account: "lab", Parent: "root", Shares: 5, Limits: []models.Limit{
		limit(models.PerGroup, "gres/gpu:a100", 4), limit(models.PerGroup, "cpu", 2), limit(models.PerJob, "wall", 90),
	}}, c.Cluster.Site.Associations[1])
}

func TestOverrides(t *testing.T) {
	c := load(t, lab, "BF_window=60,defer", "bf_continue=", "PriorityWeightAge=5", "OverTimeLimit=",
		"PartitionName=cpu MaxTime=2-0 Default=YES Nodes-=c1 PriorityTier=2", "PartitionName=new Nodes=c1",
		"NodeName=z[11-12]", "NodeName=h1 Like=z9 Gres=gpu:h100:8 CPUs=64", "PartitionName=none Nodes=+h1", "NodeName=g2 RealMemory=1G",
		"RemoveNodes=c3", "DownNodes=z12", "QOS=normal MaxTRESPU=gres/gpu=16", "QOS=high GrpTRES=cpu=-1 Flags-=DenyOnLimit Preempt=low",
		"Account=vision Fairshare=10", "User=bob MaxJobs=2", "User=dave Account=speech Fairshare=4")
	assert.Equal(t, "BF_window=60,defer", c.Stated.SchedulerParameters)
	assert.Equal(t, "5", settings(c)["PriorityWeightAge"])
	assert.NotContains(t, settings(c), "OverTimeLimit")
	assert.Equal(t, map[string]string{"cpu": "c02 c9 c10", "gpu": "g2 z9 z10 z11 z12", "whole": "z9 z10 z11 z12", "none": "h1", "new": "c1"}, members(c))
	cluster, site := c.Cluster, c.Cluster.Site
	first := cluster.Partitions[0]
	assert.Equal(t, []any{"cpu", 48 * time.Hour, 2, 7}, []any{first.Name, first.MaxTime, first.Tier, first.JobFactor})
	assert.Equal(t, models.GiB, cluster.Nodes[4].Memory)
	assert.Equal(t, models.Resources{GPUs: 8 * models.GPU, CPUs: 64 * models.CPU, Memory: 64000 * models.MiB}, cluster.Nodes[5].Resources())
	assert.Equal(t, "g2 h1 z9 z10 z11 z12", names(cluster, site.Switches[0].Nodes))
	assert.Equal(t, "z12", names(cluster, cluster.Outages[0].Nodes))
	assert.Equal(t, []models.Limit{limit(models.PerUser, "gres/gpu", 16)}, site.QOS[0].Limits)
	high := site.QOS[2]
	assert.Equal(t, []any{limit(models.PerGroup, "gres/gpu", 8), false, true, []string{"low"}}, []any{high.Limits[0], high.DenyOnLimit, high.OverPartQOS, high.Preempts})
	assert.Equal(t, 10, association(t, site, member{account: "vision"}).Shares)
	assert.Equal(t, []models.Limit{limit(models.PerUser, "jobs", 2)}, association(t, site, member{"science", "bob", "cpu"}).Limits)
	assert.Equal(t, 4, association(t, site, member{"speech", "dave", ""}).Shares)
	assert.Equal(t, "root", association(t, site, member{account: "speech"}).Parent)
	assert.Empty(t, load(t, write(t, "NodeName=n\nDownNodes=n"), "NodeName=n State=IDLE").Cluster.Outages)
	assert.True(t, Overrides("defmempercpu"))
	assert.False(t, Overrides("bf_window"))
}

func TestBadOverrides(t *testing.T) {
	for set, want := range map[string]string{
		"bf_windw=5": `did you mean "bf_window"`, "DefMemPerCUP=5": `did you mean "DefMemPerCPU"`, "MaxTime=5": "begin with PartitionName=",
		"PartitionName=gpu MaxTim=5": `did you mean "MaxTime"`, "PartitionName=gpus MaxTime=5": `did you mean "gpu"`,
		"PartitionName=gpu Nodes=+q1": `undefined node "q1"`, "NodeName=q1 Like=q0": `no node "q0"`, "RemoveNodes=q1": `no node "q1"`,
		"QOS=normal MaxTRESPU=16": "not a list of TRES", "User=alcie Fairshare=2": `did you mean "alice"`, "Account=vision Parent=root": "cannot be moved",
		"version=new": "like 24.11", "bf_window=0": "out of range", "": "empty", "DefMemPerCPU": "write DefMemPerCPU=VALUE",
	} {
		_, err := Load(lab, Options{Set: []string{set}})
		assert.ErrorContains(t, err, want, set)
		assert.ErrorContains(t, err, "--set", set)
	}
}
