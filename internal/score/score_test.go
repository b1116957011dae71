package score

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

type point = [3]float64

func task(t testing.TB, constraint string) *problem.Problem {
	const variables = "states: [x, y, a]\ncontrols: [u]\nangles: [a]\n"
	p, err := problem.Parse([]byte(variables + "constraints: [{delta: 0.1, " + constraint + "}]"))
	require.NoError(t, err)
	return p
}

func setOf(paths ...[]point) *trajectory.Set {
	set := trajectory.NewSet([]string{"x", "y", "a"}, []string{"u"}, len(paths), len(paths[0])-1)
	for run, path := range paths {
		for t, x := range path {
			for k, v := range x {
				set.State(t, k)[run] = v
			}
		}
	}
	return set
}

func fails(t testing.TB, p *problem.Problem, paths ...[]point) []float64 {
	scores, err := Runs(t.Context(), p, setOf(paths...))
	require.NoError(t, err)
	return scores.Fails[0]
}

func TestSinglePaths(t *testing.T) {
	const triangle = "polygon: {axes: [x, y], vertices: [[2.7, 2], [8, 2], [8, 7.3]]}"
	across, nan := []point{{0}, {2}}, math.NaN()
	walk := []point{{0}, {1}, {2}, {3}, {4}}
	for _, c := range []struct {
		constraint string
		path       []point
		want       float64
	}{
		{"avoid: [box: {x: [1, 1]}]", across, 1},
		{"avoid: [box: {x: [1, 1]}], between_steps: false", across, 0},
		{"avoid: [box: {x: [1, 1.001], y: [0, 1], a: [-1, 0]}]", across, 1},
		{"avoid: [box: {x: [0, 1], y: [2, 3], a: [0, 1]}]", []point{{0.5, 0}, {3, 2.5}}, 0},
		{"avoid: [expr: x > 1 && x < 1.000001]", across, 1},
		{"avoid: [expr: abs(x - 1.1) < 1e-6]", across, 1},
		{"avoid: [expr: (x - 1.1)^2 < 1e-8]", across, 1},
		{"avoid: [expr: exp(-((x - 1.1) / 0.001)^2) > 0.5]", across, 1},
		{"avoid: [expr: abs(sin(x) - 0.5) < 1e-6]", across, 1},
		{"avoid: [expr: x == 0.3]", across, 1},
		{`avoid: [expr: "` + strings.Repeat("(", 30) + "x > 1" + strings.Repeat(" ? x < 1.5 : x > 9)", 30) + `"]`, across, 1},
		{"avoid: [expr: x < 0]", across, 0},
		{"avoid: [expr: x > 1.1 && x < 1]", across, 0},
		{"avoid: [" + triangle + "]", []point{{0, 0}, {2.7, 2}}, 1},
		{"avoid: [" + triangle + "]", []point{{0, 2}, {0, 2}}, 0},
		{"reach: [" + triangle + "]", []point{{0, 0}, {4.1, 3.4}}, 0},
		{"reach: [" + triangle + "]", []point{{0, 0}, {4.1, 3.4 + 1e-9}}, 1},
		{"reach: [ball: {axes: [x, y], center: [0.1, 0.2], radius: 0.5}]", []point{{}, {0.4, 0.6}}, 0},
		{"reach: [ball: {axes: [x], center: [5000000.1], radius: 0.001}]", []point{{}, {5000000.10101}}, 1},
		{"reach: [ball: {axes: [x], center: [5000000.1], radius: 0.001}]", []point{{}, {5000000.101}}, 0},
		{"reach: [box: {a: [3, 3.3]}]", []point{{}, {2: -3.1}}, 0},
		{"avoid: [box: {a: [-1, 1]}]", []point{{2: 3}, {2: -3}}, 0},
		{"avoid: [expr: abs(a) < 1]", []point{{2: 3}, {2: -3}}, 0},
		{"avoid: [expr: abs(a - 3.1) < 0.01]", []point{{2: 3}, {2: -3}}, 1},
		{"reach: [expr: abs(a) < 1]", []point{{2: 3}, {2: 6}}, 0},
		{"avoid: [{box: {x: [1.4, 1.6]}, steps: [2, 4]}]", walk, 0},
		{"avoid: [{box: {x: [1.4, 1.6]}, steps: [1, 2]}]", walk, 1},
		{"avoid: [{box: {x: [2, 2]}, steps: [2, 2]}]", walk, 1},
		{"avoid: [{box: {x: [2.1, 9]}, steps: [0, 2]}]", walk, 0},
		{"stay: [{expr: x >= 2, steps: [2, 9]}]", walk, 0},
		{"stay: [expr: x > 0 && x == t]", walk, 0},
		{"stay: [expr: x < 4]", walk, 1},
		{"reach: [{box: {x: [2, 2]}, steps: [1, 3]}, expr: x == t]", walk, 0},
		{"reach: [{box: {x: [2, 2]}, steps: [3, 4]}]", walk, 1},
		{"avoid: [box: {x: [5, 6]}]", []point{{}, {nan}, {}}, 1},
		{`stay: [expr: "!(x > 5)"]`, []point{{}, {nan}, {}}, 1},
		{`reach: [expr: "!(x > 5)"]`, []point{{}, {nan}}, 1},
	} {
		assert.Equal(t, c.want, fails(t, task(t, c.constraint), c.path)[0], "%s on %v", c.constraint, c.path)
	}
}

