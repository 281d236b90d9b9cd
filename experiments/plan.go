package experiments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"dryrack.example/dryrack/experiments/internal/target"
	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/shellword"
	"dryrack.example/dryrack/policies"
)

// PlanOptions ask a plan's question. Each means what the flag of the same name does.
type PlanOptions struct {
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
	batch
	PlanOptions
	found   *results.Plan
	targets []target.Target
	// today is the scenario as given, with the growth. It is closed.
	today *Experiment
	// bases are today's scenario for each seed, with jobs that do not depend on the cluster.
	bases  []Scenario
	pinned bool
	growth float64

	lock   sync.Mutex
	trials []*trial
	chosen *trial
}

// Plan searches for the nodes, load, hardware or settings at which s meets its targets.
// That they cannot be met is an answer, and not an error.
func Plan(ctx context.Context, s Scenario, table []policies.Entry, o PlanOptions) (*results.Plan, error) {
	p := &planner{batch: batch{table: table}, PlanOptions: o, found: &results.Plan{Provenance: newProvenance(o.Command), Caveats: newCaveats(), Lines: []string{}}}
	defer p.close()
	search, err := p.readQuestion()
	if err == nil {
		err = p.settleToday(ctx, s)
	}
	if err != nil {
		return nil, err
	}
	out, err := beginDecision(o.Folder, "plan.json", answerFile, workloadFile, recordedOnFile)
	if err != nil {
		return nil, err
	}
	defer out.discard()
	if err := search(ctx); err != nil {
		return nil, err
	}
	if p.conclude(); out != nil {
		if err := p.writeAnswer(out); err != nil {
			return nil, err
		}
	}
	return p.found, out.commit(p.found)
}

// readQuestion checks the options, and returns the search that they ask for.
func (p *planner) readQuestion() (search func(context.Context) error, err error) {
	if len(p.Vary) == 0 {
		return nil, errors.New("there is nothing to vary: write --vary nodes=LO..HI, --vary load=LO..HI, or --vary SETTING=A,B,C")
	}
	key, span, _ := strings.Cut(p.Vary[0], "=")
	seeds := 1
	switch key = strings.ToLower(strings.TrimSpace(key)); {
	case key == results.PlanNodes && p.Prices != "":
		p.found.Question = results.PlanHardware
		search, err = p.hardwareSearch(span)
	case key == results.PlanNodes:
		p.found.Question = key
		search, err = p.nodeSearch(span)
	case key == results.PlanLoad:
		p.found.Question = key
		search, err = p.loadSearch(span)
	default:
		p.found.Question, seeds = results.PlanSettings, searchPhases
		search, err = p.settingSearch()
	}
	question, sized := p.found.Question, key == results.PlanNodes
	switch {
	case err != nil:
		return nil, err
	case question != results.PlanSettings && len(p.Vary) > 1:
		return nil, fmt.Errorf("--vary %s stands alone: fix the rest with --set, --growth or --cluster, or use dryrack sweep", key)
	case !sized && p.Partition+p.NodeLike+p.Prices != "":
		return nil, errors.New("--partition, --node-like and --prices are for --vary nodes=LO..HI: add that, or leave them out")
	case p.Budget != "" && p.Prices == "":
		return nil, errors.New("--budget needs your prices: name their file with --prices")
	}
	if p.found.Seeds, err = checkSeeds(cmp.Or(p.Seeds, seeds)); err != nil {
		return nil, err
	}
	if p.growth, err = readGrowth(p.Growth); err != nil {
		return nil, err
	}
	return search, p.readTargets(question == results.PlanNodes || question == results.PlanLoad)
}

func (p *planner) readTargets(needsBound bool) error {
	texts := p.Targets
	if len(texts) == 0 {
		texts = []string{"mean_wait"}
	}
	for _, text := range texts {
		t, err := target.Parse(text)
		if err != nil {
			return err
		}
		p.targets, p.found.Targets = append(p.targets, t), append(p.found.Targets, t.Target)
	}
	if needsBound && !p.bounded() {
		return errors.New("a target with a bound is needed, in quotes so that the shell leaves it alone: --target 'p95_wait<=2h'")
	}
	return nil
}

func (p *planner) bounded() bool {
	return slices.ContainsFunc(p.targets, func(t target.Target) bool { return t.Bound.Known() })
}

// readGrowth returns the factor for "30%" or "1.3x". A bare number could mean either.
func readGrowth(text string) (float64, error) {
	if text == "" {
		return 1, nil
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(text[:len(text)-1]), 64)
	if strings.HasSuffix(text, "%") {
		n = (100 + n) / 100
	}
	if err != nil || !strings.ContainsAny(text[len(text)-1:], "%x") || !(n >= 0.01 && n <= 1000) {
		return 0, fmt.Errorf("--growth %q is not a growth: write 30%% for that much more demand, or 1.3x", text)
	}
	return n, nil
}

