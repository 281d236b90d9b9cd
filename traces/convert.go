package traces

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/anonymize"
	"dryrack.example/dryrack/traces/internal/format"
	"dryrack.example/dryrack/traces/internal/native"
	"dryrack.example/dryrack/traces/internal/swf"
)

// Conversion says how a trace is to be written.
type Conversion struct {
	// To is "native", which is the default and may be called "csv", or "swf".
	To string
	// Anonymize replaces names, ids and dates, but for the kinds in Keep.
	Anonymize bool
	Keep      []string
}

// AnonymizedKinds returns the names that Conversion.Keep takes.
func AnonymizedKinds() []string { return anonymize.Kinds() }

// Check returns an error if a field has a value that is not among its choices.
func (c Conversion) Check() error {
	if !slices.Contains([]string{"", "native", "csv", "swf"}, strings.ToLower(c.To)) {
		return suggest.Unknown("output format", c.To, []string{"native", "swf"})
	}
	if len(c.Keep) > 0 && !c.Anonymize {
		return errors.New("--keep names what --anonymize leaves alone: pass both, or neither")
	}
	_, err := c.kept()
	return err
}

func (c Conversion) kept() (kinds []string, err error) {
	for _, word := range c.Keep {
		name := strings.ToLower(strings.TrimSpace(word))
		at := slices.IndexFunc(anonymize.Kinds(), func(kind string) bool { return name == kind || name == kind+"s" })
		if at < 0 {
			return nil, suggest.Unknown("kind to keep", word, anonymize.Kinds())
		}
		kinds = append(kinds, anonymize.Kinds()[at])
	}
	return kinds, nil
}

// Convert writes the trace, and returns notes on what the format could not hold.
func (t *Trace) Convert(ctx context.Context, to io.Writer, c Conversion) (notes []string, err error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	info := &t.Info
	log := format.Log{
		Dated: info.Dated, StatesLimits: info.StatesLimits, Generated: t.generated, Anonymized: info.Anonymized,
		Epoch: info.Epoch, Processors: info.Processors, LogBegin: info.LogBegin, LogEnd: info.LogEnd,
	}
	log.Each = func(use func(*models.Job, *Record) error) error {
		for records := t.Records(); ctx.Err() == nil; {
			j, rec, err := records.Next()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err == nil {
				err = use(j, rec)
			}
			if err != nil {
				return err
			}
		}
		return ctx.Err()
	}
	if c.Anonymize {
		kept, _ := c.kept() // Check has passed
		if log, err = anonymize.Log(log, kept); err != nil {
			return nil, err
		}
	}
	if strings.EqualFold(c.To, "swf") {
		return swf.Write(to, &log)
	}
	return nil, native.Write(to, &log)
}

// IsOurs reports whether Convert or WriteGenerated wrote the file at path.
func IsOurs(path string) bool {
	head := headOf(path)
	return native.IsGenerated(head) || native.IsConverted(head) || swf.IsConverted(head)
}
