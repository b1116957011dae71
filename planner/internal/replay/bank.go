package replay

import (
	"context"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/score"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Bank is records as one problem sees them.
type Bank struct {
	*Records
	// Lost is 1 for a record that fails whatever the plan, and otherwise 0.
	Lost []float64
}

// WholeBank returns a bank in which no record is lost.
func WholeBank(records *Records) *Bank { return &Bank{records, make([]float64, records.Runs)} }

// NewBank marks the runs that stop before the horizon as lost, since the log may have
// stopped because they crashed. If stepwise records complete such runs, one whose last
// logged step breaks a constraint is not lost: the crash is in plain view, and replays that
// go the same way will meet it again.
func NewBank(ctx context.Context, records *Records, runs *trajectory.Set, p *problem.Problem) (*Bank, error) {
	bank := WholeBank(records)
	if runs.Lengths == nil {
		return bank, nil
	}
	n, states := runs.Len(), len(runs.StateNames)
	last := make([]float64, (2*states+1)*n) // the last two states, and the step between them
	for run, length := range runs.Lengths {
		for k := range states {
			last[k*n+run], last[(states+k)*n+run] = runs.State(max(length-1, 0), k)[run], runs.State(length, k)[run]
		}
		last[2*states*n+run] = float64(length - 1)
	}
	g := vexpr.NewGraph()
	in, scorer, seen := g.Inputs(2*states+1, vexpr.PerLane), score.New(g, p), g.Const(0)
	for c := range p.Constraints {
		seen = g.Or(seen, scorer.StepFails(c, in[:states], in[states:2*states], in[2*states]))
	}
	short := g.Less(in[2*states], g.Const(float64(p.Horizon-1)))
	if records.Completed {
		short = g.And(short, g.Not(seen))
	}
	lost := g.Final(short)
	program := vexpr.Compile[float64](g)
	job := program.NewJob(1, n, 0)
	job.BindAll(in, vexpr.View[float64]{Data: last}, n)
	job.Receive(lost, vexpr.View[float64]{Data: bank.Lost})
	return bank, program.Run(ctx, job)
}

// CountLost returns the number of lost records.
func (b *Bank) CountLost() int { return int(simd.Sum(b.Lost)) }
