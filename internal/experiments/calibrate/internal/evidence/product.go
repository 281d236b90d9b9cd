package evidence

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"dryrack.example/dryrack/models"
)

// Product is a type of GPU. The zero value is one that its source does not name.
type Product struct {
	// Name is the type's name in the cluster.
	Name string
	// Preset is the preset itself, or one of the same chip, or empty.
	Preset string
	// Slice is set for a MIG instance.
	Slice bool
}

// families go from the most exact pattern to the least. One that is not the same names only the chip.
var families = []struct {
	pattern, preset string
	same            bool
}{
	{`\bk80\b`, "k80", true},
	{`\bp100-pcie.*-12gb`, "p100-pcie-12gb", true},
	{`\bp100-pcie`, "p100-pcie", true},
	{`\bp100-sxm`, "p100-sxm2", true},
	{`\bv100-pcie.*-32gb|\bv100s\b`, "v100-pcie", false},
	{`\bv100-pcie`, "v100-pcie", true},
	{`\bv100-sxm2.*-32gb`, "v100-sxm2-32gb", true},
	{`\bv100-sxm2`, "v100-sxm2", true},
	{`\bv100\b`, "v100-sxm2", false},
	{`\ba100-sxm.*-40gb`, "a100-sxm-40gb", true},
	{`\ba100-sxm`, "a100-sxm", true},
	{`\ba[18]00\b.*-40gb`, "a100-sxm-40gb", false},
	{`\ba[18]00\b`, "a100-sxm", false},
	{`\bh100-(80g|sxm)`, "h100-sxm", true},
	{`\bh[18]00\b`, "h100-sxm", false},
	{`\bh200-nvl|\bgh200\b`, "h200-sxm", false},
	{`\bh200\b`, "h200-sxm", true},
}

// Identify returns the type for a name that a driver printed, or a preset's. The memory, if it is known,
// settles a name that nvidia-smi's table cut short.
func Identify(name string, memory float64) Product {
	if name, _, _ = strings.Cut(name, " MIG "); name == "" {
		return Product{}
	}
	slug := strings.Trim(regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(name), "-"), "-")
	slug = regexp.MustCompile(`^(nvidia-|tesla-|geforce-)+`).ReplaceAllString(slug, "")
	whole := slug
	if strings.HasSuffix(name, "...") {
		whole += fmt.Sprintf("-%.0fgb", memory/float64(models.GiB))
	}
	for _, f := range families {
		if matched, _ := regexp.MatchString(f.pattern, whole); matched && f.same { // the patterns are sound
			return Product{Name: f.preset, Preset: f.preset}
		} else if matched && models.GPUPreset(slug) != nil {
			return Product{Name: whole, Preset: f.preset}
		} else if matched {
			return Product{Name: slug, Preset: f.preset}
		}
	}
	return Product{Name: slug}
}

// AddNamed returns the type for a driver's name, and takes the memory from a name such as "V100-PCIE-32GB"
// where no preset has it.
func (e *Evidence) AddNamed(name string, memory float64, source string) Product {
	p := Identify(name, memory)
	if m := regexp.MustCompile(`\b([1-9]\d{0,2})GB\b`).FindStringSubmatch(name); m != nil && p.Name != p.Preset && memory == 0 {
		size, _ := strconv.ParseFloat(m[1], 64) // it matched digits
		e.Add(Finding{Part: GPU, Of: p, Key: "memory", Unit: Bytes, Kind: models.Reported, Source: "the GPU's name, in " + source, Rank: -1}, size*float64(models.GiB))
	}
	return p
}

// linkRate returns what one NVLink carries each way, or 0 if the GPU's generation is not known.
func linkRate(p Product, capability string) float64 {
	version, _ := strconv.ParseFloat(capability, 64) // zero is unknown
	switch {
	case version >= 10:
		return 50e9
	case version == 8.6:
		return 14e9
	case strings.HasPrefix(p.Preset, "p100"), 0 < version && version < 7:
		return 20e9
	case p.Preset != "" && p.Preset != "k80", version >= 7:
		return 25e9
	}
	return 0
}
