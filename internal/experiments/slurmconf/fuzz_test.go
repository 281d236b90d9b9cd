package slurmconf

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/fuzzing"
	"dryrack.example/dryrack/internal/hostlist"
	"dryrack.example/dryrack/models"
)

const smallSite = `ClusterName=lab GresTypes=gpu TopologyPlugin=topology/tree AccountingStorageTRES=gres/gpu SelectType=select/cons_tres
NodeName=c[1-4] CPUs=8 RealMemory=8000
NodeName=g[1-2] CPUs=8 RealMemory=8000 Gres=gpu:a100:2 Feature=fast
PartitionName=p Nodes=ALL Default=YES
`

// checkSite requires of whatever is not refused that its parts refer to each other soundly.
func checkSite(t *testing.T, path string, set ...string) {
	c, err := Load(path, Options{Set: set})
	if err != nil {
		return
	}
	require.NotEmpty(t, c.Cluster.Nodes)
	for i, n := range c.Cluster.Nodes {
		if n.CPUs <= 0 || n.Memory <= 0 || i > 0 && hostlist.Compare(c.Cluster.Nodes[i-1].Name, n.Name) >= 0 {
			t.Fatalf("node %d is %+v", i, n)
		}
	}
	for _, p := range c.Cluster.Partitions {
		require.True(t, p.MaxTime >= 0 && p.DefaultTime >= 0, "%+v", p.PartitionRules)
		checkNodes(t, c.Cluster, p.Nodes)
	}
	for _, s := range c.Cluster.Site.Switches {
		checkNodes(t, c.Cluster, s.Nodes)
	}
	checkAccounts(t, c.Cluster.Site)
	j := models.Job{Request: models.Request{Resources: models.Resources{GPUs: models.GPU}}}
	c.Shape(&j)
	require.True(t, j.CPUs > 0 && j.Memory >= 0, "%+v", j)
}

func checkNodes(t *testing.T, c *models.Cluster, nodes []int) {
	require.True(t, slices.IsSorted(nodes) && (len(nodes) == 0 || nodes[len(nodes)-1] < len(c.Nodes)), "%v", nodes)
}

func checkAccounts(t *testing.T, site *models.Site) {
	for _, a := range site.Associations {
		require.True(t, (a.Shares >= 0 || a.Shares == models.ParentShares) && a.Usage >= 0, "%+v", a)
		require.False(t, slices.ContainsFunc(a.Limits, func(l models.Limit) bool { return l.Amount < 0 }), "%+v", a)
	}
}

// FuzzSiteFiles puts a text in place of one of a site's files.
func FuzzSiteFiles(f *testing.F) {
	names := []string{"slurm.conf", dumpFile, qosFile, "topology.conf", "gres.conf"}
	for i, name := range names {
		for _, seed := range fuzzing.Seeds(text(f, "lab/"+name)) {
			f.Add(seed, uint8(i))
		}
	}
	f.Add(text(f, "scontrol/partition.txt"), uint8(0))
	f.Add("SLURM_VERSION = 22.05.8\nPriorityCalcPeriod = 00:05:00\nNodeName=n Arch=x\n CPUAlloc=0 CPUTot=2 RealMemory=5 State=DOWN Partitions=p\n", uint8(0))
	f.Add("ClusterName=x\nInclude s*.conf\nInclude %c.conf\n", uint8(0))
	f.Add("NodeName=a[1-3] CpuSpecList=0 CPUs=4 Feature=f\nNodeSet=s Feature=f\nPartitionName=p Nodes=s MaxTime=1-0 DefMemPerGPU=1G TRESBillingWeights=Mem=1G\n", uint8(0))
	dir := f.TempDir()
	main := filepath.Join(dir, names[0])
	f.Fuzz(func(t *testing.T, input string, which uint8) {
		if strings.Contains(strings.ToLower(input), "include") && (strings.Contains(input, "/") || strings.Contains(input, ".\\") || strings.Contains(input, "..")) {
			t.Skip("it could read files outside the test's folder")
		}
		path := filepath.Join(dir, names[int(which)%len(names)])
		fuzzing.Save(t, main, smallSite)
		fuzzing.Save(t, path, input)
		defer os.Remove(path) //nolint:errcheck // it was just written
		checkSite(t, main)
	})
}

func FuzzOverrides(f *testing.F) {
	for _, set := range fuzzing.Seeds(
		"NodeName=z[10-11] CPUs=2", "NodeName=g[1-4] Gres=gpu:4", "PartitionName=p Nodes-=c1 MaxTime=2-0", "User=u Account=a MaxWall=5 Fairshare=parent",
		"QOS=high Priority=5 GrpTRES=gres/gpu=4,mem=1T Flags+=NoReserve", "bf_window=60,defer", "DownNodes=c[1-2]", "version=24.11 DefMemPerCPU=100",
	) {
		f.Add(set, "PartitionName=q Nodes=g1 Default=YES")
	}
	path := write(f, smallSite+"-- topology.conf --\nSwitchName=s Nodes=c[1-4],g[1-2]\n")
	f.Fuzz(func(t *testing.T, first, second string) { checkSite(t, path, first, second) })
}

// FuzzHistory reads a text as the output of sshare, and as a list of events and of reservations.
func FuzzHistory(f *testing.F) {
	seeds, err := os.ReadDir("testdata/history")
	require.NoError(f, err)
	for _, seed := range seeds {
		for _, seed := range fuzzing.Seeds(text(f, "history/"+seed.Name())) {
			f.Add(seed)
		}
	}
	path := filepath.Join(f.TempDir(), "listing")
	f.Fuzz(func(t *testing.T, input string) {
		fuzzing.Save(t, path, input)
		c := &models.Cluster{Nodes: []models.Node{{Name: "c3"}, {Name: "g2"}}, Site: &models.Site{}}
		if _, _, err := ReadShares(path, c.Site); err == nil {
			checkAccounts(t, c.Site)
		}
		const until = models.Time(1_712_000_000e9) // a month after the seeds
		_, _, _ = ReadEvents(path, c, nil)
		_, _, _ = ReadReservations(path, c, nil, until)
		for _, o := range c.Outages {
			require.Less(t, o.From, o.To)
			checkNodes(t, c, o.Nodes)
		}
		for _, r := range c.Site.Reservations {
			require.True(t, r.Start < r.End, r.Name)
			checkNodes(t, c, r.Nodes)
		}
	})
}
