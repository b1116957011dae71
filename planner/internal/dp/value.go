package dp

import (
	"context"
	"math"
	"slices"

	"example.com/planner/internal/engine/vexpr"
)

// value is the cost, and then each constraint's risk, still to come from the states of one step.
type value struct {
	// weights has the coefficients of each, on the basis of the rule in row.
	row, weights        []float64
	leastCost, mostCost float64
}

// at returns a row for each of count values at some features; those of nil are 0. Away from
// the cloud, where the regression is a guess, they go over to the worst that it saw.
func (v *value) at(ctx context.Context, m *basisMap, features [][]float64, count int) ([][]float64, error) {
	lanes := len(features[0])
	values := make([]float64, (count+1)*lanes)
	rows := slices.Collect(slices.Chunk(values, lanes))
	if v == nil {
		return rows, nil
	}
	job := m.newJob(m.combinations, v.row, features)
	job.BindAll(m.weights, vexpr.View[float64]{Data: v.weights}, 1)
	job.ReceiveAll(append(slices.Clone(m.values), m.nearest), vexpr.View[float64]{Data: values}, lanes)
	if err := m.combinations.Run(ctx, job); err != nil {
		return nil, err
	}
	for i, exponent := range rows[count] {
		novelty := min(max(bandwidth*math.Sqrt(2*max(exponent, 0))-trusted, 0), 1)
		cost := max(rows[0][i], v.leastCost)
		rows[0][i] = cost + novelty*max(v.mostCost-cost, 0)
		for _, risks := range rows[1:count] {
			risk := min(max(risks[i], 0), 1)
			risks[i] = risk + novelty*(1-risk)
			if math.IsNaN(risks[i]) {
				risks[i] = 1
			}
		}
	}
	return rows, nil
}
