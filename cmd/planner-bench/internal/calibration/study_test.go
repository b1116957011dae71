package calibration

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/lp"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// A push u costs u² and fails with probability Φ(−u): 1.63 just breaks delta, and 1.645 is the best.
const push = `{states: [x], controls: [u], bounds: {u: [0, 3]}, next: {x: "u + normal(0, 1)"},
  task: {horizon: 1, cost: {running: u^2}, constraints: [{delta: 0.05, reach: [expr: x > 0]}]}}`

func TestStudyTellsViolationsFromDeclinesAndWaste(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "push.yaml")
	require.NoError(t, os.WriteFile(path, []byte(push), 0o666))
	study := Study{
		Systems: []string{path}, Runs: []int{10}, Feedback: []bool{true}, Datasets: 4, Candidates: 100, Cache: folder,
	}
	study.Solve = func(_ context.Context, _, _ *trajectory.Set, _ *problem.Problem, seed uint64) (*policy.Mixed, error) {
		if seed == 3 {
			return nil, &lp.InfeasibleError{Limits: []float64{0}, Alone: []float64{1}, Best: []float64{1}}
		}
		entry := policy.Entry{Weight: 1, U: policy.Sequence{{[]float64{1.63, 1.8, 2}[seed]}}}
		return &policy.Mixed{
			Format: policy.Format, Controls: []string{"u"},
			Mixture: []policy.Entry{entry}, Constraints: make([]policy.Constraint, 1),
		}, nil
	}
	for range 2 { // the second time from the cache
		report, err := study.Run(t.Context())
		require.NoError(t, err)
		all := report.Cells[1]
		assert.Equal(t, []any{AllDeveloped, 4, 1, 1}, []any{all.System, all.Datasets, all.Violations, all.Declines})
		assert.InEpsilon(t, 1.8*1.8/(1.645*1.645), all.MedianCostRatio, 0.02)
	}
}
