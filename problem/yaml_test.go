package problem_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/problem"
)

func fullText(t testing.TB) string {
	data, err := os.ReadFile("testdata/full.yaml")
	require.NoError(t, err)
	return string(data)
}

func TestReadsEveryKeyAndRoundTrips(t *testing.T) {
	p, err := problem.Load("testdata/full.yaml")
	require.NoError(t, err)
	assert.Equal(t, []float64{0, 0, 0.5, 0, 7}, p.Resolved([]float64{7, 7, 7, 7, 7}, 3).StartState())
	assert.Equal(t, problem.TimeStep{Size: 0.1}, p.Resample)
	assert.Equal(t, problem.Interval{0, math.Inf(1)}, p.Bound("uy"))
	assert.False(t, p.Constraints[0].ChecksSegments())
	assert.Equal(t, &problem.Window{5, 9}, p.Constraints[0].Avoid[1].Steps)

	text, err := p.YAML()
	require.NoError(t, err)
	again, err := problem.Parse([]byte(text))
	require.NoError(t, err)
	assert.Equal(t, p, again)
}

func TestSpellingsThatMeanTheSame(t *testing.T) {
	text := fullText(t)
	want, err := problem.Parse([]byte(text))
	require.NoError(t, err)
	for _, variant := range []string{
		"\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
		"---\n" + text + "---\n",
		strings.NewReplacer("15", "015", "0.05", `"5e-2"`, ".inf", "inf", "false", "no").Replace(text),
		strings.NewReplacer(
			"15", "15.0",
			"{axes: [px, py], v", "{axes: &plane [px, py], v",
			"{axes: [px, py], c", "{<<: {axes: *plane}, c",
		).Replace(text),
	} {
		got, err := problem.Parse([]byte(variant))
		require.NoError(t, err, variant)
		assert.Equal(t, want, got)
	}
}

func TestFaultsNameTheLineAndTheCure(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"horizon", "horizn", `line 4: unknown key "horizn"; did you mean "horizon"?`},
		{"radius", "raduis", `line 18: constraints[0].avoid[1].ball: unknown key "raduis"; did you mean "radius"?`},
		{"py: 0.5", "pyy: 0.5", `line 3: start.pyy: unknown state "pyy"; did you mean "py"?`},
		{"abs(uy)", "abs(uyy)", `line 10: cost.running: column 15: unknown name "uyy"`},
		{"abs(vy)", "abs(prev(uz))", `line 20: constraints[0].stay[0].expr: column`},
		{"[8, 7.3]]", "[2.7, 7.3], [8, 7.3]]", "line 17: constraints[0].avoid[0].polygon.vertices: the side from"},
		{"15", "1.5", "line 4: horizon: expected a whole number"},
		{"15", "1e9", "line 4: horizon: must be from 1 to 100000"},
		{"0.05", "5", "line 14: constraints[0].delta: is a probability"},
		{"0.05", "0,05", "line 14: constraints[0].delta: expected a number"},
		{"0.05", ".nan", "line 14: constraints[0].delta: expected a number"},
		{"    delta: 0.05\n", "", `line 13: constraints[0]: "delta" is missing`},
		{"[8, 12]", "[8, null]", "line 22: constraints[0].reach[0].box.px[1]: expected a number"},
		{"[8, 12]", "[12, 8]", "line 22: constraints[0].reach[0].box.px: [12, 8] is empty"},
		{"[5, 9]", "[16, 19]", "starts after the horizon"},
		{"[4, 9]", "[4]", "line 18: constraints[0].avoid[1].ball.center"},
		{"[ux, uy]", "[ux, px]", `line 2: controls[1]: "px" is already among the states`},
		{"[ux, uy]", "[u[0], u[1]]", `line 2 is not valid YAML (did not find expected ',' or ']'): "controls: [u[0], u[1]]"`},
		{"[ux, uy]\n", "[ux,\n \tuy]\nrates: [u[0]]\n", "line 4 is not valid YAML"},
		{"1e-1", "2 weeks", "resample: expected a positive time step"},
		{"expr: abs", "expr: ! abs", `line 20: constraints[0].stay[0].expr: YAML reads a leading "!" as a tag`},
		{"terminal: 0", "terminal: px > 0 ? 1 : 0", "line 11 is not valid YAML"},
		{"- expr: abs(vx) < 3 && abs(vy) < 3", "- {expr: max(vx, vy) < 3}", "line 20: constraints[0].stay[0]: a comma cuts"},
		{"horizon: 15", "horizon:\u00a015", `line 4 is not valid YAML (could not find expected ':'): "horizon:\u00a015"`},
		{"  terminal", "\tterminal", "line 11 is not valid YAML"},
		{"horizon: 15", "horizon: 15\nhorizon: 16", "line 5"},
		{"cost:", "---\ncost:", "a second YAML document"},
	} {
		_, err := problem.Parse([]byte(strings.Replace(fullText(t), c.from, c.to, 1)))
		assert.ErrorContains(t, err, c.want)
	}
	_, err := problem.Parse([]byte("# nothing\n"))
	assert.ErrorContains(t, err, "empty")
}

func TestGoFunctionsAreNeverDroppedFromYAML(t *testing.T) {
	p := &problem.Problem{Cost: problem.Cost{TerminalFunc: func(x []float64) float64 { return x[0] }}}
	_, err := p.YAML()
	assert.ErrorIs(t, err, problem.ErrHasFuncs)
}

func FuzzParsedProblemsRoundTrip(f *testing.F) {
	f.Add(fullText(f))
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := problem.Parse([]byte(text)); err == nil {
			written, err := p.YAML()
			require.NoError(t, err)
			_, err = problem.Parse([]byte(written))
			require.NoError(t, err)
		}
	})
}

func ExampleParse() {
	_, err := problem.Parse([]byte(`
states: [position, speed]
controls: [force]
start: {postion: 0}
`))
	fmt.Println(err)
	// Output: line 4: start.postion: unknown state "postion"; did you mean "position"?
}
