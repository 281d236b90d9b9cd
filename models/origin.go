package models

import "strings"

// OriginKind says how a figure is known.
type OriginKind string

// The kinds of origin.
const (
	Published OriginKind = "published" // stated by the maker or the owner
	Measured  OriginKind = "measured"  // timed or metered on the hardware
	Reported  OriginKind = "reported"  // read from the device or its driver
	Fitted    OriginKind = "fitted"    // chosen so that a model matches measurements
	Assumed   OriginKind = "assumed"   // no source was found
	Given     OriginKind = "given"     // in a user's file, with no origin stated
)

// Origin says how a figure is known, and from where.
type Origin struct {
	Kind   OriginKind
	Source string
}

func (o Origin) String() string { return strings.TrimSuffix(string(o.Kind)+": "+o.Source, ": ") }

// Origins holds the origin of each figure of one thing, under the figure's key. A figure with none is assumed.
type Origins map[string]Origin

func (o Origins) set(origin Origin, keys ...string) {
	for _, key := range keys {
		o[key] = origin
	}
}

// Sources that several presets share. docs/hardware.md has them in full.
const (
	paper     = "Lu, Hu, Wang, Liu and Wang"
	nvidia    = "NVIDIA's specifications"
	captures  = "public nvidia-smi and deviceQuery output"
	deepBench = "Baidu's DeepBench, nodes of 8 P100 on FDR"
)
