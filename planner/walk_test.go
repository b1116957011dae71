package planner_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/planner"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// The walk is x' = x + u + N(0, walkNoise²), so that every risk has a closed form.
const (
	walkSteps = 5
	walkNoise = 0.3
)

var walkEnd = distuv.Normal{Sigma: walkNoise * math.Sqrt(walkSteps)}

// walks logs runs at random speeds. With a gain, the controls steer back toward the planned path.
func walks(runs int, gain float64, seed uint64) *trajectory.Set {
	r := rand.New(rand.NewPCG(seed, 1))
	set := trajectory.NewSet([]string{"x"}, []string{"u"}, runs, walkSteps)
	for i := range runs {
		speed := 0.6 + 0.8*r.Float64()
		set.State(0, 0)[i] = r.Float64() - 0.5
		for t := range walkSteps {
			x := set.State(t, 0)[i]
			u := speed + gain*(speed*float64(t)-x) + 0.05*r.NormFloat64()
			set.Control(t, 0)[i], set.State(t+1, 0)[i] = u, x+u+walkNoise*r.NormFloat64()
		}
	}
	return set
}

// steady returns plans that each hold one speed.
func steady(speeds ...float64) *trajectory.Set {
	plans := trajectory.NewSet(nil, []string{"u"}, len(speeds), walkSteps)
	for t := range walkSteps {
		copy(plans.Control(t, 0), speeds)
	}
	return plans
}

func steadyPlans() *trajectory.Set { return steady(floats.Span(make([]float64, 141), 0.65, 1.35)...) }

func parse(t *testing.T, text string) *problem.Problem {
	t.Helper()
	p, err := problem.Parse([]byte(text))
	require.NoError(t, err)
	return p
}

// passFour asks the walk to end beyond 4.
const passFour = `{states: [x], controls: [u], start: {x: 0}, cost: {running: u^2},
constraints: [{name: far, delta: 0.05, reach: [expr: x >= 4]}]}`

// leastCost is that of the steady plan whose risk is exactly 0.05.
var leastCost = math.Pow(4+walkEnd.Quantile(0.95), 2) / walkSteps

// endsBelow returns the true probability that a policy's walk ends below a mark.
func endsBelow(m *policy.Mixed, mark float64) (risk float64) {
	for _, entry := range m.Mixture {
		risk += entry.Weight * walkEnd.CDF(mark-floats.Sum(slices.Concat(entry.U...)))
	}
	return risk
}

func solve(t testing.TB, runs trajectory.Source, p *problem.Problem, o planner.Options) *planner.Result {
	t.Helper()
	result, err := planner.Solve(t.Context(), runs, p, o)
	require.NoError(t, err)
	require.NoError(t, result.Policy.Validate())
	return result
}

func declined(t *testing.T, runs trajectory.Source, p *problem.Problem, o planner.Options) *planner.InfeasibleError {
	t.Helper()
	result, err := planner.Solve(t.Context(), runs, p, o)
	require.True(t, result == nil, "there is a policy")
	var refusal *planner.InfeasibleError
	require.ErrorAs(t, err, &refusal)
	return refusal
}

func copyOf(runs *trajectory.Set) *trajectory.Set { return trajectory.Concat(runs) }
