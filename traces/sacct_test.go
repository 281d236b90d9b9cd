package traces_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces"
)

type entry struct {
	models.Job
	traces.Record
}

func save(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "trace")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func load(t *testing.T, path string) *traces.Trace {
	trace, err := traces.Load(path, traces.Options{})
	require.NoError(t, err)
	t.Cleanup(trace.Close)
	return trace
}

// entries also checks that Jobs and Records agree.
func entries(t *testing.T, trace *traces.Trace) (all []entry) {
	for jobs, records := trace.Jobs(), trace.Records(); ; {
		j, rec, err := records.Next()
		same, _ := jobs.Next()
		require.Equal(t, j, same)
		if errors.Is(err, io.EOF) {
			require.Len(t, all, trace.Info.Jobs)
			return all
		}
		require.NoError(t, err)
		all = append(all, entry{*j, *rec})
	}
}

// t0 is 2024-03-04 00:00 UTC.
const t0 = 1709510400

func at(seconds int) models.Time { return models.Time(t0+seconds) * models.Time(time.Second) }

// export puts Unix times for the "@seconds" in text.
func export(text string) string {
	parts := strings.Split(text, "@")
	for i, part := range parts[1:] {
		rest := strings.TrimLeft(part, "0123456789")
		var seconds int
		if _, err := fmt.Sscan(part[:len(part)-len(rest)], &seconds); err == nil {
			parts[i+1] = fmt.Sprint(t0+seconds) + rest
		}
	}
	return strings.Join(parts, "")
}

func readExport(t *testing.T, text string) ([]entry, *traces.Info) {
	trace := load(t, save(t, export(text)))
	return entries(t, trace), &trace.Info
}

func idsOf(all []entry) string {
	var ids []string
	for _, e := range all {
		ids = append(ids, e.ID)
	}
	return strings.Join(ids, " ")
}

const lives = `JobID|JobIDRaw|User|Submit|Eligible|Start|End|Elapsed|Timelimit|State|ReqTRES|AllocTRES|NodeList|SubmitLine
10_2|10|a|@5|@5|@6|@16|00:00:10|10:00|COMPLETED|cpu=1|cpu=1|n1|sbatch --array=1-2%1 x
10_1|12|a|@5|@5|@6|@16|00:00:10|10:00|COMPLETED|cpu=1|cpu=1|n1|
9|9|a|@5|@5|@10|@110|00:01:40|10:00|NODE_FAIL|cpu=2|cpu=2|n1|
9|9|a|@110|@230|@300|@350|00:00:50|10:00|FAILED|cpu=2|cpu=2|n2|
9|9|a|@9000000|@9000000|@9000000|@9000001|00:00:01|Partition_Limit|COMPLETED|cpu=1|cpu=1|n2|
13|13|b|@20|Unknown|None|@80|00:00:00|10:00|CANCELLED by 7|cpu=4,node=1||None assigned|sbatch -d afterok:12:14 x
14|14|b|@30|Unknown|@90|@90|00:00:00|00:30|CANCELLED by 7|cpu=4||None assigned|
15|15|b|@40|@40|@40|@40|00:00:00|10:00|FAILED|cpu=4|cpu=4|n3|
16|16|b|@50|@50|@60|@70|00:00:10|10:00|RESIZING|cpu=8|cpu=8|n[1-2]|
16|16|b|@70|@70|@70|@100|00:00:30|10:00|COMPLETED|cpu=8|cpu=4|n1|
17+0|17|b|@60|@60|@60|@70|00:00:10|10:00|COMPLETED|cpu=1|cpu=1|n1|
17+1|18|b|@60|@60|@60|@70|00:00:10|10:00|COMPLETED|cpu=1|cpu=1|n2|
19|19|c|@8999000|@8999000|@8999100|Unknown|00:16:40|UNLIMITED|RUNNING|cpu=1|cpu=1|n1|sbatch -d after:18 x
20_[1,3-7:4%2]|20|c|@8999500|@8999500|Unknown|Unknown|00:00:00|1:00|PENDING|cpu=1||None assigned|
21|21|c|@8999600|@8999600|Unknown|Unknown|00:00:00|1:00|PENDING|||None assigned|
`

