package balance

import (
	"dryrack.example/dryrack/internal/experiments/outdir"
	"dryrack.example/dryrack/internal/version"
)

// Save writes summary.json, timeline.svg and trace.json to a folder.
func (r *Result) Save(folder string) error { return r.Timeline.save(folder, r) }

// Save writes summary.json, timeline.svg and trace.json to a folder.
func (r *StreamsResult) Save(folder string) error { return r.Timeline.save(folder, r) }

func (t *Timeline) save(folder string, summary any) error {
	return outdir.Files{"summary.json": outdir.JSON(summary), "timeline.svg": t.writeSVG, "trace.json": t.writeTrace}.Save(folder, version.String())
}
