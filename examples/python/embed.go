// Package python holds the Python client and its examples, for dryrack new policy to write out.
package python

import "embed"

// Files are the sources, without their tests.
//
//go:embed dryrack/*.py policy.py easy.py learn.py
var Files embed.FS
