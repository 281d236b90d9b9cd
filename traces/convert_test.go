package traces_test

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces"
)

func convert(t *testing.T, trace *traces.Trace, c traces.Conversion) (text string, notes []string) {
	var out strings.Builder
	notes, err := trace.Convert(t.Context(), &out, c)
	require.NoError(t, err)
	return out.String(), notes
}

// checkRoundTrip checks that a native trace loses nothing, and an anonymized one no total.
func checkRoundTrip(t *testing.T, trace *traces.Trace) {
	totals := func(i *traces.Info) []any {
		return []any{i.Jobs, i.ReplayableJobs, i.GPUSeconds, i.ProcessorSeconds, i.RecordedMeanWait, i.StatesLimits, i.Dated, i.Processors, len(i.Partitions)}
	}
	text, _ := convert(t, trace, traces.Conversion{})
	back := load(t, save(t, text))
	require.Equal(t, entries(t, trace), entries(t, back))
	assert.Equal(t, totals(&trace.Info), totals(&back.Info))
	assert.Equal(t, []any{trace.Info.LogBegin, trace.Info.LogEnd, trace.Info.Epoch}, []any{back.Info.LogBegin, back.Info.LogEnd, back.Info.Epoch})
	text, _ = convert(t, trace, traces.Conversion{Anonymize: true})
	assert.Equal(t, totals(&trace.Info), totals(&load(t, save(t, text)).Info))
}

const byHand = `job_id,user,account,partition,submit,duration,gpus,name,qos,nice,begin,dependency,kill_invalid,array,task,throttle,reservation,min_limit,no_requeue,interactive,constraint,only_nodes,exclude_nodes,exclusive,all_memory,splits,asked_gpus,asked_cpus,asked_memory,asked_nodes,state,cancel,earlier_runs,start,node_list,eligible,recorded_priority,reason,log_begin
secret1,secretu,secreta,"secretp,secretq",2024-03-04 09:00,1h,2,=secretn,secrets,-5,2024-03-04 10:00,"afterok:secret3,afterany:secret2:secret9,singleton",yes,,,,secretr,10m,yes,TRUE,[secretf*2&secretg]|secretf,secret[01-02],secret03,yes,yes,yes,1,2,3GiB,4,timeout,2024-03-05 00:00,1h PREEMPTED; 90,2024-03-04 10:30,secret02,2024-03-04 10:00,77,"ReqNodeNotAvail, secret02",2024-03-04 09:30
secret2,secretu,,secretq,2024-03-04 09:01,1h,1,=secretn,,,never,,,,,,,,no,,,,,,,,,,,,,,,,,,,secret,
secret3_0,secretv,,,2024-03-04 09:02,1h,1,secretm,,,,,,secret3,0,2,,,,,,,,,,,,,,,,,,,,,,,
`

func TestNativeOptions(t *testing.T) {
	trace := load(t, save(t, byHand))
	all := entries(t, trace)
	assert.Equal(t, &models.Options{
		NodeNeeds: models.NodeNeeds{Constraint: "[secretf*2&secretg]|secretf", Only: "secret[01-02]", Exclude: "secret03", Exclusive: true, AllMemory: true, Splits: true},
		Name:      "=secretn", QOS: "secrets", Nice: -5, Begin: at(36000), Dependency: "afterok:secret3,afterany:secret2:secret9,singleton", KillInvalid: true,
		Reservation: "secretr", MinLimit: 10 * time.Minute, NoRequeue: true, Interactive: true,
		Asked: models.Resources{GPUs: 1000, CPUs: 2000, Memory: 3 * models.GiB}, AskedNodes: 4,
	}, all[0].Options)
	assert.Equal(t, &models.Fate{Ending: models.TimedOut, Cancel: at(86400), Earlier: []models.Attempt{
		{Duration: time.Hour, Ending: models.Preempted}, {Duration: 90 * time.Second, Ending: models.Requeued},
	}}, all[0].Fate)
	assert.Equal(t, &models.Options{Name: "=secretn", Begin: models.Never, Awaited: true}, all[1].Options)
	assert.Equal(t, &models.Options{Name: "secretm", Array: "secret3", Throttle: 2, Awaited: true}, all[2].Options)
	assert.Equal(t, map[string]int{"secretp": 2, "secretq": 2}, trace.Info.Partitions)
	assert.Equal(t, []string{`Dependencies name 1 job that the trace lacks, such as "secret9"; those count as met.`}, trace.Info.Notes)
	checkRoundTrip(t, trace)
	checkRoundTrip(t, load(t, save(t, export(lives))))

	for cell, want := range map[string]string{
		"dependency\n9,1,1,later": `dependency "later" is not a dependency`, "exclusive\n9,1,1,maybe": "is neither yes nor no",
		"cancel\n9,1,1,8": "is before the job's submit time", "earlier_runs\n9,1,1,5 COMPLETED": "is not a list of runs",
		"only_nodes\n9,1,1,n[1": "is not a host list", "recorded_runs\n9,1,1,start=5 end=2": "not in that order",
	} {
		_, _, err := read(t, "submit,duration,gpus,"+cell, traces.Options{})
		assert.ErrorContains(t, err, want)
	}
}

