package traces_test

import (
	"encoding/csv"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/traces"
)

const (
	nativeSample = "job_id,user,account,partition,submit,duration,gpus,time_limit,exclusive,qos\n" +
		"1101,ann,,gpu,2024-03-04 09:30:17,1250.5,0.5,7200,yes,\n1102,josé,,,2024-03-25 23:10:01,30,8,,no,high\n"
	sacctSample = "JobID|User|Partition|Submit|Start|End|ElapsedRaw|TimelimitRaw|State|AllocTRES|Reservation|JobName\n" +
		"1101|ann|gpu|2024-03-04T09:30:17|2024-03-04T09:31:00|2024-03-04T10:31:07|3607|20160|COMPLETED|cpu=2,gres/gpu=1||a\n" +
		"1101.0|||2024-03-04T09:31:00|2024-03-04T09:31:00|2024-03-04T10:31:07|3607||COMPLETED|cpu=2||b\n" +
		"1102|bob|gpu|2024-03-25T23:10:01|2024-03-25T23:10:02|2024-03-25T23:10:12|10|5|FAILED|cpu=1|r|c\n"
	swfSample  = "; Version: 2.2\n; Note: one, two\n; MaxProcs: 16\n" + swfRecords
	swfRecords = "1 0 5 100.5 4 -1 -1 8 200 -1 1 3 7 -1 -1 -1 -1 -1\n2 9 -1 10 1 -1 -1 1 -1 -1 0 -1 -1 -1 -1 -1 -1 -1\n"
)

type grid [][]string

func gridOf(t *testing.T, text string, separator rune) grid {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma = separator
	rows, err := r.ReadAll()
	require.NoError(t, err)
	return rows
}

func (g grid) text(separator rune) string {
	var b strings.Builder
	w := csv.NewWriter(&b)
	w.Comma = separator
	_ = w.WriteAll(g) // a builder cannot fail
	return b.String()
}

// change rewrites the cells below the header that match pattern.
func (g grid) change(pattern string, to func(string) string) grid {
	changed, matches := grid{g[0]}, regexp.MustCompile("^("+pattern+")$")
	for _, row := range g[1:] {
		row = slices.Clone(row)
		for i, cell := range row {
			if matches.MatchString(cell) {
				row[i] = to(cell)
			}
		}
		changed = append(changed, row)
	}
	return changed
}

func (g grid) dates(to func(time.Time) string) grid {
	return g.change(`\d{4}-\d\d-\d\d[ T][\d:]+`, func(cell string) string {
		at, _ := time.Parse(time.DateTime, strings.Replace(cell, "T", " ", 1))
		return to(at)
	})
}

// indexed puts a column before the others, as pandas and R do.
func (g grid) indexed() (changed grid) {
	for i, row := range g {
		changed = append(changed, append([]string{strings.TrimLeft(strconv.Itoa(i), "0")}, row...))
	}
	return changed
}

func (g grid) with(cells ...string) grid {
	return append(slices.Clone(g), append(cells, make([]string, len(g[0])-len(cells))...))
}

func (g grid) lines(format func(row []string) string) (text string) {
	for _, row := range g {
		text += format(row) + "\n"
	}
	return text
}

func pasted(text string) map[string]string {
	return map[string]string{
		"bash":       "(base) ann@login:~/x$ cut -d, -f submit,duration,gpus\n" + text + "\n[ann@login x]$ ",
		"PowerShell": "PS C:\\Users\\ann> type x\r\n" + text + "\r\nPS C:\\Users\\ann>",
		"Markdown":   "```csv\n" + text + "\n```\n",
		"marks":      "\ufeff\ufeff\u200b" + text,
	}
}

