package cli

import (
	"os"
	"strings"

	"github.com/spf13/pflag"

	"dryrack.example/dryrack/internal/experiments/scenario"
)

func addQuotaFlags(flags *pflag.FlagSet, s *scenario.Scenario) {
	flags.Var(quotas{s}, "quotas", "give each account a virtual cluster: `QUOTAS` like vision=64,speech=32, or a file")
	flags.StringVar(&s.QuotaDate, "quota-date", s.QuotaDate, "the `DATE` to take from a file with quotas for each day")
}

// quotas is a flag that takes a list or a path.
type quotas struct{ *scenario.Scenario }

func (quotas) Type() string { return "string" }

func (q quotas) String() string { return q.Quotas + q.QuotaFile }

func (q quotas) Set(value string) error {
	if _, err := os.Stat(value); err != nil && strings.Contains(value, "=") {
		q.Quotas, q.QuotaFile = value, ""
	} else {
		q.Quotas, q.QuotaFile = "", value
	}
	return nil
}
