package clusterfile

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/models/figure"
	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/models"
)

func read(t *testing.T, text string) (*models.Cluster, error) {
	root, err := yamlfile.Parse(yamlfile.Source{Name: "c.yaml", Text: text})
	require.NoError(t, err)
	return FromYAML(root, "c")
}

func TestAPresetWithNoChangesIsThePreset(t *testing.T) {
	for _, name := range models.Presets() {
		got, err := read(t, "preset: "+name)
		require.NoError(t, err)
		want := models.Preset(name)
		assert.Equal(t, want.Resources(), got.Resources())
		assert.Equal(t, []any{want.Network, want.Storage, want.Nodes[7].Name}, []any{got.Network, got.Storage, got.Nodes[7].Name})
		for i, f := range figure.Of(want.Nodes[0].Layout) {
			same := figure.Of(got.Nodes[0].Layout)[i]
			assert.Equal(t, []any{f.String(), f.Origin()}, []any{same.String(), same.Origin()}, f.Key)
		}
	}
}

func TestFiguresKeepTheirOrigins(t *testing.T) {
	c, err := read(t, `
nodes:
  - {names: "a[1-2]", gpus: {x1: 4}, layout: {adapters: 4}}
  - {names: b, gpus: {p100-pcie: 2}}
layout: {adapters: 2, sockets: 1}
gpu_types:
  x1: {origin: reported, source: NVML, memory: 48GiB, nvlink: 100GB/s, fp32: {value: 80TFLOPS, origin: measured}}
  p100-pcie: {memory: 12GiB}
network: {preset: edr, bandwidth: 50Gb/s}
storage: {protection: 3 replicas}
launch: {vm_start: 2m}`)
	require.NoError(t, err)
	x1, p100 := c.GPUTypes()[0], c.GPUTypes()[1]
	assert.Equal(t, []any{48 * models.GiB, 80 * models.TFLOPS, 12 * models.GiB}, []any{x1.Memory, x1.FP32, p100.Memory})
	assert.Equal(t, []string{"reported: NVML", "measured", "assumed: that of p100-pcie", "given", "published: NVIDIA's specifications"},
		[]string{x1.Origins["memory"].String(), x1.Origins["fp32"].String(), x1.Origins["copy_engines"].String(), p100.Origins["memory"].String(), p100.Origins["fp32"].String()})
	a, b := c.Nodes[0].Layout, c.Nodes[2].Layout
	assert.Equal(t, []any{4, 1, 75 * models.GBps, 2}, []any{a.Adapters, a.Sockets, a.AllReduce, b.Adapters})
	assert.InEpsilon(t, 5e9, float64(c.Network.AllReduce), 1e-9, "it follows the bandwidth")
	assert.Equal(t, models.Protection{Data: 1, Parity: 2, Controllers: 2}, c.Storage.Protection)
	assert.Equal(t, 120.0, c.Launch.VM.Seconds())
}

func TestBadFigures(t *testing.T) {
	for text, want := range map[string]string{
		"network: {bandwidth: 0GB/s}":                       `c.yaml:2: bandwidth "0GB/s" is zero`,
		"network: {bandwidth: 56}":                          `bandwidth "56" has no unit: write it like 12GB/s`,
		"network: {latency: {value: 2}}":                    `latency "2" has no unit`,
		"network: {latency: {origin: measured}}":            "latency has no value",
		"network: {bandwith: 1GB/s}":                        `(did you mean "bandwidth"?)`,
		"network: {ports: }":                                "ports has no value",
		"network: qdr":                                      "the choices are 10gbe, fdr, edr",
		"network: {all_reduce: 7GB/s}":                      "is above the link's bandwidth",
		"network: {oversubscription: 3}":                    "needs a tree",
		"network: {nodes_per_leaf: 8, oversubscription: 0}": "is zero",
		"network: {nodes_per_leaf: 24, ports: 36}":          "a leaf of 24 nodes needs 48",
		"nodes: 97":                                                 "c.yaml:2: network ports is 108, and 97 nodes with 12 storage controllers need 109",
		"layout: {adapters: 3}":                                     "need 156",
		"layout: {page_cache: 0.5}":                                 "has no unit: write it like 75%",
		"layout: {page_cache: 150%}":                                "is too large",
		"storage: {protection: 8+2:3}":                              "is not a protection",
		"storage: {data_controllers: 4}":                            "8+2:1 needs at least 5 data_controllers",
		"storage: {read: 1GB/s, origin: guessed}":                   `unknown origin "guessed"`,
		"gpu_types: {p100pcie: {memory: 12GiB}}":                    "is not a preset (a100-sxm,",
		"gpu_types: {p100-pcie: {fp32: 9.3}}":                       "has no unit: write it like 9.3TFLOPS",
		"gpu_types: {p100-pcie: {work_queues: 64}}":                 "is above max_work_queues",
		"gpu_types: {p100-pcie: {pinned_bandwidth: 0}}":             "is zero",
		"nodes: [{names: a, gpus: {k80: 1}, layout: {sockets: 0}}]": "is zero",
	} {
		_, err := read(t, "preset: cnic-p100\n"+text)
		assert.ErrorContains(t, err, want, text)
	}
	for _, text := range []string{"preset: cnic-p100\nnodes: 96", "nodes: [{names: 'n[1-500]', gpus: {k80: 8}}]\nnetwork: fdr"} {
		_, err := read(t, text)
		assert.NoError(t, err, text)
	}
}
