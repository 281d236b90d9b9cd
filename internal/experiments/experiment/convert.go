package experiment

import (
	"context"
	"io"

	"dryrack.example/dryrack/internal/experiments/outdir"
	"dryrack.example/dryrack/traces"
)

// SaveTrace converts a trace into a file, whole or not at all. It replaces only a file that dryrack wrote.
func SaveTrace(ctx context.Context, trace *traces.Trace, path string, c traces.Conversion) (notes []string, err error) {
	err = outdir.WriteFile(path, traces.IsOurs, func(to io.Writer) (err error) {
		notes, err = trace.Convert(ctx, to, c)
		return err
	})
	return notes, err
}
