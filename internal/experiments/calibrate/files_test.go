package calibrate_test

import (
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/calibrate"
	"dryrack.example/dryrack/internal/experiments/clusters"
	"dryrack.example/dryrack/internal/experiments/outdir"
	"dryrack.example/dryrack/internal/models/figure"
	"dryrack.example/dryrack/internal/shared"
)

const examples, mib = "../../../examples/calibrate/", 1 << 20

type figures = map[string]float64

// from calibrates from files, and checks that the simulator reads the file as the report has it.
func from(t *testing.T, o calibrate.Options, files ...string) *calibrate.Result {
	t.Helper()
	o.From, o.Out = files, filepath.Join(t.TempDir(), "mine.yaml")
	r, err := calibrate.Run(t.Context(), o)
	require.NoError(t, err)
	if o.Name != "" {
		return r
	}
	c, _, err := clusters.Load(r.Out)
	require.NoError(t, err)
	assert.Equal(t, r.GPUs, c.Resources().GPUs.Whole())
	for _, gpu := range c.GPUTypes() {
		for _, f := range figure.Of(gpu) {
			value, _ := f.Value()
			assert.Contains(t, r.YAML, f.Key+": {value: ")
			for _, row := range r.Figures {
				if row.Of == gpu.Name && row.Name == f.Key {
					assert.InDelta(t, row.Value, value, 1e-3*value, f.Key)
					assert.Equal(t, row.Origin == "kept", strings.HasPrefix(f.Origin().Source, "kept from"), f.Key)
				}
			}
		}
	}
	return r
}

type fileCase struct {
	file, gpu string
	gpus      int
	want      figures
	// lacks must be kept from the preset.
	lacks, note string
}

func checkFiles(t *testing.T, dir string, cases []fileCase) {
	for _, c := range cases {
		t.Run(filepath.Base(c.file), func(t *testing.T) {
			r := from(t, calibrate.Options{GPUType: c.gpu}, filepath.Join(dir, c.file))
			assert.Equal(t, c.gpus, r.GPUs)
			within(t, 0.002, c.want, r)
			assert.NotContains(t, found(r), c.lacks)
			assert.Contains(t, notes(r), c.note)
		})
	}
}

func TestEachKindOfFile(t *testing.T) {
	checkFiles(t, ".", []fileCase{
		{examples + "gpus.txt", "", 4, figures{"memory": 81920 * mib, "power_limit": 350, "idle_power": 59.2, "busy_power": 0.9}, "pinned_bandwidth", ""},
		{examples + "topology.txt", "a100-sxm", 4, figures{"nvlink": 300e9, "layout adapters": 2, "layout gpus_per_switch": 2, "layout sockets": 2}, "", ""},
		{examples + "topology.txt", "", 4, nil, "nvlink", "No file names the GPU"},
		{examples + "nccl.txt", "", 8, figures{"layout all_reduce": 210e9, "network all_reduce": 42e9}, "", ""},
		{examples + "osu.txt", "", 384, figures{"network bandwidth": 24.1e9, "network latency": 1.3e-6}, "", "No file describes a node"},
		{examples + "storage.txt", "", 384, figures{"storage write": 12000 * mib, "storage read": 20000 * mib, "storage data_controllers": 1,
			"storage protection": 1, "storage index_rate": 72000, "storage index_controllers": 1}, "", "2 of 3 writes are left out"},
		{"testdata/ndr.txt", "", 16, figures{"network all_reduce": 45e9, "layout adapters": 8}, "", ""},
		{"testdata/mixed.xml", "", 3, figures{"memory": 46068 * mib, "idle_power": 33.5, "power_limit": 300, "pinned_bandwidth": 12e9}, "fp32", "has 8 of its 16 lanes"},
		{"testdata/query.txt", "", 1, figures{"power_limit": 500, "busy_power": 1, "pinned_bandwidth": 24e9}, "idle_power", "slowed by: sw_power_cap"},
		{"testdata/table.txt", "", 2, figures{"memory": 40960 * mib, "idle_power": 52, "busy_power": 0.85}, "", ""},
		{"testdata/list.txt", "", 3, figures{"memory": 32 << 30}, "", "those of the v100-pcie"},
		{"testdata/loop.csv", "", 2, figures{"idle_power": 80, "busy_power": 0.8}, "", ""},
		{"testdata/dmon.txt", "h200-sxm", 2, figures{"idle_power": 75, "busy_power": 0.9}, "", ""},
		{"testdata/dmon.txt", "k80", 2, nil, "busy_power", "630 W cannot be right"},
		{"testdata/switch.txt", "h100-sxm", 8, figures{"nvlink": 450e9, "layout adapters": 8, "layout gpus_per_switch": 1}, "", ""},
		{"testdata/copies.txt", "", 2, figures{"pinned_bandwidth": 48e9, "memory_bandwidth": 3500e9}, "", "divided by 2"},
		{"testdata/perftest.txt", "", 384, figures{"network bandwidth": 11500 * mib, "network latency": 0.93e-6}, "", ""},
		{"testdata/horovod.txt", "", 384, figures{"vgg16, batch 64, 2 GPUs": 400}, "", "--name"},
	})
	r := from(t, calibrate.Options{Name: "net"}, "testdata/horovod.txt", "testdata/table.txt")
	assert.Contains(t, r.YAML, `{gpu: "a100-sxm-40gb", batch: 64, rate: 200/s`)
}

