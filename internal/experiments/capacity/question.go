package capacity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dryrack.example/dryrack/internal/experiments/batch"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/target"
	"dryrack.example/dryrack/internal/quantity"
)

// readQuestion checks the options, and returns the search that they ask for.
func (p *planner) readQuestion() (search func(context.Context) error, err error) {
	if len(p.Vary) == 0 {
		return nil, errors.New("there is nothing to vary: write --vary nodes=LO..HI, --vary load=LO..HI, or --vary SETTING=A,B,C")
	}
	key, span, _ := strings.Cut(p.Vary[0], "=")
	seeds := 1
	switch key = strings.ToLower(strings.TrimSpace(key)); {
	case key == findings.PlanNodes && p.Prices != "":
		p.found.Question = findings.PlanHardware
		search, err = p.hardwareSearch(span)
	case key == findings.PlanNodes:
		p.found.Question = key
		search, err = p.nodeSearch(span)
	case key == findings.PlanLoad:
		p.found.Question = key
		search, err = p.loadSearch(span)
	default:
		p.found.Question, seeds = findings.PlanSettings, searchPhases
		search, err = p.settingSearch()
	}
	question, sized := p.found.Question, key == findings.PlanNodes
	switch {
	case err != nil:
		return nil, err
	case question != findings.PlanSettings && len(p.Vary) > 1:
		return nil, fmt.Errorf("--vary %s stands alone: fix the rest with --set, --growth or --cluster, or use dryrack sweep", key)
	case !sized && p.Partition+p.NodeLike+p.Prices != "":
		return nil, errors.New("--partition, --node-like and --prices are for --vary nodes=LO..HI: add that, or leave them out")
	case p.Budget != "" && p.Prices == "":
		return nil, errors.New("--budget needs your prices: name their file with --prices")
	}
	if p.found.Seeds, err = batch.CheckSeeds(cmp.Or(p.Seeds, seeds)); err != nil {
		return nil, err
	}
	if p.growth, err = readGrowth(p.Growth); err != nil {
		return nil, err
	}
	return search, p.readTargets(question == findings.PlanNodes || question == findings.PlanLoad)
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
