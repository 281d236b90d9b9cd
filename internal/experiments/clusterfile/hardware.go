package clusterfile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/models/figure"
	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/models"
)

// Origin reads the keys "origin" and "source" of f. What they leave out comes from otherwise.
func Origin(f map[string]yamlfile.Value, otherwise models.Origin) models.Origin {
	kind := oneOf(f["origin"], "published", "measured", "reported", "fitted", "assumed", "given")
	if kind != "" && models.OriginKind(kind) != otherwise.Kind {
		otherwise.Source = ""
	}
	return models.Origin{Kind: cmp.Or(models.OriginKind(kind), otherwise.Kind), Source: cmp.Or(f["source"].Text(), otherwise.Source)}
}

// fieldsOf returns v's fields, which are figures, their origin, or among others.
func fieldsOf(v yamlfile.Value, figures []figure.Figure, others ...string) map[string]yamlfile.Value {
	for _, figure := range figures {
		others = append(others, figure.Key)
	}
	return v.Fields(append(others, "origin", "source")...)
}

// override sets the figures that v gives, each as a value or as {value, origin, source}, and returns v's fields.
func override(v yamlfile.Value, figures []figure.Figure, others ...string) map[string]yamlfile.Value {
	f := fieldsOf(v, figures, others...)
	for _, entry := range v.Entries() {
		if !entry.Given() {
			entry.Fail("%s has no value: give one, or leave it out", entry.Key())
		}
	}
	shared := Origin(f, models.Origin{Kind: models.Given})
	for _, figure := range figures {
		value, origin := f[figure.Key], shared
		if value.IsMap() {
			long := value.Fields("value", "origin", "source")
			if value, origin = long["value"], Origin(long, shared); !value.Given() {
				value.Fail("%s has no value: write it like {value: %s, origin: measured}", figure.Key, figure)
			}
		}
		if !value.Given() {
			continue
		}
		if err := figure.Set(value.Text(), origin); err != nil {
			value.Fail("%s %q %w", figure.Key, value.Text(), err)
		}
	}
	return f
}

// gpuTypes returns the presets with the file's changes and additions.
func gpuTypes(v yamlfile.Value) map[string]*models.GPUType {
	types := map[string]*models.GPUType{}
	for _, t := range models.GPUTypes() {
		types[t.Name] = &t
	}
	presets := slices.Sorted(maps.Keys(types))
	for _, entry := range v.Entries() {
		name, f := strings.ToLower(entry.Key()), fieldsOf(entry, figure.Of(new(models.GPUType)), "preset")
		power := f["power_limit"].Given() && f["idle_power"].Given()
		t := types[name]
		if like := oneOf(f["preset"], presets...); t == nil || like != "" && like != name {
			if t = figure.GPULike(name, like); like == "" && !power && (!f["fp32"].Given() || !f["memory"].Given()) {
				entry.Fail("GPU type %q is not a preset (%s), so it needs fp32 and memory, or power_limit and idle_power, or a preset to start from",
					name, strings.Join(presets, ", "))
			}
		}
		types[name] = t
		override(entry, figure.Of(t), "preset")
		if power {
			t.Origin = "as given in the cluster's file"
		} else if f["power_limit"].Given() || f["idle_power"].Given() {
			t.Origin += ", with changes from the cluster's file"
		}
		if t.WorkQueues > t.MaxWorkQueues && f["work_queues"].Given() {
			f["work_queues"].Fail("work_queues %d is above max_work_queues, %d: lower the one or raise the other", t.WorkQueues, t.MaxWorkQueues)
		}
		t.WorkQueues = min(t.WorkQueues, t.MaxWorkQueues)
	}
	return types
}

// setLayout gives n the layout that its CPUs and GPUs suggest, in the preset's shape, with the file's changes and then its own.
func (r *reader) setLayout(n *models.Node, own ...yamlfile.Value) {
	n.Layout = nil
	n.Layout = n.LayoutOrDefault()
	if r.preset != nil && len(n.GPUs) > 0 {
		from := r.preset.Nodes[0].Layout
		n.Layout.Sockets, n.Layout.GPUsPerSwitch, n.Layout.Adapters = from.Sockets, from.GPUsPerSwitch, from.Adapters
		for _, key := range []string{"sockets", "gpus_per_switch", "adapters"} {
			n.Layout.Origins[key] = cmp.Or(from.Origins[key], models.Origin{Kind: models.Assumed})
		}
	}
	for _, v := range append([]yamlfile.Value{r.layout}, own...) {
		override(v, figure.Of(n.Layout))
	}
}

