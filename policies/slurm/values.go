package slurm

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/models"
)

// Each error here completes the sentence "VALUE ...".

func (s *settings) setType(value string) error {
	var kind string
	err := choice(&kind, "sched/", "backfill", "builtin")(value)
	s.builtin = kind == "builtin"
	return err
}

func (s *settings) setInterval(value string) error {
	if value == "-1" { // Slurm's way to switch backfill off
		return s.setType("builtin")
	}
	return span(&s.interval, time.Second, 1)(value)
}

// setVersion reads a release. One without a last number is that series' latest.
func (s *settings) setVersion(value string) error {
	release, _, _ := strings.Cut(value, "-")
	numbers := append(strings.Split(release, "."), "99")
	s.version = 0
	for i := 0; i < 3 && len(numbers) >= 3 && len(numbers) <= 4; i++ {
		n, err := strconv.ParseUint(numbers[i], 10, 7)
		if err != nil || n > 99 || i == 1 && n > 12 {
			break
		}
		s.version = s.version*100 + version(n)
	}
	if s.version < 14_00_00 {
		return errors.New("is not a Slurm release: write it like 22.05 or 24.11.3")
	}
	return nil
}

func (s *settings) setEnforce(value string) error {
	s.enforceLimits = slices.ContainsFunc(strings.Split(strings.ToLower(value), ","), func(word string) bool {
		return slices.Contains([]string{"limits", "limit", "safe", "all", "2"}, strings.TrimSpace(word))
	})
	return nil
}

func (s *settings) setEnforcePartition(value string) error {
	var on bool
	if toggle(&on)(value) == nil {
		value = map[bool]string{true: "any", false: "no"}[on]
	}
	return choice(&s.enforcePartition, "", "no", "any", "all")(value)
}

func (s *settings) setPreemptMode(value string) error {
	modes := map[string]models.PreemptMode{
		"off": models.PreemptOff, "requeue": models.PreemptRequeue, "cancel": models.PreemptCancel, "suspend": models.PreemptSuspend,
	}
	for word := range strings.SplitSeq(strings.ToLower(value), ",") {
		if mode, ok := modes[word]; ok {
			s.preemptMode = mode
		} else if !slices.Contains([]string{"gang", "within", "priority", "cluster"}, word) {
			return errors.New("is not OFF, REQUEUE, CANCEL or SUSPEND")
		}
	}
	return nil
}

func (p *prioritySettings) setReset(value string) error {
	err := choice(&p.reset, "", "none", "now", "daily", "weekly", "monthly", "quarterly", "yearly")(value)
	if p.reset == "none" || p.reset == "now" {
		p.reset = ""
	}
	return err
}

func (p *prioritySettings) setFlags(value string) error {
	clear(p.flags)
	for flag := range strings.FieldsFuncSeq(strings.ToUpper(value), func(r rune) bool { return r == ',' || r == ' ' }) {
		if !slices.Contains(priorityFlags(), flag) {
			return fmt.Errorf("has the unknown flag %s%s", flag, suggest.Hint(flag, priorityFlags()))
		}
		p.flags[flag] = true
	}
	return nil
}

func (p *prioritySettings) setWeights(value string) error {
	clear(p.tres)
	for item := range strings.FieldsFuncSeq(strings.ToLower(value), func(r rune) bool { return r == ',' }) {
		tres, weight, _ := strings.Cut(item, "=")
		if err := p.setWeight(models.TRES(strings.TrimSpace(tres)), weight); err != nil {
			return err
		}
	}
	return nil
}

func (p *prioritySettings) setWeight(tres models.TRES, value string) error {
	weight, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil || !(math.Abs(weight) <= math.MaxUint32) {
		return errors.New("has a weight that is not a number: write it like CPU=1000,GRES/gpu=3000")
	}
	p.tres[tres] = weight
	return nil
}

func choice(to *string, prefix string, choices ...string) func(string) error {
	return func(value string) error {
		if value = strings.TrimPrefix(strings.ToLower(value), prefix); !slices.Contains(choices, value) {
			return fmt.Errorf("is not %s", prefix+strings.Join(choices, " or "+prefix))
		}
		*to = value
		return nil
	}
}

// toggle reads yes or no. A flag without a value is yes.
func toggle(to *bool) func(string) error {
	return func(value string) error {
		switch strings.ToLower(value) {
		case "", "yes", "y", "1", "true", "on", "up":
			*to = true
		case "no", "n", "0", "false", "off", "down":
			*to = false
		default:
			return errors.New("is not yes or no")
		}
		return nil
	}
}

func count(to *int, least int64) func(string) error {
	return func(value string) error {
		n, err := quantity.Count(value, least, min(math.MaxUint32, math.MaxInt))
		*to = int(n)
		return err
	}
}

// span reads a duration, in which a bare number counts in Slurm's unit for that parameter.
func span(to *seconds, unit time.Duration, least seconds) func(string) error {
	return func(value string) error {
		d, err := quantity.Duration(value, unit)
		*to = seconds(d / time.Second)
		switch {
		case err != nil:
			return err
		case d%time.Second != 0 || *to < least || *to > 10*year:
			return fmt.Errorf("is out of range: it must be whole seconds, from %d s to ten years", least)
		}
		return nil
	}
}

// slurmTime is a span in slurm.conf's own form, where two fields are minutes and seconds.
func slurmTime(to *seconds, least seconds) func(string) error {
	return func(value string) error {
		if isUnlimited(value) && least == 0 {
			*to = century
			return nil
		}
		if value == "-1" || strings.EqualFold(value, "none") {
			value = "0"
		} else if strings.Count(value, ":") == 1 && !strings.Contains(value, "-") {
			value = "0:" + value
		}
		return span(to, time.Minute, least)(value)
	}
}

func unlimitedMinutes(to *seconds) func(string) error {
	return func(value string) error {
		if value == "-1" || isUnlimited(value) {
			*to = century
			return nil
		}
		return span(to, time.Minute, 0)(value)
	}
}

func isUnlimited(value string) bool {
	return strings.EqualFold(value, "unlimited") || strings.EqualFold(value, "infinite")
}
