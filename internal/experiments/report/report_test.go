package report_test

import (
	"encoding/csv"
	"encoding/xml"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/experiments/report"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/policies"
)

const header = "job_id,user,submit,duration,gpus,time_limit\n"

// fourJobs is examples/four-jobs.csv.
const fourJobs = header + "first,u1,0,50m,8,1h\nwide,u2,1m,10m,16,30m\nlong,u3,2m,20m,4,4h\nshort,u3,3m,20m,4,30m\n"

// stored runs a scenario, given as YAML, on some jobs if there are any. Its inputs are gone when it returns.
func stored(t *testing.T, name, yaml, jobs string) string {
	inputs, out := t.TempDir(), filepath.Join(t.TempDir(), name)
	if jobs != "" {
		yaml += "\ntrace: jobs.csv"
		require.NoError(t, os.WriteFile(filepath.Join(inputs, "jobs.csv"), []byte(jobs), 0o600))
	}
	require.NoError(t, os.WriteFile(filepath.Join(inputs, "s.yaml"), []byte("version: 1\n"+yaml), 0o600))
	s, err := scenario.Load(filepath.Join(inputs, "s.yaml"))
	require.NoError(t, err)
	e, err := experiment.Prepare(s, policies.Builtin())
	require.NoError(t, err)
	defer e.Close()
	_, err = e.Run(t.Context(), experiment.Output{Folder: out})
	require.NoError(t, err)
	require.NoError(t, os.RemoveAll(inputs))
	return out
}

// shown returns the words of a report, with a bar between elements. Each of its charts must be sound SVG.
func shown(t *testing.T, folders ...string) string {
	var page strings.Builder
	require.NoError(t, report.Write(t.Context(), &page, folders))
	text := regexp.MustCompile(`(?s)<script.*?</script>|<style.*?</style>`).ReplaceAllString(page.String(), "")
	for _, svg := range regexp.MustCompile(`(?s)<svg.*?</svg>`).FindAllString(text, -1) {
		require.NoError(t, xml.Unmarshal([]byte(svg), &struct{}{}))
	}
	assert.NotRegexp(t, `NaN|[+-]Inf|%!|ZgotmplZ`, text)
	return html.UnescapeString(regexp.MustCompile(`(\s*<[^>]*>\s*)+`).ReplaceAllString(text, "|"))
}

func number(t *testing.T, text string) float64 {
	n, err := strconv.ParseFloat(text, 64)
	require.NoError(t, err)
	return n
}

func TestASmallRunsFiguresAreThoseWorkedOutByHand(t *testing.T) {
	text := shown(t, stored(t, "easy", "cluster: 2x8\npolicy: easy", fourJobs))
	// 16 GPUs for 80 min are 1,280 GPU-minutes, of which 560 are idle: 12 GPUs for the last 20 min, 4 that long could
	// have had for 48 min, 8 in the first minute, and 120 that were too few for wide.
	for _, want := range []string{
		"Mean wait|26.8 min", "GPU utilisation|56.2%", "Why 9.33 GPU-hours stood idle (43.8% of all)",
		"The trace had run out of jobs|42.9%|Kept for a job's reservation|34.3%|Too few for a waiting job|21.4%|No job was waiting for them|1.4%",
		"Too little was free|55.1%|Room kept for another job|44.9%", "long|u3|4 GPUs|58 min",
	} {
		assert.Contains(t, text, want)
	}
	assert.NotContains(t, text, "is estimated from each job's totals")
	assert.Contains(t, shown(t, stored(t, "totals", "cluster: 2x8\npolicy: easy\nrecord: totals", fourJobs)), "is estimated from each job's totals")
}

