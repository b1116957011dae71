package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/planner"
	"example.com/planner/policy/migrate"
	"example.com/planner/problem"
	"example.com/planner/report"
)

const maxPoints = 100_000

type reachFlags struct {
	modelFlags
	reach                   planner.ReachOptions
	points, policy, actions string
	forward                 bool
	report                  reportFlags
}

func init() {
	var f reachFlags
	cmd := &cobra.Command{
		Use:   "reach",
		Short: "Estimate the probability of meeting the first constraint from many starts",
		Long: `Learn one step of the system from the log, whose runs may have any length. For each row of
--points, give the probability of meeting the problem's first constraint from there, under the
best feedback or under --policy. These are estimates, with no bound.`,
		Example: `  planner reach --data steps.arrow --points starts.csv --json
  planner reach --data steps.arrow --points starts.csv --first-hit --policy feedback.json
  planner reach --data steps.arrow --points ends.csv --forward --horizon 5`,
		RunE: func(cmd *cobra.Command, _ []string) error { return printRefusal(cmd, f.run(cmd)) },
	}
	f.addLog(cmd)
	f.situation.add(cmd)
	f.addModel(cmd)
	actionsFlag(cmd, &f.actions)
	f.report.add(cmd)
	flags := cmd.Flags()
	cli.InputFlag(cmd, &f.points, "points",
		"a table, such as a CSV file, with a row for each start and a column for each state")
	cli.InputFlag(cmd, &f.policy, "policy", "follow this policy, from planner solve or planner dp, instead of the best")
	flags.BoolVar(&f.reach.FirstHit, "first-hit", false,
		"succeed on first entering the reach regions, instead of being there at the horizon")
	flags.BoolVar(&f.forward, "forward", false, "instead say whether a run from the problem's start can end at each point")
	cmd.MarkFlagsMutuallyExclusive("policy", "actions")
	cmd.MarkFlagsMutuallyExclusive("forward", "first-hit")
	cli.Require(cmd, "points")
	root.AddCommand(cmd)
}

func (f *reachFlags) run(cmd *cobra.Command) error {
	if f.situation.horizon > planner.MaxFeedbackHorizon {
		return cli.Usagef("--horizon must be from 1 to %d", planner.MaxFeedbackHorizon)
	}
	err := f.check(cmd)
	if err == nil && f.policy != "" {
		f.reach.Policy, err = migrate.Load(f.policy)
	}
	if err != nil {
		return err
	}
	f.anyLength = true
	m, p, err := f.model(cmd)
	if err != nil {
		return err
	}
	f.reach.Actions, err = readRows(cmd, f.actions, p.Controls, planner.MaxActions)
	if err != nil {
		return err
	}
	points, err := readRows(cmd, f.points, p.States, maxPoints)
	if err != nil {
		return err
	}
	if f.forward {
		return f.reachable(cmd, m, p, points)
	}
	return f.probabilities(cmd, m, p, points)
}

func (f *reachFlags) probabilities(cmd *cobra.Command, m *planner.Model, p *problem.Problem, points [][]float64) error {
	reach, err := m.Reach(cmd.Context(), p, points, f.reach)
	if err != nil {
		return err
	}
	result := struct {
		Probability []float64 `json:"probability"`
		Uncovered   []int     `json:"outside_data"`
	}{Uncovered: []int{}}
	if result.Probability, err = reach.At(cmd.Context(), points); err != nil {
		return err
	}
	page := func() (*report.Page, error) { return report.Reach(cmd.Context(), reach, points) }
	if err := f.report.write(cmd, page); err != nil {
		return err
	}
	for i, x := range points {
		if !reach.Covers(x) {
			result.Uncovered = append(result.Uncovered, i)
		}
	}
	if n := len(result.Uncovered); n > 0 {
		cli.Warnf(cmd, "%d of the points, such as %v, lie where no run has been; "+
			"their probability is not known, and errs toward 0", n, points[result.Uncovered[0]])
	}
	return f.report.print(cmd, result, func(w *strings.Builder) {
		solved := reach.Problem()
		fmt.Fprintf(w, "Probability of meeting %q over %d steps, estimated from logs:\n",
			solved.Constraints[0].Name, solved.Horizon)
		pointTable(w, p, points, "probability", func(i int) string { return fmt.Sprintf("%.3f", result.Probability[i]) })
	})
}

func (f *reachFlags) reachable(cmd *cobra.Command, m *planner.Model, p *problem.Problem, points [][]float64) error {
	set, err := m.ForwardSet(cmd.Context(), p, f.reach)
	if err != nil {
		return err
	}
	inside, err := set.Contains(cmd.Context(), points)
	if err != nil {
		return err
	}
	page := func() (*report.Page, error) { return report.ForwardSet(cmd.Context(), set, points) }
	if err := f.report.write(cmd, page); err != nil {
		return err
	}
	return f.report.print(cmd, map[string][]bool{"reachable": inside}, func(w *strings.Builder) {
		pointTable(w, p, points, "reachable", func(i int) string { return fmt.Sprint(inside[i]) })
	})
}

// pointTable writes the first points, each with a result.
func pointTable(w *strings.Builder, p *problem.Problem, points [][]float64, heading string, result func(i int) string) {
	const shown = 30
	rows := [][]string{append(slices.Clone(p.States), heading)}
	for i, x := range points[:min(len(points), shown)] {
		var row []string
		for _, v := range x {
			row = append(row, fmt.Sprintf("%.5g", v))
		}
		rows = append(rows, append(row, result(i)))
	}
	cli.Table(w, rows)
	if len(points) > shown {
		fmt.Fprintf(w, "and %d more; --json gives all.\n", len(points)-shown)
	}
}
