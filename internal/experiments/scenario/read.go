package scenario

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"dryrack.example/dryrack/internal/experiments/clusterfile"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/survey"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/traces/synth"
)

// Load reads a scenario file, or the manifest of an earlier run. Paths in it are relative to the file.
func Load(path string) (Scenario, error) {
	source, err := yamlfile.Read(path)
	if err != nil {
		return Scenario{}, err
	}
	root, err := yamlfile.Parse(source)
	if err != nil {
		return Scenario{}, err
	}
	if !root.IsMap() {
		return Scenario{}, fmt.Errorf("%s: this is not a scenario: to replay a trace, write --trace %s", root.Where(), path)
	}
	s := Scenario{Seed: DefaultSeed, written: map[string]written{}}
	keys := map[string]bool{}
	for _, entry := range root.Entries() {
		keys[entry.Key()] = true
	}
	switch {
	case keys["format_version"]:
		s.readManifest(root, filepath.Dir(path))
	case keys["nodes"]:
		root.Fail("this describes a cluster, not a scenario: write --cluster %s", path)
	default:
		s.read(root, filepath.Dir(path))
		s.from.file, s.calendar.source = []findings.Input{NewInput("scenario", path, source.SHA256)}, source
	}
	return s, root.Err()
}

func (s *Scenario) read(v yamlfile.Value, folder string) {
	more := s.textFields()
	keys := []string{"version", "trace", "format", "timezone", "date_order", "decimal", "swf_size", "generate",
		"map", "time_unit", "gpu_unit", "duration_from", "cpu_jobs", "job_table", "window", "filter", "load", "load_scale",
		"cluster", "cluster_yaml", "policy", "placement", "time_limits", "record", "seed",
		"set", "since", "warm_up", "holds", "sshare", "events", "reservations", "outages", "calendar_yaml"}
	for _, field := range more {
		keys = append(keys, field.key)
	}
	f := v.Fields(keys...)
	f["version"].CheckVersion()
	for _, entry := range v.Entries() {
		// A list may be empty. Any other key would silently stand for its default, as when a template's variable is unset.
		if !entry.Given() && !slices.Contains([]string{"set", "filter", "outages", "reservations", "generate"}, entry.Key()) {
			entry.Fail("%s has no value: give one, or leave it out", entry.Key())
		}
	}
	set := func(key string, to *string, value string) {
		*to, s.written[key] = value, written{value, f[key].Where()}
	}
	for _, field := range []struct {
		key string
		to  *string
	}{
		{"format", &s.Format}, {"timezone", &s.Timezone}, {"date_order", &s.DateOrder}, {"decimal", &s.Decimal}, {"swf_size", &s.SWFSize},
		{"time_unit", &s.TimeUnit}, {"gpu_unit", &s.GPUUnit}, {"duration_from", &s.DurationFrom}, {"cpu_jobs", &s.CPUJobs},
		{"map", &s.Map}, {"window", &s.Window}, {"filter", &s.Filter}, {"load_scale", &s.LoadScale},
		{"policy", &s.Policy}, {"placement", &s.Placement}, {"time_limits", &s.TimeLimits}, {"record", &s.Record}, {"cluster_yaml", &s.ClusterYAML},
		{"since", &s.Since}, {"warm_up", &s.WarmUp}, {"holds", &s.Holds}, {"calendar_yaml", &s.CalendarYAML},
	} {
		set(field.key, field.to, joined(f[field.key]))
		if err := s.Check(); err != nil {
			f[field.key].Fail("%w", err)
		}
	}
	for _, field := range more {
		if set(field.key, field.to, flat(f[field.key])); field.holdsPath() {
			set(field.key, field.to, beside(folder, *field.to))
		}
	}
	set("trace", &s.Trace, beside(folder, f["trace"].Text()))
	set("job_table", &s.JobTable, beside(folder, f["job_table"].Text()))
	set("sshare", &s.Shares, beside(folder, f["sshare"].Text()))
	set("events", &s.Events, beside(folder, f["events"].Text()))
	if !f["reservations"].IsList() {
		set("reservations", &s.Reservations, beside(folder, f["reservations"].Text()))
	}
	s.readLists(f)
	if cluster := f["cluster"]; cluster.IsMap() {
		_, _ = clusterfile.FromYAML(cluster, "") // checked here, where the lines are the file's; the error stays with it
		s.Cluster, s.ClusterYAML = "the scenario's cluster", cluster.YAML()
	} else if named, err := clusterfile.Named(cluster.Text()); named != nil || err != nil || s.ClusterYAML != "" || cluster.Text() == survey.Name {
		set("cluster", &s.Cluster, cluster.Text())
	} else {
		set("cluster", &s.Cluster, beside(folder, cluster.Text()))
	}
	if seed := f["seed"]; seed.Given() {
		var err error
		if s.Seed, err = strconv.ParseUint(seed.Text(), 10, 64); err != nil {
			s.Seed = uint64(seed.Count(0, math.MaxInt64))
		}
	}
	s.readGenerate(f["generate"], folder)
	if load := f["load"]; load.Given() {
		if s.Generate.Load != 0 || s.LoadScale != "" && s.Trace != "" {
			load.Fail("the load is given twice, or beside load_scale: keep one")
		}
		s.Generate.Load = positive(load)
	}
}

