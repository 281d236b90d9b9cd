package scenario

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dryrack.example/dryrack/internal/experiments/clusterfile"
	"dryrack.example/dryrack/internal/experiments/grid"
	"dryrack.example/dryrack/internal/experiments/resize"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/models"
)

// With returns s with a change, written as KEY=VALUE or as "{KEY: VALUE, ...}". The keys are those that a sweep can vary.
func (s Scenario) With(change string) (Scenario, error) {
	key, value, isPair := strings.Cut(change, "=")
	text := change
	if !strings.HasPrefix(strings.TrimSpace(change), "{") {
		if !isPair || strings.TrimSpace(key) == "" {
			return s, fmt.Errorf("%q is not a change: write KEY=VALUE, such as time_limits=exact or set.bf_window=4320", change)
		}
		if !strings.HasPrefix(value, "{") && !strings.HasPrefix(value, "[") {
			value = fmt.Sprintf("%q", value)
		}
		text = fmt.Sprintf("%q: %s", strings.TrimSpace(key), value)
	}
	given, err := yamlfile.Parse(yamlfile.Source{Name: change, Text: text})
	if err != nil {
		return s, err
	}
	var changes []grid.Change
	for _, entry := range given.Plain().Entries() {
		changes = append(changes, grid.Change{Key: entry.Key(), Value: entry})
	}
	if given.Err() != nil {
		return s, given.Err()
	}
	return s.Changed(change, ".", changes...)
}

// Changed returns s with changes from the file of that name, whose paths are relative to folder.
func (s Scenario) Changed(name, folder string, changes ...grid.Change) (Scenario, error) {
	root, err := s.Keys(name)
	if err != nil {
		return s, err
	}
	changed, err := ReadChanged(root, folder, changes)
	changed.AllowExec, changed.Balancers, changed.from = s.AllowExec, s.Balancers, s.from
	return changed, err
}

// Keys returns s as a file of that name would have it.
func (s Scenario) Keys(name string) (yamlfile.Value, error) {
	file := struct {
		Scenario
		Load float64 `json:"load,omitempty"`
	}{Scenario: s}
	if s.Trace != "" { // a trace's load has a key of its own
		file.Load, file.Generate.Load = s.Generate.Load, 0
	}
	text, err := json.Marshal(file)
	if err != nil {
		return yamlfile.Value{}, err
	}
	return yamlfile.Parse(yamlfile.Source{Name: name, Text: string(text)})
}

// ReadChanged reads the scenario in root with changes made. The scenario's own reader judges them, so any key of its can change.
func ReadChanged(root yamlfile.Value, folder string, changes []grid.Change) (Scenario, error) {
	var inner, within, nodes []grid.Change
	root = root.Without()
	for _, c := range changes {
		head, rest, _ := strings.Cut(c.Key, ".")
		if key := yamlfile.NormalKey(c.Key); key == "load" || key == "load_scale" || key == "generate.load" { // as with the flags, each replaces the others
			if root = root.Without("load", "load_scale"); root.Get("generate").IsMap() {
				root = root.With(root.Get("generate").Without("load"), "generate")
			}
		}
		switch head = yamlfile.NormalKey(head); {
		case head == "nodes" && rest == "":
			nodes = append(nodes, c)
		case rest != "" && (head == "policy" || head == "set" || head == "cluster"):
			within = append(within, c)
		case rest != "":
			inner = append(inner, c)
		case head == "cluster":
			root = root.Without("cluster_yaml").With(c.Value, head)
		case head == "trace" && c.Value.Text() != "":
			root = root.Without("generate").With(c.Value, head)
		case head == "set": // as with the flag, overrides add to the scenario's
			root = root.With(c.Value.Listing(slices.Concat(items(root.Get(head)), items(c.Value))), head)
		default:
			root = root.With(c.Value, head)
		}
	}
	for _, c := range inner {
		root = root.With(c.Value, strings.Split(c.Key, ".")...)
	}
	s := Scenario{Seed: DefaultSeed, written: map[string]written{}}
	s.read(root, folder)
	if s.calendar = (calendar{}); root.Err() != nil { // the file's own outages may not be this scenario's
		return s, root.Err()
	}
	for _, c := range slices.Concat(within, nodes) {
		if err := s.changeWithin(c); err != nil {
			return s, fmt.Errorf("%s: %w", c.Value.Where(), err)
		}
	}
	return s, nil
}

