package models

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/quantity"
)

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

// Figure is a handle on one field of a GPUType, Layout, Network, Storage or Launch.
type Figure struct {
	// Key names the figure in a cluster's YAML.
	Key       string
	field     any
	mayBeZero bool
	origins   Origins
}

// figures pairs keys with pointers to fields. A key that ends in "?" may be zero.
func figures(origins *Origins, pairs ...any) []Figure {
	if *origins == nil {
		*origins = Origins{}
	}
	list := make([]Figure, len(pairs)/2)
	for i := range list {
		key, mayBeZero := strings.CutSuffix(pairs[2*i].(string), "?")
		list[i] = Figure{key, pairs[2*i+1], mayBeZero, *origins}
	}
	return list
}

// Origin returns where the figure comes from.
func (f Figure) Origin() Origin {
	if origin, ok := f.origins[f.Key]; ok {
		return origin
	}
	return Origin{Kind: Assumed}
}

// Value returns the figure in bytes, seconds and so on, and the name of that unit.
// For a Protection it is the share of raw space that can be used.
func (f Figure) Value() (value float64, unit string) {
	switch p := f.field.(type) {
	case *Bytes:
		return float64(*p), "B"
	case *Bandwidth:
		return float64(*p), "B/s"
	case *FLOPS:
		return float64(*p), "FLOP/s"
	case *Watts:
		return float64(*p), "W"
	case *PerSecond:
		return float64(*p), "1/s"
	case *time.Duration:
		return p.Seconds(), "s"
	case *Share:
		return float64(*p), ""
	case *float64:
		return *p, ""
	case *Protection:
		return 1 / p.WriteCost(), ""
	}
	return float64(*f.field.(*int)), ""
}

// String gives the figure with its unit, in a form that Set reads.
func (f Figure) String() string {
	value, _ := f.Value()
	switch p := f.field.(type) {
	case *Watts:
		return quantity.Figures(value, 4) + " W"
	case *PerSecond:
		return quantity.Figures(value, 4) + "/s"
	case *Share:
		return quantity.Figures(100*value, 4) + "%"
	case *time.Duration:
		if 0 < *p && *p < time.Millisecond {
			return quantity.Figures(value*1e6, 4) + " us"
		}
		return quantity.Figures(value, 4) + " s"
	case fmt.Stringer:
		return p.String()
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}

// Set reads text, which must have its unit, into the field. Its error completes the sentence "TEXT ...".
func (f Figure) Set(text string, origin Origin) (err error) {
	switch p := f.field.(type) {
	case *Bytes:
		var n int64
		if n, err = quantity.Bytes(text, 0); n > int64(MaxMemory) {
			err = quantity.ErrTooLarge
		}
		*p = Bytes(n)
	case *Bandwidth:
		err = read(p, text, quantity.Bandwidth, 1e3, 1e16)
	case *FLOPS:
		err = read(p, text, quantity.FLOPS, 1e6, 1e20)
	case *Watts:
		err = read(p, text, quantity.Watts, 1e-3, 1e6)
	case *PerSecond:
		err = read(p, text, quantity.PerSecond, 1e-3, 1e12)
	case *Share:
		err = read(p, text, quantity.Percent, 1e-6, 1)
	case *float64:
		err = read(p, strings.TrimSuffix(text, ":1"), quantity.Multiple, 1, 1e6)
	case *time.Duration:
		if n, bare := strconv.ParseFloat(text, 64); bare == nil && n != 0 {
			return errors.New("has no unit: write it like 2us, 5ms or 30s")
		}
		*p, err = quantity.Duration(text, time.Second)
	case *Protection:
		*p, err = parseProtection(text)
	case *int:
		var n int64
		n, err = quantity.Count(text, 0, MaxNodes)
		*p = int(n)
	}
	if value, _ := f.Value(); err == nil && value == 0 && !f.mayBeZero {
		err = errors.New("is zero: give more than that, or leave it out to keep the preset's")
	}
	f.origins[f.Key] = origin
	return err
}

func read[T ~float64](to *T, text string, parse func(string) (float64, error), least, most float64) error {
	value, err := parse(text)
	switch {
	case err == nil && value > most:
		return quantity.ErrTooLarge
	case err == nil && value != 0 && value < least:
		return errors.New("is too small: check its unit")
	}
	*to = T(value)
	return err
}

// Sources that several presets share. docs/hardware.md has them in full.
const (
	paper     = "Lu, Hu, Wang, Liu and Wang"
	nvidia    = "NVIDIA's specifications"
	captures  = "public nvidia-smi and deviceQuery output"
	deepBench = "Baidu's DeepBench, nodes of 8 P100 on FDR"
)
