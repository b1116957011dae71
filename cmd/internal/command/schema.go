package command

import (
	"encoding/json"
	"reflect"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/cmd/internal/schema"
	"example.com/planner/sampling/mpc"
)

func init() {
	root.AddCommand(&cobra.Command{
		Use:   "schema problem|system",
		Short: "Print the JSON Schema of problem or system files, for an editor",
		Example: `  planner schema problem > problem.schema.json
  # then start the YAML file with:  # yaml-language-server: $schema=problem.schema.json`,
		Args:      cobra.OnlyValidArgs,
		ValidArgs: []string{"problem", "system"},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return cli.Usagef("name one schema: problem or system")
			}
			document := schema.Problem()
			if args[0] == "system" {
				document = schema.System(reflect.TypeFor[mpc.Settings]())
			}
			encoder := json.NewEncoder(cmd.OutOrStdout())
			encoder.SetIndent("", "  ")
			return encoder.Encode(document)
		},
	})
}