// presetOf returns what names the preset in v: v itself, or its key "preset".
func presetOf(v yamlfile.Value, figures []figure.Figure) yamlfile.Value {
	if v.IsMap() {
		return fieldsOf(v, figures, "preset")["preset"]
	}
	return v
}

func (r *reader) readNetwork(v yamlfile.Value) {
	c := r.cluster
	if named := models.NetworkPreset(oneOf(presetOf(v, figure.Of(new(models.Network))), models.NetworkNames()...)); named != nil {
		if old := c.Network; old != nil { // another link, on the preset's fabric
			named.Ports, named.NodesPerLeaf = old.Ports, old.NodesPerLeaf
			for _, key := range []string{"ports", "nodes_per_leaf"} {
				named.Origins[key] = models.Origin{Kind: models.Assumed, Source: "that of " + r.preset.Name}
			}
		}
		c.Network = named
	}
	if !v.IsMap() {
		return
	}
	n := c.NetworkOrDefault()
	reached := n.AllReduce / n.Bandwidth
	f := override(v, figure.Of(n), "preset")
	if c.Network = n; f["bandwidth"].Given() && !f["all_reduce"].Given() {
		n.AllReduce = reached * n.Bandwidth
		n.Origins["all_reduce"] = models.Origin{Kind: models.Assumed, Source: fmt.Sprintf("%.0f%% of the link, as on %s", 100*reached, n.Name)}
	}
	if f["bandwidth"].Given() && !f["preset"].Given() {
		n.Name = "custom"
	}
	if n.AllReduce > n.Bandwidth {
		f["all_reduce"].Fail("all_reduce %s is above the link's bandwidth, %s: both are for one adapter, so divide by their number, or raise bandwidth", n.AllReduce, n.Bandwidth)
	}
	if n.Oversubscription > 1 && n.NodesPerLeaf == 0 {
		f["oversubscription"].Fail("oversubscription needs a tree: add nodes_per_leaf, or leave it out")
	}
}

func (r *reader) readStorage(v yamlfile.Value) {
	c := r.cluster
	c.Storage = cmp.Or(models.StoragePreset(oneOf(presetOf(v, figure.Of(new(models.Storage))), models.StorageNames()...)), c.Storage)
	if !v.IsMap() {
		return
	}
	c.Storage = c.StorageOrDefault()
	override(v, figure.Of(c.Storage), "preset")
	if s := c.Storage; s.DataControllers < s.Protection.LeastControllers() {
		v.Fail("protection %s needs at least %d data_controllers, and there are %d: add some, or choose a narrower protection",
			s.Protection, s.Protection.LeastControllers(), s.DataControllers)
	}
}

// checkPorts refuses more adapters than the switch, or a leaf with its uplinks, has ports.
func (r *reader) checkPorts(network, nodes yamlfile.Value) {
	c, n := r.cluster, r.cluster.Network
	if n == nil || n.Ports == 0 {
		return
	}
	if !network.Given() {
		network = nodes
	}
	for leaf := range slices.Chunk(c.Nodes, cmp.Or(n.NodesPerLeaf, len(c.Nodes))) {
		adapters, controllers := 0, 0
		for i := range leaf {
			adapters += leaf[i].Layout.Adapters
		}
		if c.Storage != nil {
			controllers = c.Storage.IndexControllers + c.Storage.DataControllers
		}
		if uplinks := int(float64(adapters)/n.Oversubscription + 0.999); len(leaf) < len(c.Nodes) && adapters+uplinks > n.Ports {
			network.Fail("network ports is %d, and a leaf of %d nodes needs %d, with %d for its uplink: raise ports or oversubscription, or lower nodes_per_leaf",
				n.Ports, len(leaf), adapters+uplinks, uplinks)
		} else if len(leaf) == len(c.Nodes) && adapters+controllers > n.Ports {
			network.Fail("network ports is %d, and %d nodes with %d storage controllers need %d: use fewer nodes, raise ports, or make the network a tree with nodes_per_leaf and oversubscription",
				n.Ports, len(leaf), controllers, adapters+controllers)
		}
	}
}
