package command

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/dataset"
	"example.com/planner/planner"
	"example.com/planner/trajectory"
)

type suggestFlags struct {
	fitFlags
	count int
	out   string
}

func init() {
	var f suggestFlags
	cmd := &cobra.Command{
		Use:   "suggest",
		Short: "Choose the runs to record next, each with its estimated risk",
		Long: `Suggest searches near the log's support for the plans whose runs promise the cheapest
policy, or a policy at all where solve declines. It writes them as a candidates table, the most
useful first, with each one's estimated risk in a column of its own.`,
		Example: `  planner suggest --data runs.arrow --count 100 --out next.arrow
  planner collect --system quadrotor --controls next.arrow --out more.arrow`,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.suggest(cmd) },
	}
	f.addCount(cmd)
	cli.OutputFlag(cmd, &f.out, "out", "the candidates table to write: .arrow, .arrows, .parquet, .csv or .tsv")
	cli.Require(cmd, "out")
	root.AddCommand(cmd)
}

func (f *suggestFlags) addCount(cmd *cobra.Command) {
	f.add(cmd)
	cmd.Flags().IntVar(&f.count, "count", 100, "how many runs to suggest at a time")
}

// checkCount checks the flags, and returns the format of the output.
func (f *suggestFlags) checkCount(cmd *cobra.Command) (format dataset.Format, err error) {
	if f.count < 1 || f.count > planner.MaxSuggestions {
		return format, cli.Usagef("--count must be from 1 to %d", planner.MaxSuggestions)
	}
	if f.options.Estimator == planner.Direct {
		return format, cli.Usagef("the direct estimator cannot tell how risky a new plan is: leave out --estimator")
	}
	format, err = dataset.FormatOf(f.out)
	return format, cmp.Or(f.check(cmd), err)
}

func (f *suggestFlags) suggest(cmd *cobra.Command) error {
	format, err := f.checkCount(cmd)
	if err != nil {
		return err
	}
	m, p, err := f.fit(cmd)
	if err != nil {
		return err
	}
	s, err := m.Suggest(cmd.Context(), p, f.count)
	if err != nil {
		return printRefusal(cmd, err)
	}
	write := func(w io.Writer) error { return dataset.Write(cmd.Context(), w, format, withRisks(s), "") }
	if err := cli.WriteFile(f.out, write); err != nil {
		return err
	}
	return cli.Print(cmd, s, func(w *strings.Builder) {
		summariseSuggestions(w, s)
		summariseOutput(w, f.out)
	})
}

// withRisks returns the plans with one more column, which readers of candidates pass over.
func withRisks(s *planner.Suggestions) *trajectory.Set {
	name, controls := "estimated_risk", s.Plans.ControlNames
	for slices.Contains(controls, name) {
		name += "_"
	}
	table := trajectory.NewSet(nil, append(slices.Clone(controls), name), s.Plans.Len(), s.Plans.Steps)
	for t := range table.Steps {
		for k := range controls {
			copy(table.Control(t, k), s.Plans.Control(t, k))
		}
		for run, one := range s.List {
			table.Control(t, len(controls))[run] = one.Risk
		}
	}
	return table
}

func summariseSuggestions(w *strings.Builder, s *planner.Suggestions) {
	const shown = 8
	rows := [][]string{{"run", "cost", "risk", "at most"}}
	for _, one := range s.List[:min(len(s.List), shown)] {
		cost, risk, bound := "unrated", "unrated", "1"
		if one.Rated {
			cost = fmt.Sprintf("%.5g", *one.Cost)
			risk = fmt.Sprintf("%.3g", one.Risk)
			bound = fmt.Sprintf("%.3g", one.RiskBound)
		}
		if one.Extrapolates {
			bound = "unknown"
		}
		rows = append(rows, []string{fmt.Sprint(one.Run), cost, risk, bound})
	}
	cli.Table(w, rows)
	if len(s.List) > shown {
		fmt.Fprintf(w, "and %d more; --json lists all.\n", len(s.List)-shown)
	}
	var expected, worst float64
	beyond := 0
	for _, one := range s.List {
		expected += one.Risk
		worst = max(worst, one.Risk)
		if one.Extrapolates {
			beyond++
		}
	}
	if s.List[0].Rated {
		fmt.Fprintf(w, "From the problem's start, about %.1f of these %d runs would fail; the riskiest is rated %.3g. "+
			"These are estimates, not promises.\n", expected, len(s.List), worst)
	}
	if beyond > 0 {
		fmt.Fprintf(w, "%d go a little beyond the logged steps, where the system may differ: try a few of those first.\n",
			beyond)
	}
	for _, note := range s.Notes {
		fmt.Fprintf(w, "Note: %s.\n", note)
	}
}
