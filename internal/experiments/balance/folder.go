package balance

import (
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/outdir"
	"dryrack.example/dryrack/internal/version"
)

// ProvenanceFile holds the command that wrote a folder, and its inputs.
const ProvenanceFile = "provenance.json"

// Save writes summary.json, timeline.svg, trace.json and the provenance to a folder.
func (r *Result) Save(folder string) error { return r.Timeline.save(folder, r, r.From) }

// Save writes the same files as for a Result.
func (r *StreamsResult) Save(folder string) error { return r.Timeline.save(folder, r, r.From) }

func (t *Timeline) save(folder string, summary any, from findings.Provenance) error {
	return outdir.Files{
		"summary.json": outdir.JSON(summary), ProvenanceFile: outdir.JSON(from), "timeline.svg": t.writeSVG, "trace.json": t.writeTrace,
	}.Save(folder, version.String())
}
