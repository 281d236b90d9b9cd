package cli

import (
	"context"

	"github.com/spf13/cobra"

	"dryrack.example/dryrack/cmd/internal/show"
	"dryrack.example/dryrack/internal/experiments/paper"
)

// hardwareCommands returns the commands about training speed, and their experiments under reproduce.
func (a *app) hardwareCommands() (commands, experiments []*cobra.Command) {
	return []*cobra.Command{a.predictCommand()}, []*cobra.Command{a.paperCommand()}
}

func (a *app) paperCommand() *cobra.Command {
	var out deviceOutput
	command := &cobra.Command{
		Use: "paper", Short: "Train ResNet-50 on the paper's cluster in each launch mode, and find where scaling breaks", Args: cobra.NoArgs,
		Example: "  dryrack reproduce paper --out out/paper",
		RunE: func(command *cobra.Command, _ []string) error {
			if err := checkGiven(command.Flags()); err != nil {
				return err
			}
			a.working = true
			return a.deliver(out, func(ctx context.Context) (saver, string, error) {
				r, err := paper.Reproduce(ctx)
				if err != nil {
					return nil, "", err
				}
				return r, show.Paper(r), nil
			})
		},
	}
	out.addFlags(command.Flags(), "tables, figures and each series' scenario")
	return command
}
