package methods

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/compare"
	"example.com/planner/system"
)

func ExampleNames() {
	fmt.Println(Names())
	// Output: [planner refined direct oracle boole mppi cem ss tvi rs3 dp]
}

func TestEveryMethodAgainstAClosedForm(t *testing.T) {
	s, err := system.Parse([]byte(`
states: [x]
controls: [u]
bounds: {u: [0, 2]}
parameters: {drift: "normal(0, 0.15)"}
next: {x: "x + u + drift + normal(0, 0.1)"}
task: {horizon: 2, cost: {running: u^2}, constraints: [{delta: 0.1, reach: [{expr: x > 1}]}]}`))
	require.NoError(t, err)
	r, err := compare.Run(t.Context(), s, All(), compare.Options{Runs: 600, Trials: 20_000, OnlineTrials: 200})
	require.NoError(t, err)

	// The best plan splits the distance, and a margin of z deviations, evenly between its two steps.
	distance := 1 + distuv.UnitNormal.Quantile(0.9)*math.Sqrt(4*0.15*0.15+2*0.1*0.1)
	least := distance * distance / 2
	for _, row := range r.Methods {
		name := fmt.Sprint(row.Label(), row.Loop)
		require.Equal(t, compare.Measured, row.Status, name, row.Note)
		assert.Positive(t, row.SimulatorRuns, name)
		assert.Equal(t, row.Loop == compare.Closed && row.Model != compare.Logs, row.OnlineRuns > 0, name)
		if row.Loop == compare.Open && row.Held {
			assert.Greater(t, row.Cost, 0.97*least, name)
		}
		if row.Name == "planner" || row.Model == compare.True {
			assert.NotEqual(t, system.Broken, row.Verdict, name)
			assert.Less(t, row.Cost, 1.6*least, name)
		}
		if row.Name == "boole" {
			assert.Equal(t, system.Broken, row.Verdict, "it ignores the drift")
		}
	}
}

func TestBisectionFindsTheLeastPenaltyThatIsSafe(t *testing.T) {
	best, err := bisectPenalty(t.Context(), 1000, 12, func(_ context.Context, penalty float64) (attempt, error) {
		return attempt{penalty: penalty, cost: penalty, load: 7 / penalty}, nil
	})
	require.NoError(t, err)
	assert.GreaterOrEqual(t, best.penalty, 7.0)
	assert.InEpsilon(t, 7, best.penalty, 0.005)
}

func TestAnUnknownNameGetsTheNearest(t *testing.T) {
	_, err := Named("mpi")
	assert.ErrorContains(t, err, "mppi")
}
