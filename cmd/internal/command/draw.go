package command

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/dataset"
	"example.com/planner/internal/rng"
	"example.com/planner/policy"
	"example.com/planner/policy/migrate"
	"example.com/planner/system"
)

type drawOptions struct {
	policy, out string
	seed        uint64
	all         bool
}

func init() {
	var o drawOptions
	cmd := &cobra.Command{
		Use:   "draw",
		Short: "Draw one plan from a policy, as CSV",
		Long: `Draw picks one entry of a policy by its weight, and writes its controls with a row per step.

The policy's risk holds only if every run has a fresh draw, so the draw is random
unless you give --seed. With --all, every entry is written, with its weight.`,
		Example: "  planner draw --policy policy.json --out controls.csv\n  planner draw --policy policy.json --all",
		RunE:    func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	cli.InputFlag(cmd, &o.policy, "policy", "the policy's JSON file")
	cli.OutputFlag(cmd, &o.out, "out", "where to write the CSV (default: standard output)")
	cmd.Flags().BoolVar(&o.all, "all", false, "export every entry in place of drawing one")
	cmd.Flags().Uint64Var(&o.seed, "seed", 0, "repeat a draw (default: a fresh one each time)")
	cli.Require(cmd, "policy")
	root.AddCommand(cmd)
}

func (o drawOptions) run(cmd *cobra.Command) error {
	mixed, err := migrate.Load(o.policy)
	if err != nil {
		return err
	}
	if mixed.Closed() {
		return fmt.Errorf("%s: %w", o.policy, policy.ErrClosed)
	}
	var table strings.Builder
	var document any = mixed.Mixture
	summary := fmt.Sprintf("Wrote %s: every entry, with its weight.\n", o.out)
	if o.all {
		err = mixed.WriteCSV(&table)
	} else {
		if !cmd.Flags().Changed("seed") {
			o.seed = uint64(rand.Uint32())
		}
		index := mixed.Pick(rng.New(o.seed, "draw").Float64())
		entry := mixed.Mixture[index]
		document = map[string]any{
			"entry": index, "seed": o.seed, "weight": entry.Weight, "candidate": entry.Candidate,
			"controls": mixed.Controls, "u": entry.U,
		}
		summary = fmt.Sprintf("Wrote %s: entry %d, of weight %.3g (--seed %d repeats this draw).\n",
			o.out, index, entry.Weight, o.seed)
		err = dataset.Write(cmd.Context(), &table, dataset.CSV, system.Entries(mixed).Select([]int{index}), "")
	}
	if err != nil {
		return err
	}
	if o.out == "" {
		summary = table.String()
	} else if err := cli.WriteFile(o.out, cli.Text(table.String())); err != nil {
		return err
	}
	return cli.Print(cmd, document, func(w *strings.Builder) { w.WriteString(summary) })
}
