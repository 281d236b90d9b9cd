package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/shellword"
	"dryrack.example/dryrack/internal/version"
)

// commands returns the ways to repeat a run. The first spells it out, where flags can say all of it.
func (r *run) commands(verb string, more ...string) (commands []fact) {
	if flags, ok := r.flags(); ok {
		commands = append(commands, fact{"From its inputs", commandLine(slices.Concat([]string{verb}, flags, more)...)})
	}
	words := slices.Concat([]string{verb, nearby(filepath.Join(r.folder, manifestFile))}, more)
	if strings.HasPrefix(r.manifest.Scenario.Policy, "exec:") {
		words = append(words, "--allow-exec")
	}
	return append(commands, fact{"From its manifest, which refuses an input that has changed", commandLine(words...)})
}

// flags goes by the stored scenario's keys, each of which is named as its flag is.
func (r *run) flags() (flags []string, ok bool) {
	var stored struct {
		Scenario map[string]any `json:"scenario"`
	}
	decoder := json.NewDecoder(bytes.NewReader(r.manifestText))
	if decoder.UseNumber(); decoder.Decode(&stored) != nil || stored.Scenario["calendar_yaml"] != nil {
		return nil, false
	}
	keys := stored.Scenario
	if generate, ok := keys["generate"].(map[string]any); ok {
		maps.Copy(keys, generate)
	}
	paths := map[string]bool{}
	for _, input := range r.manifest.Inputs {
		if paths[input.Path] = true; input.Role == "cluster" && keys["cluster_yaml"] != nil {
			keys["cluster"], keys["cluster_yaml"] = input.Path, nil
		}
	}
	if keys["cluster_yaml"] != nil { // the scenario's own file described it
		return nil, false
	}
	if keys["quota_file"] != nil {
		keys["quotas"] = keys["quota_file"]
	}
	for _, key := range []string{"generate", "cluster_yaml", "quota_file", "record"} {
		delete(keys, key)
	}
	rank := func(key string) int { return -slices.Index([]string{"policy", "cluster", "trace"}, key) }
	for _, key := range slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(keys))), func(a, b string) int { return rank(a) - rank(b) }) {
		values, several := keys[key].([]any)
		if !several {
			values = []any{keys[key]}
		}
		for _, value := range values {
			flag, text := "--"+strings.ReplaceAll(key, "_", "-"), fmt.Sprint(value)
			switch _, nested := value.(map[string]any); {
			case nested:
				return nil, false
			case value == true || value == false:
				flags = append(flags, flag+"="+text)
			case paths[text] && text != "-":
				flags = append(flags, flag, nearby(text))
			case text != "":
				flags = append(flags, flag, text)
			}
		}
	}
	return flags, true
}

// nearby writes a path from the working folder if it lies below that, so that the command works in another checkout.
func nearby(path string) string {
	if here, err := os.Getwd(); err == nil && filepath.IsAbs(path) {
		if short, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(short) {
			path = short
		}
	}
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}

func commandLine(words ...string) string { return version.Program + " " + shellword.Join(words...) }