// joined returns v's text. A filter may be a list of conditions too, and a map may have keys.
func joined(v yamlfile.Value) string {
	var items []string
	switch key := strings.ToLower(v.Key()); {
	case key == "filter" && v.IsList():
		for _, item := range v.List() {
			items = append(items, item.Text())
		}
	case key == "map" && v.IsMap():
		for _, entry := range v.Entries() {
			items = append(items, entry.Key()+"="+entry.Text())
		}
	default:
		return v.Text()
	}
	return strings.Join(items, ",")
}

// readLists takes the overrides, and the outages and reservations, which can be checked only against the cluster.
func (s *Scenario) readLists(f map[string]yamlfile.Value) {
	if overrides := f["set"]; overrides.IsList() {
		for _, item := range overrides.List() {
			s.Set = append(s.Set, item.Text())
		}
	} else if overrides.Given() {
		s.Set = []string{overrides.Text()}
	}
	if outages := f["outages"]; outages.Given() && !outages.IsList() {
		outages.Fail(`outages must be a list, with entries like {nodes: "n[01-04]", from: 2024-03-04T08:00, for: 4h}: a file of sacctmgr's goes under events`)
	}
	for _, key := range []string{"outages", "reservations"} {
		if f[key].IsList() {
			s.calendar.text += key + ":\n  " + strings.ReplaceAll(strings.TrimSpace(f[key].YAML()), "\n", "\n  ") + "\n"
			s.CalendarYAML = s.calendar.text
		}
	}
}

func (s *Scenario) readGenerate(v yamlfile.Value, folder string) {
	if v.Given() && s.Trace != "" {
		v.Fail("trace and generate are both given: keep one")
	}
	f := v.Fields("jobs", "days", "load", "users", "like")
	s.Generate = synth.Options{
		Jobs: int(f["jobs"].Count(1, math.MaxInt32)), Users: int(f["users"].Count(1, math.MaxInt32)),
		Days: positive(f["days"]), Load: positive(f["load"]), Like: beside(folder, f["like"].Text()),
	}
	s.written["like"] = written{s.Generate.Like, f["like"].Where()}
	if err := s.Generate.Check(); err != nil {
		v.Fail("%w", err)
	}
}

func positive(v yamlfile.Value) float64 {
	if !v.Given() {
		return 0
	}
	n, err := strconv.ParseFloat(v.Text(), 64)
	if err != nil {
		v.Check(quantity.ErrNotNumber)
	} else if !(n > 0) {
		v.Fail("%s %q must be above 0", v.Key(), v.Text())
	}
	return n
}

func beside(folder, path string) string {
	if path == "" || path == "-" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}
