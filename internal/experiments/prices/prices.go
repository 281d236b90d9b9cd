// Package prices reads the hardware that a user could buy. All prices are the user's: there is no default.
package prices

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/yamlfile"
)

// mostChoices bounds the combinations, each of which takes some twenty replays.
const mostChoices = 200

// Offer is one thing to buy.
type Offer struct {
	Name string
	// Price is of one node, or of a whole network or storage. PerNode is a network's for each node on it.
	Price, PerNode float64
	// Watts is what a node draws beside its GPUs.
	Watts float64
	// Is describes the network, the storage, or a cluster of such nodes in place of today's. It is not given for today's.
	Is yamlfile.Value
	// Add says how nodes added to today's cluster differ from its own.
	Add yamlfile.Value
}

// List is a price list. Each kind has at least one offer.
type List struct {
	Currency string
	// Electricity is the price of a kWh, which is counted for Years.
	Electricity, Years       float64
	Nodes, Networks, Storage []Offer
}

// Read returns the list in source.
func Read(source yamlfile.Source) (*List, error) {
	root, err := yamlfile.Parse(source)
	if err != nil {
		return nil, err
	}
	f := root.Plain().Fields("version", "currency", "electricity", "years", "nodes", "networks", "storage")
	f["version"].CheckVersion()
	l := &List{Currency: f["currency"].Text(), Electricity: number(f["electricity"]), Years: number(f["years"])}
	if f["electricity"].Given() != (l.Years > 0) {
		f["electricity"].Fail("electricity, the price of a kWh, and years, for how long to count it, go together: give both or neither")
	}
	l.Nodes = offers(f["nodes"], "cluster", "add", "watts")
	l.Networks, l.Storage = offers(f["networks"], "network", "price_per_node"), offers(f["storage"], "storage")
	if len(f["nodes"].List()) == 0 {
		f["nodes"].Fail("no node has a price: add a list like nodes: [{name: more of the same, price: PRICE}]")
	}
	if n := len(l.Nodes) * len(l.Networks) * len(l.Storage); n > mostChoices {
		root.Fail("the offers combine in %d ways, and the most is %d: leave some out", n, mostChoices)
	}
	return l, root.Err()
}

func offers(list yamlfile.Value, kind string, keys ...string) (all []Offer) {
	for _, item := range list.List() {
		f := item.Fields(append([]string{"name", "price", kind}, keys...)...)
		o := Offer{Name: f["name"].Text(), Price: number(f["price"]), PerNode: number(f["price_per_node"]), Watts: number(f["watts"]), Is: f[kind], Add: f["add"]}
		if kind != "cluster" && !o.Is.Given() && !strings.EqualFold(o.Name, "today") {
			o.Is = f["name"]
		}
		switch {
		case o.Name == "" || slices.ContainsFunc(all, func(other Offer) bool { return other.Name == o.Name }):
			item.Fail("the name %q is empty or taken: give each offer one of its own", o.Name)
		case !f["price"].Given() && !f["price_per_node"].Given():
			item.Fail("%s has no price: give yours, or 0 for what you have", o.Name)
		case o.Is.Given() && o.Add.Given():
			item.Fail("cluster replaces today's nodes, and add keeps them: give one")
		}
		all = append(all, o)
	}
	if len(all) == 0 {
		return []Offer{{}}
	}
	return all
}

func number(v yamlfile.Value) float64 {
	if !v.Given() {
		return 0
	}
	n, err := Amount(v.Text())
	v.Check(err)
	return n
}

// Amount reads a sum such as 250000, 250k or 1.2M. Its error completes the sentence "TEXT ...".
func Amount(text string) (float64, error) {
	if strings.ContainsAny(text, ",$€£¥") {
		return 0, errors.New("must be a plain number: write it like 250000, 250k or 0.25, with no sign of currency and no comma")
	}
	if n, err := quantity.Scaled(text, 1e6); err == nil {
		return float64(n) / 1e6, nil
	}
	n, err := quantity.Multiple(text)
	if err != nil {
		return 0, fmt.Errorf("is not an amount: write it like 250000, 250k or 0.25 (it %w)", err)
	}
	return n, nil
}
