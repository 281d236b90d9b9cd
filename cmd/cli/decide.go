package cli

import "github.com/spf13/cobra"

func (a *app) decisionCommands() []*cobra.Command { return nil }
