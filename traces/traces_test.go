package traces_test

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/shared"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces"
)

func read(t *testing.T, text string, options traces.Options) ([]models.Job, traces.Info, error) {
	path := filepath.Join(t.TempDir(), "trace")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	trace, err := traces.Load(path, options)
	if err != nil {
		return nil, traces.Info{}, err
	}
	defer trace.Close()
	var jobs []models.Job
	for source := trace.Jobs(); ; {
		j, err := source.Next()
		if errors.Is(err, io.EOF) {
			return jobs, trace.Info, nil
		}
		require.NoError(t, err)
		jobs = append(jobs, *j)
	}
}

func mustRead(t *testing.T, text string) ([]models.Job, traces.Info) {
	jobs, info, err := read(t, text, traces.Options{})
	require.NoError(t, err, text)
	return jobs, info
}

func TestNativeColumns(t *testing.T) {
	jobs, info := mustRead(t, `gpus,duration,submit,job_id,user,account,partition,gpu_type,cpus,memory,nodes,time_limit,linger,start,colour,time_limt
16,1h,30,'=sum(1),u1,a1,p1,v100|k80,4.5,16GiB,2,1-00:00:00,5,90,resnet50,
0.25,10,0,007,,,,,,,,UNLIMITED,,,,
1,0,5,zero,,,,,,,,,,,,
0,5,5,nothing,,,,,0,,,,,,,
`)
	assert.Equal(t, []models.Job{
		{ID: "007", Duration: 10 * time.Second, Limit: models.Unlimited, Request: models.Request{Resources: models.Resources{GPUs: 250}}},
		{
			ID: "=sum(1)", User: "u1", Account: "a1", Submit: 30e9, Duration: time.Hour, Limit: 24 * time.Hour, Linger: 5 * time.Second,
			Request: models.Request{Resources: models.Resources{GPUs: 16000, CPUs: 4500, Memory: 16 * models.GiB}, Nodes: 2, GPUType: "v100|k80", Partition: "p1"},
		},
	}, jobs)
	assert.Equal(t, 4, info.Records)
	assert.InDelta(t, 60, *info.RecordedMeanWait, 0)
	assert.Equal(t, []traces.Skip{{"its run time is zero", 1, 4}, {"it asks for no GPU and no CPU", 1, 5}}, info.Skipped)
	assert.Equal(t, []string{`Ignored 2 columns: "colour", "time_limt".`}, info.Notes)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want, _ := mustRead(t, "job_id,submit,duration,gpus\na,2024-03-04 09:00:00,1500,0.5\nb,2024-03-25 18:00:00,90.5,2\n")
	for name, text := range map[string]string{
		"semicolons and commas": "job_id;submit;duration;gpus\na;04.03.2024 09:00;1.500;0,5\nb;25.03.2024 18:00;90,5;2\n",
		"tabs":                  "job_id\tsubmit\tduration\tgpus\na\t2024-03-04T09:00:00Z\t25m\t.5\nb\t2024-03-25T19:00:00+01:00\t00:01:30.5\t2.0",
		"title and total":       "Jobs, March\n,,,\n\nJob ID, Submit ,Duration (s),GPUs\n a ,2024-03-04 09:00:00,\"1,500\",0.5\n,,,\nb,2024-03-25 18:00:00,90.5,2\nTotal,,1590.5,2.5\n",
		"day first":             "job_id,submit,duration,gpus\na,04/03/2024 09:00,1500,0.5\nb,25/03/2024 18:00,90.5,2\n",
		"month first":           "sep=|\njob_id|submit|duration|gpus|\na|3/4/2024 9:00 AM|1500|0.5|\nb|3/25/2024 6:00 PM|90.5|2|\n",
		"unsorted and joined":   "job_id,submit,duration,gpus\nb,2024-03-25 18:00:00,90.5,2\n# March 4th\njob_id,submit,duration,gpus\na,2024-03-04 09:00:00,1500,0.5\n",
		"minutes, Unix times":   "job_id submit duration_min gpus\na  1709542800 25 0.5\nb  1711389600 90.5s 2\n",
	} {
		got, _ := mustRead(t, text)
		assert.Equal(t, want, got, name)
	}
}

func TestOptionsSettleWhatIsAmbiguous(t *testing.T) {
	const text = "submit;duration;gpus\n03/04/2024 12:00;1.500;1\n"
	_, _, err := read(t, text, traces.Options{})
	require.ErrorContains(t, err, "--date-order")
	_, _, err = read(t, text, traces.Options{DateOrder: "dmy"})
	require.ErrorContains(t, err, "--decimal")
	jobs, _, err := read(t, text, traces.Options{DateOrder: "dmy", Decimal: "comma", Timezone: "Europe/Stockholm"})
	require.NoError(t, err)
	assert.Equal(t, models.Time(time.Date(2024, 4, 3, 10, 0, 0, 0, time.UTC).UnixNano()), jobs[0].Submit)
	assert.Equal(t, 1500*time.Second, jobs[0].Duration)
}

