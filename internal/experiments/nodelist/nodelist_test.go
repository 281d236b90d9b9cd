package nodelist_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/nodelist"
	"dryrack.example/dryrack/internal/shared"
	"dryrack.example/dryrack/models"
)

var samples = map[string]string{
	"philly-machines":  "machineId, number of GPUs, single GPU mem\nm0,2, 12GB\nm1,8, 24GB\n",
	"tiresias-cluster": "num_switch,num_node_p_switch,num_gpu_p_node,num_cpu_p_node,mem_p_node\n2,3,4,40,256",
	"openb-nodes":      "sn,cpu_milli,memory_mib,gpu,model\na,32000,1024,0,\nb,8000,2048,2,V100M32\n",
	"pai-machines":     "00aa00aa00aa,CPU,96,512,0\n00aa00aa00ab,T4,96,512,2\n",
	"helios-vc":        "date,vcAb,vcaB,total\n2020-04-02,8,4,12\n2020-04-01,16,0,16\n",
}

func read(t *testing.T, text string) (*nodelist.List, error) {
	path := filepath.Join(t.TempDir(), "list")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return nodelist.Read(path)
}

func byType(c *models.Cluster) map[string]int {
	counts := map[string]int{}
	for _, n := range c.Nodes {
		for _, g := range n.GPUs {
			counts[g.Type.Name] += g.Count
		}
	}
	return counts
}

func TestLayouts(t *testing.T) {
	for layout, want := range map[string][]any{
		"philly-machines":  {2, map[string]int{"12GB": 2, "24GB": 8}, 0 * models.CPU, 0 * models.GiB},
		"tiresias-cluster": {6, map[string]int{"p100-pcie": 24}, 240 * models.CPU, 1536 * models.GiB},
		"openb-nodes":      {2, map[string]int{"V100M32": 2}, 40 * models.CPU, 3 * models.GiB},
		"pai-machines":     {2, map[string]int{"T4": 2}, 192 * models.CPU, 1024 * models.GiB},
		"helios-vc":        {2, map[string]int{"v100-sxm2": 12}, 0 * models.CPU, 0 * models.GiB},
	} {
		list, err := read(t, samples[layout])
		require.NoError(t, err)
		c := list.Cluster
		assert.Equal(t, append(want, layout), []any{len(c.Nodes), byType(c), c.Resources().CPUs, c.Resources().Memory, list.Format})
	}
	list, _ := read(t, samples["helios-vc"])
	assert.Equal(t, &nodelist.Quotas{Days: 2, VirtualClusters: 2, FirstDay: "2020-04-01", LastDay: "2020-04-02", Least: 12, Most: 16, Last: 12,
		ByName: map[string]int{"vcAb": 8, "vcaB": 4}}, list.Quotas)
	for text, want := range map[string]string{
		samples["openb-nodes"] + "b,1,1,0,\n": `list:4: node "b" is listed twice`, samples["openb-nodes"] + "c,1,1,1,\n": "GPUs of no type",
		"sn,cpu_milli,memory_mib,gpu,model\n": "has no nodes", "job_id,user,submit,duration,gpus\n" + samples["pai-machines"]: "is not a node list",
		strings.Replace(samples["tiresias-cluster"], "2,3", "2000,3000", 1): "out of range",
	} {
		_, err := read(t, text)
		assert.ErrorContains(t, err, want)
	}
}

func TestPublicLists(t *testing.T) {
	text, err := os.ReadFile(shared.Path(t, "traces/expected.json"))
	require.NoError(t, err)
	var expected map[string]struct {
		Format, SHA256 string
		Nodes, GPUs    int
		ByType         map[string]int `json:"gpus_by_type"`
		Last           int            `json:"gpus_last_day"`
	}
	require.NoError(t, json.Unmarshal(text, &expected))
	for name, want := range expected {
		if path := shared.Path(t, "traces/"+name); samples[want.Format] == "" {
			assert.False(t, nodelist.Is(path), name)
		} else if list, err := nodelist.Read(path); assert.NoError(t, err) {
			assert.Equal(t, []any{want.Format, want.SHA256, want.GPUs + want.Last}, []any{list.Format, list.SHA256, list.Cluster.Resources().GPUs.Whole()})
			assert.True(t, want.Nodes == len(list.Cluster.Nodes) || list.Quotas != nil, name)
			assert.Subset(t, byType(list.Cluster), want.ByType)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range samples {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if list, err := read(t, text); err == nil {
			require.NotEmpty(t, list.Cluster.Nodes)
			require.True(t, list.Cluster.Resources().Covers(models.Resources{}))
		}
	})
}
