package cli

import (
	"os"
	"strings"

	"github.com/spf13/pflag"

	"dryrack.example/dryrack/internal/experiments/experiment"
)

func addResearchFlags(flags *pflag.FlagSet, r *experiment.Research) {
	flags.Var(quotas{r}, "quotas", "give each account a virtual cluster: `QUOTAS` like vision=64,speech=32, or a file")
	flags.StringVar(&r.QuotaDate, "quota-date", r.QuotaDate, "the `DATE` to take from a file with quotas for each day")
}

// quotas is a flag that takes a list or a path.
type quotas struct{ *experiment.Research }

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
