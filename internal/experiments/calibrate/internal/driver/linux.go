//go:build linux && (amd64 || arm64) && !nodriver

package driver

import (
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// Unbound says why this build cannot load a driver. It is empty if it can.
const Unbound = ""

func open(library string) (uintptr, error) {
	return purego.Dlopen(library, purego.RTLD_LAZY|purego.RTLD_LOCAL)
}

func register(function any, library uintptr, name string) bool {
	symbol, err := purego.Dlsym(library, name)
	if err != nil {
		return false
	}
	if direct, ok := function.(*launch); ok {
		// Launches are timed, and RegisterFunc's reflection would cost about as much as the launch.
		*direct = func(f Function, gx, gy, gz, bx, by, bz, shared uint32, s Stream, arguments unsafe.Pointer, extra uintptr) Result {
			r, _, _ := purego.SyscallN(symbol, uintptr(f), uintptr(gx), uintptr(gy), uintptr(gz), uintptr(bx), uintptr(by), uintptr(bz),
				uintptr(shared), uintptr(s), uintptr(arguments), extra)
			return Result(r)
		}
	} else {
		purego.RegisterFunc(function, symbol)
	}
	return true
}

// Pageable returns ordinary host memory, with its pages in place. It lasts as long as the process.
func Pageable(bytes int) (HostAddress, error) {
	memory, err := unix.Mmap(-1, 0, bytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_POPULATE)
	if err != nil {
		return 0, err
	}
	for i := 0; i < bytes; i += 4096 {
		memory[i] = 1
	}
	return HostAddress(unsafe.Pointer(&memory[0])), nil
}

// AllowedCPUs returns the processors on which the calling thread may run.
func AllowedCPUs() (cpus []int) {
	var set unix.CPUSet
	if unix.SchedGetaffinity(0, &set) == nil {
		for cpu := range 64 * len(set) {
			if set.IsSet(cpu) {
				cpus = append(cpus, cpu)
			}
		}
	}
	return cpus
}

// RunOn keeps the calling thread on some processors, and so puts the memory that it then pins on their socket.
func RunOn(cpus []int) bool {
	var set unix.CPUSet
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	return unix.SchedSetaffinity(0, &set) == nil
}