func TestPublicFiles(t *testing.T) {
	dir := shared.Path(t, "hardware/tool-output")
	cases := []fileCase{
		{"bandwidthTest_k80.txt", "", 2, figures{"host to device": 9254.7 * 1.024e6 / 2}, "", "divided by 2"},
		{"bandwidthTest_p100.txt", "", 1, figures{"pinned_bandwidth": 12.81e9, "memory_bandwidth": 454.5e9}, "", ""},
		{"ib_send_bw_fdr-gbits.txt", "", 384, figures{"network bandwidth": 49.57e9 / 8}, "", ""},
		{"ib_write_bw_loopback-all-sizes.txt", "", 384, figures{"network bandwidth": 23240.68 * mib}, "", "one adapter"},
		{"ior-3.3_one-task.txt", "", 384, nil, "storage write", "page cache"},
		{"ior-4.0_lustre-4nodes.txt", "", 384, figures{"storage write": 755.68 * mib, "storage read": 225.72 * mib}, "", "4 of 5 writes"},
		{"mdtest_lustre-8nodes.txt", "", 384, figures{"storage index_rate": 144716, "file creation": 38696}, "file read", ""},
		{"nccl-allreduce_a100x8.txt", "", 8, figures{"layout all_reduce": 235.26e9}, "network all_reduce", ""},
		{"nccl-allreduce_k80-2nodes.txt", "", 2, figures{"network all_reduce": 0.6126e9}, "layout all_reduce", ""},
		{"osu_bw_edr.txt", "", 384, figures{"network bandwidth": 12.165e9}, "", ""},
		{"osu_latency_edr.txt", "", 384, figures{"network latency": 1e-6}, "", ""},
		{"smi-L_p100.txt", "", 4, nil, "memory", ""},
		{"smi-dmon_h200_load.txt", "h200-sxm", 1, figures{"busy_power": 0.9}, "idle_power", ""},
		{"smi-q-clock_p100.txt", "", 4, figures{"highest SM clock": 1328}, "", ""},
		{"smi-q-x_a100-mig.xml", "", 1, figures{"memory": 81920 * mib, "power_limit": 500}, "", "4 instances"},
		{"smi-q-x_gtx1070ti.xml", "", 1, figures{"memory": 4096 * mib}, "idle_power", "no preset"},
		{"smi-q-x_p100-pcie-16gb.xml", "", 1, figures{"idle_power": 25.53, "pinned_bandwidth": 6e9}, "", ""},
		{"smi-q-x_t4.xml", "", 1, figures{"power_limit": 70, "pinned_bandwidth": 6e9}, "", "8 of its 16 lanes"},
		{"smi-query-gpu_h100-mig_load.csv", "", 1, figures{"memory": 81559 * mib}, "idle_power", "MIG is on"},
		{"smi-query-gpu_h200_idle.csv", "", 1, figures{"idle_power": 77.71}, "busy_power", ""},
		{"smi-query-gpu_h200_load.csv", "", 1, figures{"busy_power": 627.4 / 700}, "idle_power", ""},
		{"smi-query-gpu_rtx2080s_idle.csv", "", 1, figures{"pinned_bandwidth": 12e9, "idle_power": 39.32}, "", ""},
		{"smi-query-gpu_rtx2080s_load.csv", "", 1, figures{"memory": 8192 * mib}, "idle_power", ""},
		{"smi-topo_8gpu-pcie.txt", "", 8, figures{"layout gpus_per_switch": 2, "layout sockets": 2, "layout adapters": 1}, "", ""},
		{"smi-topo_dgx1-v100.txt", "v100-sxm2", 8, figures{"nvlink": 150e9, "layout adapters": 4}, "", ""},
		{"smi-topo_h200.txt", "", 1, figures{"layout sockets": 1}, "", ""},
		{"smi-topo_p100-2017.txt", "", 2, figures{"layout sockets": 2, "layout gpus_per_switch": 1}, "", ""},
		{"smi_k80.txt", "", 4, figures{"memory": 11439 * mib, "power_limit": 149, "idle_power": 28}, "", ""},
		{"tf_cnn_benchmarks_resnet50.txt", "", 384, figures{"resnet50, batch 32, 1 GPU": 135.72}, "", ""},
	}
	checkFiles(t, dir, cases)
	var all []string
	for _, c := range cases {
		all = append(all, filepath.Join(dir, c.file))
	}
	r := from(t, calibrate.Options{}, all...)
	assert.Contains(t, notes(r), "9 kinds of node")
	assert.Contains(t, notes(r), "disagree on network bandwidth")
	slices.Reverse(all)
	assert.Equal(t, found(r)["network bandwidth"], found(from(t, calibrate.Options{}, all...))["network bandwidth"])
}

