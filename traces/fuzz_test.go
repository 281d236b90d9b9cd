package traces_test

import (
	"encoding/json"
	"flag"
	"maps"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces"
	"dryrack.example/dryrack/traces/synth"
)

// checkSound loads text, and checks that whatever is not refused gives sound jobs, which convert and can be imitated.
func checkSound(t *testing.T, text string, options traces.Options) {
	trace, err := traces.Load(save(t, text), options)
	if err != nil {
		return
	}
	defer trace.Close()
	_, err = json.Marshal(trace.Info)
	require.NoError(t, err)
	if trace.Info.Jobs == 0 || trace.Info.Jobs > 1000 {
		return
	}
	most, all := models.Resources{GPUs: models.MaxGPUs, CPUs: models.MaxCPUs, Memory: models.MaxMemory}, entries(t, trace)
	require.Len(t, all, trace.Info.Jobs)
	for i, e := range all {
		require.True(t, e.Duration > 0 && e.Submit >= all[max(i-1, 0)].Submit && e.Submit >= 0 && e.Limit >= 0, "%+v", e)
		require.True(t, e.Covers(models.Resources{}) && most.Covers(e.Resources), "%+v", e)
	}
	convert(t, trace, traces.Conversion{To: "swf"})
	text, _ = convert(t, trace, traces.Conversion{Anonymize: true})
	require.Equal(t, trace.Info.Jobs, load(t, save(t, text)).Info.Jobs)
	if w, err := synth.Like(trace.Jobs(), trace.Info.Epoch, models.Preset("cnic-p100"), synth.Options{Jobs: 20}, 1); err == nil {
		for source, n := w.Jobs(), 0; n < w.Count; n++ {
			j, err := source.Next()
			require.True(t, err == nil && j.Duration > 0 && j.Submit >= 0, "%+v", j)
		}
	}
}

func FuzzPublicLayouts(f *testing.F) {
	for _, layout := range slices.Sorted(maps.Keys(samples)) {
		f.Add(samples[layout])
	}
	f.Add(trained)
	f.Add("$ cat x\n\"\";\"JobID\";\"User\";\"Submit\";\"ElapsedRaw\";\"NCPUS\"\n\"1\";1.101;a;45355,3960069444;3.607;NA\nSumme;;;;;\n$")
	f.Add("Title\n\"; MaxProcs: 4\";;\n1,0;0;5;100,5;4;-1;-1;8;200;-1;1;3;7;-1;-1;-1;-1;-1\n")
	f.Add("; MaxProcs: 4\n1 0 5 100 4 -1 -1 8 200 -1 1 3 7 -1 -1 -1 -1 -1\n")
	f.Add("timestamp;duration;num_gpus\n14.03.2024 09:00;1.234,5;2\n")
	f.Add("vc,gpu_num,submit_time,start_time,end_time\nv,1,2017-11-05 01:50,2017-11-05 01:10,2017-11-05 02:10\n")
	f.Add(`[{"jobid":"a","submitted_time":"2017-01-02 00:00:00","attempts":[{"start_time":"2017-01-02 00:00:30","end_time":"2017-01-02 00:00:40","detail":[{"gpus":["0"]}]}]}]`)
	f.Add("job_id,submit_time,start_time,end_time,state,processors_req,nodes_req,mem_req\n1,2019-01-01 08:55,2019-01-01 08:56,2019-01-02 00:00,COMPLETED,2,1,0.0\n")
	f.Fuzz(func(t *testing.T, text string) { checkSound(t, text, traces.Options{}) })
}

func FuzzLocalDates(f *testing.F) {
	f.Add("JobID|Submit|Start|End|ElapsedRaw|NCPUS\n1|29.10.2023 02:50|29.10.2023 02:10|29.10.2023 02:20 CET|610|1\n")
	f.Add("vc,gpu_num,submit_time,start_time,end_time,duration\nv,1,2023-10-29 01:50,2023-10-29 02:10,2023-10-29 02:20,4200\n")
	f.Fuzz(func(t *testing.T, text string) { checkSound(t, text, traces.Options{Timezone: "Europe/Berlin"}) })
}

func FuzzJobTable(f *testing.F) {
	f.Add(samples["pai-job"])
	f.Fuzz(func(t *testing.T, text string) {
		checkSound(t, samples["pai-task"], traces.Options{JobTable: save(t, text)})
	})
}

func FuzzOptions(f *testing.F) {
	f.Add("", "2024-03-05..+3d", "gpus>=2,user!=a*|b,state=FAILED", "1/0.6")
	f.Add("submit=#4,end=deadline,wait_min=gpus,user=,cpus=#7", "..1d", "memory<1GiB", "3")
	f.Add("submit=#4,duration=#6,gpus=#7,state=", "", "partition=q", "0.01")
	f.Fuzz(func(t *testing.T, mapping, window, filter, scale string) {
		checkSound(t, fourDays, traces.Options{Map: mapping, Window: window, Filter: filter, LoadScale: scale})
	})
}

var extremes = flag.Bool("extremes", false, "try every extreme in place of every number of the samples, and not one in ten")

// A fuzzer is slow to find the numbers at which sums and products overflow.
func TestExtremeNumbers(t *testing.T) {
	values := []string{"0", "-1", "", "1e-9", "0.0004", "1048576", "99999999", "2147483648", "9.2e9", "9e18", "1e308"}
	all, tried := maps.Clone(samples), 0
	all["native"] = trained
	for _, layout := range slices.Sorted(maps.Keys(all)) {
		text := all[layout]
		for _, at := range regexp.MustCompile(`\b\d+(\.\d+)?\b`).FindAllStringIndex(text, -1) {
			for _, value := range values {
				if tried++; *extremes || tried%10 == 0 {
					changed := text[:at[0]] + value + text[at[1]:]
					if !t.Run(layout, func(t *testing.T) { checkSound(t, changed, traces.Options{CPUJobs: "keep"}) }) {
						t.Log(changed)
					}
				}
			}
		}
	}
}
