package cli_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// bomb returns head and then 2 GiB of unit, compressed, without ever holding that text.
func bomb(compress func([]byte) []byte, head, unit string) string {
	const frame, frames = 1 << 20, 2048
	return string(compress([]byte(head))) + strings.Repeat(string(compress(bytes.Repeat([]byte(unit), frame/len(unit)))), frames)
}

func gzipped(text []byte) []byte {
	var b bytes.Buffer
	w, _ := gzip.NewWriterLevel(&b, gzip.BestCompression) // a known level, and a buffer that cannot fail
	_, _ = w.Write(text)
	_ = w.Close()
	return b.Bytes()
}

// numbered repeats a line, in which %d counts from 1.
func numbered(line string, count int) string {
	var b strings.Builder
	for i := range count {
		fmt.Fprintf(&b, line, i+1)
	}
	return b.String()
}

// Each command reads the file x, and must refuse within 512 MiB and 5 CPU seconds.
func TestInputPastALimitIsRefusedQuickly(t *testing.T) {
	caps := "ulimit -d 524288 && ulimit -t 5"
	if build, ok := debug.ReadBuildInfo(); ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		caps = "ulimit -t 100" // the detector maps terabytes
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest))
	require.NoError(t, err)
	z := func(head, unit string) string {
		return bomb(func(text []byte) []byte { return encoder.EncodeAll(text, nil) }, head, unit)
	}
	long := func(head, unit string) string { return head + strings.Repeat(unit, (17<<20)/len(unit)) }
	laughs := "a0: &a0 [x,x,x,x,x,x,x,x,x,x]\n"
	for i := range 12 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 10))
	}
	const (
		trace, cluster, few = "run --trace x", "run --cluster ./x", "run --jobs 5 "
		native, swf         = "submit,duration,gpus\n", "; MaxProcs: 4\n"
		sacct, at           = "JobID|Submit|Start|End|State|NCPUS|NodeList\n", "|2024-03-04T09:00:00"
		task                = "iterations: 1\ninput: 1GiB\nflops_per_byte: 1\n"
	)
	comment := "#" + strings.Repeat(" ", 99_999) + "\n"
	for _, c := range []struct{ args, file, want string }{
		{trace, long(native+"0,1,1\n", "9"), "x:3: the row here or soon after is over 4 MiB"},
		{trace, long(native+`0,1,"`, "1,1,1\n"), "a quote that is never closed"},
		{trace, long(swf, "1 "), "x:2: the line is over 4 MiB"},
		{trace, long(sacct, "1|"), "x:2: the line is over 4 MiB"},
		{trace, z(swf, comment), "expands to over 500 times"},
		{trace, z(native, "0,1,1\n"), "expands to over 500 times"},
		{trace, bomb(gzipped, sacct, "1"+at+at+at+"|COMPLETED|1|n\n"), "expands to over 200 times"},
		{trace, bomb(gzipped, swf, comment), "expands to over 200 times"},
		{trace, `{"nb_res": 1, "jobs": [` + strings.Repeat("[", 20_000), "nested over 10,000 deep"},
		{trace, native + "9e9,9e9,1\n", "292 years"},
		{trace, native + "2300-01-01,1,1\n", "is not between 1970 and 2261"},
		{trace + " --load-scale 0.001", native + "0,1,1\n9e8,1,1\n", "292 years"},
		{trace, native + "0,1,1e9\n", "too large"},
		{trace, "submit,duration,gpus,only_nodes\n0,1,1,n[1-999999999]\n", "too many names"},
		{trace, sacct + "1" + at + at + at + "|COMPLETED|1|n[1-999999999]\n", "x:2: NodeList \"n[1-999999999]\" has more nodes than any cluster"},
		{trace, sacct + "1_[1-2000000000]" + at + "|None|None|PENDING|1|\n", "does not list tasks from 0 to"},
		{trace, sacct + numbered("%d_[1-1000000]"+at+"|None|None|PENDING|1|\n", 2000), "x:4: with array 3, ranges stand for over 2,000,000 tasks"},
		{trace, "submit,duration,gpus,only_nodes\n" + strings.Repeat("0,1,1,n[1-999999]\n", 500) + "0,1,1,n[1-9999999]\n", "x:502: only_nodes"},
		{trace, sacct + "1_[1-3000000]" + at + "|None|None|PENDING|1|\n", "over 2,000,000 tasks"},

		{cluster, long("name: ", "x"), "is over 16 MiB"},
		{cluster, "nodes: [" + strings.Repeat("1,", 2<<20), "over 2 million values"},
		{cluster, laughs, "over 2 million values"},
		{"run x", laughs, "over 2 million values"},
		{cluster, "nodes: &a [*a]\n", "nested over 100 deep"},
		{cluster, "nodes: " + strings.Repeat("[", 20_000), "nested over 100 deep"},
		{cluster, "nodes: [{names: 'n[1-999999999]', cpus: 1}]\n", "too many names"},
		{cluster, "nodes: [{names: 'n[1-9999]x[1-9999]', cpus: 1}]\n", "too many names"},
		{cluster, "nodes: [{names: a, cpus: 1}]\npartitions:\n" + numbered("- {name: p%d, nodes: a}\n", 1001), "over 1,000 partitions"},

		{cluster, "NodeName=n[1-999999999]\n", "x:1: NodeName: host list \"n[1-999999999]\": it has too many names"},
		{cluster, "Include x\n", "x:1: include loop"},
		{cluster, "NodeName=n[1-9999]\n" + numbered("PartitionName=p%d Nodes=ALL\n", 9000), "come to over 16,777,216 names"},
		{cluster, "NodeName=n\n" + numbered("PartitionName=p%d\n", 10_001), "x:10002: there are over 10,000 partitions"},
		{cluster, "NodeName=n\n" + numbered("Key%d=1\n", 100_000), "over 2,000 different settings"},
		{cluster, "NodeName=n" + numbered(" Key%d=1", 100_000), "x:1: the line has over 2,000 keys"},
		{few + "--events x", long("", "\n"), "x has over 5,000,000 lines"},
		{few + "--reservations x", long("", "a"), "x:1: the line is over 4 MiB"},
		{"run x", "generate: {jobs: 5}\noutages:\n" + numbered("- {nodes: n01, from: %d, for: 1m, repeat: hourly}\n", 9000), "over a million reservations or outages"},
		{few + "--quotas x", long("", "a"), "x:1: the line is over 4 MiB"},
		{few + "--quotas x", numbered("a%d=0\n", 100_000), "x:10001: there are over 10,000 quotas"},
		{"predict --fit x --points x", long("gpu,model,batch_per_gpu,gpus,nodes,images_per_s\n", "k,m,1,1,1,1\n"), "x:100002: there are over 100,000 runs"},
		{"calibrate --from x", long("", "\n"), "x has over 5,000,000 lines"},

		{"run --jobs 99999999999", "", "from 1 to 1,000,000,000"},
		{"run --jobs 999999999 --load 0.01", "", "more than 100 years"},
		{"run --days 1e9", "", "at most 36500"},
		{few + "--users 99999999", "", "1,000,000"},
		{few + "--warm-up 110000d", "", "too large"},
		{"run --cluster 999999999x8", "", "from 1 to 1,048,576"},
		{"run --cluster 1000x999999", "", "from 1 to 100,000"},
		{few + "--cluster cpus:999999999", "", "the most nodes is 1,048,576"},
		{"sweep x --out out", "vary: {nodes: 1..1000, generate.jobs: 1..1000}\n", "100,000"},
		{"balance x", task + "count: 999999999\n", "from 1 to 2,000"},
		{"balance x", task + "kernels: 999999999\n", "from 1 to 1,000"},
		{"streams --streams 999999999", "", "1,000,000 kernels in all"},
		{few + "--tasks datasets=999999999", "", "from 1 to 100,000"},
	} {
		command := exec.Command("sh", "-c", caps+" && exec dryrack "+c.args)
		command.Dir = t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(command.Dir, "x"), []byte(c.file), 0o600))
		output, _ := command.CombinedOutput()
		text := string(output[:min(len(output), 1000)])
		assert.Contains(t, text, c.want, c.args)
		assert.True(t, strings.HasPrefix(text, "dryrack: ") && command.ProcessState.ExitCode() > 0, "%s: %s", c.want, command.ProcessState)
		t.Log(command.ProcessState.UserTime()+command.ProcessState.SystemTime(), c.want)
	}
}
