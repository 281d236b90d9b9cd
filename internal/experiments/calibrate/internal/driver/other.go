//go:build !linux || !(amd64 || arm64) || nodriver

package driver

import "errors"

// Unbound says why this build cannot load a driver. It is empty if it can.
const Unbound = "this build of dryrack cannot load one, which needs 64-bit Linux and a build without the tag nodriver"

func open(string) (uintptr, error) { return 0, errors.New(Unbound) }

func register(any, uintptr, string) bool { return false }

// Pageable is never reached without a driver.
func Pageable(int) (HostAddress, error) { return 0, errors.New(Unbound) }

// AllowedCPUs is never reached without a driver.
func AllowedCPUs() []int { return nil }

// RunOn is never reached without a driver.
func RunOn([]int) bool { return false }