func items(v yamlfile.Value) []yamlfile.Value {
	if v.IsList() || !v.Given() {
		return v.List()
	}
	return []yamlfile.Value{v}
}

// changeWithin makes a change inside the policy's parameters, the site or the cluster.
func (s *Scenario) changeWithin(c grid.Change) error {
	head, key, _ := strings.Cut(c.Key, ".")
	switch yamlfile.NormalKey(head) {
	case "policy":
		if name, _, _ := strings.Cut(s.Policy, ":"); strings.EqualFold(strings.TrimSpace(name), "exec") {
			return fmt.Errorf("%s cannot be set, as the policy is a command: vary policy itself", c.Key)
		}
		s.Policy = WithParameter(s.Policy, key, c.Value.Line())
		s.written["policy"] = written{s.Policy, c.Value.Where()}
		return nil
	case "set":
		s.Set = append(slices.Clone(s.Set), key+"="+c.Value.Line())
		return nil
	case "cluster":
		return s.changeCluster(c.Value, strings.Split(key, ".")...)
	}
	if s.Cluster == "" && s.Trace != "" {
		return fmt.Errorf("%s needs a cluster to start from: name one", c.Key)
	}
	size, err := quantity.Count(c.Value.Line(), 1, models.MaxNodes)
	if err != nil {
		return fmt.Errorf("nodes %q %w", c.Value.Line(), err)
	}
	pool, err := s.Pool("", "")
	if err == nil {
		*s, err = s.Resized(pool, int(size))
	}
	return err
}

// WithParameter returns the policy with one parameter set, in place of any value that it had.
func WithParameter(policy, key, value string) string {
	name, list, _ := strings.Cut(cmp.Or(policy, SlurmPolicy), ":")
	kept := slices.DeleteFunc(strings.Split(list, ","), func(item string) bool {
		had, _, _ := strings.Cut(item, "=")
		return item == "" || strings.EqualFold(strings.TrimSpace(had), key)
	})
	return name + ":" + strings.Join(append(kept, key+"="+value), ",")
}

// ClusterSpec reads the scenario's cluster, or the default one.
func (s Scenario) ClusterSpec() (resize.Spec, Cluster, error) {
	s.Cluster = cmp.Or(s.Cluster, clusterfile.Default)
	c, err := s.ReadCluster()
	return resize.Spec{Name: s.Cluster, YAML: s.ClusterYAML, Set: s.Set}, c, err
}

func (s *Scenario) changeCluster(value yamlfile.Value, path ...string) error {
	spec, _, err := s.ClusterSpec()
	if err != nil {
		return err
	}
	root, err := spec.Keys()
	if err != nil {
		return err
	}
	if root.Get(path[0]).IsList() && (len(path) > 1 || !value.IsList()) {
		return fmt.Errorf("the cluster's %s is a list, so give a whole list; to change the number of nodes, vary the key nodes", path[0])
	}
	s.Cluster, s.ClusterYAML = spec.Name, root.With(value, path...).YAML()
	return nil
}

// Pool returns the nodes of a partition, to which copies of the node like can be added. Both may be empty.
func (s *Scenario) Pool(partition, like string) (*resize.Pool, error) {
	spec, c, err := s.ClusterSpec()
	if err != nil {
		return nil, err
	}
	return resize.New(spec, c.Model, c.Site != nil, partition, like)
}

// Resized returns s with that many nodes in the pool.
func (s Scenario) Resized(pool *resize.Pool, size int) (Scenario, error) {
	to, err := pool.To(size)
	s.Cluster, s.ClusterYAML, s.Set = to.Name, to.YAML, to.Set
	return s, err
}

// Faster returns s with its jobs arriving that many times as fast.
func (s Scenario) Faster(factor float64) Scenario {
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
