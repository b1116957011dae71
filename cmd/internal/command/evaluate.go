package command

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/policy"
	"example.com/planner/policy/migrate"
	"example.com/planner/problem"
	"example.com/planner/report"
	"example.com/planner/system"
)

type evaluateFlags struct {
	system          systemChoice
	learned         learnedFlags
	options         system.EvaluateOptions
	policy, problem string
	report          reportFlags
}

func init() {
	var f evaluateFlags
	cmd := &cobra.Command{
		Use:   "evaluate",
		Short: "Measure a policy's risk and cost on a simulator, or estimate them on a saved model",
		Example: `  planner evaluate --policy policy.json --system quadrotor --trials 1000000
  planner evaluate --policy policy.json --model house.model --forecast tomorrow.csv`,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.system.flags(cmd)
	f.learned.add(cmd, "a saved model, in place of --system: the results are estimates, with no promise")
	cmd.MarkFlagsMutuallyExclusive("system", "model")
	cli.InputFlag(cmd, &f.policy, "policy", "the policy, open loop or closed")
	cli.InputFlag(cmd, &f.problem, "problem",
		"score by this problem (default: the policy's own, or else the system's task)")
	cmd.Flags().IntVar(&f.options.Trials, "trials", system.DefaultTrials, "how many runs to simulate")
	cmd.Flags().Float64Var(&f.options.Confidence, "confidence", system.DefaultConfidence, "the level of the intervals")
	cli.SeedFlag(cmd, &f.options.Seed)
	cli.Require(cmd, "policy")
	f.report.add(cmd)
	cli.DeviceFlag(cmd)
	root.AddCommand(cmd)
}

func (f *evaluateFlags) run(cmd *cobra.Command) error {
	if f.options.Trials < 1 || f.options.Trials > system.MaxRuns {
		return cli.Usagef("--trials must be from 1 to %d", system.MaxRuns)
	}
	if err := errors.Join(f.learned.check(&f.system), cli.CheckProbability(cmd, "confidence")); err != nil {
		return err
	}
	m, err := migrate.Load(f.policy)
	if err != nil {
		return err
	}
	if f.learned.path != "" {
		return f.onModel(cmd, m)
	}
	return f.system.use(cmd, func(s *system.System) error { return f.onSystem(cmd, s, m) })
}

// onModel scores by --problem, or else by the policy's problem, or else by the model's.
func (f *evaluateFlags) onModel(cmd *cobra.Command, m *policy.Mixed) (err error) {
	var own *problem.Problem
	if f.problem == "" && m.Problem != "" {
		if own, err = problem.Parse([]byte(m.Problem)); err != nil {
			return fmt.Errorf("%s: the policy's problem: %w", f.policy, err)
		}
	}
	s, err := f.learned.open(cmd, f.problem, func(p *problem.Problem) {
		*p = *cmp.Or(own, p)
		p.Horizon = cmp.Or(p.Horizon, m.Horizon())
		p.Preview = max(p.Preview, m.Preview)
	})
	if err != nil {
		return err
	}
	f.options.Problem = s.Task
	return f.evaluate(cmd, s, m)
}

func (f *evaluateFlags) onSystem(cmd *cobra.Command, s *system.System, m *policy.Mixed) (err error) {
	if f.problem != "" {
		if f.options.Problem, err = s.LoadProblem(f.problem); err != nil {
			return err
		}
	} else if f.options.Problem, err = s.ProblemOf(m); err != nil {
		return fmt.Errorf("%s: %w", f.policy, err)
	}
	return f.evaluate(cmd, s, m)
}

func (f *evaluateFlags) evaluate(cmd *cobra.Command, s *system.System, m *policy.Mixed) error {
	e, err := s.Evaluate(cmd.Context(), m, f.options)
	if err != nil {
		return fmt.Errorf("%s: %w", f.policy, err)
	}
	err = f.report.write(cmd, func() (*report.Page, error) {
		return report.Evaluation(cmd.Context(), s, m, f.options, e)
	})
	if err != nil {
		return err
	}
	if e.Diverged > 0 {
		cli.Warnf(cmd, "%d trials had no finite cost; they count as failures, and the mean cost leaves them out",
			e.Diverged)
	}
	document := struct {
		*system.Evaluation
		Start string `json:"start"`
	}{e, startWords(f.options.Problem, asSimulated)}
	if e.Estimate != nil {
		document.Start = startWords(f.options.Problem, "as in the log")
		return f.report.print(cmd, document, func(w *strings.Builder) { summariseEstimate(w, e, document.Start) })
	}
	return f.report.print(cmd, document, func(w *strings.Builder) {
		fmt.Fprintf(w, "Measured on %d simulated runs of %s, with %.6g%% intervals:\n",
			e.Trials, s.Name, 100*e.Confidence)
		fmt.Fprintf(w, "  cost %.5g (%.5g to %.5g)\n", e.Cost, e.CostInterval[0], e.CostInterval[1])
		for _, c := range e.Constraints {
			fmt.Fprintf(w, "  risk of %q %.4g (%.4g to %.4g): %s delta %v\n",
				c.Name, c.Risk, c.Interval[0], c.Interval[1], verdictWords[c.Verdict()], c.Delta)
		}
		fmt.Fprintf(w, "Start: %s.\n", document.Start)
	})
}

// summariseEstimate gives neither intervals nor verdicts, which would read as a promise.
func summariseEstimate(w *strings.Builder, e *system.Evaluation, start string) {
	fmt.Fprintf(w, "%s\n  cost %.5g\n", report.EstimateWords(e.Estimate), e.Cost)
	for _, c := range e.Constraints {
		fmt.Fprintf(w, "  risk of %q %.3g; delta is %v\n", c.Name, c.Risk, c.Delta)
	}
	fmt.Fprintf(w, "Start: %s.\n", start)
}

var verdictWords = map[system.Verdict]string{
	system.Held: "within", system.Broken: "ABOVE", system.Borderline: "too few trials to tell it from",
}