func TestFilesTogether(t *testing.T) {
	files, err := filepath.Glob(examples + "*.txt")
	require.NoError(t, err)
	r := from(t, calibrate.Options{Nodes: 100}, files...)
	assert.Equal(t, 400, r.GPUs)
	within(t, 0.002, figures{"nvlink": 300e9, "network all_reduce": 21e9, "network bandwidth": 24.1e9, "power_limit": 350}, r)
	slices.Reverse(files)
	assert.Equal(t, found(r), found(from(t, calibrate.Options{Nodes: 100}, files...)))
	assert.Equal(t, 16, from(t, calibrate.Options{GPUs: 8}, files...).GPUs)

	r = from(t, calibrate.Options{Nodes: 5}, "testdata/list.txt", "testdata/loop.csv", "testdata/switch.txt")
	assert.Equal(t, 3*2+2*3, r.GPUs)
	assert.Contains(t, notes(r), "The network was not measured")
	assert.Contains(t, notes(r), "(switch.txt) names no GPU, and the other files name several")
}

func written(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "saved.txt")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// The file pins the format. The check must be able to fail, and must not move the fit.
func TestTheClosingCheckIsNoPartOfTheFit(t *testing.T) {
	const saved = "testdata/stand-in.samples.json"
	r := from(t, calibrate.Options{}, saved)
	within(t, 0.03, truth, r)
	assert.True(t, r.Checks[0].Met)
	slow := regexp.MustCompile(`(\{"probe":"check".*"seconds":)\[.*?\]`).ReplaceAllString(read(t, saved), "${1}[0.2]")
	other := from(t, calibrate.Options{}, written(t, slow))
	assert.False(t, other.Checks[0].Met)
	assert.Equal(t, r.Figures, other.Figures)
}