// evenOdd is the textbook test of a point in a polygon.
func evenOdd(vertices [][2]float64, x, y float64) (inside bool) {
	for i, a := range vertices {
		b := vertices[(i+1)%len(vertices)]
		if (a[1] > y) != (b[1] > y) && x < a[0]+(y-a[1])/(b[1]-a[1])*(b[0]-a[0]) {
			inside = !inside
		}
	}
	return inside
}

func star(sides int, inner float64) (vertices [][2]float64, yaml string) {
	for i := range sides {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(sides))
		r := []float64{1.5, inner}[i%2]
		vertices = append(vertices, [2]float64{r * cos, r * sin})
		yaml += fmt.Sprintf("[%v, %v], ", r*cos, r*sin)
	}
	return vertices, "polygon: {axes: [x, y], vertices: [" + yaml + "]}"
}

func TestSegmentsAgreeWithDenseSampling(t *testing.T) {
	regions := map[string]func(x, y, a float64) bool{
		"ball: {axes: [x, y], center: [0.5, 0], radius: 1}": func(x, y, _ float64) bool {
			return math.Hypot(x-0.5, y) <= 1
		},
		"ball: {axes: [x, a], center: [0, 3], radius: 2.5}": func(x, _, a float64) bool {
			return math.Hypot(x, math.Remainder(a-3, 2*math.Pi)) <= 2.5
		},
		"box: {x: [0, 1], y: [-.inf, 0.5], a: [2, 4]}": func(x, y, a float64) bool {
			return x >= 0 && x <= 1 && y <= 0.5 && math.Cos(a-3) >= math.Cos(1)
		},
		"expr: abs(x) + abs(y) < 1": func(x, y, _ float64) bool {
			return math.Abs(x)+math.Abs(y) < 1
		},
		`expr: "abs(hypot(x, y) - 1) < 0.1 && !(x > 0)"`: func(x, y, _ float64) bool {
			return math.Abs(math.Hypot(x, y)-1) < 0.1 && x <= 0
		},
		`expr: "x * y > 1 || max(x, y) < -1"`: func(x, y, _ float64) bool {
			return x*y > 1 || max(x, y) < -1
		},
		`expr: "(x > 0 ? y : -y) > 1 && min(x, 2) > y"`: func(x, y, _ float64) bool {
			return math.Copysign(1, x)*y > 1 && min(x, 2) > y
		},
		"expr: y < sin(x) - 1 && x^3 < 1": func(x, y, _ float64) bool {
			return y < math.Sin(x)-1 && x < 1
		},
	}
	for _, size := range [][2]float64{{3, 1.5}, {40, 1.5}, {200, 1.5}, {6, 0.5}, {30, 0.6}, {600, 1.49}} {
		vertices, yaml := star(int(size[0]), size[1])
		regions[yaml] = func(x, y, _ float64) bool { return evenOdd(vertices, x, y) }
	}
	r := rand.New(rand.NewPCG(1, 2))
	paths := make([][]point, 1000)
	for i := range paths {
		draw := func() point { return point{6*r.Float64() - 3, 6*r.Float64() - 3, 6*r.Float64() - 3} }
		paths[i] = []point{draw(), draw()}
	}
	for region, inside := range regions {
		ends := fails(t, task(t, "between_steps: false, avoid: ["+region+"]"), paths...)
		segments := fails(t, task(t, "avoid: ["+region+"]"), paths...)
		for i, path := range paths {
			p, q := path[0], path[1]
			require.Equal(t, number(inside(q[0], q[1], q[2])), ends[i], "%s at %v", region, q)
			hit, samples := false, 0
			for ; samples < 1e6 && (samples == 0 || !hit && segments[i] == 1); samples = max(1000, 32*samples) {
				for k, n := 0, max(1000, 32*samples); k <= n && !hit; k++ {
					s := float64(k) / float64(n)
					hit = inside(p[0]+s*(q[0]-p[0]), p[1]+s*(q[1]-p[1]), p[2]+s*math.Remainder(q[2]-p[2], 2*math.Pi))
				}
			}
			require.Equal(t, number(hit), segments[i], "%s on %v", region, path)
		}
	}
}

