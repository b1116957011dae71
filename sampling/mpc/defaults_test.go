package mpc

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/sampling"
)

func TestEveryFamilyReachesItsBound(t *testing.T) {
	sys := open(t, `
states: [x]
controls: [v]
bounds: {v: [-0.35, 1]}
next: {x: x + 0.05 * v}
task: {start: {x: 0}, cost: {running: abs(x - 20)}}
mpc: {steps: 200, horizon: 56}`)
	for _, family := range families {
		r := run(t, sys, Options{Method: sampling.Method{Family: family}})
		assert.InEpsilon(t, 200*0.05, r.Outcomes[0].Final["x"], 0.03, family)
	}
}

func TestAWindowOfOneStepScoresTheStateThatItLeadsTo(t *testing.T) {
	sys := open(t, `
states: [x]
controls: [u]
bounds: {u: [-1, 1]}
next: {x: x + 0.5 * u}
task: {start: {x: 0}, horizon: 20, cost: {running: (x - 2)^2}}`)
	assert.InEpsilon(t, 2*2+1.5*1.5+1+0.5*0.5, run(t, sys, Options{Horizon: 1}).Cost, 0.01)
}

func TestTheStateAfterTheTaskIsNotScored(t *testing.T) {
	sys := open(t, `
states: [x]
controls: [u]
bounds: {u: [-1, 1]}
next: {x: x + u}
task: {start: {x: 0}, horizon: 1, cost: {running: u^2 - x}}`)
	assert.InDelta(t, 0, run(t, sys, Options{}).Cost, 0.001)
}

func TestACostThatIsNotFiniteAtTheGuessStillGuides(t *testing.T) {
	sys := open(t, `
states: [x]
controls: [u]
bounds: {u: [-2, 3]}
next: {x: x}
task: {horizon: 3, cost: {running: u^2 + 1 / u^2}}`)
	assert.InEpsilon(t, 3*2, run(t, sys, Options{Horizon: 1}).Cost, 0.05)
}

// The best control is a hundredth of its range, and the goal moves after the deviation has shrunk.
func TestTheSpreadShrinksAndGrowsBack(t *testing.T) {
	sys := open(t, `
states: [x]
controls: [u]
bounds: {u: [-50, 50]}
next: {x: x + u}
task: {start: {x: 0}, cost: {running: "(x - (t < 100 ? 0 : 4))^2 + 10 * u^2"}}
mpc: {steps: 200, horizon: 12}`)
	best := run(t, sys, Options{Std: map[string]float64{"u": 0.1}})
	assert.Empty(t, best.Adapted)
	for _, family := range []sampling.Kind{sampling.Gaussian, sampling.Mixture} {
		r := run(t, sys, Options{Method: sampling.Method{Family: family}, Warmup: 40})
		assert.Less(t, r.Cost, 1.1*best.Cost, family)
		assert.Equal(t, []string{"u"}, r.Adapted)
	}
}

const crane = `
states: [x, v, th, w]
controls: [a]
bounds: {a: [-1.5, 1.5]}
constants: {dt: 0.15}
parameters: {rope: "uniform(1.7, 2.3)"}
let:
  push: a + normal(0, 0.04)
  v2: v + dt * push
  w2: w + dt * (-(9.81 * sin(th) + push * cos(th)) / rope - 0.05 * w + normal(0, 0.06))
next: {x: x + dt * v2, v: v2, th: th + dt * w2, w: w2}
task:
  start: {x: 0, v: 0, th: 0, w: 0}
  horizon: 36
  cost: {running: a^2}
  constraints:
    - delta: 0.05
      stay: [box: {th: [-0.2, 0.2]}]
      reach: [box: {x: [1.7, 2.3], v: [-0.3, 0.3], th: [-0.07, 0.07]}]`

func TestAnEffortCostIsNearThatOfTheBestFixedSpread(t *testing.T) {
	sys, best := open(t, crane), math.Inf(1)
	for _, std := range []float64{0.03, 0.1, 0.3} {
		best = min(best, run(t, sys, Options{Std: map[string]float64{"a": std}, Trials: 4}).Cost)
	}
	r := run(t, sys, Options{Trials: 4})
	assert.Less(t, r.Cost, 1.1*best)
	assert.Zero(t, r.Risk)
}

// Ten equal pushes reach 1 for a cost of 10 × 0.1².
func TestThePenaltyFollowsWhatTheConstraintsCostAndNotTheSpread(t *testing.T) {
	sys := open(t, `
states: [x]
controls: [u]
bounds: {u: [-0.2, 0.2]}
next: {x: "x + u + normal(0, 0.01)"}
task: {start: {x: 0}, horizon: 10, cost: {running: u^2}, constraints: [{delta: 0.05, reach: [expr: x > 1]}]}`)
	for _, std := range []map[string]float64{nil, {"u": 1e-4}} {
		assert.InEpsilon(t, penaltyPerPremium*0.1, run(t, sys, Options{Std: std}).Penalty, 0.05, std)
	}
}

func TestThePilotLooksWiderForAWayRoundAnObstacle(t *testing.T) {
	assert.GreaterOrEqual(t, run(t, open(t, "submarine"), Options{Trials: 4}).SuccessRate, 0.75)
}

func TestActRefusesBadCallsAndIsNoneTheWorse(t *testing.T) {
	setup, err := Prepare(ctx, open(t, "pendulum"), Options{})
	require.NoError(t, err)
	var controls [2][1]float64
	for i := range controls {
		c, err := setup.NewController(ctx, 0, true)
		require.NoError(t, err)
		u, x := controls[i][:], []float64{1, 0}
		require.NoError(t, c.Act(ctx, u, x, 0))
		if i == 1 {
			assert.ErrorContains(t, c.Act(ctx, u, []float64{1, math.NaN()}, 1), `"rate" is NaN`)
			assert.ErrorContains(t, c.Act(ctx, u, x[:1], 1), "x has 1 values")
			assert.ErrorContains(t, c.Act(ctx, nil, x, 1), "u 0")
			assert.ErrorContains(t, c.Act(ctx, u, x, 2), "1 is due")
			assert.ErrorContains(t, c.Act(ctx, u, x, 0), "1 is due")
		}
		require.NoError(t, c.Act(ctx, u, x, 1))
	}
	assert.Equal(t, controls[0], controls[1])
}

func TestATrialThatDivergesIsCountedAndTheOthersGoOn(t *testing.T) {
	r := run(t, open(t, `
states: [x]
controls: [u]
bounds: {u: [-1, 1]}
next: {x: "x + u + sqrt(uniform(-0.1, 1))"}
task: {horizon: 5, cost: {running: x^2}}`), Options{Trials: 20})
	assert.Positive(t, r.Diverged)
	assert.NotEmpty(t, r.Outcomes)
}

func TestTheGuardedSteinRuleIsTheSteadier(t *testing.T) {
	o := Options{Method: sampling.Method{Family: sampling.Stein, Samples: 256}, Trials: 4}
	guarded := run(t, open(t, "planar"), o)
	o.Method.Unchecked = true
	assert.Less(t, guarded.Cost, 0.95*run(t, open(t, "planar"), o).Cost)
}
