package experiments_test

import (
	"archive/tar"
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/experiments"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/traces"
)

// packed returns head, then unit repeated to about size bytes, as zstd frames. It never holds the text.
func packed(t *testing.T, head, unit string, size int) string {
	const frame = 1 << 20
	z, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest))
	require.NoError(t, err)
	return string(z.EncodeAll([]byte(head), nil)) + strings.Repeat(string(z.EncodeAll(bytes.Repeat([]byte(unit), frame/len(unit)), nil)), size/frame)
}

// The endless inputs stand for 16 GiB. The cap on all that is allocated also bounds the time: reading on would pass it.
func TestInputPastALimitIsRefusedEarly(t *testing.T) {
	const endless, mostAllocated, header = 16 << 30, 512 << 20, "submit,duration,gpus\n"
	laughs := "a0: &a0 [x,x,x,x,x,x,x,x,x,x]\n"
	for i := range 12 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 10))
	}
	partitions := "nodes: [{names: a, cpus: 1}]\npartitions:\n"
	for i := range 1001 {
		partitions += fmt.Sprintf("- {name: p%d, nodes: a}\n", i)
	}
	for _, c := range []struct{ trace, cluster, want string }{
		{trace: packed(t, header+"0,1,1\n", "9", endless), want: "trace:3: the row here or soon after is over 4 MiB"},
		{trace: packed(t, header+`0,1,"`, "1,1,1\n", endless), want: "a quote that is never closed"},
		{trace: packed(t, "; MaxProcs: 4\n", "1 ", endless), want: "trace:2: the line is over 4 MiB"},
		{trace: packed(t, "JobID|Submit|Start|End|NCPUS\n", "1|", endless), want: "trace:2: the line is over 4 MiB"},
		{trace: packed(t, "; MaxProcs: 4\n", "#"+strings.Repeat(" ", 9999)+"\n", endless), want: "expands to over 500 times"},
		{trace: `{"nb_res": 1, "jobs": [` + strings.Repeat("[", 20_000), want: "nested over 10,000 deep"},
		{trace: header + "9e9,9e9,1\n", want: "292 years"},
		{trace: header + "0,1,1e9\n", want: "too large"},
		{cluster: packed(t, "name: ", "x", endless), want: "is over 16 MiB"},
		{cluster: packed(t, "nodes: [", "1,", 8<<20), want: "over 2 million values"},
		{cluster: laughs, want: "over 2 million values"},
		{cluster: "nodes: &a [*a]\n", want: "nested over 100 deep"},
		{cluster: "nodes: " + strings.Repeat("[", 20_000), want: "nested over 100 deep"},
		{cluster: "nodes: [{names: 'n[1-9999]x[1-9999]', cpus: 1}]\n", want: "too many names"},
		{cluster: partitions, want: "over 1,000 partitions"},
	} {
		s := experiments.Scenario{Policy: "fcfs"}
		if c.trace != "" {
			s.Trace = write(t, "trace", c.trace)
		} else {
			s.Cluster = write(t, "cluster.yaml", c.cluster)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := experiments.Prepare(s, policies.Builtin())
		runtime.ReadMemStats(&after)
		assert.ErrorContains(t, err, c.want)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(mostAllocated), c.want)
	}
}

func TestATarArchiveOfOneFile(t *testing.T) {
	archive := func(names ...string) string {
		const text = "submit,duration,gpus\n0,5,2\n"
		var b bytes.Buffer
		w := tar.NewWriter(&b)
		for _, name := range names {
			require.NoError(t, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(text))}))
			_, _ = w.Write([]byte(text))
		}
		require.NoError(t, w.Close())
		return b.String()
	}
	trace, err := traces.Load(write(t, "a.tar", archive("._a.csv", "a.csv")), traces.Options{})
	require.NoError(t, err)
	defer trace.Close()
	assert.InDelta(t, 10, trace.Info.GPUSeconds, 0)
	_, err = traces.Load(write(t, "b.tar", archive("a.csv", "b.csv")), traces.Options{})
	assert.ErrorContains(t, err, "holds several files")
	_, err = traces.Load(write(t, "c.tar", archive("a.csv")[:512+21]), traces.Options{})
	assert.ErrorContains(t, err, "cut off")
}

func TestScenariosAsPeopleSaveThem(t *testing.T) {
	s, err := experiments.LoadScenario(write(t, "s.yaml", "\ufeffPolicy:\u00a0easy\r\ngenerate:\r\n\u00a0\u00a0jobs: 5\r\nset:\r\n"))
	require.NoError(t, err)
	assert.Equal(t, []any{"easy", 5}, []any{s.Policy, s.Generate.Jobs})
	_, err = experiments.LoadScenario(write(t, "s.yaml", "policy: easy\ntrace:\n"))
	assert.ErrorContains(t, err, "s.yaml:2: trace has no value")
}
