package planner

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/planner/internal/model"
)

// table is a field of some scenarios: width rows for each step. means holds the average scenario.
type table struct {
	rows  [][]float64
	means []float64
	width int
}

func newTable(s *model.Scenarios, field []float64, width int) table {
	t := table{rows: s.Rows(field), width: width}
	for _, row := range t.rows {
		t.means = append(t.means, stat.Mean(row, nil))
	}
	return t
}

func (t table) steps() int { return len(t.rows) / t.width }

func (t table) value(row, scenario int) float64 {
	if scenario < len(t.rows[row]) {
		return t.rows[row][scenario]
	}
	return t.means[row]
}

// at returns a scenario's values at a step, or at the last one that there is.
func (t table) at(g *vexpr.Graph, scenario, step vexpr.Node) []vexpr.Node {
	_, average := g.Constant(scenario)
	if t.width == 0 || average && slices.Equal(t.means[t.width:], t.means[:len(t.means)-t.width]) {
		steady := make([]vexpr.Node, t.width)
		for k := range steady {
			steady[k] = g.Const(t.means[k])
		}
		return steady
	}
	shared := g.Axes(scenario)&vexpr.PerLane == 0
	return g.Call(func(b *vexpr.Block) error {
		first := min(int(b.In[1][0]), t.steps()-1) * t.width
		for k, out := range b.Out {
			if shared {
				simd.Fill(out, t.value(first+k, int(b.In[0][0])))
				continue
			}
			for lane, number := range b.In[0] {
				out[lane] = t.value(first+k, int(number))
			}
		}
		return nil
	}, t.width, scenario, step)
}
