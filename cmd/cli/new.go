package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"dryrack.example/dryrack/cmd/internal/scaffold"
	"dryrack.example/dryrack/cmd/internal/show"
	"dryrack.example/dryrack/policies"
)

func (a *app) newCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "new", Short: "Start a policy of your own, in Go or Python", Args: cobra.NoArgs,
		Example: `  dryrack new policy mine --python
  dryrack new policy --help`,
		RunE: func(*cobra.Command, []string) error { return errors.New("say what to make: dryrack new policy NAME") },
	}
	command.AddCommand(a.newPolicyCommand())
	return command
}

func (a *app) newPolicyCommand() *cobra.Command {
	var python bool
	var checkout, out string
	command := &cobra.Command{
		Use:   "policy NAME",
		Short: "Write a folder with a working policy to start from",
		Long: `Write a folder with a working policy to start from. In Go it is a module with a test that runs the
conformance suite, and a main that is dryrack with the policy added. In Python it comes with the client.`,
		Example: `  dryrack new policy mine --checkout ~/src/dryrack
  dryrack new policy mine --python --out experiments/first`,
	}
	command.Flags().BoolVar(&python, "python", false, "write it in Python, and not in Go")
	command.Flags().StringVar(&checkout, "checkout", "", "build against dryrack's source in `FOLDER` (default: the checkout that you, or this program, are in)")
	command.Flags().StringVar(&out, "out", "", "write to the new or empty `FOLDER` (default: NAME)")
	command.RunE = func(_ *cobra.Command, args []string) (err error) {
		if len(args) != 1 {
			return errors.New("give the policy one name, as in: dryrack new policy mine")
		}
		name := args[0]
		if err := scaffold.CheckName(name); err != nil {
			return err
		}
		var files scaffold.Files
		next := "  go test\n  go run . run --policy " + name
		switch checkout = cmp.Or(checkout, scaffold.FindCheckout()); {
		case python && command.Flags().Changed("checkout"):
			return errors.New("a policy in Python needs no checkout: leave out --checkout")
		case python:
			files, err = scaffold.Python(name)
			next = "  dryrack run --policy 'exec:python3 policy.py'"
		case slices.ContainsFunc(policies.Builtin(), func(e policies.Entry) bool { return strings.EqualFold(e.Name, name) }):
			return fmt.Errorf("dryrack has a policy %s already, and you could not compare the two: choose another name", name)
		case checkout == "":
			return errors.New("a policy in Go builds against dryrack's source: name its folder with --checkout, or pass --python")
		default:
			files, err = scaffold.Go(name, checkout)
		}
		if a.working, out = true, cmp.Or(out, name); err == nil {
			err = files.Write(out)
		}
		if err != nil {
			return err
		}
		return a.print(fmt.Sprintf("The policy is in %s. In that folder, try:\n\n%s\n", show.Printable(out), next))
	}
	return command
}
