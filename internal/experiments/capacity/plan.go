// Package capacity searches for the nodes, load, hardware or settings that meet a target.
package capacity

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/batch"
	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/experiments/target"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/shellword"
	"dryrack.example/dryrack/internal/version"
	"dryrack.example/dryrack/policies"
)

// Options ask a plan's question. Each means what the flag of the same name does.
type Options struct {
	Vary, Targets       []string
	Growth              string
	Partition, NodeLike string
	Prices, Budget      string
	Seeds               int
	Exhaustive          bool
	// Folder, if set, gets plan.json, which names Command as what made it, and the answer as a scenario.
	Folder, Command string
	// Progress, if set, is told of each trial as it ends.
	Progress func(line string)
}

const (
	answerFile   = "answer.yaml"
	workloadFile = "workload.csv"
)

// planner is a plan under way.
type planner struct {
	batch.Batch
	Options
	found   *findings.Plan
	targets []target.Target
	// today is the scenario as given, with the growth. It is closed.
	today *experiment.Experiment
	// bases are today's scenario for each seed, with jobs that do not depend on the cluster.
	bases  []scenario.Scenario
	pinned bool
	growth float64

	lock   sync.Mutex
	trials []*trial
	chosen *trial
}

// Plan searches for the nodes, load, hardware or settings at which s meets its targets.
// That they cannot be met is an answer, and not an error.
func Plan(ctx context.Context, s scenario.Scenario, table []policies.Entry, o Options) (*findings.Plan, error) {
	p := &planner{Batch: batch.Batch{Table: table}, Options: o, found: &findings.Plan{Provenance: findings.NewProvenance(o.Command), Caveats: batch.NewCaveats(), Lines: []string{}}}
	defer p.Close()
	search, err := p.readQuestion()
	if err == nil {
		err = p.settleToday(ctx, s)
	}
	if err != nil {
		return nil, err
	}
	out, err := batch.BeginFolder(o.Folder, "plan.json", answerFile, workloadFile, batch.RecordedOnFile)
	if err != nil {
		return nil, err
	}
	defer out.Discard()
	if err := search(ctx); err != nil {
		return nil, err
	}
	if p.conclude(); out != nil {
		if err := p.writeAnswer(out); err != nil {
			return nil, err
		}
	}
	return p.found, out.Commit(p.found)
}

// settleToday reads the scenario, and fixes its jobs so that no trial changes them unasked.
func (p *planner) settleToday(ctx context.Context, s scenario.Scenario) error {
	name := filepath.Base(s.Trace)
	if err := p.KeepTrace(&s); err != nil {
		return err
	}
	e, err := p.Prepare(s)
	if err != nil {
		return err
	}
	e.Close()
	batch.ReadingOf(e).AddTo(&p.found.Provenance, &p.found.Caveats)
	p.found.Workload, p.found.Policy, p.pinned = e.DescribeWorkload(name), e.Scenario.Policy, e.Trace == nil
	if p.growth != 1 {
		p.found.Workload += fmt.Sprintf(", arriving %g times as fast", p.growth)
	}
	// The resolved scenario has a load as a scale, which stays the same on another cluster.
	settled := e.Stored()
	if q := p.found.Question; e.SpeedsFollowCluster() && (q == findings.PlanHardware || q == findings.PlanNodes && len(e.Cluster.GPUTypes()) > 1) {
		if settled.RecordedOn, err = p.RecordedOn(e); err != nil {
			return err
		}
	}
	for i := range uint64(p.found.Seeds) {
		base := settled
		if base.Seed += i; p.pinned && i > 0 && p.found.Question == findings.PlanSettings {
			base = p.bases[0]
			base.Seed += i
			p.bases = append(p.bases, base)
			continue
		} else if p.pinned {
			if base, err = p.Pin(ctx, base, base, fmt.Sprint(i, ".csv")); err != nil {
				return err
			}
		}
		p.bases = append(p.bases, base.Faster(p.growth))
	}
	if p.today = e; p.pinned || p.growth != 1 {
		if p.today, err = p.Prepare(p.bases[0]); err != nil {
			return err
		}
		p.today.Close()
	}
	return nil
}

// conclude fills in what all questions have in common, once a trial has been chosen.
func (p *planner) conclude() {
	f, best := p.found, p.chosen
	for _, t := range p.trials {
		f.Trials = append(f.Trials, t.Trial)
	}
	f.Chosen, f.Nodes, f.Load, f.Oracle = slices.Index(p.trials, best), best.Nodes, best.Load, best.summary.Oracle
	f.Assumptions = append(f.Assumptions, best.summary.Assumptions...)
	list := findings.Statements(f.Warnings)
	list.Add(f.Oracle, "ORACLE: the policy saw true run times, which no real scheduler can.")
	list.Add(best.Overloaded, "OVERLOAD: even so, work arrives faster than it is cleared. The waits would be longer in a longer workload.")
	list.Add(best.summary.Rejected > 0 && best.Miss == "", "REJECTED: %s could not run in any trial, and no figure includes them: %s.", quantity.Plural(best.summary.Rejected, "job"), firstRefusal(best.summary))
	list.Add(f.Seeds == 1 && f.Question != findings.PlanSettings,
		"Each trial is one replay, so the answer has no margin of error. With --seeds 10 it must hold for ten %s.",
		map[bool]string{true: "generated workloads", false: "phases of Slurm's timers and draws of what is assumed"}[p.pinned])
	list.Add(true, batch.UsersDoNotReact)
	if f.Warnings = list; p.pinned {
		f.Assumptions = append(f.Assumptions, "The jobs are generated once, for today's cluster, with assumed sizes, run times and rhythm.")
	}
}

func firstRefusal(s *results.Summary) string {
	if len(s.Rejections) == 0 {
		return "they never finish"
	}
	return fmt.Sprintf("of job %q, %s", s.Rejections[0].FirstJob, s.Rejections[0].Reason)
}

// writeAnswer stores the chosen trial as a scenario, with those of its inputs that are temporary.
func (p *planner) writeAnswer(out *batch.Folder) error {
	s := p.chosen.scenario
	for name, path := range map[string]*string{workloadFile: &s.Trace, batch.RecordedOnFile: &s.RecordedOn} {
		if p.Scratch == "" || !strings.HasPrefix(*path, scenario.Absolute(p.Scratch)) {
			continue
		}
		from, err := os.Open(*path)
		if err != nil {
			return err
		}
		if err := errors.Join(out.Add(name, from), from.Close()); err != nil {
			return err
		}
		*path = name
	}
	keys, err := s.Keys(answerFile)
	if err != nil {
		return err
	}
	if err := out.Add(answerFile, strings.NewReader("version: 1\n"+keys.Plain().YAML())); err != nil {
		return err
	}
	words := []string{version.Program, "run", filepath.Join(p.Folder, answerFile)}
	if p.today.Policy.RunsCommand {
		words = append(words, "--allow-exec")
	}
	p.found.Replay, p.found.Files = shellword.Join(words...), out.Hashes()
	return nil
}
