package show

import (
	"cmp"

	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

// Forecast returns when the waiting jobs will start.
func Forecast(e *experiment.Experiment, f *findings.Forecast) string {
	var p page
	clock := e.Clock()
	p.heading(e)
	p.field("At", "%s: %s running, %s waiting", clock.At(f.At), quantity.Plural(f.Running, "job"), quantity.Commas(len(f.Jobs)))
	p.paragraphs(Assumed(f.Assumed))
	rows := [][]string{{"Job", "user", "size", "has waited", "starts in", "at", "nodes", "waits for"}}
	var refusals []string
	for _, j := range f.Jobs {
		in, at, cause := span(j.StartIn), "-", j.Cause
		if j.StartIn.Known() {
			at = clock.At(f.At + j.StartIn)
		} else if _, plain := findings.Causes()[cause]; !plain {
			refusals, cause = append(refusals, "Job "+j.JobID+": "+cause+"."), "refused"
		}
		if j.StartIn == 0 {
			in = "now"
		}
		rows = append(rows, []string{cell(j.JobID), cell(j.User), jobSize(j.GPUs, j.CPUs), span(j.Waited), in, at, cell(j.Nodes), cmp.Or(cause, "-")})
	}
	if len(f.Jobs) > 0 {
		p.table(nil, rows)
	}
	p.list("Refused", refusals)
	p.caveats(e, f.Assumptions)
	return p.String()
}

func jobSize(gpus, cpus float64) string {
	if gpus > 0 {
		return models.GPUs(gpus*float64(models.GPU) + 0.5).String()
	}
	return models.CPUs(cpus*float64(models.CPU) + 0.5).String()
}