func TestAnonymize(t *testing.T) {
	trace := load(t, save(t, byHand))
	for _, to := range []string{"native", "swf"} {
		text, _ := convert(t, trace, traces.Conversion{To: to, Anonymize: true})
		assert.NotRegexp(t, "secret|2024|17095", text)
	}
	text, _ := convert(t, trace, traces.Conversion{Anonymize: true})
	assert.Contains(t, text, "\n1,user1,account1,\"partition1,partition2\",1970-01-05T09:00:00Z,")
	back := load(t, save(t, text))
	all := entries(t, back)
	o := all[0].Options
	assert.Equal(t, []any{true, "1 2 3_0", 30 * time.Minute}, []any{back.Info.Anonymized, idsOf(all), back.Info.LogBegin.Sub(all[0].Submit)})
	assert.Equal(t, []string{"afterok:3,afterany:2,afterany:0,singleton", "[feature1*2&feature2]|feature1", "node[1-2]", "node2", "ReqNodeNotAvail"},
		[]string{o.Dependency, o.Constraint, o.Only, all[0].Runs[0].Nodes, all[0].Reason})
	assert.Equal(t, []string{"name1", "name1", ""}, []string{o.Name, all[1].Options.Name, all[2].Options.Name})

	text, _ = convert(t, trace, traces.Conversion{Anonymize: true, Keep: traces.AnonymizedKinds()})
	back = load(t, save(t, text))
	assert.False(t, back.Info.Anonymized)
	assert.Equal(t, entries(t, trace)[0].Job, entries(t, back)[0].Job)
}

func TestAnonymizedExportsHoldNoText(t *testing.T) {
	trace := load(t, save(t, export(`JobID|JobIDRaw|Cluster|JobName|User|Account|Partition|QOS|Reservation|Submit|Eligible|Start|End|State|Reason|AllocTRES|NodeList|Constraints|WorkDir|Comment|SubmitLine
7771_1|7772|secretc|secretn|secretu|secreta|secretp|secretq|secretr|@0|@0|@1|@9|NODE_FAIL|secret|cpu=1,gres/secretg=1|secret[1-2]|secretf|/secret|secret|sbatch -p secretp,secreto -x secret3 /secret/x
7771_1|7772|secretc|secretn|secretu|secreta|secretp|secretq|secretr|@9|@9|@10|@20|CANCELLED by 7779|Prioritysecret|cpu=1|secret3|secretf|/secret|secret|
7773|7773|secretc|secretn|secretu|secreta|secretp|secretq||@5|@20|@21|@30|COMPLETED|QOSMaxJobsPerUserLimit|cpu=1|secret1||/secret||sbatch -w secret1 -d afterany:7772:7770,singleton --wrap secret
`)))
	for _, to := range []string{"native", "swf"} {
		text, _ := convert(t, trace, traces.Conversion{To: to, Anonymize: true})
		assert.NotRegexp(t, "(?i)secret|777|2024|17095|sbatch", text)
	}
	text, _ := convert(t, trace, traces.Conversion{Anonymize: true})
	assert.Contains(t, text, "QOSMaxJobsPerUserLimit")
	checkRoundTrip(t, trace)
}

func TestWriteSWF(t *testing.T) {
	text, notes := convert(t, load(t, save(t, `job_id,user,submit,start,duration,gpus,time_limit,state
"a
; MaxProcs: 1",x,2024-03-04 00:00:00,2024-03-04 00:00:05,100,4,200,
b,y,2024-03-04 00:01:00,,10.4,0.5,,FAILED
`)), traces.Conversion{To: "swf"})
	assert.Equal(t, `; Version: 2.2
; Conversion: dryrack
; MaxJobs: 2
; MaxRecords: 2
; UnixStartTime: 1709510400
; Note: each processor is a GPU
1 0 5 100 4 -1 -1 4 200 -1 1 1 -1 -1 -1 -1 -1 -1
2 60 -1 10 1 -1 -1 1 -1 -1 0 2 -1 -1 -1 -1 -1 -1
`, text)
	assert.Contains(t, notes, "SWF cannot hold fractions, so those are rounded (1 job).")
	all := entries(t, load(t, save(t, text)))
	assert.Equal(t, traces.Record{Replayable: true, Runs: []traces.Run{{Start: 5e9, End: 105e9}}}, all[0].Record)
	assert.Empty(t, all[1].Runs)
}

func TestConvertStopsWhenInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := load(t, save(t, byHand)).Convert(ctx, io.Discard, traces.Conversion{})
	assert.ErrorIs(t, err, context.Canceled)
}

// Whatever can be read must give sound jobs, and convert to a trace that has as many.
func FuzzReadAndConvert(f *testing.F) {
	for _, seed := range []string{
		export(lives), strings.ReplaceAll(export(lives), "|", ","), byHand,
		export("JobID     Submit Elapsed ReqMem ReqGRES NCPUS\n----- ---------- ------- ------ ------- -----\n    1 @0   01:00 1.25Gn   gpu:2     1\n"),
		export(`{"jobs":[{"job_id":1,"array":{"job_id":1,"task":"0x38"},"state":{"current":["PENDING"]},"time":{"submission":@0,"limit":5},"required":{"CPUs":1}}]}`),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		trace, err := traces.Load(save(t, text), traces.Options{})
		if err != nil {
			return
		}
		defer trace.Close()
		if trace.Info.Jobs == 0 || trace.Info.Jobs > 1000 {
			return
		}
		for _, e := range entries(t, trace) {
			require.True(t, e.Duration > 0 && e.Submit >= 0 && e.Limit >= 0 && e.Covers(models.Resources{}), "%+v", e)
		}
		convert(t, trace, traces.Conversion{To: "swf"})
		text, _ = convert(t, trace, traces.Conversion{Anonymize: true})
		assert.Equal(t, trace.Info.Jobs, load(t, save(t, text)).Info.Jobs)
	})
}
