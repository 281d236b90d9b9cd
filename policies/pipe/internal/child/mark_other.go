//go:build unix && !linux

package child

// mark returns nothing: here a descendant that leaves the process group cannot be found.
func mark(int) string { return "" }