func TestWhatRowsBecome(t *testing.T) {
	all, info := readExport(t, lives)
	require.Equal(t, "9 10_1 10_2 13 14 15 16 17+0 17+1 19 20_1 20_3 20_7 9", idsOf(all))
	assert.Equal(t, []any{15, 9, 1, at(9000100)}, []any{info.Records, info.ReplayableJobs, info.SkippedRecords(), info.LogEnd})
	assert.InDelta(t, 10+10+200+100+1+80+120+10+10, info.ProcessorSeconds, 0)

	requeued := all[0]
	assert.Equal(t, []any{at(5), 50 * time.Second}, []any{requeued.Submit, requeued.Duration})
	assert.Equal(t, &models.Fate{Ending: models.Failed, Earlier: []models.Attempt{{Duration: 100 * time.Second, Ending: models.NodeFailed}}}, requeued.Fate)
	assert.Equal(t, []traces.Run{
		{Submit: at(5), Start: at(10), End: at(110), Nodes: "n1", Ending: models.NodeFailed},
		{Submit: at(110), Start: at(300), End: at(350), Nodes: "n2", Ending: models.Failed},
	}, requeued.Runs)
	assert.Equal(t, models.Job{ID: "9", User: "a", Submit: at(9000000), Duration: time.Second, Request: all[13].Request}, all[13].Job, "a plain job")

	assert.Equal(t, &models.Options{Array: "10", Task: 1, Throttle: 1, Awaited: true}, all[1].Options)
	assert.False(t, all[2].Options.Awaited)
	assert.Equal(t, &models.Options{Dependency: "afterok:10_1,afterok:14"}, all[3].Options)
	assert.Equal(t, []any{&models.Fate{Ending: models.Cancelled, Cancel: at(80)}, time.Minute, false}, []any{all[3].Fate, all[3].Duration, all[3].Replayable})
	assert.Equal(t, []any{&models.Options{Begin: models.Never, Awaited: true}, 30 * time.Second}, []any{all[4].Options, all[4].Duration})
	assert.Equal(t, []any{time.Second, &models.Fate{Ending: models.Failed}, false}, []any{all[5].Duration, all[5].Fate, all[5].Replayable})
	assert.Equal(t, []any{40 * time.Second, 8 * models.CPU, 2}, []any{all[6].Duration, all[6].CPUs, all[6].Nodes}, "resized")
	assert.Equal(t, []any{"after:17", true}, []any{all[9].Options.Dependency, all[8].Options.Awaited})
	assert.Equal(t, []any{1000 * time.Second, models.Unlimited, &models.Fate{Ending: models.Unended}}, []any{all[9].Duration, all[9].Limit, all[9].Fate})
	assert.Equal(t, []any{&models.Fate{Ending: models.Unended, Cancel: at(9000101)}, 2}, []any{all[12].Fate, all[12].Options.Throttle})
}

func TestOverlappingExportsCountOnce(t *testing.T) {
	const early = "JobID|Submit|Start|End|State|ReqTRES\n1|@0|@1|@5|COMPLETED|cpu=1\n2|@0|@2|Unknown|RUNNING|cpu=1\n3_[0-2]|@3|Unknown|Unknown|PENDING|cpu=1\n"
	const late = "state,jobid,submit,start,end,reqtres\nCOMPLETED,1,@0,@1,@5,cpu=1\nFAILED,2,@0,@2,@9,cpu=1\nCOMPLETED,3_0,@3,@9,@10,cpu=1\nPENDING,3_[1-2],@3,Unknown,Unknown,cpu=1\n"
	want, _ := readExport(t, late)
	for _, text := range []string{early + late, late + early} {
		got, info := readExport(t, text)
		assert.Equal(t, want, got)
		assert.InDelta(t, 12, info.ProcessorSeconds, 0)
	}
	all, info := readExport(t, "JobID|Cluster|Submit|Start|End|NCPUS\n1|x|@0|@1|@5|1\n1|y|@0|@1|@5|1\n")
	assert.Len(t, all, 2)
	assert.Contains(t, strings.Join(info.Notes, " "), "from 2 clusters (x, y)")
}