func TestIdleTimeAgreesWithTheSummarysUtilisation(t *testing.T) {
	lab, err := filepath.Abs("../../../examples/lab")
	require.NoError(t, err)
	site := "cluster: " + lab + "/slurm.conf\ntrace: " + lab + "/sacct.txt\nrecord: totals\npolicy: easy\n"
	for _, scenario := range []string{
		site + "since: +3h", site + "warm_up: 2h", site + "outages: [{nodes: 'n[01-04]', from: 2024-03-04T03:00, for: 2h}]",
		"policy: easy\ncluster: cpus:64\ngenerate: {jobs: 200}", "policy: fcfs\ncluster: " + lab + "/../mixed-cluster.yaml\ngenerate: {jobs: 200}",
	} {
		found := regexp.MustCompile(`PU utilisation\|([\d.]+)%.*stood idle \(([\d.]+)% of all`).FindStringSubmatch(strings.ReplaceAll(shown(t, stored(t, "run", scenario, "")), "\n", " "))
		require.Len(t, found, 3, scenario)
		assert.InDelta(t, 100, number(t, found[1])+number(t, found[2]), 0.11, scenario)
	}
}

func TestOddRunsHaveAPageAChartAndAnExport(t *testing.T) {
	for want, jobs := range map[string]string{
		"1 of 1 job could never run": header + "a,u,0,1h,99,1h\n",
		"Makespan|1 ms":              header + "a,u,5,1ms,1,1h\n",
		"with different ids":         header + "a,u,0,1h,16,1h\na,u,0,1h,16,1h\n",
		"1 job that held no GPU":     "job_id,submit,duration,gpus,cpus\na,0,1h,0,2\nb,0,1h,0.5,1\n",
		"Makespan|36500 d":           header + "a,u,0,36500d,1,36501d\n",
	} {
		folder := stored(t, "odd", "cluster: 2x8\npolicy: fcfs", jobs)
		assert.Contains(t, shown(t, folder), want)
		chart, err := report.Chart(folder, 0)
		require.NoError(t, err)
		assert.Contains(t, chart, "\nA a (")
		var rows strings.Builder
		_, err = report.WriteBatsim(&rows, folder)
		require.NoError(t, err)
		assert.Equal(t, strings.Count(jobs, "\n"), strings.Count(rows.String(), "\n"))
	}
}

func TestSeveralRunsStandSideBySide(t *testing.T) {
	easy, fcfs := stored(t, "x", "cluster: 2x8\npolicy: easy", fourJobs), stored(t, "y", "cluster: 2x8\npolicy: fcfs", fourJobs)
	text := shown(t, easy, fcfs)
	assert.Contains(t, text, "x|easy on 2x8|4|26.8 min|")
	assert.Contains(t, text, "y|fcfs on 2x8|4|41 min|")
	assert.NotContains(t, text, "did not have the same jobs")
	assert.Contains(t, shown(t, easy, stored(t, "z", "cluster: 2x8", header+"a,u,0,1h,1,1h\n")), "did not have the same jobs")
}

func TestBatsimsLayoutHasARowForEachStart(t *testing.T) {
	const scenario = "cluster: 2x4\npolicy: fcfs\noutages: [{nodes: n01, from: 100, for: 50}]"
	var text strings.Builder
	notes, err := report.WriteBatsim(&text, stored(t, "run", scenario, header+"=a,u,0,200,6,1h\nslow,u,0,100,1,60\nhuge,u,0,1,9,60\n"))
	require.NoError(t, err)
	rows, err := csv.NewReader(strings.NewReader(text.String())).ReadAll()
	require.NoError(t, err)
	var got []string
	for _, row := range rows[1:] {
		got = append(got, strings.Join(append(row[:1], row[3:15]...), ","))
	}
	assert.Equal(t, []string{
		"'=a,0,6,3600,0,COMPLETED_KILLED,0,100,100,0,100,1,0-5",
		"'=a#1,100,6,3600,1,COMPLETED_SUCCESSFULLY,150,200,350,50,250,1.25,0-5",
		"slow,0,1,60,0,COMPLETED_WALLTIME_REACHED,0,60,60,0,60,1,6",
		"huge,0,9,60,0,REJECTED,,,,,,,",
	}, got)
	assert.Equal(t, []string{"1 job started more than once, with a row for each start: ID, ID#1 and so on."}, notes)
}

func TestTheProductDoesNotLinkABrowserDriver(t *testing.T) {
	packages, err := exec.Command("go", "list", "-deps", "../../../cmd/dryrack").Output()
	require.NoError(t, err)
	assert.Contains(t, string(packages), "experiments/report\n")
	assert.NotContains(t, string(packages), "chromedp")
}
