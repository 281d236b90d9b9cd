package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dryrack.example/dryrack/internal/version"
)

func (a *app) manualCommand() *cobra.Command {
	return &cobra.Command{
		Use: "manual", Short: "Print the manual page, in roff", Args: cobra.NoArgs,
		Example: "  dryrack manual > dryrack.1",
		RunE:    func(command *cobra.Command, _ []string) error { return a.print(manual(command.Root())) },
	}
}

// manual writes all commands on one page. Cobra's own generator writes a page for each, and needs a Markdown library.
func manual(root *cobra.Command) string {
	page := fmt.Sprintf(".TH DRYRACK 1 \"\" \"dryrack %s\"\n.SH NAME\ndryrack \\- %s\n", roff(version.String()), roff(root.Short))
	page += ".SH SYNOPSIS\n.B dryrack\n.I command\n.RI [ flags ]\n.SH DESCRIPTION\n" + about(root)
	page += ".PP\nResults go to standard output, and progress and warnings to standard error.\n.SH COMMANDS\n"
	var describe func(*cobra.Command)
	describe = func(command *cobra.Command) {
		for _, c := range command.Commands() {
			if !c.IsAvailableCommand() {
				continue
			}
			page += ".SS \"" + roff(strings.TrimSuffix(c.UseLine(), " [flags]")) + "\"\n" + about(c)
			c.NonInheritedFlags().VisitAll(func(f *pflag.Flag) {
				if value, usage := pflag.UnquoteUsage(f); !f.Hidden && f.Name != "help" {
					page += fmt.Sprintf(".TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", roff("--"+f.Name), roff(value), roff(usage))
				}
			})
			if c.Name() != "completion" {
				describe(c)
			}
		}
	}
	describe(root)
	return page + ".SH EXIT STATUS\n0 when done, 1 for bad input or a failed run, 2 for wrong usage.\n"
}

// about returns a command's description and examples. Indented lines keep their layout.
func about(c *cobra.Command) (text string) {
	description := c.Long
	if description == "" {
		description = c.Short + "."
	}
	for paragraph := range strings.SplitSeq(strings.TrimSpace(description+"\n\n"+c.Example), "\n\n") {
		if strings.Contains("\n"+paragraph, "\n  ") {
			text += ".PP\n.nf\n" + roff(paragraph) + "\n.fi\n"
		} else {
			text += ".PP\n" + roff(paragraph) + "\n"
		}
	}
	return text
}

// roff keeps text from being read as requests or escapes.
func roff(text string) string {
	return strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, `"`, `\(dq`, "\n.", "\n\\&.").Replace("\n" + text)[1:]
}
