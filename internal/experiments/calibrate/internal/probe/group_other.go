//go:build !linux

package probe

import "os/exec"

// endWhole is never reached without a driver.
func endWhole(*exec.Cmd) {}
