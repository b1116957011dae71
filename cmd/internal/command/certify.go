package command

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/dataset"
	"example.com/planner/planner"
	"example.com/planner/policy"
	"example.com/planner/policy/migrate"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

type certifyFlags struct {
	policy, data, problem string
	delta                 float64
	options               planner.CertifyOptions
}

func init() {
	var f certifyFlags
	cmd := &cobra.Command{
		Use:   "certify",
		Short: "Bound a policy's risk exactly, from fresh runs of it",
		Long: `Bound a policy's risk exactly, from fresh runs of it.

Record the runs after the policy was chosen, draw one entry for each, and keep them all.
Copied runs count once, and runs that end early count as failures. The exit status is 0
whether or not the bound is within delta: read "certified" from --json.`,
		Example: `  planner certify --policy policy.json                     # how many runs it takes
  planner certify --policy policy.json --data fresh.arrow`,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.certify(cmd) },
	}
	cmd.Flags().StringVar(&f.policy, "policy", "", "the policy, as planner solve --out writes it")
	cmd.Flags().StringVar(&f.data, "data", "", "the log of the fresh runs; without it, say how many are needed")
	cmd.Flags().StringVar(&f.problem, "problem", "", "the problem's YAML file (default: the policy's own, or else the log's)")
	cmd.Flags().Float64Var(&f.delta, "delta", 0, "the bound wanted (default: each constraint's delta)")
	cmd.Flags().Float64Var(&f.options.Confidence, "confidence", 0, "the confidence of each bound (default: the policy's)")
	cmd.Flags().Float64Var(&f.options.Tolerance, "tolerance", 0, "how far controls and first states may be from the policy's, as a share of their size (default 0.02)")
	cli.Require(cmd, "policy")
	root.AddCommand(cmd)
}

func (f *certifyFlags) certify(cmd *cobra.Command) error {
	if cmd.Flags().Changed("tolerance") && !(f.options.Tolerance > 0) {
		return cli.Usagef("--tolerance must be positive; write 0.02 for 2%%")
	}
	if err := cli.CheckProbability(cmd, "delta", "confidence"); err != nil {
		return err
	}
	m, err := migrate.Load(f.policy)
	if err != nil {
		return err
	}
	runs, err := f.load(cmd, m)
	if err != nil {
		return err
	}
	c, err := planner.Certify(cmd.Context(), m, runs, f.options)
	if err != nil {
		return fmt.Errorf("%s: %w", cmp.Or(f.data, f.policy), err)
	}
	return cli.Print(cmd, c, func(w *strings.Builder) { summariseCertificate(w, c) })
}

// load settles the problem in the options, and returns the runs, or nil without --data.
func (f *certifyFlags) load(cmd *cobra.Command, m *policy.Mixed) (runs trajectory.Source, err error) {
	t := &task{cmd: cmd}
	switch {
	case f.data != "" && (f.problem != "" || m.Problem == ""):
		t, err = (&inputs{data: f.data, problem: f.problem}).open(cmd)
	case f.data != "":
		t.log, err = dataset.Open(cmd.Context(), f.data)
	case f.problem != "":
		t.problem, err = problem.Load(f.problem)
	}
	if err != nil {
		return nil, err
	}
	if t.problem, err = (planner.CertifyOptions{Problem: t.problem}).ProblemOf(m); err != nil {
		return nil, fmt.Errorf("%s: %w", f.policy, err)
	}
	if f.delta > 0 {
		t.problem = t.problem.WithDelta(f.delta)
	}
	if f.options.Problem = t.problem; t.log == nil {
		return nil, nil
	}
	if embedded, err := problem.Parse(t.log.Problem()); err == nil && f.problem == "" {
		t.problem.Columns, t.problem.Resample = embedded.Columns, embedded.Resample // a log knows its own layout
	}
	return t.source()
}

func summariseCertificate(w *strings.Builder, c *planner.Certificate) {
	switch {
	case c.Runs == 0:
		fmt.Fprintf(w, "To certify this policy at %.6g%% confidence:\n", 100*c.Confidence)
	case c.Certified:
		fmt.Fprintf(w, "Certified by %d fresh runs, at %.6g%% confidence.\n", c.Runs, 100*c.Confidence)
	default:
		fmt.Fprintf(w, "NOT certified by %d fresh runs, at %.6g%% confidence.\n", c.Runs, 100*c.Confidence)
	}
	for _, b := range c.Constraints {
		fmt.Fprintf(w, "  %q, delta %v: ", b.Name, b.Delta)
		if c.Runs > 0 {
			fmt.Fprintf(w, "%d failed, so the risk is at most %.4g. ", b.Failures, b.RiskBound)
		}
		switch {
		case b.Certified:
			w.WriteString("That is within delta.\n")
		case b.RunsNeeded == nil:
			w.WriteString("At this rate of failure, no number of runs will do.\n")
		case b.Failures == 0 && b.RunsAtEstimate != nil:
			fmt.Fprintf(w, "It takes %d runs without a failure, or about %d if they fail at the policy's estimated risk.\n", *b.RunsNeeded, *b.RunsAtEstimate)
		case b.Failures == 0:
			fmt.Fprintf(w, "It takes %d runs without a failure.\n", *b.RunsNeeded)
		default:
			fmt.Fprintf(w, "At this rate of failure, it takes about %d runs.\n", *b.RunsNeeded)
		}
	}
	if c.ByEntry {
		fmt.Fprintf(w, "The entries were run %v times, which does not fit their weights, so each was bounded apart.\n", c.EntryRuns)
	}
	if c.Copies > 0 {
		fmt.Fprintf(w, "%d copies of other runs were not counted.\n", c.Copies)
	}
	if c.Short > 0 {
		fmt.Fprintf(w, "%d runs ended early, and count as failures.\n", c.Short)
	}
}
