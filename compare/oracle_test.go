package compare_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/compare"
	"example.com/planner/lp"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// A push u costs u² and fails with probability Φ(−u), so the best is Φ⁻¹(1 − delta).
func TestOracleFindsTheClosedForm(t *testing.T) {
	s, err := system.Parse([]byte(`{states: [x], controls: [u], next: {x: "u + normal(0, 1)"},
  task: {horizon: 1, cost: {running: u^2}, constraints: [{delta: 0.05, reach: [expr: x > 0]}]}}`))
	require.NoError(t, err)
	pushes := trajectory.NewSet(nil, s.Controls, 100, 1)
	for j := range pushes.U {
		pushes.U[j] = float64(j) / 25
	}
	truth, err := compare.Oracle(t.Context(), s, s.Task, pushes, compare.OracleOptions{})
	require.NoError(t, err)
	best := distuv.UnitNormal.Quantile(0.95)
	assert.InEpsilon(t, best*best, truth.Policy.Cost, 0.015)
	assert.Less(t, truth.Tallies[99].Trials, 1000, "a dear candidate is only screened")

	_, err = compare.Oracle(t.Context(), s, s.Task, pushes.Select([]int{0, 30, 38}), compare.OracleOptions{})
	assert.ErrorAs(t, err, new(*lp.InfeasibleError))
}