func TestTextsMayHoldDelimitersAndLineFeeds(t *testing.T) {
	rows := [][]string{
		{"JobID", "JobName", "User", "Partition", "Comment", "Constraints", "Submit", "Start", "End", "ReqTRES", "AllocTRES", "NodeList", "WorkDir", "SubmitLine"},
		{"1", "plain", "u", "p", "", "", "@0", "@1", "@2", "cpu=2,node=2", "billing=2,cpu=4,node=2", "a[1,3]", "/w", "sbatch x"},
		{"2", "a|b,c;d", "u", "p", "", "x|y", "@1", "@1", "@2", "cpu=1,gres/gpu=1", "cpu=1,gres/gpu=1", "a1,b1", "/w|x,y", "sbatch -J a|b,c;d --nice=3 x"},
		{"3", "two\nlines", "u", "p,q", "", "", "@2", "None", "@9", "cpu=1", "", "None assigned", "/w", "sbatch --nice=4 --wrap ls | wc\n\n# 1|2\necho a,b"},
		{"4", "", "u", "p", "", "", "@3", "@3", "@4", "cpu=1", "cpu=1", "a1", "/w", ""},
	}
	for _, delimiter := range []string{"|", ",", ";", "\t", "|~|"} {
		for _, end := range []string{"\n", delimiter + "\n"} {
			text := "$ sacct -P -o JobID,JobName,User,Submit\n"
			for _, row := range rows {
				text += strings.Join(row, delimiter) + end
			}
			all, _ := readExport(t, text)
			require.Equal(t, "1 2 3 4", idsOf(all), text)
			assert.Equal(t, []any{4 * models.CPU, 2 * models.CPU, "a[1,3]"}, []any{all[0].CPUs, all[0].Options.Asked.CPUs, all[0].Runs[0].Nodes}, text)
			assert.Equal(t, []any{"a|b,c;d", "x|y", 3, "a1,b1"}, []any{all[1].Options.Name, all[1].Options.Constraint, all[1].Options.Nice, all[1].Runs[0].Nodes}, text)
			assert.Equal(t, []any{"two\nlines", "u", "p,q", 4}, []any{all[2].Options.Name, all[2].User, all[2].Partition, all[2].Options.Nice}, text)
		}
	}
}

func TestGPUsCountOnceHoweverTheyAreListed(t *testing.T) {
	for tres, want := range map[string]int{
		"gres/gpu=2": 2, "gres/gpu:a40=3": 3, "gres/gpu:a40=3,gres/gpu=3": 3, "gres/gpu:a40=1,gres/gpu:t4=4": 5,
		"gres/gpu:a40=1,gres/gpu=2": 2, "gres/gpumem=8000,gres/gpuutil=90": 0,
	} {
		all, _ := readExport(t, "JobID|Submit|Start|End|AllocTRES\n1|@0|@1|@2|cpu=1,"+tres)
		assert.Equal(t, want, all[0].GPUs.Whole(), tres)
	}
}

func TestABrokenNodeListIsReported(t *testing.T) {
	all, info := readExport(t, "JobID|Submit|Start|End|NCPUS|NodeList\n1|@0|@1|@2|1|n[1-")
	assert.Empty(t, all[0].Runs[0].Nodes)
	assert.Contains(t, strings.Join(info.Notes, " "), "NodeList is not a host list")
}

func TestFixedWidths(t *testing.T) {
	all, info := readExport(t, `JobID         JobName      State     Submit    Elapsed   NNodes  ReqCPUS     ReqMem      ReqGRES
------------ -------- ---------- ---------- ---------- -------- -------- ---------- ------------
1            a b c d+ CANCELLED+ @0 1-00:00:01        2        6     1000Mc   gpu:V100:2
1.batch         batch  CANCELLED @0   00:00:01        1        3
2                   é OUT_OF_ME+ @1      01:30       1K     1024    11.72Gn
`)
	assert.Equal(t, "sacct-fixed", info.Format)
	assert.Equal(t, models.Request{Resources: models.Resources{GPUs: 4000, CPUs: 6000, Memory: 6000 * models.MiB}, Nodes: 2, GPUType: "v100"}, all[0].Request)
	assert.Equal(t, []any{86401 * time.Second, models.Cancelled}, []any{all[0].Duration, all[0].Fate.Ending})
	assert.Equal(t, []any{90 * time.Second, models.OutOfMemory, 1024 * 11997 * models.MiB}, []any{all[1].Duration, all[1].Fate.Ending, all[1].Memory})
	assert.Nil(t, info.RecordedMeanWait)
}

func TestJSONOfRecentVersions(t *testing.T) {
	const job = `{"job_id": %d, "name": "j", "user": "u", "nodes": %q, "state": {"current": %s, "reason": "None"},
"array": {"job_id": 5, "task_id": {"set": %t, "infinite": false, "number": 0}, "task": %q, "limits": {"max": {"running": {"tasks": 0}}}},
"time": {"submission": @0, "eligible": @0, "start": %s, "end": %s, "limit": {"set": false, "infinite": true, "number": 0}},
"tres": {"requested": [{"type": "cpu", "count": 2}, {"type": "gres", "name": "gpu:a100", "count": 2}, {"type": "energy", "count": -2}]}}`
	jobs := fmt.Sprintf(job, 6, "n1", `["TIMEOUT"]`, true, "", `{"set": true, "number": @7}`, "@9") + "," +
		fmt.Sprintf(job, 5, "None assigned", `["PENDING", "REQUEUED"]`, false, "1-2%3", "0", "0")
	whole := `{"jobs": [` + jobs + `], "meta": {"command": ["sacct", "--starttime=2024-03-04T00:00:08"]}}`
	for text, begin := range map[string]models.Time{whole: at(8), whole + whole: at(8), "[" + jobs + "]": 0} {
		all, info := readExport(t, text)
		require.Equal(t, "5_0 5_1 5_2", idsOf(all))
		assert.Equal(t, []any{begin, 4.0, "a100", models.Unlimited, 3}, []any{info.LogBegin, info.GPUSeconds, all[0].GPUType, all[0].Limit, all[0].Options.Throttle})
	}
}

