package command

import (
	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/planner"
	"example.com/planner/problem"
)

// riskFlags are --delta and --confidence, of the commands that bound risks from a log.
type riskFlags struct{ delta, confidence float64 }

func (f *riskFlags) add(cmd *cobra.Command) {
	cmd.Flags().Float64Var(&f.delta, "delta", 0,
		"the largest risk that you accept for each constraint, such as 0.05 (default: the problem's)")
	cmd.Flags().Float64Var(&f.confidence, "confidence", planner.DefaultConfidence, "the level at which the bounds hold")
}

func (f *riskFlags) check(cmd *cobra.Command) error {
	if err := cli.CheckProbability(cmd, "delta", "confidence"); err != nil {
		return err
	}
	const leastConfidence = 0.5
	if cmd.Flags().Changed("confidence") && f.confidence < leastConfidence {
		return cli.Usagef("--confidence must be at least %v, not %v; write 0.99 for 99%%", leastConfidence, f.confidence)
	}
	return nil
}

// apply returns the problem with --delta, if that was given.
func (f *riskFlags) apply(p *problem.Problem) *problem.Problem {
	if f.delta == 0 {
		return p
	}
	return p.WithDelta(f.delta)
}