const swfRecord = "1 0 5 100 4 -1 -1 8 200 -1 1 3 7 -1 -1 -1 -1 -1\n"

func TestErrorsGiveLineValueAndFix(t *testing.T) {
	const header = "submit,duration,gpus\n0,1,1\n"
	for text, want := range map[string]string{
		header + "-5,1,1":                        `trace:3: submit "-5" is negative: it must be zero or more`,
		header + "0,-1h,1":                       `trace:3: duration "-1h" is negative`,
		header + "\n\n0,ten,1":                   `trace:5: duration "ten" is not a duration: write seconds`,
		"A title\n" + header + "0,1,NaN":         `trace:4: gpus "NaN" is not a number`,
		header + "0,1,":                          `trace:3: gpus is empty`,
		header + "0,1,0.0001":                    `trace:3: gpus "0.0001" is below the smallest amount`,
		header + "0,1,1e12":                      `trace:3: gpus "1e12" is too large`,
		header + "0,1":                           `trace:3: the row "0,1" has 2 cells and the header has 3`,
		header + "0,1,5,1":                       `trace:3: the row "0,1,5,1" has 4 cells`,
		header + "0,\"1,1\n0,1,1":                `trace:3: extraneous or missing "`,
		header + "1709510400000,1,1":             `trace:3: submit "1709510400000" is too large: check its unit`,
		header + "9e9,9e9,1":                     `trace:3: submit time 9000000000 s and run time 9000000000 s end past`,
		header + "2024-03-04,1,1":                `trace:3: submit "2024-03-04" mixes dates with plain times`,
		"submit,duration,gpus\n45365.3854,1,1":   `trace:2: submit "45365.3854" looks like a spreadsheet's day number`,
		"submit,duration,gpus,memory\n0,1,1,64":  `trace:2: memory "64" has no unit: write it like 64GiB`,
		"submit,duraton,gpus\n0,1,1":             `trace:1: there is no column duration: add it, or rename one of "duraton" (did you mean "duration"?)`,
		"submit,duration,gpus,GPUs\n0,1,1,1":     `trace:1: columns "gpus" and "GPUs" both give gpus`,
		"job_id,cards,queued,length\n1,1,0,5000": `trace:1: "job_id,cards,queued,length" does not begin a trace in a known format`,
		"":                                       `trace is empty`,
		swfRecord + "2 0 5 100":                  `trace:2: the record "2 0 5 100" has 4 fields`,
		swfRecord + strings.Replace(swfRecord, "100", "1o0", 1):    `trace:2: field 4 (run time) "1o0" is not a number`,
		swfRecord + strings.Replace(swfRecord, "1 0 ", "1 -7 ", 1): `trace:2: field 2 (submit time) "-7" is negative`,
		"[\n{\"attempts\": [],\n\"submitted_time\": \"then\"}]":    `trace:2: job "": submitted_time "then" is not a date`,
		"[\n{\"id\": \"a\",\n\"attempts\": 3}]":                    `trace:3: "attempts" holds a JSON number`,
		"[\n{\"attempts\": [],\n\"submitted_ti":                    `trace:3: the JSON is cut off`,
	} {
		_, _, err := read(t, text, traces.Options{})
		assert.ErrorContains(t, err, want)
	}
}

func TestRepeatedIDsAreKeptAndShown(t *testing.T) {
	jobs, info := mustRead(t, "job_id,submit,duration,gpus\na,0,1,1\nb,0,1,1\na,0,2,1\n")
	assert.Len(t, jobs, 3)
	assert.Contains(t, info.Notes[0], "1 job had the id of an earlier one")
}

func TestSWF(t *testing.T) {
	const text = "; MaxNodes: 4\n; MaxProcs: 16 (8 8)\n; UnixStartTime: 1000\n" + swfRecord +
		"2\t9 -1 50.5 -1 -1 -1 2 -1 -1 0 -1 -1 -1 -1 -1 1 -1 more text\n" +
		"3 9 1 -1 4 -1 -1 4 9 -1 5 1 1 -1 -1 -1 -1 -1\n" +
		"4 9 1 -99 4 -1 -1 4 9 -1 5 1 1 -1 -1 -1 -1 -1\n" +
		"5 9 1 0 4 -1 -1 4 9 -1 5 1 1 -1 -1 -1 -1 -1\n"
	jobs, info := mustRead(t, text)
	cpus := func(n models.CPUs) models.Request {
		return models.Request{Resources: models.Resources{CPUs: n * models.CPU}}
	}
	assert.Equal(t, []models.Job{
		{ID: "1", User: "3", Account: "7", Duration: 100 * time.Second, Limit: 200 * time.Second, Request: cpus(4)},
		{ID: "2", Submit: 9e9, Duration: 50500 * time.Millisecond, Request: cpus(2)},
	}, jobs)
	assert.Equal(t, []any{"swf", 5, 16, int64(1000), 5.0, 501.0}, []any{info.Format, info.Records, info.Processors, info.Epoch, *info.RecordedMeanWait, info.ProcessorSeconds})
	assert.Len(t, info.Notes, 2)
	jobs, _, err := read(t, text, traces.Options{SWFSize: "requested"})
	require.NoError(t, err)
	assert.Equal(t, cpus(8), jobs[0].Request)
}

