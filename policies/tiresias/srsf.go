package tiresias

import (
	"fmt"

	"dryrack.example/dryrack/policies/internal/board"
	"dryrack.example/dryrack/policies/internal/param"
	"dryrack.example/dryrack/sim"
)

type srsf struct {
	board  board.Board[struct{}]
	byTime bool
	// seen is the last job that had joined at the previous pass, and newest the last that has now.
	seen, newest int
}

// SRSF returns shortest remaining service first. Its parameter is by, which with "time" makes it SRTF.
func SRSF(parameters map[string]string) (sim.Policy, error) {
	r := param.Reader{Policy: "srsf", Values: parameters}
	p := &srsf{byTime: r.Choice("by", "service", "time") == "time"}
	p.board.Joined, p.board.Stopped, p.board.Refresh = p.rankWaiting, p.rankWaiting, p.rankRunning
	return p, r.Err
}

func (*srsf) Oracle() {}

func (p *srsf) Schedule(c *sim.Cluster) {
	p.board.Sync(c)
	for _, d := range p.board.Changed() {
		d.Pass()
	}
	p.seen = p.newest
}

func (p *srsf) weight(e *board.Entry[struct{}]) float64 {
	if p.byTime {
		return 1
	}
	return e.Size
}

func (p *srsf) rankWaiting(e *board.Entry[struct{}]) {
	e.Key, e.Tie = p.weight(e)*float64(e.Job.Remaining()), float64(e.Job.Index())
	p.newest = max(p.newest, e.Job.Index())
}

// rankRunning breaks ties as the authors' simulator does, by the order of the previous pass. Of two jobs that are level
// now, the one whose key falls faster was behind then, and one that is new was last.
func (p *srsf) rankRunning(e *board.Entry[struct{}]) {
	if w := p.weight(e); e.Job.Start() < p.board.C.Now() {
		e.Key, e.Tie = w*float64(e.Job.Remaining()), float64(p.seen)+w/(w+1)
	}
}

func (p *srsf) Report() []string {
	if p.byTime {
		return []string{fmt.Sprintf("SRTF: the least remaining time runs first.%s", p.board.FreeRestarts())}
	}
	return append([]string{fmt.Sprintf("SRSF: the least remaining GPU time runs first.%s", p.board.FreeRestarts())}, p.board.Fallbacks()...)
}
