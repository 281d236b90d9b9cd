package child

import (
	"math/rand/v2"
	"strconv"

	"golang.org/x/sys/unix"
)

// mark gives a process a sign that its descendants inherit even if they leave its session and clear their
// environment, and returns it, or nothing. The sign is a random, huge limit on file locks, which Linux does not enforce.
func mark(pid int) string {
	var limit unix.Rlimit
	if unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) != nil {
		return ""
	}
	limit.Cur = 1<<60 + rand.Uint64N(1<<60)
	// A 32-bit kernel takes such a limit as none at all, so that no process matches.
	if unix.Prlimit(pid, unix.RLIMIT_LOCKS, &limit, nil) != nil {
		return ""
	}
	return strconv.FormatUint(limit.Cur, 10)
}
