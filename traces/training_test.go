package traces_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces"
)

const trained = `job_id,submit,duration,gpus,model,batch,label,steps,min_gpus,max_gpus,deadline,weight,estimate_min,dataset,input,flops_per_byte,skew
a,0,100,1,,,,,,,,,,,,,
b,10,100,4,resnet50,64,=secret,1e6,2,16,1h,0.25,2,secrets,1.5GiB,12.5,0.3
c,20,100,4,,,,,,8,never,,,,,,
`

func TestNativeTraining(t *testing.T) {
	trace := load(t, save(t, trained))
	all := entries(t, trace)
	assert.Nil(t, all[0].Training)
	assert.Equal(t, &models.Training{
		Model: "resnet50", Label: "=secret", Batch: 64, Steps: 1e6, MinGPUs: 2, MaxGPUs: 16, Deadline: 3600e9, Weight: 0.25, Estimate: 2 * time.Minute,
		Task: models.Task{DataSet: "secrets", Input: 1536 * models.MiB, FlopsPerByte: 12.5, Skew: 0.3},
	}, all[1].Training)
	assert.Equal(t, &models.Training{MinGPUs: 4, MaxGPUs: 8}, all[2].Training)
	checkRoundTrip(t, trace)
	text, _ := convert(t, trace, traces.Conversion{Anonymize: true})
	assert.NotContains(t, text, "secret")

	for cell, want := range map[string]string{
		"deadline\n9,1,2,8": "not a length", "weight\n9,1,2,0": "no claim", "skew\n9,1,2,Inf": "is not a number", "steps\n9,1,2,-1": "is negative",
		"min_gpus\n9,1,2,3": "is above the job's gpus", "max_gpus\n9,1,2,1": "is below the job's gpus", "max_gpus\n9,1,0.5,1": "whole GPUs",
		"input\n9,1,2,5": "has no unit", "batch\n9,1,2,1.5": "not a whole number",
	} {
		_, _, err := read(t, "submit,duration,gpus,"+cell, traces.Options{})
		assert.ErrorContains(t, err, want)
	}
}

func TestGeneratedJobsHaveOnlyTheColumnsThatTheyNeed(t *testing.T) {
	write := func(trace *traces.Trace) string {
		var out strings.Builder
		require.NoError(t, traces.WriteGenerated(&out, trace.Jobs))
		return out.String()
	}
	assert.Equal(t, "job_id,user,submit,duration,gpus,cpus,time_limit,generator\n1,,0,5,1,0,0,dryrack\n", write(load(t, save(t, "submit,duration,gpus\n0,5,1\n"))))
	trace := load(t, save(t, trained))
	path := save(t, write(trace))
	assert.True(t, traces.IsGenerated(path))
	assert.Equal(t, entries(t, trace), entries(t, load(t, path)))
}
