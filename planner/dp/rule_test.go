package dp

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/rng"
)

// plainQ is what a stored rule means, in double precision.
func plainQ(r *rule, state []float64) []float64 {
	var z, q mat.VecDense
	z.MulVec(r.Whitener.T(), mat.NewVecDense(len(state), floats.SubTo(make([]float64, len(state)), state, r.Origin)))
	z.ScaleVec(min(r.Radius/z.Norm(2), 1), &z)
	at := z.RawVector().Data
	features := append([]float64{1}, at...)
	for a := range at {
		for b := a; b < len(at) && (a == b || len(at) <= maxCrossed); b++ {
			features = append(features, at[a]*at[b])
		}
	}
	for _, centre := range rowViews(r.Centres.Dense) {
		features = append(features, math.Exp(-math.Pow(floats.Distance(at, centre, 2)/r.Sigma, 2)/2))
	}
	q.MulVec(r.Q.T(), mat.NewVecDense(len(features), features))
	return q.RawVector().Data
}

func TestRuleTakesTheLeastQWhateverItsSizeAndOffset(t *testing.T) {
	const lanes, actions = 301, 7
	random := rng.New(0, "test")
	normal := func(rows, cols int, mean, deviation float64) *mat.Dense {
		m := mat.NewDense(rows, cols, nil)
		m.Apply(func(int, int, float64) float64 { return mean + deviation*random.NormFloat64() }, m)
		return m
	}
	for _, d := range []int{1, 3, maxCrossed + 1} {
		for _, size := range []float64{1e-60, 1, 1e60} {
			c, _, err := newChart(t.Context(), normal(200, d, 5e6, 1), make([]float64, d), nil, 21)
			require.NoError(t, err)
			r := &rule{chart: *c, menu: menu{
				Offsets: matrix{mat.NewDense(actions, 1, floats.Span(make([]float64, actions), 0, actions-1))},
				Follows: matrix{mat.NewDense(actions, 1, nil)}, Gain: matrix{mat.NewDense(d, 1, nil)}, Low: []float64{0}, High: []float64{actions},
			}}
			r.setQ(normal(r.size(), actions, 1e8*size, size))
			states, u := normal(d, lanes, 5e6, 2), make([]float64, lanes)
			r.act(new(workspace), [][]float64{u}, rowViews(states), 0, lanes)
			for lane, action := range u {
				q := plainQ(r, mat.Col(nil, lane, states))
				require.InDelta(t, slices.Min(q), q[int(action)], 1e-3*size, "%d states, size %g", d, size)
			}
		}
	}
}
