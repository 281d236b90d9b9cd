package traces_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces"
)

// samples has an invented trace in each layout.
var samples = map[string]string{
	"tiresias-csv": "job_id,user,num_gpu,submit_time,model_name,duration,expect_time_list,best_effort\n" +
		"0,u,4,100,vgg16,50,70-90,0\n1,u,1,200,vgg16,10,200,1\n2,u,0,5,vgg16,10,20,0\n",
	"tiresias-csv-ms": "job_id,num_gpu,submit_time,duration,resource_time_0\n0,2,1500,4000,1\n",
	"gavel": "ResNet-18 (batch size 32)\tpython3 -c \"a\" && b %s\tdir\t--steps\t1\t9000\t2\t5\t1.5\t60\n" +
		"A3C\tx\tdir\t-n\t0\t100\t1\t1\t-1.000000\t0\n",
	"pollux": "name,time,application,num_replicas,batch_size\ncifar10-0,7,cifar10,4,1024\n",
	"acme": "job_id,node_num,gpu_num,cpu_num,mem_per_pod_GB,type,state,submit_time,start_time,end_time,duration\n" +
		"a,2,16,200,100,Eval,FAILED,2023-05-01 08:00:00+08:00,2023-05-01 08:00:10+08:00,2023-05-01 08:01:10+08:00,70\n" +
		"b,1,0,4,10,Eval,COMPLETED,2023-05-01 08:00:00+08:00,2023-05-01 08:00:00+08:00,2023-05-01 08:00:01+08:00,1\n" +
		"c,1,8,4,10,Eval,CANCELLED,2023-05-01 08:00:00+08:00,,,1\n",
	"acme-subset": "job_id,gpu_num,submit_time,duration,queue\ndlc1,8,2023-05-01 00:00:00+00:00,70,10.0\n",
	"pai-task": "j1,ps,1.0,Terminated,100.0,200.0,600.0,1.0,,\nj1,worker,6.0,Terminated,100.0,200.0,400.0,2.5,100.0,V100\n" +
		"j1,eval,10.0,Failed,150.0,200.0,50.0,1.0,25.0,T4\nj2,worker,1.0,Running,300.0,,100.0,1.0,50.0,T4\n",
	"pai-job": "j1,i1,ann,Terminated,70.0,200.0\n",
	"pai-sim": ",job_id,num_gpu,num_cpu,num_pod,duration,submit_time,user_dur,group_gpu_dur\n0,7,50,600,1.0,20,0,99.0,30.0\n",
	"openb-pods": "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,pod_phase,creation_time,deletion_time,scheduled_time\n" +
		"p0,3152,512,1,460,T4|P100,Running,10,120,20\np1,1000,512,1,1000,,Pending,10,120,\n",
	"alibaba-dlrm": "instance_sn,app_name,cpu_request,gpu_request,memory_request,creation_time,scheduled_time,deletion_time\n" +
		"i0,app,12,1,120.0,,,50\ni1,app,12,1,120.0,5.0,6.0,56.0\n",
	"batsim": `{"jobs": [{"id": 1, "subtime": 0.5, "walltime": 4, "res": 2, "profile": "d"}, {"id": "w!2", "subtime": 1, "walltime": -1, "res": 1, "profile": "d"},
		{"id": 3, "subtime": 1, "res": 1, "profile": "p"}], "profiles": {"d": {"type": "delay", "delay": 10}, "p": {"cpu": [1e9]}}, "nb_res": 4}`,
}

func sample(t *testing.T, layout string, options traces.Options) ([]models.Job, traces.Info) {
	jobs, info, err := read(t, samples[layout], options)
	require.NoError(t, err)
	return jobs, info
}

