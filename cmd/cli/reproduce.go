package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"dryrack.example/dryrack/cmd/internal/show"
	"dryrack.example/dryrack/internal/experiments/balance"
	"dryrack.example/dryrack/internal/experiments/paper"
	"dryrack.example/dryrack/internal/experiments/scenario"
)

func (a *app) reproduceCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "reproduce", Short: "Run the experiments of the paper or the patent", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return errors.New("name the experiments: paper or patent") },
	}
	command.AddCommand(a.paperCommand(), a.patentCommand())
	return command
}

func (a *app) paperCommand() *cobra.Command {
	var out folderOutput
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

func (a *app) patentCommand() *cobra.Command {
	var out folderOutput
	var seed uint64
	command := &cobra.Command{
		Use: "patent", Short: "Set the patent's balancer against its baselines, and switch each mechanism off", Args: cobra.NoArgs,
		Example: "  dryrack reproduce patent --out out/patent",
		RunE: func(command *cobra.Command, _ []string) error {
			if err := checkGiven(command.Flags()); err != nil {
				return err
			}
			a.working = true
			return a.deliver(out, func(ctx context.Context) (saver, string, error) {
				r, err := balance.Reproduce(ctx, seed)
				if err != nil {
					return nil, "", err
				}
				return r, show.Patent(r), nil
			})
		},
	}
	command.Flags().Uint64Var(&seed, "seed", scenario.DefaultSeed, "the seed `N`, which decides where skew falls")
	out.addFlags(command.Flags(), "tables, figures and each scenario's input")
	return command
}
