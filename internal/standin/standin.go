// Package standin builds, for tests only, a library of our own C that answers in place of NVIDIA's. Its GPUs have
// known speeds, noise and a clock of their own, so a minute of probes takes milliseconds. c/standin.h lists what
// the environment can stage.
package standin

import (
	"embed"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

//go:embed c
var source embed.FS

// Compiler returns a C compiler. Without one it skips the test, or fails it in CI.
func Compiler(t testing.TB) string {
	if runtime.GOOS != "linux" {
		t.Skip("the driver is only bound on Linux")
	}
	path, err := exec.LookPath("gcc")
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal("CI must have gcc: ", err)
	} else if err != nil {
		t.Skip("this test needs gcc")
	}
	return path
}

// Toolkit returns a file of the CUDA toolkit in $CUDA_HOME, or skips the test.
func Toolkit(t testing.TB, name string) string {
	home := os.Getenv("CUDA_HOME")
	if home == "" {
		t.Skip("this test needs NVIDIA's headers and assembler: set CUDA_HOME, or run .ci/nvidia")
	}
	found, _ := filepath.Glob(filepath.Join(home, "targets", "*", name)) // the pattern is sound
	if len(found) > 0 {
		return found[0]
	}
	return filepath.Join(home, name)
}

// Build returns a folder for LD_LIBRARY_PATH that holds the stand-in under both libraries' names.
func Build(t testing.TB, flags ...string) string {
	compiler, dir := Compiler(t), t.TempDir()
	if err := os.CopyFS(dir, source); err != nil {
		t.Fatal(err)
	}
	command := exec.Command(compiler, append(flags, "-std=gnu11", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC",
		"-o", "libcuda.so.1", "c/nvml.c", "c/cuda.c")...)
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	// One file under two names is loaded once, so NVML sees what CUDA does.
	if err := os.Symlink("libcuda.so.1", filepath.Join(dir, "libnvidia-ml.so.1")); err != nil {
		t.Fatal(err)
	}
	return dir
}
