package dp

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/vexpr"
)

// basisMap evaluates a rule's basis functions.
type basisMap struct {
	*vexpr.Program[float64]
	row, features []node
	basis         []vexpr.Output
}

func (s *solver) newBasisMap() *basisMap {
	g := vexpr.NewGraph()
	m := &basisMap{row: g.Inputs(s.law.Row, vexpr.Fixed), features: g.Inputs(s.features, vexpr.PerLane)}
	r, _ := ruleOf(m.row, s.sizes)
	basis, _ := basisAt(g, r, locate(g, r, m.features))
	for _, function := range basis {
		m.basis = append(m.basis, g.Final(function))
	}
	m.Program = vexpr.CompileWindow[float64](g, 1)
	return m
}

// at returns a row for each basis function, at some features.
func (m *basisMap) at(ctx context.Context, row []float64, features [][]float64) (*mat.Dense, error) {
	job := m.NewJob(1, len(features[0]), 0)
	job.BindAll(m.row, vexpr.View[float64]{Data: row}, 1)
	for k, values := range features {
		job.Bind(m.features[k], vexpr.View[float64]{Data: values})
	}
	basis := mat.NewDense(len(m.basis), job.Lanes, nil)
	job.ReceiveAll(m.basis, vexpr.View[float64]{Data: basis.RawMatrix().Data}, job.Lanes)
	return basis, m.Run(ctx, job)
}
