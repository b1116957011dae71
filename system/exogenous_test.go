package system_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/law"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/system"
)

const windy = `
states: [x]
controls: [u]
parameters: {tariff: "uniform(1, 3)"}
exogenous:
  wind: 0.5 * prev(wind) + normal(0, 1)
  price: tariff * (t + 1)
start: {x: 2 * wind}
next: {x: x + u + wind}
logging: {controls: {u: -wind}}
task: {horizon: 3, cost: {running: price * u}}
`

// windyBothWays returns the system as equations, which run in a scan, and in Go, which runs step by step.
func windyBothWays(t *testing.T) []*system.System {
	equations, err := system.Parse([]byte(windy))
	require.NoError(t, err)
	d := equations.Definition
	d.Next, d.Inputs, d.Simulator = nil, []string{"wind"}, system.StepFunc(func(x, u []float64) { x[0] += u[0] + u[1] })
	inGo, err := system.New(d)
	require.NoError(t, err)
	return []*system.System{equations, inGo}
}

func TestExogenousSignalsAreLoggedAsTheyActed(t *testing.T) {
	var logs [][]float64
	for _, s := range windyBothWays(t) {
		assert.Equal(t, []string{"price", "wind"}, s.Task.Exogenous)
		set := collect(t, s, system.CollectOptions{Runs: 5000, Feedback: true})
		require.Equal(t, []string{"price", "wind"}, set.ExogenousNames)
		for i := range set.Len() {
			require.InDelta(t, 2*set.Exogenous(0, 1)[i], set.State(3, 0)[i], 1e-12, "the logger cancels the wind")
			require.InDelta(t, 4*set.Exogenous(0, 0)[i], set.Exogenous(3, 0)[i], 1e-12)
		}
		assert.InDelta(t, 1.25, stat.Variance(set.Exogenous(1, 1), nil), 0.08)
		assert.InDelta(t, 0.625, stat.Covariance(set.Exogenous(1, 1), set.Exogenous(2, 1), nil), 0.08)
		logs = append(logs, set.W)
	}
	assert.Equal(t, logs[0], logs[1])
}

func TestAPlanIsScoredBySignalsEarlierValuesAndRegionsOnControls(t *testing.T) {
	p, err := problem.Parse([]byte(`
states: [x]
controls: [u]
exogenous: [price]
cost: {running: price * u + (u - prev(u))^2}
constraints: [{name: bill, delta: 0.5, stay: [expr: price * u <= 9]}]`))
	require.NoError(t, err)
	plan := &policy.Mixed{Controls: p.Controls, Mixture: []policy.Entry{{Weight: 1, U: [][]float64{{1}, {3}, {0}}}}}
	for _, s := range windyBothWays(t) {
		e, err := s.Evaluate(t.Context(), plan, system.EvaluateOptions{Problem: p, Trials: 40_000})
		require.NoError(t, err)
		assert.InDelta(t, 2*(1+2*3)+4+9, e.Cost, 0.1)
		assert.InDelta(t, 0.75, e.Risk, 0.01, "at step 1 the bill is 6 times a tariff from 1 to 3")
	}
}

func TestALawSeesItsPreview(t *testing.T) {
	l, err := law.Compile(func(_ *vexpr.Graph, in law.Inputs) ([]vexpr.Node, vexpr.Node) {
		return in.Exogenous[2], vexpr.Node{}
	}, law.Shape{States: 1, Exogenous: 1, Preview: 2}, nil)
	require.NoError(t, err)
	m := &policy.Mixed{
		States: []string{"x"}, Controls: []string{"u"}, Exogenous: []string{"wind"}, Preview: 2, Steps: 3,
		Limits: [][2]float64{{-99, 99}}, Mixture: []policy.Entry{{Weight: 1, Law: l}},
	}
	for _, s := range windyBothWays(t) {
		set := collect(t, s, system.CollectOptions{Runs: 2000, Policy: m})
		assert.Equal(t, set.Exogenous(2, 1), set.Control(0, 0))
		assert.Equal(t, set.Exogenous(3, 1), set.Control(1, 0))
		assert.InDelta(t, 1/math.Sqrt(0.75), stat.StdDev(set.Control(2, 0), nil), 0.06, "it sees past the horizon")
	}
}

func TestFaultsInSignalsNameTheirLine(t *testing.T) {
	const plain = "states: [x]\ncontrols: [u]\nnext: {x: x + u}\n"
	for text, want := range map[string]string{
		"exogenous: {w: x}":                              "line 4",
		"exogenous: {w: u}":                              "line 4",
		"exogenous: {w: w + 1}":                          "defined by itself",
		"exogenous: {x: 1}":                              "already used under states",
		"exogenous: {wind: 1}\ntask: {exogenous: [wnd]}": `"wind"`,
	} {
		_, err := system.Parse([]byte(plain + text))
		assert.ErrorContains(t, err, want, text)
	}
	s, err := system.Parse([]byte(plain + "exogenous: {w: 1 / (t - 2)}\ntask: {horizon: 4}"))
	require.NoError(t, err)
	_, err = s.Collect(t.Context(), system.CollectOptions{Runs: 1})
	assert.ErrorContains(t, err, "w = +Inf in run 0 at step 2")
}
