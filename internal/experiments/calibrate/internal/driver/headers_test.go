package driver

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/standin"
)

// compile checks C text against the toolkit's headers, and returns the compiler's complaints.
func compile(t *testing.T, text string, flags ...string) (string, error) {
	command := exec.Command(standin.Compiler(t), append(flags, "-I", filepath.Dir(standin.Toolkit(t, "include/nvml.h")),
		"-fsyntax-only", "-Wno-deprecated-declarations", "-x", "c", "-")...)
	command.Stdin = strings.NewReader("#include <stddef.h>\n#include <nvml.h>\n#include <cuda.h>\n" + text)
	output, err := command.CombinedOutput()
	return string(output), err
}

// claims is C that compiles only if each is true.
type claims struct{ strings.Builder }

func (c *claims) add(format string, args ...any) {
	claim := fmt.Sprintf(format, args...)
	fmt.Fprintf(&c.Builder, "_Static_assert(%s, %q);\n", claim, claim)
}

// alike claims that a C expression is passed and laid out as a Go type is.
func (c *claims) alike(expression string, t reflect.Type) {
	const pointer, float = 5, 8 // GCC's classes of type
	c.add("sizeof(%s) == %d", expression, t.Size())
	switch t.Kind() {
	case reflect.Pointer:
		if t.Elem().Kind() == reflect.Uint8 { // C may have void
			c.add("sizeof(*(%s)) == 1", expression)
		} else {
			c.alike("*("+expression+")", t.Elem())
		}
	case reflect.Uintptr, reflect.UnsafePointer:
		c.add("__builtin_classify_type(%s) == %d", expression, pointer)
	case reflect.Float32:
		c.add("__builtin_classify_type(%s) == %d", expression, float)
	case reflect.Struct:
		for f := range t.Fields() {
			name := strings.NewReplacer("ID", "Id", "PCI", "pci", "GPU", "gpu").Replace(f.Name)
			name = strings.ToLower(name[:1]) + name[1:]
			c.add("offsetof(__typeof__(%s), %s) == %d", expression, name, f.Offset)
			c.alike("("+expression+")."+name, f.Type)
		}
	case reflect.Array:
	default:
		c.add("__builtin_classify_type(%s) < %d", expression, pointer)
	}
}

// signatures returns the claims that a table's functions are as the headers declare them.
func signatures(t *testing.T, table reflect.Type) string {
	list := filepath.Join(t.TempDir(), "prototypes")
	output, err := compile(t, "", "-aux-info", list)
	require.NoError(t, err, output)
	prototypes, err := os.ReadFile(list)
	require.NoError(t, err)
	var c claims
	for f := range table.Fields() {
		symbols, declared := strings.Split(f.Tag.Get("c"), ","), 0
		for _, symbol := range symbols {
			m := regexp.MustCompile(`extern (\w+) ` + symbol + ` \((.*)\);`).FindStringSubmatch(string(prototypes))
			if m == nil { // the header declares only the version to which it maps the plain name
				continue
			}
			declared++
			parameters := slices.DeleteFunc(strings.Split(m[2], ", "), func(p string) bool { return p == "void" })
			require.Len(t, parameters, f.Type.NumIn(), symbol)
			c.alike("("+m[1]+")0", f.Type.Out(0))
			for i, p := range parameters {
				c.alike("("+p+")0", f.Type.In(i))
			}
		}
		assert.NotZero(t, declared, "the headers declare none of %v", symbols)
	}
	return c.String()
}

func TestSignaturesAndStructsAgreeWithTheHeaders(t *testing.T) {
	for _, table := range []reflect.Type{reflect.TypeFor[NVML](), reflect.TypeFor[CUDA]()} {
		output, err := compile(t, signatures(t, table))
		assert.NoError(t, err, output)
	}
}

func TestTheComparisonCatchesMistakes(t *testing.T) {
	for _, table := range []any{
		struct {
			F func(*int) Result `c:"cuDeviceGetCount"`
		}{},
		struct {
			F func(*uint32, Event, Event) Result `c:"cuEventElapsedTime_v2,cuEventElapsedTime"`
		}{},
		struct {
			F func(Device, *struct{ Total, Used, Free uint64 }) Status `c:"nvmlDeviceGetMemoryInfo"`
		}{},
	} {
		output, _ := compile(t, signatures(t, reflect.TypeOf(table)))
		assert.Contains(t, output, "static assertion failed")
	}
}

func TestConstantsAgreeWithTheHeaders(t *testing.T) {
	var c claims
	for name, value := range map[string]int{
		"nvmlMemory_v2": MemoryVersion, "NVML_TEMPERATURE_GPU": SensorGPU, "NVML_CLOCK_SM": ClockSM, "NVML_CLOCK_MEM": ClockMemory,
		"NVML_NVLINK_MAX_LINKS": MostNVLinks, "NVML_NVLINK_DEVICE_TYPE_SWITCH": EndIsSwitch, "NVML_FEATURE_ENABLED": Enabled,
		"NVML_DEVICE_MIG_ENABLE": Enabled, "NVML_DEVICE_NAME_V2_BUFFER_SIZE": textSize, "NVML_DEVICE_UUID_V2_BUFFER_SIZE": textSize,
		"CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT": Multiprocessors, "CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT": CopyEngines,
		"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR": Major, "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR": Minor,
		"CU_STREAM_NON_BLOCKING": NonBlocking, "CU_EVENT_DEFAULT": 0,
	} {
		c.add("%s == %d", name, value)
	}
	for level, name := range Levels {
		names := map[string]string{"PIX": "SINGLE", "PXB": "MULTIPLE", "PHB": "HOSTBRIDGE", "NODE": "NODE", "SYS": "SYSTEM"}
		c.add("NVML_TOPOLOGY_%s == %d || NVML_TOPOLOGY_INTERNAL == %[2]d", names[name], level)
	}
	for mask, name := range Slowdowns {
		c.add("nvmlClocksThrottleReason%s == %d", map[string]string{
			"power cap": "SwPowerCap", "hardware slowdown": "HwSlowdown", "heat": "SwThermalSlowdown",
			"severe heat": "HwThermalSlowdown", "power brake": "HwPowerBrakeSlowdown",
		}[name], mask)
	}
	for status, m := range statuses {
		c.add("NVML_ERROR_%s == %d", m.name, status)
	}
	for result, m := range results {
		c.add("CUDA_ERROR_%s == %d", m.name, result)
	}
	output, err := compile(t, c.String())
	assert.NoError(t, err, output)
}

func TestTheAssemblerAcceptsThePTX(t *testing.T) {
	ptxas, dir := standin.Toolkit(t, "bin/ptxas"), t.TempDir()
	help, err := exec.Command(ptxas, "--help").Output()
	require.NoError(t, err)
	for _, target := range []int{50, 60, 70, 80, 90, 100, 120} {
		name := fmt.Sprint("sm_", target)
		if target != 90 && !strings.Contains(string(help), "'"+name+"'") {
			t.Log("this assembler does not know", name)
			continue
		}
		source := filepath.Join(dir, name+".ptx")
		require.NoError(t, os.WriteFile(source, []byte(PTX(target/10)), 0o666))
		output, err := exec.Command(ptxas, "-v", "-arch", name, "-o", source+".cubin", source).CombinedOutput()
		require.NoError(t, err, "%s: %s", name, output)
		// Within 32 registers, a multiprocessor holds all the threads that it can.
		assert.Len(t, regexp.MustCompile(`Used ([12]?\d|3[0-2]) registers`).FindAll(output, -1), 3, "%s: %s", name, output)
	}
}
