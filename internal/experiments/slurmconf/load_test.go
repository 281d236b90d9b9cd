package slurmconf

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/models"
)

// write saves text as slurm.conf, and any "-- NAME --" sections in it beside that.
func write(t testing.TB, text string) string {
	dir, archive := t.TempDir(), txtar.Parse([]byte(text))
	for _, f := range append(archive.Files, txtar.File{Name: "slurm.conf", Data: archive.Comment}) {
		path := filepath.Join(dir, f.Name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, f.Data, 0o644))
	}
	return filepath.Join(dir, "slurm.conf")
}

func load(t *testing.T, path string, set ...string) *Config {
	t.Helper()
	c, err := Load(path, Options{Set: set})
	require.NoError(t, err)
	return c
}

func text(t testing.TB, path string) string {
	data, err := os.ReadFile(filepath.Join("testdata", path))
	require.NoError(t, err)
	return string(data)
}

func names(c *models.Cluster, nodes []int) string {
	var all []string
	for _, i := range nodes {
		all = append(all, c.Nodes[i].Name)
	}
	return strings.Join(all, " ")
}

func members(c *Config) map[string]string {
	all := map[string]string{}
	for _, p := range c.Cluster.Partitions {
		all[p.Name] = names(c.Cluster, p.Nodes)
	}
	return all
}

func settings(c *Config) map[string]string {
	all := map[string]string{}
	for _, s := range c.Cluster.Site.Settings {
		all[s.Name] = s.Value
	}
	return all
}

func gaps(c *Config) (all []string) {
	for _, u := range c.NotModelled {
		all = append(all, u.Name)
	}
	return all
}

func notes(c *Config) string { return strings.Join(c.Notes, "\n") }

func TestSyntax(t *testing.T) {
	c := load(t, write(t, `clustername = Big   # a comment
PartitionName=DEFAULT MaxTime=10:00 Nodes=fast
partitionname=short
PartitionName=long MaxTime=1-2 Default=yes Nodes=\
ALL
PartitionName=odd Nodes= MaxTime=1:00:01 Priority=7 State=inactive
NodeSet=fast Feature=c#1 Nodes=a1
include %c/nodes.conf
Include /nowhere/etc/more/*.conf
NodeSet=fast Feature=c\#1 Nodes=a1
DownNodes=a2 State=DRAIN Reason="bad fan"
-- big/nodes.conf --
NodeName=DEFAULT Procs=4 \  # still continued
    RealMemory=1000
NodeName=a[1-2]
Include deeper.conf
-- big/deeper.conf --
NodeName=b9 Feature="x,c\#1"
-- more/1.conf --
NodeName=DEFAULT CPUs=8
NodeName=b10 State=FUTURE
`))
	assert.Equal(t, map[string]string{"short": "a1 b9", "long": "a1 a2 b9 b10", "odd": ""}, members(c))
	p := c.Cluster.Partitions
	assert.Equal(t, "long", p[0].Name)
	assert.Equal(t, []time.Duration{26 * time.Hour, 10 * time.Minute}, []time.Duration{p[0].MaxTime, p[1].MaxTime})
	assert.Equal(t, models.PartitionRules{MaxTime: 61 * time.Minute, Tier: 7, JobFactor: 7, Down: true, Closed: true}, p[2].PartitionRules)
	assert.Equal(t, models.Resources{CPUs: 20 * models.CPU, Memory: 4000 * models.MiB}, c.Cluster.Resources())
	assert.Equal(t, []models.Outage{{To: models.Never, Nodes: []int{1, 3}}}, c.Cluster.Outages)
	assert.Len(t, c.Files, 4)
	assert.Empty(t, c.NotModelled)
}

// The counts are those that Slurm 22.05.8 shows, except for the last two.
func TestCPUCounts(t *testing.T) {
	for line, want := range map[string]models.CPUs{
		"Sockets=2 CoresPerSocket=4 ThreadsPerCore=2": 16, "CPUs=8 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2": 8,
		"CPUs=16 ThreadsPerCore=2": 16, "CPUs=10 Sockets=2 CoresPerSocket=4": 8, "CPUs=8 Sockets=2": 2, "CPUs=10 ThreadsPerCore=4": 4,
		"Boards=2 Sockets=4 CoresPerSocket=2": 8, "Boards=2 SocketsPerBoard=2 CoresPerSocket=3 CoreSpecCount=2": 10,
		"CPUs=8 CoresPerSocket=8 ThreadsPerCore=2": 8, "CoresPerSocket=8 ThreadsPerCore=2 CpuSpecList=0-2": 12, "": 1,
	} {
		assert.Equal(t, want*models.CPU, load(t, write(t, "NodeName=n "+line)).Cluster.Nodes[0].CPUs, line)
	}
}

