// Package command holds the subcommands of planner: their flags and their printing. planner-cluster shares some.
package command

import (
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
)

// root is the command that each file adds its subcommand to, from init.
var root = cli.NewRoot("planner", "Plan from logged runs, within a stated risk", rootHelp)

const rootHelp = `Planner reads a log of states and controls, and returns the cheapest policy
whose risk is at most delta, or declines and says why.

Try it on a built-in simulator:

  planner collect --system quadrotor --runs 2500 --out runs.arrow
  planner solve --data runs.arrow --out policy.json
  planner evaluate --policy policy.json --system quadrotor

Exit status: 0 done, 1 bad input or a fault, 2 wrong usage, 3 declined.`

// sections order the commands in the help.
var sections = []struct {
	title    string
	commands []string
}{
	{"Prepare a log:", []string{"inspect", "init", "convert", "schema"}},
	{"Plan from a log:", []string{"solve", "predict", "dp", "reach", "suggest"}},
	{"Use a policy:", []string{"act", "export", "draw", "certify"}},
	{"With a simulator:", []string{"systems", "collect", "evaluate", "explore", "mpc", "compare"}},
}

// Root returns the planner command.
var Root = sync.OnceValue(func() *cobra.Command {
	for _, section := range sections {
		root.AddGroup(&cobra.Group{ID: section.title, Title: section.title})
		for _, cmd := range root.Commands() {
			if slices.Contains(section.commands, cmd.Name()) {
				cmd.GroupID = section.title
			}
		}
	}
	return root
})
