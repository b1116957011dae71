package command

import (
	"cmp"
	"fmt"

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

Record the runs after the policy was chosen, draw one entry for each, and keep them all. Certify again
as often as you like while runs come in: the confidence holds over all of the looks together.
Copied runs count once, and runs that end with their task unfinished count as failures.

The exit status is 3 if the runs do not certify: either there are too few, or they show that delta is broken.`,
		Example: `  planner certify --policy policy.json                     # how many runs it takes
  planner certify --policy policy.json --data fresh.arrow`,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.certify(cmd) },
	}
	cli.InputFlag(cmd, &f.policy, "policy", "the policy, as planner solve --out writes it")
	cli.InputFlag(cmd, &f.data, "data", "the log of the fresh runs; without it, say how many are needed")
	cli.InputFlag(cmd, &f.problem, "problem", "the problem's YAML file (default: the policy's own, or else the log's)")
	cmd.Flags().Float64Var(&f.delta, "delta", 0, "the largest risk that you accept (default: each constraint's delta)")
	cmd.Flags().Float64Var(&f.options.Confidence, "confidence", 0,
		"the confidence of each bound (default: the policy's)")
	cmd.Flags().Float64Var(&f.options.Tolerance, "tolerance", 0,
		"how far controls and first states may be from the policy's, as a share of their size (default 0.02)")
	cmd.Flags().BoolVar(&f.options.FixedSize, "fixed-size", false,
		"give the tighter Clopper-Pearson bound, for one look at a number of runs that was fixed beforehand")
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
	document := certifyDocument{Certificate: c, Start: startWords(f.options.Problem, "as in the fresh runs")}
	if f.data != "" && !c.Certified {
		document.Kind = verdictOf(c)
	}
	if err := cli.Print(cmd, document, document.summarise); err != nil || document.Kind == "" {
		return err
	}
	return document.Kind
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
	given := planner.CertifyOptions{Problem: t.problem}
	t.problem, err = given.ProblemOf(m)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.policy, err)
	}
	if f.delta > 0 {
		t.problem = t.problem.WithDelta(f.delta)
	}
	f.options.Problem = t.problem
	if t.log == nil {
		return nil, nil
	}
	if embedded, err := problem.Parse(t.log.Problem()); err == nil && f.problem == "" {
		t.problem.Columns, t.problem.Resample = embedded.Columns, embedded.Resample // a log knows its own layout
	}
	// Runs are read whole, whatever the horizon. That none lasts for it is a finding here, and no fault of the log.
	t.problem = t.problem.Clone()
	t.problem.Horizon = 1
	return readRuns(t, t.log.Source)
}