func savedWays(g grid, isSacct bool) map[string]string {
	layout := func(layout string) func(time.Time) string {
		return func(at time.Time) string { return at.Format(layout) }
	}
	comma := func(cell string) string { return strings.Replace(cell, ".", ",", 1) }
	thousands := func(separator string) func(string) string {
		return func(cell string) string { return cell[:len(cell)-3] + separator + cell[len(cell)-3:] }
	}
	german := g.change(`\d+\.\d+`, comma).dates(layout("02.01.2006 15:04:05")).change("yes", func(string) string { return "WAHR" })
	quoted := func(row []string) string { return `"` + strings.Join(row, `" "`) + `"` }
	ways := map[string]string{
		"German Excel": german.with().with("Summe", "12").text(';'),
		"French Excel": g.change(`\d+\.\d+`, comma).dates(layout("02/01/2006 15:04:05")).text(';'),
		"day numbers": g.dates(func(at time.Time) string {
			return strconv.FormatFloat(float64(at.Unix())/86400+25569, 'f', 10, 64)
		}).text(','),
		"LibreOffice": g.change(`\d+\.\d+`, comma).text(','),
		"pandas":      g.indexed().change(`\d{2,}`, func(cell string) string { return cell + ".0" }).text(','),
		"R":           g.change("", func(string) string { return "NA" }).indexed().text(','),
		"one cell": g.lines(func(row []string) string {
			return strings.TrimSpace(grid{{strings.TrimSpace(grid{row}.text(','))}}.text(','))
		}),
		"joined": "\ufeff" + g[:2].text(',') + "\ufeff" + append(g[:1:1], g[2:]...).text(','),
	}
	if isSacct {
		ways["thousands"] = g.change(`\d{4,5}`, thousands(".")).text(';')
	} else {
		ways["R's table"] = quoted(g[0]) + "\n" + g.indexed()[1:].lines(quoted)
	}
	if !strings.Contains(g.text(','), "|") {
		barred := func(row []string) string { return "| " + strings.Join(row, " | ") + " |" }
		ways["Markdown table"] = g[:1].lines(barred) + strings.Repeat("|:--", len(g[0])) + "|\n" + g[1:].lines(barred)
		ways["MySQL"] = "+---+\n" + g[:1].lines(barred) + "+---+\n" + g[1:].lines(barred) + "+---+\n2 rows in set (0.00 sec)\n"
	}
	return ways
}

func TestEveryLayoutAsPeopleSaveIt(t *testing.T) {
	all := maps.Clone(samples)
	all["native"], all["sacct"], all["swf"] = nativeSample, sacctSample, swfSample
	all["helios"] = "job_id,user,vc,gpu_num,submit_time,start_time,end_time\n11,u,v,1,2020-06-09 18:41:01,2020-06-09 18:41:02,2020-06-19 04:55:09\n"
	all["philly-json"] = `{"jobid":"a","submitted_time":"2017-01-02 00:00:00","num_gpus":1,"attempts":[{"start_time":"2017-01-02 00:00:30","end_time":"2017-01-02 00:00:40"}]}`
	for layout, text := range all {
		ways := pasted(text)
		switch layout {
		case "batsim", "philly-json":
			ways["comment"] = "// exported today\n" + text
		case "gavel", "pai-task", "pai-job":
		case "swf":
			g := grid{make([]string, 18)}.with("; Version: 2.2").with("; Note: one, two").with("; MaxProcs: 16")
			g = append(g, gridOf(t, swfRecords, ' ')...)
			ways["title"], ways["commas"] = "The log of March 2024\n"+text, g.text(',')
			ways["German Excel"] = g.change(`100.5`, func(string) string { return "100,5" }).text(';')
			ways["floats"] = g.change(`-?\d+`, func(cell string) string { return cell + ".0" }).text('\t')
		case "sacct":
			maps.Copy(ways, savedWays(gridOf(t, text, '|'), true))
		default:
			maps.Copy(ways, savedWays(gridOf(t, text, ','), false))
		}
		clean := load(t, save(t, text))
		for way, text := range ways {
			t.Run(layout+"/"+way, func(t *testing.T) {
				trace := load(t, save(t, text))
				assert.Equal(t, entries(t, clean), entries(t, trace), text)
				assert.Equal(t, []int{clean.Info.Records, clean.Info.Processors}, []int{trace.Info.Records, trace.Info.Processors})
			})
		}
	}
}

func TestWhatOnlyLooksSavedIsKept(t *testing.T) {
	jobs, _ := mustRead(t, "job_id,user,submit,duration,gpus\n12.0,NA,0,1,1\n12.1,ann,1,1,1\nsum,bob,2,1,1\n")
	assert.Equal(t, []string{"12.0", "NA", "sum"}, []string{jobs[0].ID, jobs[0].User, jobs[2].ID})
	_, info := mustRead(t, strings.Replace(sacctSample, "1101.0|||", "1101.0|ann|gpu|", 1))
	assert.Equal(t, 1, info.SkippedRecords(), "a step")
	for text, want := range map[string]string{
		"submit,duration,gpus\n24/03/04 09:00,1,1\n24/03/05 09:00,1,1\n":                         "--date-order ymd",
		"submit_ms,duration,gpus\n1.70954E+12,1,1\n":                                             "lost digits",
		"submit,duration,gpus\n45355.12345678,1,1\n":                                             "--time-unit s",
		"submit,duration,gpus\n0,1:30,1\n":                                                       "--time-unit h or min",
		strings.Repeat("a ", 18) + "\n" + swfRecords:                                             "does not begin a trace",
		swfSample + "3 9 -1 10,000 1 -1 -1 1 -1 -1 0 -1 -1 -1 -1 -1 -1 -1\n":                     `"10,000" is not a number`,
		"; MaxProcs: 4\nx 9 -1 10 1 -1 -1 1 -1 -1 0 -1 -1 -1 -1 -1 -1\n":                         "has 17 fields",
		"JobID|Submit|Elapsed|NCPUS\n1|2024-03-04T09:00:00|00:01:00|1\nTotal|2024-03-04 09:00||": "is not a job id",
	} {
		_, _, err := read(t, text, traces.Options{})
		assert.ErrorContains(t, err, want, text)
	}
}

