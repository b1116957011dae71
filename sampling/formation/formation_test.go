package formation

import (
	"math"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/sampling/admm"
	"example.com/planner/system"
)

func TestThePlantMovesAsTheControllersModelDoes(t *testing.T) {
	const grid, vehicle = Grid(5), 3
	sys, err := grid.System()
	require.NoError(t, err)
	runs, err := sys.Collect(t.Context(), system.CollectOptions{Runs: 1, Feedback: true})
	require.NoError(t, err)

	fleet, err := grid.Fleet()
	require.NoError(t, err)
	plan := runs.Plans()
	plan.ControlNames, plan.U = controlNames, nil
	for step := range runs.Steps {
		plan.U = append(plan.U, runs.Control(step, 2*vehicle)[0], runs.Control(step, 2*vehicle+1)[0])
	}
	x, y := grid.Start(vehicle)
	placed := fleet.Vehicle.StartingAt(map[string]float64{"px": x, "py": y})
	alone, err := placed.Collect(t.Context(), system.CollectOptions{Plans: plan})
	require.NoError(t, err)
	for k := range stateNames {
		assert.InDelta(t, alone.State(runs.Steps, k)[0], runs.State(runs.Steps, 4*vehicle+k)[0], 1e-9)
	}
}

func TestTheFleetArrivesApart(t *testing.T) {
	const vehicles = 10
	r, err := Run(t.Context(), Options{Vehicles: vehicles})
	require.NoError(t, err)
	least := math.Inf(1)
	for i := range vehicles {
		for step := range r.Steps + 1 {
			x, y := Position(r.Paths, i, step)
			for j := range i {
				otherX, otherY := Position(r.Paths, j, step)
				least = min(least, math.Hypot(x-otherX, y-otherY))
			}
		}
		startX, startY := Position(r.Paths, i, 0)
		x, y := Position(r.Paths, i, r.Steps)
		assert.Less(t, math.Hypot(x-(10-startY), y-startX), Arrived)
	}
	assert.InDelta(t, least, r.Separation, 1e-9)
	assert.Greater(t, least, Collision)
	assert.Equal(t, 1.0, r.SuccessRate)
}

func TestDoingNothingFails(t *testing.T) {
	r, err := Run(t.Context(), Options{Vehicles: 4, Options: admm.Options{Std: []float64{0, 0}, Horizon: 1}})
	require.NoError(t, err)
	assert.Zero(t, r.SuccessRate)
	assert.Zero(t, r.Risk)
}

func TestACollisionFailsTheTask(t *testing.T) {
	sys, err := Grid(4).System()
	require.NoError(t, err)
	sys.Task.Start = map[string]float64{"speed[0]": 1} // it rolls into its neighbour, 2 away, within 2 s
	plan := sys.Task.Clone()
	runs, err := sys.Collect(t.Context(), system.CollectOptions{Runs: 1})
	require.NoError(t, err)
	clear(runs.U)
	tallies, err := sys.Rate(t.Context(), plan, runs.Plans(), system.Runs{Count: 1})
	require.NoError(t, err)
	assert.Equal(t, 1, tallies[0].Failed)
}

func TestThreadsDoNotChangeTheResult(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, centralised := range []bool{false, true} {
		var paths [][]float64
		for _, threads := range []int{1, 3} {
			runtime.GOMAXPROCS(threads)
			o := Options{Vehicles: 7, Steps: 10, Centralised: centralised}
			o.Method.Samples = 100
			r, err := Run(t.Context(), o)
			require.NoError(t, err)
			paths = append(paths, r.Paths.X)
		}
		assert.Equal(t, paths[0], paths[1])
	}
}
