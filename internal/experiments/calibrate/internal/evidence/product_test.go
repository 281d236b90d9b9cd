package evidence

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dryrack.example/dryrack/models"
)

func TestNamesFindTheirPresets(t *testing.T) {
	for name, want := range map[string][2]string{
		"Tesla P100-SXM2-16GB":              {"p100-sxm2", "p100-sxm2"},
		"Tesla P100-PCIE-12GB":              {"p100-pcie-12gb", "p100-pcie-12gb"},
		"Tesla V100-SXM2...":                {"v100-sxm2-32gb", "v100-sxm2-32gb"},
		"Tesla V100-PCIE...":                {"v100-pcie-32gb", "v100-pcie"},
		"NVIDIA A100-PCIE-40GB":             {"a100-pcie-40gb", "a100-sxm-40gb"},
		"NVIDIA H100 80GB HBM3 MIG 1g.10gb": {"h100-sxm", "h100-sxm"},
		"NVIDIA H100 PCIe":                  {"h100-pcie", "h100-sxm"},
		"NVIDIA H200 NVL":                   {"h200-nvl", "h200-sxm"},
		"NVIDIA GH200 480GB":                {"gh200-480gb", "h200-sxm"},
		"NVIDIA A10":                        {"a10", ""},
		"NVIDIA RTX A1000":                  {"rtx-a1000", ""},
		"Quadro P1000":                      {"quadro-p1000", ""},
	} {
		assert.Equal(t, Product{Name: want[0], Preset: want[1]}, Identify(name, 32<<30), name)
	}
	for _, preset := range models.GPUTypes() {
		assert.Equal(t, Product{Name: preset.Name, Preset: preset.Name}, Identify(preset.Name, 0))
	}
}
