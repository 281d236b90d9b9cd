package outdir

import "golang.org/x/sys/unix"

// swap exchanges two folders in one step. Some file systems, such as NFS, refuse.
func swap(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}
