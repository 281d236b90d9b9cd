package cli

import (
	"github.com/spf13/pflag"

	"dryrack.example/dryrack/experiments"
)

func addEffectFlags(*pflag.FlagSet, *experiments.Effects) {}

func addWorkFlags(*pflag.FlagSet, *experiments.Effects) {}
