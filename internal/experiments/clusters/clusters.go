// Package clusters tells what --cluster names, and has the right reader read it.
package clusters

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"dryrack.example/dryrack/internal/experiments/clusterfile"
	"dryrack.example/dryrack/internal/experiments/nodelist"
	"dryrack.example/dryrack/internal/experiments/slurmconf"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/models"
)

// Load returns the cluster for a preset's name, "NODESxGPUS", "cpus:N", a YAML file, a trace's node list,
// a slurm.conf or scontrol's output. Empty is the default. The last two also give a site, and take the overrides in set.
func Load(spec string, set ...string) (*models.Cluster, *slurmconf.Config, error) {
	spec = cmp.Or(spec, clusterfile.Default)
	if IsSlurmSite(spec) {
		site, err := slurmconf.Load(spec, slurmconf.Options{Set: set})
		if err != nil {
			return nil, nil, err
		}
		return site.Cluster, site, nil
	}
	cluster, _, err := Read(spec, "")
	if err == nil && len(set) > 0 {
		return nil, nil, fmt.Errorf("--set changes a slurm.conf or scontrol's output, and %s is neither: leave it out", spec)
	}
	return cluster, nil, err
}

// IsNodeList reports whether spec is the path of the node list that comes with a public trace.
func IsNodeList(spec string) bool {
	if cluster, err := clusterfile.Named(spec); cluster != nil || err != nil {
		return false
	}
	info, err := os.Stat(spec)
	return err == nil && info.Mode().IsRegular() && nodelist.Is(spec) // a pipe cannot be read twice
}

// IsSlurmSite reports whether spec is for slurmconf to read. Any folder is, so that its error says what is missing.
func IsSlurmSite(spec string) bool {
	if cluster, err := clusterfile.Named(spec); cluster != nil || err != nil {
		return false
	}
	info, err := os.Stat(spec)
	return err == nil && (info.IsDir() || slurmconf.Is(spec))
}

// Read also returns the YAML that it read, if any.
func Read(spec, text string) (*models.Cluster, yamlfile.Source, error) {
	source := yamlfile.Source{Name: spec, Text: text}
	if text == "" {
		cluster, err := clusterfile.Named(spec)
		if cluster != nil || err != nil {
			return cluster, source, err
		}
		if _, err := os.Stat(spec); errors.Is(err, fs.ErrNotExist) && filepath.Ext(spec) == "" {
			name := filepath.Base(spec)
			return nil, source, fmt.Errorf("unknown cluster %q%s: name a preset (%s), NODESxGPUS such as 135x8, cpus:N, a YAML file or a slurm.conf",
				name, suggest.Hint(name, models.Presets()), strings.Join(models.Presets(), ", "))
		}
		if IsNodeList(spec) {
			list, err := nodelist.Read(spec)
			if err != nil {
				return nil, source, err
			}
			return list.Cluster, source, nil
		}
		if source, err = yamlfile.Read(spec); err != nil {
			return nil, source, err
		}
	}
	root, err := yamlfile.Parse(source)
	if err != nil {
		return nil, source, err
	}
	if !root.IsMap() {
		return nil, source, fmt.Errorf("%s: this is not a cluster's YAML, a slurm.conf or a known node list: if it is a trace, write --trace %s", root.Where(), spec)
	}
	for _, entry := range root.Entries() {
		if key := entry.Key(); key == "trace" || key == "cluster" || key == "policy" {
			entry.Fail("with the key %q this is a scenario, not a cluster: write dryrack run %s", key, spec)
		}
	}
	cluster, err := clusterfile.FromYAML(root, filepath.Base(spec))
	return cluster, source, err
}

// Is reports whether spec names a cluster rather than a trace.
func Is(spec string) bool {
	info, err := os.Stat(spec)
	if err != nil {
		cluster, err := clusterfile.Named(spec)
		return cluster != nil || err != nil || suggest.Hint(spec, models.Presets()) != ""
	}
	if extension := strings.ToLower(filepath.Ext(spec)); extension == ".yaml" || extension == ".yml" || slurmconf.Is(spec) {
		return true
	}
	if !info.Mode().IsRegular() { // a pipe cannot be read twice
		return false
	}
	f, err := textfile.Open(spec)
	if err != nil {
		return false
	}
	defer f.Close()
	head, _ := f.Head() // the trace reader will report it
	return strings.Contains("\n"+string(head), "\nnodes:") || nodelist.Is(spec)
}
