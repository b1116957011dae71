package dp

import (
	"slices"

	"example.com/planner/internal/engine/vexpr"
)

// A value is believed up to trusted gaps from a centre. A gap farther, it is the worst that was seen.
const trusted = 0.9

// value is the cost, and then each constraint's risk, still to come from the states of one step.
// Its fields are numbers or nodes.
type value[T any] struct {
	// weights has the coefficients of each, on the basis of the rule in row. costs are the least and greatest seen.
	row, weights, costs []T
}

// noValue returns the value that is 0 everywhere.
func (s *solver) noValue() value[float64] {
	return value[float64]{make([]float64, s.law.Row), make([]float64, (1+len(s.Targets))*s.basis()), []float64{0, 0}}
}

func (s *solver) valueInputs(g *vexpr.Graph) value[node] {
	like := s.noValue()
	inputs := func(values []float64) []node { return g.Inputs(len(values), vexpr.Fixed) }
	return value[node]{inputs(like.row), inputs(like.weights), inputs(like.costs)}
}

func bindValue(job *vexpr.Job[float64], inputs value[node], v value[float64]) {
	job.BindAll(inputs.row, vexpr.View[float64]{Data: v.row}, 1)
	job.BindAll(inputs.weights, vexpr.View[float64]{Data: v.weights}, 1)
	job.BindAll(inputs.costs, vexpr.View[float64]{Data: v.costs}, 1)
}

// valueAt returns the cost and the risks at some features, and whether they are numbers. Away from
// the cloud, where the regression is a guess, they go over to the worst that it saw.
func (s *solver) valueAt(g *vexpr.Graph, v value[node], features []node) (cost node, risks []node, defined node) {
	zero, one := g.Const(0), g.Const(1)
	r, _ := ruleOf(v.row, s.sizes)
	basis, nearest := basisAt(g, r, locate(g, r, features))
	gaps := g.Scale(bandwidth, g.Sqrt(g.Scale(2, g.Max(nearest, zero))))
	novelty := g.Clip(g.Sub(gaps, g.Const(trusted)), zero, one)
	toward := func(worst, fitted node) node { return g.FMA(novelty, g.Max(g.Sub(worst, fitted), zero), fitted) }
	for weights := range slices.Chunk(v.weights[len(basis):], len(basis)) {
		risks = append(risks, toward(one, g.Clip(dot(g, weights, basis), zero, one)))
	}
	fitted := dot(g, v.weights, basis)
	return toward(v.costs[1], g.Max(fitted, v.costs[0])), risks, isNumber(g, fitted)
}

// maxCost is the size beyond which a cost counts as no number.
const maxCost = 1e100

func isNumber(g *vexpr.Graph, cost node) node { return g.Less(g.Abs(cost), g.Const(maxCost)) }
