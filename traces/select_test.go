package traces_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces"
)

const fourDays = `job_id,user,partition,submit,start,duration,gpus,state,deadline,dependency
a,ann,p,2024-03-04,2024-03-04 00:01,1h,1,,,
b,bob,"p,q",2024-03-05,2024-03-05 00:03,2h,8,FAILED,,afterok:a
c,anna,q,2024-03-06,,3h,2,,2024-03-07,
d,cy,q,2024-03-07,,4h,16,,,
`

func selected(t *testing.T, text string, options traces.Options) (string, traces.Info) {
	jobs, info, err := read(t, text, options)
	require.NoError(t, err, options)
	var ids []string
	for _, j := range jobs {
		ids = append(ids, j.ID)
	}
	return strings.Join(ids, ""), info
}

func TestWindowsAndFilters(t *testing.T) {
	for options, want := range map[traces.Options]string{
		{Window: "2024-03-05..2024-03-07"}: "bc", {Window: "+1d.."}: "bcd", {Window: "..1d"}: "a", {Window: "1709596800..+3d"}: "bc",
		{Filter: "gpus>=8"}: "bd", {Filter: "gpus<8, duration > 1h"}: "c", {Filter: "gpus==1|2"}: "ac", {Filter: "user=ann|cy"}: "ad",
		{Filter: "user!=ann*"}: "bd", {Filter: "partition=p"}: "ab", {Filter: "state=completed"}: "acd", {Window: "+1d..", Filter: "gpus<=8"}: "bc",
	} {
		got, info := selected(t, fourDays, options)
		assert.Equal(t, want, got, options)
		assert.Equal(t, []int{4, len(want), 4 - len(want)}, []int{info.Records, info.ReplayableJobs, info.LeftOut})
	}
	_, info := selected(t, fourDays, traces.Options{Filter: "user=bob,qos!=low"})
	assert.Equal(t, []any{16 * 3600.0, 180.0}, []any{info.GPUSeconds, *info.RecordedMeanWait})
	assert.Regexp(t, `tests qos, which no job.*such as "a"; those count as met`, strings.Join(info.Notes, " "))
	_, info = selected(t, fourDays, traces.Options{Window: "+2d.."})
	assert.Equal(t, map[string]int{"q": 3}, info.Partitions)

	jobs, _ := sample(t, "pai-task", traces.Options{Filter: "state=FAILED"})
	require.Len(t, jobs, 1)
	assert.Nil(t, jobs[0].Fate, "a filter does not change how a job is replayed")

	for options, want := range map[traces.Options]string{
		{Window: "+1d"}: "not FROM..UNTIL", {Window: "+2d..+1d"}: "ends before", {Window: "2025-01-01.."}: "run from 2024-03-04 00:00:00 UTC to",
		{Window: "03/04/2024.."}: "--date-order", {Filter: "gpu>1"}: `did you mean "gpus"`, {Filter: "user>a"}: "no order", {Filter: "gpus"}: "not a condition",
		{Filter: "gpus>99"}: "meets the filter", {Filter: "state=done"}: "unknown state", {LoadScale: "0"}: "not a factor", {LoadScale: "0.000001"}: "292 years",
	} {
		_, _, err := read(t, fourDays, options)
		assert.ErrorContains(t, err, want)
	}
	_, _, err := read(t, trained, traces.Options{Window: "2024-03-04.."})
	assert.ErrorContains(t, err, "the trace has none")
}

func TestSelectingAllChangesNoTotal(t *testing.T) {
	for _, text := range []string{export(lives), byHand} {
		jobs, before := mustRead(t, text)
		same, after, err := read(t, text, traces.Options{Filter: "duration>0"})
		require.NoError(t, err)
		after.Changes = before.Changes
		assert.Equal(t, []any{jobs, before}, []any{same, after})
	}
}

func TestLoadScale(t *testing.T) {
	jobs, info, err := read(t, fourDays, traces.Options{LoadScale: "2"})
	require.NoError(t, err)
	assert.Equal(t, []models.Time{at(0), at(43200), at(86400), at(2 * 86400)}, []models.Time{jobs[0].Submit, jobs[1].Submit, jobs[2].Submit, jobs[2].Training.Deadline})
	assert.InDelta(t, 87*3600, info.GPUSeconds, 0)
	assert.Nil(t, info.RecordedMeanWait)
	for text, want := range map[string]models.Time{"0,1,1\n5,1,1\n9,1,1": 5e9, "0,1,1\n5.5,1,1\n9,1,1": 5.4e9, "100,1,1\n100,1,1\n105,1,1": 103e9} {
		jobs, _, err = read(t, "submit,duration,gpus\n"+text, traces.Options{LoadScale: "1/0.6"})
		require.NoError(t, err)
		assert.Equal(t, want, jobs[2].Submit)
	}
}

func TestDaylightSaving(t *testing.T) {
	rows := func(day string, clocks ...string) string {
		return "submit,duration,gpus\n" + day + " " + strings.Join(clocks, ",60,1\n"+day+" ") + ",60,1\n"
	}
	repeated := rows("2023-10-29", "01:50", "02:40", "02:10", "03:05")
	busy := strings.Fields("01:10 01:20 01:30 01:40 01:50 03:10 03:20 03:30 03:40 03:50")
	early := "vc,gpu_num,submit_time,start_time,end_time\nv,1,2017-11-05 01:50,2017-11-05 01:10,2017-11-05 02:10\n"
	for text, warns := range map[string]bool{
		repeated: true, rows("2024-03-10", busy...): true, early: true,
		rows("2024-03-11", busy...): false, rows("2023-10-22", "02:40", "02:10"): false, rows("2023-10-29", "02:40Z", "02:10Z"): false,
	} {
		_, info := mustRead(t, text)
		assert.Equal(t, warns, strings.Contains(strings.Join(info.Notes, ""), "--timezone"), text)
	}
	jobs, info, err := read(t, repeated, traces.Options{Timezone: "Europe/Stockholm"})
	require.NoError(t, err)
	assert.Empty(t, info.Notes)
	assert.Equal(t, []float64{50, 80, 135}, []float64{jobs[1].Submit.Sub(jobs[0].Submit).Minutes(), jobs[2].Submit.Sub(jobs[0].Submit).Minutes(), jobs[3].Submit.Sub(jobs[0].Submit).Minutes()})
	_, info, err = read(t, early, traces.Options{Timezone: "America/Los_Angeles"})
	require.NoError(t, err)
	assert.Equal(t, []float64{1200, 3600}, []float64{*info.RecordedMeanWait, info.GPUSeconds})
	_, info, err = read(t, rows("2024-03-31", "02:30"), traces.Options{Timezone: "Europe/Stockholm"})
	require.NoError(t, err)
	assert.Contains(t, info.Notes[0], "jumped over 1 date")
}