func TestEachLayout(t *testing.T) {
	// Records, jobs, GPU-seconds and CPU-seconds, worked by hand.
	for layout, want := range map[string][4]float64{
		"tiresias-csv": {3, 2, 210, 0}, "tiresias-csv-ms": {1, 1, 8, 0}, "acme": {3, 1, 960, 12000}, "acme-subset": {1, 1, 480, 0},
		"pai-task": {4, 2, 725, 2650}, "pai-job": {1, 0, 0, 0}, "pai-sim": {1, 1, 10, 120}, "openb-pods": {2, 1, 46, 315.2},
		"alibaba-dlrm": {2, 1, 50, 600}, "batsim": {3, 2, 0, 18},
	} {
		jobs, info := sample(t, layout, traces.Options{})
		assert.Equal(t, layout, info.Format)
		assert.InDeltaSlice(t, want[:], []float64{float64(info.Records), float64(info.Jobs), info.GPUSeconds, info.ProcessorSeconds}, 1e-9, layout)
		assert.Equal(t, info.Records, info.Jobs+info.SkippedRecords(), layout)
		named, _ := sample(t, layout, traces.Options{Format: layout})
		assert.Equal(t, jobs, named)
	}
	for layout, text := range samples {
		if layout != "pai-job" {
			checkRoundTrip(t, load(t, save(t, text)))
		}
	}
}

func TestWhatJobsCarry(t *testing.T) {
	jobs, _ := sample(t, "tiresias-csv", traces.Options{})
	assert.Equal(t, []*models.Training{{Label: "vgg16", Deadline: 170e9}, {Label: "vgg16"}}, []*models.Training{jobs[0].Training, jobs[1].Training})
	jobs, _ = sample(t, "pai-sim", traces.Options{})
	assert.Equal(t, 30*time.Second, jobs[0].Training.Estimate)
	jobs, _ = sample(t, "openb-pods", traces.Options{})
	assert.Equal(t, models.Request{Resources: models.Resources{GPUs: 460, CPUs: 3152, Memory: 512 * models.MiB}, Nodes: 1, GPUType: "T4|P100"}, jobs[0].Request)
	jobs, info := sample(t, "batsim", traces.Options{})
	assert.Equal(t, []any{4, models.TimedOut, "w!2", time.Duration(0)}, []any{info.Processors, jobs[0].Fate.Ending, jobs[1].ID, jobs[1].Limit})
	jobs, _ = sample(t, "acme", traces.Options{CPUJobs: "keep"})
	assert.Equal(t, []any{2, models.Bytes(200e9)}, []any{len(jobs), jobs[0].Memory})

	jobs, info = sample(t, "pai-task", traces.Options{JobTable: save(t, samples["pai-job"])})
	assert.Equal(t, []any{"j1", "ann", models.Time(70e9), 15 * models.GiB, "j1/eval", 5, 55.0},
		[]any{jobs[0].ID, jobs[0].User, jobs[0].Submit, jobs[0].Memory, jobs[1].ID, jobs[1].Nodes, *info.RecordedMeanWait})
}

func TestModelledRunTimesAreNotRecordedOnes(t *testing.T) {
	jobs, info := sample(t, "gavel", traces.Options{})
	got := *jobs[1].Training
	assert.InDelta(t, 60+1.5*jobs[1].Duration.Seconds(), got.Deadline.Seconds(), 0.001)
	assert.Equal(t, models.Training{Model: "gavel/resnet-18", Batch: 32, Steps: 9000, Weight: 5, Deadline: got.Deadline}, got)
	assert.Equal(t, []any{"1", models.Time(0)}, []any{jobs[0].ID, jobs[0].Training.Deadline})
	text, err := json.Marshal(info)
	require.NoError(t, err)
	assert.Regexp(t, `"gpu_seconds":null.*"modelled_gpu_seconds":[1-9]`, string(text))

	jobs, _ = mustRead(t, "A3C\tx\t-n\t0\t100\t6.5\t2\n")
	assert.Equal(t, []any{models.Time(6.5e9), 2 * models.GPU}, []any{jobs[0].Submit, jobs[0].GPUs})
	jobs, _ = sample(t, "pollux", traces.Options{})
	assert.Equal(t, []any{"pollux/cifar10", 256, true}, []any{jobs[0].Training.Model, jobs[0].Training.Batch, jobs[0].Training.Elastic()})
}

