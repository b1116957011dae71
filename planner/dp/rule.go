package dp

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/linalg"
)

// rule chooses the control of one step: of a list of actions, the one with the least fitted Q.
type rule struct {
	chart
	menu
	// Q has a row per feature of the chart and a column per action.
	Q matrix `json:"q"`
}

// menu lists actions. At the coordinates z, action a sets the controls to
// Offsets[a] + Follows[a] ⊙ (z·Gain), held within Low and High.
type menu struct {
	Offsets matrix    `json:"offsets"`
	Follows matrix    `json:"follows"`
	Gain    matrix    `json:"gain"`
	Low     []float64 `json:"low"`
	High    []float64 `json:"high"`
}

func (m *menu) len() int { return height(m.Offsets.Dense) }

// feedback returns z·Gain.
func (m *menu) feedback(w *workspace, z *mat.Dense) *mat.Dense {
	feedback := w.dense(height(z), len(m.Low))
	linalg.Mul(feedback, z, m.Gain.Dense)
	return feedback
}

// control returns the j-th control of an action, given the j-th feedback.
func (m *menu) control(action, j int, feedback float64) float64 {
	return min(max(m.Offsets.RawRowView(action)[j]+m.Follows.RawRowView(action)[j]*feedback, m.Low[j]), m.High[j])
}

// act sets the lanes [lo, hi) of the columns u from those of states. A state
// beyond the chart takes the action of the chart's nearest edge.
func (r *rule) act(w *workspace, u, states [][]float64, lo, hi int) {
	w.reset()
	z := w.gather(states, lo, hi)
	r.locate(z)
	for i := range hi - lo {
		if row := z.RawRowView(i); !(floats.Dot(row, row) < math.Inf(1)) {
			clear(row)
		}
	}
	feedback := r.feedback(w, z)
	for i := range hi - lo {
		row := z.RawRowView(i)
		if square := floats.Dot(row, row); square > r.Radius*r.Radius {
			floats.Scale(r.Radius/math.Sqrt(square), row)
		}
	}
	features, q := w.dense(hi-lo, r.size()), w.dense(hi-lo, r.len())
	r.features(features, z)
	linalg.Mul(q, features, r.Q.Dense)
	for i := range hi - lo {
		action := floats.MinIdx(q.RawRowView(i))
		for j, f := range feedback.RawRowView(i) {
			u[j][lo+i] = r.control(action, j, f)
		}
	}
}

// validate checks a loaded rule for states and controls of the given sizes.
func (r *rule) validate(states, controls int) error {
	switch {
	case r == nil || r.Centres.Dense == nil || r.Offsets.Dense == nil:
		return errors.New("it is incomplete")
	case len(r.Origin) != states || !r.Whitener.is(states, states) || width(r.Centres.Dense) != states || !r.Gain.is(states, controls),
		slices.ContainsFunc(r.Angles, func(k int) bool { return k < 0 || k >= states }):
		return errors.New("it does not fit the problem's states")
	case len(r.Low) != controls || len(r.High) != controls || !r.Offsets.is(r.len(), controls) || !r.Follows.is(r.len(), controls):
		return errors.New("it does not fit the problem's controls")
	case !r.Q.is(r.size(), r.len()) || !(r.Sigma > 0) || r.Radius < 0:
		return errors.New(`its "q", "sigma" or "radius" does not fit the rest`)
	}
	return nil
}