func TestGres(t *testing.T) {
	for gres, want := range map[string]string{
		"gpu": "1 (untyped) 250", "gpu:4(S:0,2)": "4 (untyped) 250", "gpu:2080ti": "1 2080ti 250", "gpu:2080:2": "2 2080 250", "gpu:0": "",
		"gpu:A100:2(S:0),gpu:a100:2(S:1)": "4 A100 400", "gpu:rtx_a1000:1,mps:100,shard:t4:8,tmp:1T": "1 rtx_a1000 250",
		"gpu:v100-sxm2:no_consume:1K": "1024 v100-sxm2 300", "gpu:h100_pcie:1,gpu:a100_1g.5gb:7": "1 h100_pcie 250 7 a100_1g.5gb 250",
	} {
		var got []string
		for _, g := range load(t, write(t, "NodeName=n Gres="+gres)).Cluster.Nodes[0].GPUs {
			got = append(got, fmt.Sprint(g.Count, " ", g.Type.Name, " ", g.Type.PowerLimit))
		}
		assert.Equal(t, want, strings.Join(got, " "), gres)
	}
}

func TestDefaultsGoByVersion(t *testing.T) {
	path := write(t, "NodeName=n CPUs=4\nPriorityWeightAge=10")
	old := load(t, path)
	assert.True(t, old.Cluster.IgnoreMemory)
	assert.Equal(t, map[string]string{"PriorityWeightAge": "10", "PriorityType": "priority/multifactor"}, settings(old))
	assert.Contains(t, notes(old), "select/linear")
	recent, err := Load(path, Options{Version: "24.11.3", Set: []string{"version=23.02"}})
	require.NoError(t, err)
	assert.False(t, recent.Cluster.IgnoreMemory)
	assert.Equal(t, map[string]string{"PriorityWeightAge": "10", "version": "24.11"}, settings(recent))
	assert.Contains(t, notes(recent), "WARNING: RealMemory")
	assert.Contains(t, notes(load(t, path, "version=22.05")), "weights have no effect")
}

func TestWhatIsNotModelledIsListedOnce(t *testing.T) {
	c := load(t, write(t, `SelectType=select/cons_tres
SelectTypeParameters=CR_Core,CR_Pack_Nodes,CR_LLN
MaxJobCount=500 SuspendTime=-1 PreemptMode=SUSPEND,GANG SlurmUser=slurm PriorityWieghtAge=5
NodeName=a Gres=gpu:1,mps:100
NodeName=b Gres=mps:100 RealMemroy=5
PartitionName=p Nodes=a AllowGroups=ALL OverSubscribe=FORCE:2 TRESBillingWeights=license/x=2
-- gres.conf --
NodeName=a Name=gpu Type=t4 File=/dev/nvidia[0-1] Cores=0
`))
	assert.ElementsMatch(t, []string{"MaxJobCount", "PreemptMode GANG", "PriorityWieghtAge", "Gres mps", "Node RealMemroy",
		"SelectTypeParameters CR_Pack_Nodes", "Partition OverSubscribe FORCE", "TRESBillingWeights license/x", "GPU Cores"}, gaps(c))
	all := fmt.Sprint(c.NotModelled)
	assert.Contains(t, all, `did you mean "PriorityWeightAge"`)
	assert.Regexp(t, `Gres=mps:100 \(\S+:4 and 1 more\)`, all)
	assert.True(t, c.Cluster.Partitions[0].LeastLoaded)
	assert.Contains(t, notes(c), "another number of GPUs")
	assert.Contains(t, notes(c), "stay untyped")
}

func TestAHiddenPartitionIsNotTakenAsTheDefault(t *testing.T) {
	const admin = "NodeName=n\nPartitionName=off Nodes=n State=DOWN\nPartitionName=admin Nodes=n Hidden=YES\n"
	assert.Equal(t, "admin", load(t, write(t, admin)).Cluster.Partitions[0].Name)
	assert.Equal(t, "work", load(t, write(t, admin+"PartitionName=work Nodes=n")).Cluster.Partitions[0].Name)
}

func TestHostListsKeepTheirPadding(t *testing.T) {
	c := load(t, write(t, "NodeName=a[8-10],b[1-2]-[099-100]\nPartitionName=p Nodes=ALL\nPartitionName=q Nodes=b[1-\\\n2]-099"))
	assert.Equal(t, map[string]string{"p": "a8 a9 a10 b1-099 b1-100 b2-099 b2-100", "q": "b1-099 b2-099"}, members(c))
}