func TestGuessesAreAnnouncedAndCanBeOverridden(t *testing.T) {
	for _, c := range []struct {
		text, guess    string
		override       traces.Options
		guessed, given float64
	}{
		{samples["tiresias-csv-ms"], "--time-unit s", traces.Options{TimeUnit: "s"}, 8, 8000},
		{"num_gpu,submit_time,duration\n1,0,5000\n1,0,4e7\n", "--time-unit s", traces.Options{TimeUnit: "s"}, 40005, 40005000},
		{"num_gpu,submit_time,duration\n1,0,600000\n", "--time-unit ms", traces.Options{TimeUnit: "ms"}, 600000, 600},
		{samples["pai-sim"], "--gpu-unit whole", traces.Options{GPUUnit: "whole"}, 10, 1000},
		{"num_gpu,num_cpu,num_pod,duration,submit_time\n2,6,1,10,0\n", "--gpu-unit percent", traces.Options{GPUUnit: "percent"}, 20, 0.2},
		{samples["acme-subset"], "--duration-from start", traces.Options{DurationFrom: "start"}, 480, 560},
		{strings.Replace(samples["acme-subset"], "dlc1", "51", 1), "--duration-from submit", traces.Options{DurationFrom: "submit"}, 560, 480},
	} {
		_, info := mustRead(t, c.text)
		require.Len(t, info.Guesses, 1, c.text)
		assert.Contains(t, info.Guesses[0], c.guess)
		assert.InDelta(t, c.guessed, info.GPUSeconds, 1e-9)
		_, info, err := read(t, c.text, c.override)
		require.NoError(t, err)
		assert.Empty(t, info.Guesses)
		assert.InDelta(t, c.given, info.GPUSeconds, 1e-9)
	}
	_, info := sample(t, "batsim", traces.Options{GPUUnit: "milli"})
	assert.Contains(t, info.Notes, "--gpu-unit is ignored: the format batsim has no use for it.")
}

func TestErrorsOfTheLayouts(t *testing.T) {
	for text, want := range map[string]string{
		strings.Replace(samples["pollux"], ",cifar10,", ",cifar11,", 1):    `trace:2: unknown job type "cifar11"`,
		strings.Replace(samples["batsim"], `"p"}]`, `"q"}]`, 1):            `trace:2: job "3": profile "q" is not under "profiles"`,
		strings.Replace(samples["batsim"], `"res": 2,`, "", 1):             "it has no res",
		strings.Replace(samples["tiresias-csv"], "70-90", "soon", 1):       "trace:2: expect_time_list",
		strings.Replace(samples["openb-pods"], "460", "1460", 1):           `gpu_milli "1460" is too large`,
		strings.Replace(samples["pai-task"], "ps,1.0,Term", "ps,1.0,X", 1): "does not begin a trace",
	} {
		_, _, err := read(t, text, traces.Options{})
		assert.ErrorContains(t, err, want)
	}
}

func TestMap(t *testing.T) {
	const table = "Export of March\nTicket;Queued;Began;Ended;Runtime (min);Cards;Mem;model;duration\nA;10;40;100;1;2;512;big;999\nB;20;;;;1;1;big;999\n"
	for text, options := range map[string]traces.Options{
		table:                 {Map: "job_id=ticket, submit=Queued,duration=runtime (min),start=Began,gpus=Cards,memory_mib=Mem,model="},
		table + "\n":          {Map: "job-id=#1,submit=#2,start=#3,end=Ended,gpus=#6,memory_mib=#7,model="},
		"A,10,30,1,200,512\n": {Map: "job_id=#1,submit=#2,wait=#3,duration_min=#4,gpus=#5,memory_mib=#6", GPUUnit: "percent"},
		"job_id,submit,start,stop,gpus,memory\nA,1e4,4e4,1e5,2,512MiB\n": {Map: "end=stop", TimeUnit: "ms"},
	} {
		jobs, info, err := read(t, text, options)
		require.NoError(t, err, options.Map)
		assert.Equal(t, []models.Job{{ID: "A", Submit: 10e9, Duration: time.Minute, Request: models.Request{Resources: models.Resources{GPUs: 2000, Memory: 512 * models.MiB}}}}, jobs)
		assert.InDelta(t, 30, *info.RecordedMeanWait, 0)
	}
	for mapping, want := range map[string]string{
		"submit": "has no =", "Queued=submit": "no native column", "gpus=a,gpus=b": "twice", "gpus_min=Cards": "no native column",
		"submit=Qeued,gpus=Cards": `trace:2: there is no column "Qeued" (did you mean "Queued"?)`, "submit=Queued,gpus=Cards,end=Ended": "only with a start",
		"submit=Queued,gpus=Cards,duration=": "no column duration", "submit=Queued,gpus=Ticket": `trace:3: Ticket "A" is not a number`,
	} {
		_, _, err := read(t, table, traces.Options{Map: mapping})
		assert.ErrorContains(t, err, want)
	}
}