func TestLogBegin(t *testing.T) {
	log := func(ids ...string) string {
		text := "JobID|Submit|Start|End|NCPUS\n"
		for i, id := range ids { // four are submitted before the first ends
			text += fmt.Sprintf("%s|@%d|@%[2]d|@%d|1\n", id, 10*i, 10*i+35)
		}
		return text
	}
	for text, want := range map[string]models.Time{
		log("1", "5", "9", "10", "11", "12", "13"):                                                   at(35),
		log("1", "2", "3", "4", "5", "6", "7"):                                                       0,
		log("1", "5", "9", "13", "17", "21", "25"):                                                   0, // one user's jobs
		log("1_0", "1_1", "1_2", "6", "7", "8", "9"):                                                 0,
		"JobID|Submit|Start|End|NCPUS\n1|@0|@3600|@4000|1\n2|@9|@3600|@4000|1\n3|@9|@3600|@5000|1\n": at(3600),
	} {
		_, info := readExport(t, text)
		assert.Equal(t, want, info.LogBegin, text)
	}
}

func TestBadExports(t *testing.T) {
	const header = "JobID|Submit|Start|End|State|AllocTRES\n1|@0|@1|@2|COMPLETED|cpu=1\n"
	for text, want := range map[string]string{
		"JobID|Start|End|AllocTRES\n":                                        "trace:1: sacct's export lacks the needed column Submit: export it with: SLURM_TIME_FORMAT=%s SLURM_BITSTR_LEN=0 sacct -a -X -D -P",
		"JobID|Submit|Start|State\n":                                         "lacks the needed columns End, AllocTRES",
		"7|u|COMPLETED|2024-03-04T08:00:00|cpu=1\n":                          "trace:1: there is no header of sacct's",
		header + "2|@0|@1":                                                   `trace:3: the row "2|1709510400|1709510401" has 3 cells`,
		header + "2|@0|@1|@2|COMPLETED|cpu=1|x":                              "trace:3: the row",
		header + "2|Ystday 12:00|@1|@2|COMPLETED|cpu=1":                      `trace:3: Submit "Ystday 12:00" is not a date or a Unix time: export it with`,
		header + "2|Unknown|@1|@2|COMPLETED|cpu=1":                           `trace:3: Submit "Unknown" is no time`,
		header + "2|1709510400000|@1|@2|COMPLETED|cpu=1":                     "is not a Unix time in seconds",
		header + "1.63485E+05|@0|@1|@2|COMPLETED|cpu=1":                      `trace:3: JobID "1.63485E+05" is not a job id`,
		header + "x|@0|@1|@2|COMPLETED|cpu=1":                                `trace:3: JobID "x" is not a job id`,
		header + "2|@0|@1|@2|DONE|cpu=1":                                     `trace:3: State "DONE" is not one of Slurm's states`,
		header + "2|@0|@1|@2|COMPLETED|cpu=1,gres/gpu=-1":                    "has gres/gpu=-1, which is negative",
		header + "2|@0|@1|@2|COMPLETED|1=4,1001=2":                           "is not a list like cpu=8",
		header + "2_[0-9999999999]|@0|||PENDING|":                            "does not list tasks from 0 to 4,000,000",
		header + "2_[0-3999999]|@0|||PENDING|":                               "ranges stand for over 2,000,000 tasks",
		"JobID|Submit|Elapsed|NCPUS|NodeList\n1|@0|00:01|1|n[1-4000000000]":  `trace:2: NodeList "n[1-4000000000]" has more nodes`,
		"JobID Submit Elapsed AllocTRES\n1 2 3 4\n":                          "trace:2: the header has no line of dashes",
		"Submit Elapsed AllocTRES\n---------- ----- ------\n@0 00:01 cpu=1+": `trace:3: AllocTRES "cpu=1+" is truncated to its column's width: export it with`,
		`{"meta": {"slurm": {}}, "jobs": [{"submit_time": 1}]}`:              "the job has no time.submission",
		`{"meta": {"slurm": {}}, "jobs": [{"time": {"submis`:                 "the JSON is cut off",
	} {
		_, _, err := read(t, export(text), traces.Options{})
		assert.ErrorContains(t, err, want)
	}
}
