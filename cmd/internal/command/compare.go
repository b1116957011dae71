package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/compare"
	"example.com/planner/compare/methods"
	"example.com/planner/report"
	"example.com/planner/system"
)

type compareFlags struct {
	system             systemChoice
	report             reportFlags
	options            compare.Options
	methods            []string
	loop, problem, csv string
	risk               riskFlags
}

func init() {
	var f compareFlags
	cmd := &cobra.Command{
		Use:   "compare",
		Short: "Set the planner beside model-based methods, on a simulator",
		Long: `Compare logs some runs of a simulator, prepares each method for the same task, and measures
all of them on the same fresh runs.

  planner, refined, direct   planner solve: as it is, with --refine, and as published
  feedback, dp               planner solve --loop closed, and planner dp; these five see only the log
  least-squares              MPC on a linear model of the log, tuned on the simulator
  logger                     the controller that made the log
  oracle                     the best mixture of the logged plans, by their true risks
  boole                      Boole's inequality and a Lagrangian, on the nominal model
  mppi, cem, ss, tvi, rs3    samplers with a tuned penalty, each with the learned, the
                             true and the nominal model, in open and in closed loop`,
		Example: `  planner compare --system quadrotor --report compare.html
  planner compare --system mine.yaml --delta 0.1 --methods planner,boole,mppi --loop open --csv rows.csv`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			chosen, err := f.check(cmd)
			if err != nil {
				return err
			}
			return f.system.use(cmd, func(s *system.System) error { return f.compare(cmd, s, chosen) })
		},
	}
	f.system.flags(cmd)
	f.report.add(cmd)
	f.risk.add(cmd)
	flags := cmd.Flags()
	cli.InputFlag(cmd, &f.problem, "problem", "the task, as a YAML file (default: the system's)")
	flags.StringSliceVar(&f.methods, "methods", methods.Names(), "the methods to run")
	flags.StringVar(&f.loop, "loop", "both", "open, closed or both")
	flags.IntVar(&f.options.Runs, "runs", 0, "the size of the log (default 2500, or 500 for an external simulator)")
	flags.BoolVar(&f.options.Feedback, "feedback", false, "log the runs in which the logger reacted")
	flags.IntVar(&f.options.Trials, "trials", 0,
		"the runs that measure each method (default 100000, or 2000 for an external simulator)")
	flags.IntVar(&f.options.OnlineTrials, "online-trials", 0,
		"the runs that measure each closed-loop sampler (default: enough for a verdict)")
	flags.IntVar(&f.options.Budget, "budget", 0,
		"the simulator runs of each search on a model (default up to 4000000; a 200th for an external simulator)")
	cli.OutputFlag(cmd, &f.csv, "csv", "write the rows to this CSV file")
	cli.SeedFlag(cmd, &f.options.Seed)
	cli.Complete(cmd, "methods", methods.Names()...)
	cli.Complete(cmd, "loop", "open", "closed", "both")
	root.AddCommand(cmd)
}

// check returns the methods that the flags choose.
func (f *compareFlags) check(cmd *cobra.Command) ([]compare.Method, error) {
	for _, name := range []string{"runs", "trials", "online-trials"} {
		if value, _ := cmd.Flags().GetInt(name); cmd.Flags().Changed(name) && value < 1 {
			return nil, cli.Usagef("--%s must be at least 1", name)
		}
	}
	if cmd.Flags().Changed("budget") && f.options.Budget < compare.MinBudget {
		return nil, cli.Usagef("--budget must be at least %d", compare.MinBudget)
	}
	chosen, err := methods.Named(f.methods...)
	if err != nil {
		return nil, cli.Usagef("--methods: %v", err)
	}
	if !slices.Contains([]string{"open", "closed", "both"}, f.loop) {
		return nil, cli.Usagef("--loop is %q: use open, closed or both", f.loop)
	}
	chosen = slices.DeleteFunc(chosen, func(m compare.Method) bool { return f.loop != "both" && f.loop != string(m.Loop) })
	if len(chosen) == 0 {
		return nil, cli.Usagef("--methods and --loop leave nothing to run; name other methods, or another loop")
	}
	return chosen, f.risk.check(cmd)
}

func (f *compareFlags) compare(cmd *cobra.Command, s *system.System, chosen []compare.Method) (err error) {
	o := f.options
	o.Problem = s.Task
	if f.problem != "" {
		if o.Problem, err = s.LoadProblem(f.problem); err != nil {
			return err
		}
	}
	o.Problem, o.Confidence = f.risk.apply(o.Problem), f.risk.confidence
	if f.report.wanted() {
		o.Paths = report.RunsPerMethod
	}
	var r *compare.Result
	if remote := remoteOf(cmd); remote != nil {
		r, err = remote.Compare(cmd.Context(), f.system.name, f.system.values, chosen, o)
	} else {
		r, err = compare.Run(cmd.Context(), s, chosen, o)
	}
	if err != nil {
		return err
	}
	page := func() (*report.Page, error) { return report.Comparison(cmd.Context(), r) }
	if err := f.report.write(cmd, page, cli.File{Path: f.csv, Write: r.WriteCSV}); err != nil {
		return err
	}
	return f.report.print(cmd, r, func(w *strings.Builder) { summariseComparison(w, r) })
}

func summariseComparison(w *strings.Builder, r *compare.Result) {
	fmt.Fprintf(w, "Measured on %s, with %g%% intervals", r.System, 100*r.Confidence)
	for _, c := range r.Problem.Constraints {
		fmt.Fprintf(w, "; delta of %q is %g", c.Name, c.Delta)
	}
	w.WriteString(".\n")
	for _, loop := range []compare.Loop{compare.Open, compare.Closed} {
		rows := r.Loop(loop)
		if len(rows) == 0 {
			continue
		}
		fmt.Fprintf(w, "\nIn %s loop:\n\n", loop)
		cli.Table(w, r.Table(loop))
		for _, row := range rows {
			if row.Status != compare.Measured {
				fmt.Fprintf(w, "\n%s %s: %s.\n", row.Label(), row.Status, row.Note)
			}
		}
	}
	if note := r.Starvation(); note != "" {
		fmt.Fprintf(w, "\n%s\n", note)
	}
}
