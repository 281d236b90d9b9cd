package cli

import (
	"github.com/spf13/pflag"

	"dryrack.example/dryrack/experiments"
)

func addResearchFlags(*pflag.FlagSet, *experiments.Research) {}
