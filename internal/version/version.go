// Package version says which dryrack this is.
package version

import "runtime/debug"

// commit is set by the Makefile.
var commit string

// String returns the commit that the program was built from, where that is known.
func String() string {
	if commit != "" {
		return commit
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return setting.Value
			}
		}
	}
	return "unknown"
}

const (
	// Program is the name that stored files give for what wrote them.
	Program = "dryrack"
	// Format is the version of the stored formats.
	Format = 1
)