// settleToday reads the scenario, and fixes its jobs so that no trial changes them unasked.
func (p *planner) settleToday(ctx context.Context, s Scenario) error {
	name := filepath.Base(s.Trace)
	if err := p.keepTrace(&s); err != nil {
		return err
	}
	e, err := p.prepare(s)
	if err != nil {
		return err
	}
	e.Close()
	e.reading().addTo(&p.found.Provenance, &p.found.Caveats)
	p.found.Workload, p.found.Policy, p.pinned = e.describeWorkload(name), e.Scenario.Policy, e.Trace == nil
	if p.growth != 1 {
		p.found.Workload += fmt.Sprintf(", arriving %g times as fast", p.growth)
	}
	// The resolved scenario has a load as a scale, which stays the same on another cluster.
	settled := e.manifest(nil).Scenario
	if q := p.found.Question; e.speedsFollowCluster() && (q == results.PlanHardware || q == results.PlanNodes && len(e.Cluster.GPUTypes()) > 1) {
		if settled.RecordedOn, err = p.recordedOn(e); err != nil {
			return err
		}
	}
	for i := range uint64(p.found.Seeds) {
		base := settled
		if base.Seed += i; p.pinned && i > 0 && p.found.Question == results.PlanSettings {
			base = p.bases[0]
			base.Seed += i
			p.bases = append(p.bases, base)
			continue
		} else if p.pinned {
			if base, err = p.pin(ctx, base, base, fmt.Sprint(i, ".csv")); err != nil {
				return err
			}
		}
		p.bases = append(p.bases, base.faster(p.growth))
	}
	if p.today = e; p.pinned || p.growth != 1 {
		if p.today, err = p.prepare(p.bases[0]); err != nil {
			return err
		}
		p.today.Close()
	}
	return nil
}

// faster returns s with its jobs arriving that many times as fast.
func (s Scenario) faster(factor float64) Scenario {
	if factor == 1 {
		return s
	}
	above, below, _ := strings.Cut(strings.TrimSuffix(strings.TrimSpace(cmp.Or(s.LoadScale, "1")), "x"), "/")
	was, _ := strconv.ParseFloat(strings.TrimSpace(above), 64) // the trace's reader has checked it
	if s.LoadScale = strconv.FormatFloat(was*factor, 'g', 9, 64); below != "" {
		s.LoadScale += "/" + below
	}
	return s
}

// conclude fills in what all questions have in common, once a trial has been chosen.
func (p *planner) conclude() {
	f, best := p.found, p.chosen
	for _, t := range p.trials {
		f.Trials = append(f.Trials, t.Trial)
	}
	f.Chosen, f.Nodes, f.Load, f.Oracle = slices.Index(p.trials, best), best.Nodes, best.Load, best.summary.Oracle
	f.Assumptions = append(f.Assumptions, best.summary.Assumptions...)
	list := statements(f.Warnings)
	list.add(f.Oracle, "ORACLE: the policy saw true run times, which no real scheduler can.")
	list.add(best.Overloaded, "OVERLOAD: even so, work arrives faster than it is cleared. The waits would be longer in a longer workload.")
	list.add(best.summary.Rejected > 0 && best.Miss == "", "REJECTED: %s could not run in any trial, and no figure includes them: %s.", someJobs(best.summary.Rejected), firstRefusal(best.summary))
	list.add(f.Seeds == 1 && f.Question != results.PlanSettings,
		"Each trial is one replay, so the answer has no margin of error. With --seeds 10 it must hold for ten %s.",
		map[bool]string{true: "generated workloads", false: "phases of Slurm's timers and draws of what is assumed"}[p.pinned])
	list.add(true, usersDoNotReact)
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
func (p *planner) writeAnswer(out *decisionFolder) error {
	s := p.chosen.scenario
	for name, path := range map[string]*string{workloadFile: &s.Trace, recordedOnFile: &s.RecordedOn} {
		if p.scratch == "" || !strings.HasPrefix(*path, absolute(p.scratch)) {
			continue
		}
		from, err := os.Open(*path)
		if err != nil {
			return err
		}
		if err := errors.Join(out.add(name, from), from.Close()); err != nil {
			return err
		}
		*path = name
	}
	keys, err := s.keys(answerFile)
	if err != nil {
		return err
	}
	if err := out.add(answerFile, strings.NewReader("version: 1\n"+keys.Plain().YAML())); err != nil {
		return err
	}
	words := []string{programName, "run", filepath.Join(p.Folder, answerFile)}
	if p.today.Policy.RunsCommand {
		words = append(words, "--allow-exec")
	}
	p.found.Replay, p.found.Files = shellword.Join(words...), out.Hashes()
	return nil
}

// readSpan reads "LO..HI", in so many steps for each unit.
func readSpan(key, text string, steps, most int64) (low, high int, err error) {
	var ends [2]int64
	from, to, found := strings.Cut(text, "..")
	for i, end := range []string{from, to} {
		if steps == 1 {
			ends[i], err = quantity.Count(strings.TrimSpace(end), 1, most)
		} else if ends[i], err = quantity.Scaled(strings.TrimSpace(end), steps); err == nil && (ends[i] < 1 || ends[i] > most*steps) {
			err = fmt.Errorf("is out of range: it must be from %g to %d", 1/float64(steps), most)
		}
		if !found {
			return 0, 0, fmt.Errorf("--vary %s=%s is not a range: write %[1]s=LO..HI", key, text)
		} else if err != nil {
			return 0, 0, fmt.Errorf("--vary %s=%s: %q %w", key, text, end, err)
		}
	}
	if ends[0] > ends[1] {
		return 0, 0, fmt.Errorf("--vary %s=%s does not rise: write the lower end first", key, text)
	}
	return int(ends[0]), int(ends[1]), nil
}
