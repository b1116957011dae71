package command

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/policy/migrate"
)

type exportFlags struct{ policy, out string }

func init() {
	var f exportFlags
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write a policy as C, for a robot or a controller",
		Long: `Write a policy of either kind as one file of C99 that needs only libm, allocates nothing and has
no global state. The comment at its top documents planner_size, planner_reset and planner_act.

An output that ends in .json is the policy in the current file format, which the Go package policy reads.`,
		Example: "  planner export --policy policy.json --out policy.c",
		RunE:    func(cmd *cobra.Command, _ []string) error { return f.export(cmd) },
	}
	cli.InputFlag(cmd, &f.policy, "policy", "the policy's JSON file")
	cli.OutputFlag(cmd, &f.out, "out", "the file to write: .c or .json")
	cli.Require(cmd, "policy", "out")
	root.AddCommand(cmd)
}

func (f *exportFlags) export(cmd *cobra.Command) error {
	ending := strings.ToLower(filepath.Ext(f.out))
	if ending != ".c" && ending != ".json" {
		return cli.Usagef("--out must end in .c or .json, and %q does not", f.out)
	}
	m, err := migrate.Load(f.policy)
	if err != nil {
		return err
	}
	write := m.WriteC
	if ending == ".json" {
		write = m.Write
	}
	if err := cli.WriteFile(f.out, write); err != nil {
		return err
	}
	document := map[string]any{"out": f.out, "states": m.States, "controls": m.Controls, "horizon": m.Horizon()}
	return cli.Print(cmd, document, func(w *strings.Builder) { fmt.Fprintf(w, "Wrote %s.\n", f.out) })
}
