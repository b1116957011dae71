package dp

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/vexpr"
)

// basisMap evaluates a rule's basis functions, or some combinations of them.
type basisMap struct {
	functions, combinations *vexpr.Program[float64]
	row, features, weights  []node
	// basis is the first program's outputs. values and nearest are the second's.
	basis, values []vexpr.Output
	nearest       vexpr.Output
}

func (s *solver) newBasisMap() *basisMap {
	m := &basisMap{}
	emit := func() (*vexpr.Graph, []node, node) {
		g := vexpr.NewGraph()
		m.row, m.features = g.Inputs(s.law.Row, vexpr.Fixed), g.Inputs(s.features, vexpr.PerLane)
		m.weights = g.Inputs((1+len(s.Targets))*s.basis(), vexpr.Fixed)
		r, _ := ruleOf(m.row, s.sizes)
		basis, nearest := basisAt(g, r, locate(g, r, m.features))
		return g, basis, nearest
	}
	g, basis, _ := emit()
	for _, function := range basis {
		m.basis = append(m.basis, g.Final(function))
	}
	m.functions = vexpr.CompileWindow[float64](g, 1)
	g, basis, nearest := emit()
	for weights := range slices.Chunk(m.weights, len(basis)) {
		m.values = append(m.values, g.Final(dot(g, weights, basis)))
	}
	m.nearest = g.Final(nearest)
	m.combinations = vexpr.CompileWindow[float64](g, 1)
	return m
}

func (m *basisMap) newJob(program *vexpr.Program[float64], row []float64, features [][]float64) *vexpr.Job[float64] {
	job := program.NewJob(1, len(features[0]), 0)
	job.BindAll(m.row, vexpr.View[float64]{Data: row}, 1)
	for k, values := range features {
		job.Bind(m.features[k], vexpr.View[float64]{Data: values})
	}
	return job
}

// at returns a row for each basis function, at some features.
func (m *basisMap) at(ctx context.Context, row []float64, features [][]float64) (*mat.Dense, error) {
	job := m.newJob(m.functions, row, features)
	basis := mat.NewDense(len(m.basis), job.Lanes, nil)
	job.ReceiveAll(m.basis, vexpr.View[float64]{Data: basis.RawMatrix().Data}, job.Lanes)
	return basis, m.functions.Run(ctx, job)
}
