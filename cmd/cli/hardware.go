package cli

import "github.com/spf13/cobra"

// hardwareCommands returns the commands about training speed, and their experiments under reproduce.
func (a *app) hardwareCommands() (commands, experiments []*cobra.Command) {
	return []*cobra.Command{a.predictCommand()}, nil
}
