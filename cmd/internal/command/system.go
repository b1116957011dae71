package command

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/system"
)

// systemChoice holds the flags that name a simulator.
type systemChoice struct {
	name string
	set  map[string]string
	// values are those of set, once use has read them.
	values map[string]float64
}

// flags adds --system and --set.
func (c *systemChoice) flags(cmd *cobra.Command) {
	cli.InputFlag(cmd, &c.name, "system", "the simulator: a YAML file, or a built-in name (see planner systems)")
	cli.PairsFlag(cmd, &c.set, "set", "change constants or fix hidden parameters, as `name=value`,...")
	cli.Require(cmd, "system")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("system", completeSystems))
}

// completeSystems asks for the names late, since some are registered by other files' init.
func completeSystems(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return system.Names(), cobra.ShellCompDirectiveDefault
}

// use opens the system for the length of a call, unless an output would replace a file that it refers to.
func (c *systemChoice) use(cmd *cobra.Command, work func(*system.System) error) error {
	c.values = map[string]float64{}
	for name, text := range c.set {
		value, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			return cli.Usagef("--set %s needs a finite number, not %q", name, text)
		}
		c.values[name] = value
	}
	return system.Use(c.name, c.values, func(s *system.System) error {
		if err := cli.RefersTo(cmd, "system", s.Files()); err != nil {
			return err
		}
		return work(s)
	})
}

func init() {
	root.AddCommand(&cobra.Command{
		Use:               "systems [NAME]",
		Short:             "List the built-in simulators, or print one's YAML",
		Example:           "  planner systems\n  planner systems quadrotor > mine.yaml",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeSystems,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return listSystems(cmd)
			}
			text, ok := system.Source(args[0])
			if !ok {
				return fmt.Errorf("%q is not a built-in system written in YAML; planner systems lists the built-in ones", args[0])
			}
			return cli.Print(cmd, map[string]string{"yaml": string(text)}, func(w *strings.Builder) { w.Write(text) })
		},
	})
}

func listSystems(cmd *cobra.Command) error {
	rows, descriptions := [][]string{{"name", "description"}}, map[string]string{}
	for _, name := range system.Names() {
		description, err := system.Description(name)
		if err != nil {
			description = "unavailable: " + err.Error()
		}
		descriptions[name] = description
		rows = append(rows, []string{name, description})
	}
	return cli.Print(cmd, descriptions, func(w *strings.Builder) { cli.Table(w, rows) })
}
