package policies

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/suggest"
)

// unknown is suggest.Unknown, but knows what the papers, or other flags, mean by some names.
func unknown(what, name string, choices []string) error {
	const placement, balancer, restart = "--placement ", "--balancer ", "--restart-cost DURATION"
	key := strings.ToLower(strings.TrimSpace(name))
	meant := map[string]string{
		"policy fifo": "--policy fcfs", "policy backfill": "--policy easy or conservative", "policy srtf": "--policy srsf:by=time",
		"policy las": "--policy tiresias", "policy dlas": "--policy tiresias", "policy 2d-las": "--policy tiresias",
		"policy fgd": placement + key, "policy topology": placement + key, "policy even": balancer + key, "policy gpu-state": balancer + key,
		"placement pack": placement + "consolidate", "placement best-fit": placement + "consolidate", "placement locality": "--policy locality",
		"tiresias parameter knob": "promote", "gittins parameter knob": "promote",
		"tiresias parameter queues": "thresholds, one fewer than the queues", "gittins parameter queues": "thresholds, one fewer than the queues",
		"locality parameter reorder": balancer + "locality:reorder=false",
	}[what+" "+key]
	if strings.HasSuffix(what, " parameter") && strings.HasPrefix(key, "restart") {
		meant = restart
	}
	if meant == "" {
		return suggest.Unknown(what, name, choices)
	}
	return fmt.Errorf("unknown %s %q: for that, write %s", what, name, meant)
}

func (e *Entry) parse(list string) (map[string]string, error) {
	if e.RunsCommand {
		return map[string]string{"command": list}, nil
	}
	parameters, last := map[string]string{}, ""
	for item := range strings.SplitSeq(list, ",") {
		key, value, paired := strings.Cut(item, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		sameKey := func(k string) bool { return strings.EqualFold(k, key) }
		if at := slices.IndexFunc(e.Keys, sameKey); at >= 0 && !slices.Contains(e.Keys, key) {
			key = e.Keys[at]
		}
		switch {
		case key == "" && value == "":
			continue
		case !paired && !e.AnyKeys && last != "" && key[0] >= '0' && key[0] <= '9': // a list, as in thresholds=3250,7200
			parameters[last] += "," + key
			continue
		case !e.AnyKeys && !slices.Contains(e.Keys, key):
			return nil, unknown(e.Name+" parameter", key, e.Keys)
		case slices.ContainsFunc(slices.Collect(maps.Keys(parameters)), sameKey):
			return nil, fmt.Errorf("%s parameter %q is given twice: keep one", e.Name, key)
		}
		parameters[key], last = value, key
	}
	return parameters, nil
}

func setSwitch(to *bool, owner, key, value string) error {
	on, known := map[string]bool{"true": true, "on": true, "yes": true, "1": true, "false": false, "off": false, "no": false, "0": false}[strings.ToLower(value)]
	if !known || to == nil {
		return fmt.Errorf("%s parameter %s: %q is neither true nor false", owner, key, value)
	}
	*to = on
	return nil
}
