package scenario

import (
	"strings"

	"dryrack.example/dryrack/internal/experiments/clusterfile"
	"dryrack.example/dryrack/internal/yamlfile"
)

// textField is a key of a scenario file whose value is kept as text. A path is relative to the file.
type textField struct {
	key    string
	to     *string
	isPath bool
}

func (s *Scenario) textFields() []textField {
	return []textField{
		{"effects", &s.On, false}, {"models", &s.Models, false}, {"model_file", &s.ModelFile, true}, {"tasks", &s.Tasks, false},
		{"balancer", &s.Balancer, false}, {"launch", &s.Launch, false}, {"sync", &s.Sync, false}, {"data", &s.Data, false},
		{"checkpoint", &s.Checkpoint, false}, {"restart_cost", &s.RestartCost, false}, {"failures", &s.Failures, false},
		{"storage_faults", &s.StorageFaults, false}, {"recorded_on", &s.RecordedOn, true},
		{"quotas", &s.Quotas, false}, {"quota_file", &s.QuotaFile, true}, {"quota_date", &s.QuotaDate, false},
	}
}

// holdsPath is false where a field that may be a path names a cluster instead.
func (f textField) holdsPath() bool {
	if !f.isPath || *f.to == "" {
		return false
	}
	named, err := clusterfile.Named(*f.to)
	return named == nil && err == nil
}

// flat returns a value as its flag would have it: a mapping as key=value,... and a list with commas, or semicolons between mappings.
func flat(v yamlfile.Value) string {
	var parts []string
	between := ","
	switch {
	case v.IsMap():
		for _, entry := range v.Entries() {
			parts = append(parts, entry.Key()+"="+entry.Text())
		}
	case v.IsList():
		for _, item := range v.List() {
			if parts = append(parts, flat(item)); item.IsMap() || v.Key() == "storage_faults" {
				between = ";"
			}
		}
	default:
		return v.Text()
	}
	return strings.Join(parts, between)
}
