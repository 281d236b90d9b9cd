// Package figure reads and writes the fields of hardware by the keys of a cluster's YAML, each with its origin.
package figure

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

// Figure is a handle on one field of a GPUType, Layout, Network, Storage or Launch.
type Figure struct {
	// Key names the figure in a cluster's YAML.
	Key       string
	field     any
	mayBeZero bool
	origins   models.Origins
}

// figures pairs keys with pointers to fields. A key that ends in "?" may be zero.
func figures(origins *models.Origins, pairs ...any) []Figure {
	if *origins == nil {
		*origins = models.Origins{}
	}
	list := make([]Figure, len(pairs)/2)
	for i := range list {
		key, mayBeZero := strings.CutSuffix(pairs[2*i].(string), "?")
		list[i] = Figure{key, pairs[2*i+1], mayBeZero, *origins}
	}
	return list
}

// Origin returns where the figure comes from.
func (f Figure) Origin() models.Origin {
	if origin, ok := f.origins[f.Key]; ok {
		return origin
	}
	return models.Origin{Kind: models.Assumed}
}

// Value returns the figure in bytes, seconds and so on, and the name of that unit.
// For a Protection it is the share of raw space that can be used.
func (f Figure) Value() (value float64, unit string) {
	switch p := f.field.(type) {
	case *models.Bytes:
		return float64(*p), "B"
	case *models.Bandwidth:
		return float64(*p), "B/s"
	case *models.FLOPS:
		return float64(*p), "FLOP/s"
	case *models.Watts:
		return float64(*p), "W"
	case *models.PerSecond:
		return float64(*p), "1/s"
	case *time.Duration:
		return p.Seconds(), "s"
	case *models.Share:
		return float64(*p), ""
	case *float64:
		return *p, ""
	case *models.Protection:
		return 1 / p.WriteCost(), ""
	}
	return float64(*f.field.(*int)), ""
}

// String gives the figure with its unit, in a form that Set reads.
func (f Figure) String() string {
	value, _ := f.Value()
	switch p := f.field.(type) {
	case *models.Watts:
		return quantity.Figures(value, 4) + " W"
	case *models.PerSecond:
		return quantity.Figures(value, 4) + "/s"
	case *models.Share:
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
func (f Figure) Set(text string, origin models.Origin) (err error) {
	switch p := f.field.(type) {
	case *models.Bytes:
		var n int64
		if n, err = quantity.Bytes(text, 0); n > int64(models.MaxMemory) {
			err = quantity.ErrTooLarge
		}
		*p = models.Bytes(n)
	case *models.Bandwidth:
		err = read(p, text, quantity.Bandwidth, 1e3, 1e16)
	case *models.FLOPS:
		err = read(p, text, quantity.FLOPS, 1e6, 1e20)
	case *models.Watts:
		err = read(p, text, quantity.Watts, 1e-3, 1e6)
	case *models.PerSecond:
		err = read(p, text, quantity.PerSecond, 1e-3, 1e12)
	case *models.Share:
		err = read(p, text, quantity.Percent, 1e-6, 1)
	case *float64:
		err = read(p, strings.TrimSuffix(text, ":1"), quantity.Multiple, 1, 1e6)
	case *time.Duration:
		if n, bare := strconv.ParseFloat(text, 64); bare == nil && n != 0 {
			return errors.New("has no unit: write it like 2us, 5ms or 30s")
		}
		*p, err = quantity.Duration(text, time.Second)
	case *models.Protection:
		*p, err = parseProtection(text)
	case *int:
		var n int64
		n, err = quantity.Count(text, 0, models.MaxNodes)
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

func parseProtection(text string) (models.Protection, error) {
	m := regexp.MustCompile(`^(?:(\d{1,3}) ?\+ ?(\d{1,3})(?: ?: ?(\d{1,3}))?|([1-9]) ?(?:replicas?|copies|copy))$`).FindStringSubmatch(text)
	var n [5]int
	for i := range m {
		n[i], _ = strconv.Atoi(m[i]) // a part that is absent is zero
	}
	p := models.Protection{Data: n[1], Parity: n[2], Controllers: n[3]}
	if n[4] > 0 {
		p = models.Protection{Data: 1, Parity: n[4] - 1, Controllers: n[4] - 1}
	} else if m != nil && m[3] == "" {
		p.Controllers = p.Parity
	}
	if p.Data == 0 || p.Controllers > p.Parity {
		return models.Protection{Data: 1}, errors.New(`is not a protection: write N+M:b with b at most M, like "8+2:1", or "2 replicas"`)
	}
	return p, nil
}