func TestCostsFunctionsAndShortRuns(t *testing.T) {
	p := task(t, "avoid: [expr: x > 9]")
	p.Cost = problem.Cost{
		Running: "x + t", Terminal: "100 * x",
		RunningFunc:  func(x, u []float64, t int) float64 { return 10 * (x[0] + u[0]) * float64(t) },
		TerminalFunc: func(x []float64) float64 { return 1000 * x[0] },
	}
	p.Constraints[0].Avoid[0] = problem.Region{Func: func(x []float64, _ int) bool { return math.Abs(x[0]-3.5) < 0.2 }}
	set := setOf([]point{{1}, {2}, {3}}, []point{{1}, {2}, {5}}, []point{{1}, {2}, {3}})
	set.End(2, 1)
	scores, err := Runs(t.Context(), p, set)
	require.NoError(t, err)
	assert.Equal(t, []float64{3324, 5524}, scores.Cost[:2])
	assert.Equal(t, []float64{0, 1, 1}, scores.Fails[0])
	assert.True(t, DependsOnState(p))
	p.Cost = problem.Cost{Running: "u^2 + t"}
	assert.False(t, DependsOnState(p))
}

func TestOriginKeepsFloat32PreciseOnAMapGrid(t *testing.T) {
	p := task(t, "reach: [polygon: {axes: [x, y], vertices: [[5000000.01, 0], [5000000.02, 1], [5000000.03, 0]]}]")
	g := vexpr.NewGraph()
	s := New(g, p)
	s.Origin = []float64{5e6, 0, 0}
	x := g.Input(vexpr.PerLane)
	out := g.Final(s.FinalFails(0, []node{x, g.Const(0.5), g.Const(0)}, g.Const(1)))
	program, got := vexpr.Compile[float32](g), make([]float32, 2)
	job := program.NewJob(1, 2, 0)
	job.Bind(x, vexpr.View[float32]{Data: []float32{0.0149, 0.0151}})
	job.Receive(out, vexpr.View[float32]{Data: got})
	require.NoError(t, program.Run(t.Context(), job))
	assert.Equal(t, []float32{1, 0}, got)
}