func TestBadInput(t *testing.T) {
	const n = "NodeName=n[1-2]\n"
	for conf, want := range map[string]string{
		"Include a\n-- a --\nInclude slurm.conf": "a:1: include loop",
		"Include gone.conf":                      `slurm.conf:1: the included file "gone.conf" is not there`,
		"NodeName=n[1-4000000000]":               "too many names",
		"NodeName=a[1-2000]b[1-2000]c[1-2000]":   "too many names",
		`NodeName="n[1-2] CPUs=4"`:               "misplaced quote",
		"NodeName=n[1-":                          "brackets",
		"ClusterName=x":                          "defines no node",
		n + "NodeName=n2":                        `:2: node "n2" is already defined at`,
		n + "PartitionName=p Nodes=n[1-3]":       `:2: partition p has the undefined node "n3"`,
		n + "PartitionName=p Nodes=n1, n2":       `"n2" is not KEY=VALUE`,
		n + "PartitionName=p MaxTime=2h":         `MaxTime "2h" is not a time`,
		n + "PartitionName=p State=UPP":          `did you mean "UP"`,
		n + "PartitionName=p Default=maybe":      "not YES or NO",
		n + "PartitionName=p\nPartitionName=p":   "already defined",
		n + "PartitonName=p Nodes=n1":            "this one begins with PartitonName=",
		n + "  Gres=gpu:4":                       "end the line above with a backslash",
		n + "SchedulerParameters=bf_window=big":  `:2: slurm parameter bf_window: "big"`,
		n + "PriorityWeightAge=-1":               `:2: slurm parameter PriorityWeightAge: "-1"`,
		n + "PriorityFlags=FAIR_TRE":             `did you mean "FAIR_TREE"`,
		n + "DownNodes=m1":                       `undefined node "m1"`,
		n + "SelectType=select/cons_tress":       `did you mean "cons_tres"`,
		n + "SelectTypeParameters=CR_Core_Memry": `did you mean "CR_Core_Memory"`,
		n + "DefMemPerCPU=-5":                    "negative",
		"NodeName=n CPUs=eight":                  `CPUs "eight" is not a whole number`,
		"NodeName=n RealMemory=256.001":          "not whole megabytes",
		"NodeName=n RealMemory=256.000":          "not whole megabytes",
		"NodeName=n Gres=gpu:-1":                 "GPU count",
		"NodeName=n Gres=gpu:a100:":              "write it like gpu:a100:4",
		`NodeName=n Feature="a`:                  "no closing quote",
		"NodeName=n CPUs=2 CoreSpecCount=2":      "leaves no CPU",
		"NodeName=n Name=gpu File=/dev/nvidia0":  "belongs in gres.conf",

		n + "TopologyPlugin=topology/tree\n-- topology.conf --\nSwitchName=a Switches=b":                          `undefined switch "b"`,
		n + "TopologyPlugin=topology/tree\n-- topology.conf --\nSwitchName=a Switches=b\nSwitchName=b Switches=a": "below itself",
		n + "-- sacctmgr-dump.cfg --\n# nothing":                                                                  "dump.cfg: it is empty",
		n + "-- sacctmgr-qos.txt --\nName|Priority":                                                               "lists no QOS",
		n + "-- sacctmgr-dump.cfg --\nParent - 'x'":                                                               `dump.cfg:1: the parent "x" is undefined`,
		n + "-- sacctmgr-dump.cfg --\nAccount - 'x':Description='cut":                                             "no closing quote",
		n + "-- sacctmgr-dump.cfg --\nAccount - 'x':GrpTRES=gpu=4":                                                `unknown TRES "gpu"`,
		n + "-- sacctmgr-qos.txt --\nName|MaxWall\nnormal|":                                                       "no column Priority: write the file with: sacctmgr -P show qos",
		n + "-- sacctmgr-qos.txt --\n Name Priority  GrpTRES\n----- -------- --------\n high        1 cpu=100+":   "cut off",
		"NodeName=n Arch=x86_64\n   CPUAlloc=0 CPUTot=8":                                                          "cut off",
	} {
		_, err := Load(write(t, conf), Options{})
		assert.ErrorContains(t, err, want, conf)
	}
}

func TestIncludesThatDoubleEndQuickly(t *testing.T) {
	conf := "Include 0\n"
	for i := range 40 {
		conf += fmt.Sprintf("-- %d --\nInclude %d\nInclude %[2]d\n", i, i+1)
	}
	_, err := Load(write(t, conf+"-- 40 --\n"), Options{})
	assert.ErrorContains(t, err, "included over")
}

func TestIs(t *testing.T) {
	dir := filepath.Dir(write(t, "-- jobs.csv --\nsubmit,duration,gpus\n-- site --\nnodename = n1\n-- empty/x --\n"))
	for name, want := range map[string]bool{".": true, "site": true, "jobs.csv": false, "empty": false, "gone.conf": false} {
		assert.Equal(t, want, Is(filepath.Join(dir, name)), name)
	}
	assert.True(t, Is("testdata/scontrol"))
	assert.False(t, Is("testdata/history/event.txt"))
}