func TestFilesThatOtherProgramsSavedAgain(t *testing.T) {
	for _, text := range []string{
		`"name"," MEMORY.TOTAL [MIB]"` + "\r\n" + `"Tesla T4"," 15360"` + "\r\n",
		"name, memory.total [MiB]\nTesla T4, 15360 MiB",
		`{"gpus": [{"memory_bytes": 16106127360, "name": "Tesla T4"}], "dryrack_samples": 1}`,
	} {
		within(t, 0, figures{"memory": 15360 * mib}, from(t, calibrate.Options{}, written(t, text)))
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "saved.txt",
		"0, Tesla T4, 15360 MiB\n":           "saved.txt: this is not output that calibrate knows",
		"# OSU MPI Allreduce Latency Test\n": "give that of osu_bw",
		`{"dryrack_samples":2}`:              "use a newer one",
		`{"dryrack_samples":1,"gpus":[{"index":0}],"series":[{"probe":"in","seconds":[0]}]}`: "series 1",
		"timestamp, power.draw [W]\n10:00, 5 W\n10:01, 6 W\n":                                "saved.txt:3: this nvidia-smi --query-gpu output does not say whether its rows are GPUs or times",
		"name; power.limit [W]\nT4; 70,00 W\n":                                               `"70,00" where a number should be`,
		"name, memory.total [MiB]\nT4, 153":                                                  `stops at "153", with no line end`,
		"index, name\n0, Tesla T4\n1, Tesla T":                                               `stops at "Tesla T"`,
		read(t, "testdata/broadcast.bad"):                                                    "not that of an all-reduce",
		strings.Replace(read(t, "testdata/copies.txt"), "PASS", "FAIL", 1):                   "the test failed",
	} {
		_, err := calibrate.Run(t.Context(), calibrate.Options{From: []string{written(t, text)}})
		assert.ErrorContains(t, err, want)
	}
}

func ownFiles(t testing.TB) []string {
	ours, err := filepath.Glob("testdata/*.[tcxj]*")
	require.NoError(t, err)
	more, err := filepath.Glob(examples + "*")
	require.NoError(t, err)
	return append(ours, more...)
}

// A file that is cut within a line is refused by name, or gives only what the whole of that line would have.
func TestCutFilesAreNeverMisread(t *testing.T) {
	t.Parallel()
	refused := 0
	for _, path := range ownFiles(t) {
		text := read(t, path)
		for end := 1; end < len(text); end += 1 + len(text)/60 {
			r, err := calibrate.Run(t.Context(), calibrate.Options{From: []string{written(t, text[:end])}})
			if err != nil {
				refused++
				require.ErrorContains(t, err, "saved.txt")
				continue
			}
			start := strings.LastIndex(text[:end], "\n") + 1
			var fair []figures
			for _, whole := range []string{text[:start], text[:start+strings.Index(text[start:], "\n")]} {
				if r, err := calibrate.Run(t.Context(), calibrate.Options{From: []string{written(t, whole)}}); err == nil {
					fair = append(fair, found(r))
				}
			}
			assert.Contains(t, fair, found(r), "%s cut after %q", path, text[start:end])
		}
	}
	assert.Greater(t, refused, 500)
}

func TestDamagedFilesNeverPanic(t *testing.T) {
	t.Parallel()
	random, words := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`[\w.]+|\n`)
	for _, path := range ownFiles(t) {
		text := read(t, path)
		places := words.FindAllStringIndex(text, -1)
		for range 12 {
			at, with := places[random.IntN(len(places))], []string{"", "0", "-1", "NaN", "1e300", "99999999999", "\n", "\"", "GPU0"}[random.IntN(9)]
			r, err := calibrate.Run(t.Context(), calibrate.Options{From: []string{written(t, text[:at[0]]+with+text[at[1]:])}})
			if err == nil {
				assert.NoError(t, outdir.JSON(r)(io.Discard), "%s with %q at %d", path, with, at[0])
			}
		}
	}
}
