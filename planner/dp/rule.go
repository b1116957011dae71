package dp

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/linalg"
)

// rule chooses the control of one step: of a list of actions, the one with the least fitted Q.
type rule struct {
	chart
	menu
	// Q has a row per feature of the chart and a column per action.
	Q matrix `json:"q"`

	// advantages is derived from Q by setQ.
	advantages combination
}

// setQ completes a rule. Only the order of the actions matters, so Q is kept apart from what they share, at unit size.
func (r *rule) setQ(q *mat.Dense) {
	advantages := mat.DenseCopyOf(q)
	for _, row := range rowViews(advantages) {
		floats.AddConst(-stat.Mean(row, nil), row)
	}
	toUnitSize(advantages.RawMatrix().Data)
	r.Q, r.advantages = matrix{q}, combine(transposed(advantages))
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

// control returns the j-th control of an action, given the j-th feedback.
func (m *menu) control(action, j int, feedback float64) float64 {
	return min(max(m.Offsets.RawRowView(action)[j]+m.Follows.RawRowView(action)[j]*feedback, m.Low[j]), m.High[j])
}

// act sets the lanes [lo, hi) of the columns u from those of states. A state
// beyond the chart takes the action of the chart's nearest edge.
func (r *rule) act(w *workspace, u, states [][]float64, lo, hi int) {
	w.reset()
	lanes, z := hi-lo, r.locate(w, states, lo, hi)
	feedback := w.dense(len(u), lanes)
	shrink := r.shrinkage(w, z)
	linalg.Mul(feedback, r.Gain.T(), z)
	for k := range height(z) {
		floats.Mul(z.RawRowView(k), shrink)
	}
	advantages := r.advantages.of(w, r.features(w, z), lanes)
	least, actions := advantages[:lanes], w.singles.take(lanes)
	clear(actions)
	for a := 1; a < r.len(); a++ {
		for i, v := range advantages[a*lanes:][:lanes] {
			if v < least[i] {
				least[i], actions[i] = v, float32(a)
			}
		}
	}
	for j, column := range u {
		for i, f := range feedback.RawRowView(j) {
			column[lo+i] = r.control(int(actions[i]), j, f)
		}
	}
}

// shrinkage returns the factor that brings each column of z within the chart. It clears those that are not finite.
func (r *rule) shrinkage(w *workspace, z *mat.Dense) []float64 {
	factors := w.doubles.take(width(z))
	clear(factors)
	for k := range height(z) {
		for i, v := range z.RawRowView(k) {
			factors[i] += v * v
		}
	}
	for i, square := range factors {
		switch factors[i] = 1; {
		case !(square < math.Inf(1)):
			z.SetCol(i, make([]float64, height(z)))
		case square > r.Radius*r.Radius:
			factors[i] = r.Radius / math.Sqrt(square)
		}
	}
	return factors
}

// restore checks a loaded rule for states and controls of the given sizes, and derives what its file leaves out.
func (r *rule) restore(states, controls int) error {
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
	r.expandKernels()
	r.setQ(r.Q.Dense)
	return nil
}
