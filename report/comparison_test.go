package report

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/compare"
	"example.com/planner/system"
)

func TestAComparisonShowsEveryConstrainedStateAndEveryName(t *testing.T) {
	p := parse(t, `
states: [free, x, v, swing]
controls: [u]
horizon: 2
constraints:
  - {delta: 0.05, stay: [box: {swing: [-1, 1]}], reach: [ball: {axes: [x, v], center: [1, 1], radius: 1}]}`)
	r := &compare.Result{Problem: p, Budget: 1, FullBudget: 2}
	for i := range 30 { // all at one point
		r.Methods = append(r.Methods, compare.Row{
			Name: fmt.Sprint("m", i), Model: compare.True, Loop: compare.Open, Status: compare.Measured,
			Evaluation: &system.Evaluation{Cost: 1}, Paths: fan(p)[0].Runs, Starved: i == 0,
		})
	}
	page, err := Comparison(t.Context(), r)
	require.NoError(t, err)
	require.Len(t, page.Figures, 3)
	assert.Len(t, page.Figures[0].Panels[0].Y.Names, 30)
	assert.Contains(t, page.Figures[0].Panels[0].Y.Names, "m0 (true), starved")
	assert.Equal(t, "v against x in open loop", page.Figures[1].Title)
	assert.Equal(t, "swing over time in open loop", page.Figures[2].Title)
	assert.Equal(t, []string{r.Starvation()}, page.Notes)
}
