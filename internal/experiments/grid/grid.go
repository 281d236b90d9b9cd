// Package grid reads a sweep's file: a scenario, with the keys vary, cases and seeds beside its own.
package grid

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/internal/yamlfile"
)

// MostCells is the most runs in one sweep.
const MostCells = 100_000

// Change gives a key a value. The key may be a path, such as generate.load.
type Change struct {
	Key   string
	Value yamlfile.Value
}

// Level is one value of an axis.
type Level struct {
	Label   string
	Changes []Change
}

// Axis is one column of the results.
type Axis struct {
	Key    string
	Levels []Level
}

// Grid is a sweep's definition.
type Grid struct {
	// Base is the scenario that the axes change.
	Base yamlfile.Value
	Axes []Axis
	// Seeds lists them. If it is empty, there are SeedCount in a row from the scenario's.
	Seeds     []uint64
	SeedCount int
	// Meaning is the file without its comments and layout.
	Meaning string
}

// Read returns the grid in source. It leaves the scenario's keys to the scenario's reader.
func Read(source yamlfile.Source) (*Grid, error) {
	root, err := yamlfile.Parse(source)
	if err != nil {
		return nil, err
	}
	const example = "vary: {policy: [fcfs, easy]}"
	if !root.IsMap() {
		return nil, fmt.Errorf("%s: this is not a sweep: write a scenario's keys, and %s", root.Where(), example)
	}
	if root = root.Plain(); root.Err() != nil {
		return nil, root.Err()
	}
	own := []string{"vary", "cases", "seeds"}
	g := &Grid{Base: root.Without(own...), SeedCount: 1, Meaning: root.YAML()}
	for _, entry := range g.Base.Entries() {
		if key := yamlfile.NormalKey(entry.Key()); key != "seed" && key != "set" && suggest.Hint(key, own) != "" {
			root.Get(key).Fail("unknown key %q%s: a sweep has a scenario's keys, and vary, cases and seeds", key, suggest.Hint(key, own))
		} else if slices.Contains([]string{"grid", "axes", "matrix", "sweep", "parameters"}, key) {
			root.Get(key).Fail("unknown key %q: what changes goes under vary, as in %s", key, example)
		}
	}
	g.readSeeds(root.Get("seeds"), false)
	g.readCases(root.Get("cases"))
	for _, entry := range root.Get("vary").Entries() {
		if key := yamlfile.NormalKey(entry.Key()); key != "seed" && key != "seeds" {
			g.readAxis(entry.Key(), entry)
		} else if g.readSeeds(entry, true); root.Get("seeds").Given() {
			entry.Fail("the seeds are given twice: keep one")
		}
	}
	if len(g.Axes) == 0 && g.SeedCount == 1 && !root.Get("seeds").Given() {
		root.Fail("nothing is varied: add a line like %s", example)
	}
	cells := float64(g.SeedCount)
	for _, axis := range g.Axes {
		cells *= float64(len(axis.Levels))
	}
	if cells > MostCells {
		root.Fail("the sweep has %.0f cells or more, and the most is %s: use fewer values or seeds, or split it over several files", cells, quantity.Commas(MostCells))
	}
	return g, root.Err()
}

// Points returns the number of combinations.
func (g *Grid) Points() int {
	n := 1
	for _, axis := range g.Axes {
		n *= len(axis.Levels)
	}
	return n
}

// Point returns a combination, of which the last axis changes fastest.
func (g *Grid) Point(index int) (labels []string, changes []Change) {
	labels = make([]string, len(g.Axes))
	for i, axis := range slices.Backward(g.Axes) {
		level := axis.Levels[index%len(axis.Levels)]
		labels[i], changes, index = level.Label, slices.Concat(level.Changes, changes), index/len(axis.Levels)
	}
	return labels, changes
}

func (g *Grid) readSeeds(v yamlfile.Value, listed bool) {
	if !v.Given() {
		return
	}
	if !listed && !v.IsList() && !strings.Contains(v.Text(), "..") {
		g.SeedCount = int(v.Count(1, MostCells))
		return
	}
	seen := map[uint64]bool{}
	for _, item := range values(v) {
		seed := uint64(item.Count(0, math.MaxInt64))
		if seen[seed] {
			item.Fail("the seed %d is given twice, and would count as two runs: keep one", seed)
		}
		g.Seeds, seen[seed] = append(g.Seeds, seed), true
	}
	g.SeedCount = len(g.Seeds)
}

func (g *Grid) readCases(v yamlfile.Value) {
	axis := Axis{Key: "case"}
	for _, item := range v.List() {
		level := Level{Label: item.Get("name").Text()}
		for _, entry := range item.Entries() {
			if key := yamlfile.NormalKey(entry.Key()); key == "seed" {
				entry.Fail("all cases have the same seeds: give them under seeds")
			} else if key != "name" {
				level.Changes = append(level.Changes, Change{entry.Key(), entry})
			}
		}
		if level.Label == "" {
			level.Label = item.Line()
		}
		axis.Levels = append(axis.Levels, level)
	}
	if v.Given() {
		g.add(axis, v)
	}
}

func (g *Grid) readAxis(key string, v yamlfile.Value) {
	if g.Points() > MostCells || v.Err() != nil { // it will be refused, and more ranges would only fill the memory
		return
	}
	if v.IsMap() && len(v.Entries()) > 0 {
		for _, entry := range v.Entries() {
			g.readAxis(key+"."+entry.Key(), entry)
		}
		return
	}
	axis := Axis{Key: key}
	for _, item := range values(v) {
		axis.Levels = append(axis.Levels, Level{item.Line(), []Change{{key, item}}})
	}
	for _, other := range g.Axes {
		for _, level := range other.Levels {
			if slices.ContainsFunc(level.Changes, func(c Change) bool { return yamlfile.NormalKey(c.Key) == yamlfile.NormalKey(key) }) {
				v.Fail("%s is varied twice, or by a case too: keep one", key)
			}
		}
	}
	g.add(axis, v)
}

func (g *Grid) add(axis Axis, v yamlfile.Value) {
	seen := map[string]bool{}
	for _, level := range axis.Levels {
		if seen[level.Label] {
			v.Fail("%s has %q twice: keep one", axis.Key, level.Label)
		}
		seen[level.Label] = true
	}
	if len(axis.Levels) == 0 {
		v.Fail("%s has no values: list them, as in [fcfs, easy]", axis.Key)
	} else if v.Err() == nil {
		g.Axes = append(g.Axes, axis)
	}
}

// values returns the items of a list, or a single value, with ranges written out.
func values(v yamlfile.Value) (all []yamlfile.Value) {
	items := []yamlfile.Value{v}
	if v.IsList() || !v.Given() {
		items = v.List()
	}
	for _, item := range items {
		if item.IsMap() || item.IsList() || !IsRange(item.Text()) {
			all = append(all, item)
			continue
		}
		numbers, err := Range(item.Text(), MostCells-len(all))
		item.Check(err)
		for _, number := range numbers {
			all = append(all, item.Holding(number))
		}
	}
	if len(all) == 0 {
		v.Fail("%s has no values: list them, as in [1, 2] or 1..10", v.Key())
	}
	return all
}
