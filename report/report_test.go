package report

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/planner/lp"
	"example.com/planner/problem"
	"example.com/planner/report/figure"
	"example.com/planner/trajectory"
)

func parse(t *testing.T, text string) *problem.Problem {
	p, err := problem.Parse([]byte(text))
	require.NoError(t, err)
	return p
}

// fan returns 101 runs in which every state of run i is i/100 at steps 1 and 2, and 0 at the start.
func fan(p *problem.Problem) []Group {
	runs := trajectory.NewSet(p.States, p.Controls, 101, 2)
	for k := range p.States {
		for i := range runs.Len() {
			runs.State(1, k)[i], runs.State(2, k)[i] = float64(i)/100, float64(i)/100
		}
	}
	return []Group{{"fan", figure.Hue(0), runs}}
}

func marks[M figure.Mark](panel figure.Panel) (found []M) {
	for _, mark := range panel.Marks {
		if m, ok := mark.(M); ok {
			found = append(found, m)
		}
	}
	return found
}

func TestTheEdgeIsTheLinearProgramsCost(t *testing.T) {
	hundredths := rapid.Map(rapid.IntRange(0, 100), func(n int) float64 { return float64(n) / 100 })
	point := rapid.Custom(func(t *rapid.T) figure.XY {
		return figure.XY{X: hundredths.Draw(t, "risk"), Y: hundredths.Draw(t, "cost")}
	})
	rapid.Check(t, func(t *rapid.T) {
		points, program := rapid.SliceOfN(point, 1, 20).Draw(t, "points"), lp.Problem{Rows: make([][]float64, 1)}
		for _, p := range points {
			program.Cost, program.Rows[0] = append(program.Cost, p.Y), append(program.Rows[0], p.X)
		}
		for _, p := range subdivided(lowerEdge(points)) {
			program.Limits = []float64{p.X + 1e-9}
			solution, err := lp.Solve(t.Context(), program)
			require.NoError(t, err)
			require.InDelta(t, solution.Cost, p.Y, 1e-6)
		}
	})
}

func TestAnExpressionIsShadedWhereItHolds(t *testing.T) {
	p := parse(t, `{states: [x, y, z], controls: [u], horizon: 2,
constraints: [{delta: 0.1, avoid: [{expr: "x^2 + z^2 < 0.25"}]}]}`)
	require.Equal(t, []Plane{{"x", "z"}}, Planes(p))
	panel, err := Ground(t.Context(), p, Plane{"x", "z"}, figure.SpanOf(-1, 1), figure.SpanOf(-1, 1))
	require.NoError(t, err)
	area := 0.0
	for _, ring := range marks[figure.Area](panel)[0].Rings {
		area += (ring[2].X - ring[0].X) * (ring[2].Y - ring[0].Y)
	}
	assert.InEpsilon(t, math.Pi/4, area, 0.01)
}

func TestARegionOnAnAngleIsDrawnWhereTheRunsAre(t *testing.T) {
	p := parse(t, `{states: [a, r], controls: [u], angles: [a], horizon: 2,
constraints: [{delta: 0.1, reach: [{box: {a: [-0.5, 0.5], r: [0, 1]}}]}]}`)
	panel, err := Ground(t.Context(), p, Plane{"a", "r"}, figure.SpanOf(5, 7), figure.SpanOf(0, 1))
	require.NoError(t, err)
	assert.InDelta(t, 2*math.Pi-0.5, marks[figure.Area](panel)[0].Rings[0][0].X, 1e-12)
}

func TestFailedRunsAreRed(t *testing.T) {
	p := parse(t, `{states: [x, y], controls: [u], horizon: 2,
constraints: [{delta: 0.1, reach: [{box: {x: [0.095, 2], y: [0, 2]}}]}]}`)
	f, err := Map(t.Context(), p, Planes(p), fan(p))
	require.NoError(t, err)
	var ends []float64
	for _, line := range marks[figure.Line](f.Panels[0]) {
		if line.Label == "a run that fails" {
			ends = append(ends, line.Points[2].X)
		}
	}
	assert.Equal(t, []float64{0, 0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.07, 0.08, 0.09}, ends)
}

func TestTimelinesShowEveryStateWithItsLimitsAndQuantiles(t *testing.T) {
	p := parse(t, `{states: [s], controls: [u], horizon: 2, constraints: [{delta: 0.1, stay: [{expr: "s < 1.25"}]}]}`)
	for k := range 25 {
		p.States = append([]string{fmt.Sprint("other", k)}, p.States...)
	}
	groups := fan(p)
	groups[0].Runs.State(1, 25)[100] = math.NaN()
	figures, err := Timelines(t.Context(), p, groups)
	require.NoError(t, err)
	require.Len(t, figures[0].Panels, 26)
	panel := figures[0].Panels[0]
	assert.Equal(t, "s", panel.Title)
	assert.Equal(t, figure.XY{X: 2, Y: 0.5}, marks[figure.Line](panel)[0].Points[2])
	areas := marks[figure.Area](panel)
	assert.InDelta(t, 1.25, areas[0].Rings[0][0].Y, 0.005)
	assert.Greater(t, panel.Y.Span.Max, 1.25)
	assert.Equal(t, []figure.XY{{X: 2, Y: 0.05}, {X: 2, Y: 0.95}}, areas[1].Rings[0][2:4])
}
