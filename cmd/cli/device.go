package cli

import "github.com/spf13/cobra"

// deviceCommands returns the commands about streams and balancers, and their experiments under reproduce.
func (a *app) deviceCommands() (commands, experiments []*cobra.Command) { return nil, nil }
