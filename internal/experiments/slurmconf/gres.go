package slurmconf

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/lazy"
	"dryrack.example/dryrack/internal/models/figure"
	"dryrack.example/dryrack/models"
)

// untyped is the type of GPUs that slurm.conf gives none.
const untyped = "(untyped)"

var socketList = lazy.Regexp(`\([^()]*\)`)

// gpus reads a node's Gres, a list of NAME[:TYPE][:no_consume][:COUNT].
func (l *loader) gpus(p pair, types map[string]*models.GPUType) []models.GPUGroup {
	var groups []models.GPUGroup
	if strings.Contains(p.value, "(S:") {
		l.unmodelled("GPU Cores", p.with(socketList().FindString(p.value)), coreBinding)
	}
	for _, item := range words(socketList().ReplaceAllString(p.value, "")) {
		fields := strings.Split(item, ":")
		if !among(fields[0], "gpu") {
			l.unmodelled("Gres "+strings.ToLower(fields[0]), p.with(item), "jobs can wait for this resource; here only whole GPUs are counted")
			continue
		}
		if i := slices.IndexFunc(fields, func(f string) bool { return among(f, "no_consume") }); i > 0 {
			fields = slices.Delete(fields, i, i+1)
			l.unmodelled("no_consume in Gres", p.with(item), "any number of jobs may use these GPUs at once; here each is given to one job")
		}
		name, count := untyped, 1
		if last := len(fields) - 1; last > 1 || last == 1 && (suffixed().MatchString(fields[1]) || strings.Trim(fields[1], "-+.0123456789") == "") {
			count, fields = int(l.count(pair{"the GPU count in Gres", fields[last], p.where}, 1<<20)), fields[:last]
		}
		if len(fields) > 2 || strings.Contains(item+":", "::") || strings.ContainsAny(item, "()") {
			l.check(p, errors.New("is not a list of NAME[:TYPE]:COUNT: write it like gpu:a100:4"))
		} else if len(fields) == 2 {
			name = fields[1]
		}
		key := strings.ToLower(name)
		if types[key] == nil {
			types[key] = gpuType(name)
		}
		if i := slices.IndexFunc(groups, func(g models.GPUGroup) bool { return g.Type == types[key] }); i >= 0 {
			groups[i].Count += count
		} else if count > 0 {
			groups = append(groups, models.GPUGroup{Type: types[key], Count: count})
		}
	}
	return groups
}

const coreBinding = "Slurm prefers or needs cores on the GPU's socket, which can change the node; here any free core will do"

var (
	chipName  = lazy.Regexp(`(?:^|[^a-z0-9]|tesla|nvidia)g?(k80|p100|v100|a100|h100|h200)(?:$|[^0-9])`)
	migSlices = lazy.Regexp(`\dg\.\d+gb`)
)

// gpuType keeps the site's name, and takes the power of the preset with that chip and, if it is named, that form.
func gpuType(name string) *models.GPUType {
	lower, like := strings.ToLower(name), ""
	if m := chipName().FindStringSubmatch(lower); m != nil && !migSlices().MatchString(lower) {
		for _, t := range models.GPUTypes() {
			pcie := strings.HasSuffix(t.Name, "pcie")
			otherForm := pcie && strings.Contains(lower, "sxm") || !pcie && (strings.Contains(lower, "pcie") || strings.Contains(lower, "nvl"))
			if strings.HasPrefix(t.Name, m[1]) && !otherForm {
				return figure.GPULike(name, t.Name)
			} else if strings.HasPrefix(t.Name, m[1]) && like == "" {
				like = t.Name
			}
		}
	}
	t := figure.GPULike(name, like)
	t.PowerLimit, t.IdlePower, t.NVLink, t.Origin = 250, 25, 0, "assumed, as no preset matches the name"
	for _, key := range []string{"power_limit", "idle_power", "nvlink"} {
		t.Origins[key] = models.Origin{Kind: models.Assumed, Source: "no preset matches the name"}
	}
	return t
}

// checkGres compares gres.conf with slurm.conf, from which Slurm's controller takes the counts and types.
func (l *loader) checkGres() {
	path := l.beside("gres.conf")
	if path == "" {
		return
	}
	listed, typed := map[string]int{}, map[string]bool{}
	l.readConf(path, func(r record) {
		if !among(r.value("Name"), "gpu") {
			return
		}
		if p := r.get("Cores", "CPUs"); p.value != "" {
			l.unmodelled("GPU Cores", p, coreBinding)
		}
		count := l.number(r.get("Count"))
		if files := r.get("File"); count == 0 && files.value != "" {
			count = len(l.hosts(files))
		}
		if r.value("NodeName") != "" { // other lines differ from node to node, or hold for any that has the devices
			for _, name := range l.hosts(r.get("NodeName")) {
				listed[name] += cmp.Or(count, 1)
				typed[name] = typed[name] || r.value("Type") != ""
			}
		}
	})
	var differing, typeless []string
	for _, n := range l.Cluster.Nodes {
		if count, ok := listed[n.Name]; ok && count != n.Resources().GPUs.Whole() {
			differing = append(differing, n.Name)
		}
		if typed[n.Name] && len(n.GPUs) == 1 && n.GPUs[0].Type.Name == untyped {
			typeless = append(typeless, n.Name)
		}
	}
	if len(differing) > 0 {
		l.notef("gres.conf gives another number of GPUs than Gres= does on %s. Gres= is followed.", someNodes(differing))
	}
	if len(typeless) > 0 {
		l.notef("Only gres.conf gives a type to the GPUs of %s, so they stay untyped: for jobs that ask for one, pass --set 'NodeName=%s Gres=gpu:TYPE:COUNT'.",
			someNodes(typeless), fold(typeless))
	}
}