func TestFormsInAColumnsName(t *testing.T) {
	jobs, _ := mustRead(t, "Submit (UTC),Duration (hh:mm),GPUs,Time limit [hh:mm:ss],linger (mm:ss)\n2024-03-04,1:30,1,2:00:00,1:30\n")
	assert.Equal(t, []time.Duration{90 * time.Minute, 2 * time.Hour, 90 * time.Second}, []time.Duration{jobs[0].Duration, jobs[0].Limit, jobs[0].Linger})
}

func TestElapsedMendsDatesWithoutSeconds(t *testing.T) {
	jobs, info := mustRead(t, gridOf(t, sacctSample, '|').dates(func(at time.Time) string { return at.Format("02.01.2006 15:04") }).text(';'))
	assert.Equal(t, []time.Duration{3607 * time.Second, 10 * time.Second}, []time.Duration{jobs[0].Duration, jobs[1].Duration})
	assert.Contains(t, strings.Join(info.Notes, ""), "no seconds")
}

// In Berlin, clocks went back from 03:00 to 02:00 at 01:00 UTC on that day.
func TestLocalDatesInEveryLayout(t *testing.T) {
	zone, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	change := time.Date(2023, 10, 29, 1, 0, 0, 0, time.UTC)
	layouts := map[string][2]string{
		"native": {"job_id,submit,start,duration,gpus\n", "%d,%s,%s,%[5]d,1\n"},
		"helios": {"job_id,submit_time,start_time,end_time,duration,vc,gpu_num\n", "%d,%s,%s,%s,%d,v,1\n"},
		"acme":   {"job_id,submit_time,start_time,end_time,duration,gpu_num\n", "%d,%s,%s,%s,%d,1\n"},
		"sacct":  {"JobID|Submit|Start|End|ElapsedRaw|NCPUS\n", "%d|%s|%s|%s|%d|1\n"},
		"eagle":  {"job_id,submit_time,start_time,end_time,run_time,processors_req,nodes_req\n", "%d,%s,%s,%s,%d,2,1\n"},
		"philly": {"", `{"id":"%d","num_gpus":1,"submitted_time":"%s","attempts":[{"start_time":"%s","end_time":"%[4]s"}]}` + "\n"},
	}
	// Each job's submission, start and end, in minutes from the change.
	for story, jobs := range map[string][][3]int{
		"waits over it": {{-10, 10, 20}}, "runs over it": {{-30, -10, 10}}, "is submitted after it": {{-10, -9, -8}, {10, 11, 12}},
		"runs long over it": {{-200, -190, 300}}, "ends in the repeated hour": {{-200, -190, 30}},
	} {
		for name, layout := range layouts {
			text := func(write func(time.Time) string) string {
				rows := layout[0]
				for i, j := range jobs {
					at := func(k int) string { return write(change.Add(time.Duration(j[k]) * time.Minute)) }
					rows += fmt.Sprintf(layout[1], i+1, at(0), at(1), at(2), 60*(j[2]-j[1]))
				}
				return rows
			}
			t.Run(story+"/"+name, func(t *testing.T) {
				want := entries(t, load(t, save(t, text(func(at time.Time) string { return at.Format(time.RFC3339) }))))
				in := func(form string) string { return text(func(at time.Time) string { return at.In(zone).Format(form) }) }
				forms := []string{time.DateTime + " MST", time.RFC3339}
				// Where the dates are in order either way, only a stated length shows the change.
				inOrder, statesLength := jobs[0][0] < -60, name != "eagle" && name != "philly"
				if statesLength || story != "ends in the repeated hour" {
					forms = append(forms, time.DateTime, "01/02/2006 15:04:05")
				}
				for _, form := range forms {
					trace, err := traces.Load(save(t, in(form)), traces.Options{Timezone: zone.String()})
					require.NoError(t, err)
					assert.Equal(t, want, entries(t, trace), form)
					trace.Close()
				}
				_, info, err := read(t, in(time.DateTime), traces.Options{})
				if hasNoEnd := name == "native" && (inOrder || story == "runs over it"); !hasNoEnd && (statesLength || !inOrder) {
					assert.Contains(t, fmt.Sprint(err, info.Notes, info.Skipped), "--timezone")
				}
			})
		}
	}
}
