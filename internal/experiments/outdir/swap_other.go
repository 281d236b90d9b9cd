//go:build !linux

package outdir

import "errors"

func swap(_, _ string) error { return errors.ErrUnsupported }