func TestPhilly(t *testing.T) {
	jobs, info := mustRead(t, "timestamp,duration,num_gpus,gpu_time,cluster\n2017-01-02 00:00:10,5.0,2,10.0,1234e5\n2017-01-02 00:00:00,7.0,1,7.0,ab\n")
	assert.Equal(t, []string{"philly-csv", "2", "1", "1234e5"}, []string{info.Format, jobs[0].ID, jobs[1].ID, jobs[1].Account})
	assert.InDelta(t, 17, info.GPUSeconds, 0)

	const detail = `"detail": [{"ip": "m1", "gpus": ["gpu0", "gpu1"]}, {"ip": "m2", "gpus": ["gpu0"]}]`
	_, info = mustRead(t, `[
{"jobid": "a", "submitted_time": "2017-01-02 00:00:00", "attempts": [
  {"start_time": "2017-01-02 00:00:30", "end_time": "2017-01-02 00:00:40", `+detail+`},
  {"start_time": "2017-01-02 00:01:00", "end_time": "2017-01-02 00:01:20", `+detail+`}]},
{"jobid": "b", "submitted_time": "2017-01-02 00:00:00", "attempts": []},
{"jobid": "c", "submitted_time": "2017-01-02 00:00:00", "attempts": [{"start_time": "None", "end_time": null, `+detail+`}]}]`)
	assert.Equal(t, []any{"philly-json", 3, 90.0, 30.0}, []any{info.Format, info.Records, info.GPUSeconds, *info.RecordedMeanWait})
	assert.Equal(t, []traces.Skip{{"it has no attempt", 1, 5}, {"an attempt has no start or no end", 1, 6}}, info.Skipped)
}

func TestHelios(t *testing.T) {
	jobs, info := mustRead(t, `job_id,user,vc,gpu_num,cpu_num,node_num,state,submit_time,start_time,end_time,duration,queue
1,u,v,16,32,2,FAILED,2020-01-01 00:00:00,2020-01-01 00:00:10,2020-01-01 00:01:10,999,10
2,u,v,0,4,1,COMPLETED,2020-01-01 00:00:00,2020-01-01 00:00:10,2020-01-01 00:01:10,60,10
3,u,v,1,4,1,CANCELLED,2020-01-01 00:00:00,,,0,0
`)
	assert.Equal(t, []any{"helios", 3, 960.0, 10.0, 2}, []any{info.Format, info.Records, info.GPUSeconds, *info.RecordedMeanWait, jobs[0].Nodes})
	_, info = mustRead(t, "job_id,user,vc,gpu_num,cpu_num,state,submit_time,duration\n1,u,v,8,1,COMPLETED,500,20\n")
	assert.Equal(t, []any{"helios-lucid", 160.0, 500.0}, []any{info.Format, info.GPUSeconds, info.FirstSubmitSeconds})
}

// Every public file gives its independently computed totals, or is refused: none may be misread.
func TestPublicTraces(t *testing.T) {
	text, err := os.ReadFile(shared.Path(t, "traces/expected.json"))
	require.NoError(t, err)
	var expected map[string]map[string]any
	require.NoError(t, json.Unmarshal(text, &expected))
	read := 0
	for name, want := range expected {
		trace, err := traces.Load(shared.Path(t, "traces/"+name), traces.Options{})
		if err != nil {
			assert.NotContains(t, want, "records", err)
			continue
		}
		text, err := json.Marshal(trace.Info)
		require.NoError(t, err)
		trace.Close()
		var got map[string]any
		require.NoError(t, json.Unmarshal(text, &got))
		for _, key := range []string{
			"format", "sha256", "records", "replayable_jobs", "gpu_seconds", "processor_seconds",
			"largest_job_gpus", "largest_job_processors", "longest_run_s", "recorded_mean_wait_s", "total_gpus_requested", "total_steps",
		} {
			if number, ok := want[key].(float64); ok {
				assert.InDelta(t, number, got[key], 0.0006, "%s: %s", name, key)
			} else if value, ok := want[key]; ok {
				assert.Equal(t, value, got[key], "%s: %s", name, key)
			}
		}
		read++
	}
	assert.Equal(t, 41, read)
}
