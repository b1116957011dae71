package vexpr

import (
	"context"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// evaluate returns an expression's value at each point (x[i], y[i]).
func evaluate(ctx context.Context, src string, x, y []float64) ([]float64, error) {
	g := NewGraph()
	in := g.Inputs(2, PerLane)
	n, err := g.Parse(src, map[string]Node{
		"x": in[0], "y": in[1], "observation.state[3]": in[0],
		"vitesse_é": in[1], "any name (m/s) // at all": in[1], "len": in[0],
	})
	if err != nil {
		return nil, err
	}
	out, values := g.Final(n), make([]float64, len(x))
	program := Compile[float64](g)
	job := program.NewJob(1, len(x), 0)
	job.Bind(in[0], View[float64]{Data: x})
	job.Bind(in[1], View[float64]{Data: y})
	job.Receive(out, View[float64]{Data: values})
	return values, program.Offload(ctx, job)
}

func TestGrammar(t *testing.T) {
	for src, want := range map[string]float64{ // at x = 3, y = 2
		"-x^2": -9, "2^x^2": 512, "y^-1": 0.5, "-y**2*x": -12,
		"1/2": 0.5, "x - y - 1": 0, "12 / x / y": 2, "1e-1 + .5 + +x": 3.6,
		"x > y && y > 1 || 0": 1, "!(x < y)": 1, "1 < y < x": 1, "y < x < 3": 0,
		"x == 3 ? 10 : 20": 10, "0 ? 1 : y != 2 ? 2 : 3": 3,
		"x > 1 || y > 5 && x > 5": 1, "min(x, y, 5) + max(x, 1)": 5, "clip(x, -1, y)": 2, "cos(pi)": -1, "true": 1,
		"round(2.5) + floor(-x/2) + sign(-y)": -1, "wrap(x + 4*pi)": 3, "hypot(x, 2*y)": 5, "x\n + y": 5,
		"observation.state[3] * vitesse_é": 6, "`any name (m/s) // at all` + len": 5,
	} {
		got, err := evaluate(t.Context(), src, []float64{3}, []float64{2})
		require.NoError(t, err, src)
		assert.InDelta(t, want, got[0], 1e-14, src)
	}
}

func TestFunctionsMatchMath(t *testing.T) { checkFunctions(t.Context(), t) }

func checkFunctions(ctx context.Context, t *testing.T) {
	values := []float64{0, 1, -1, 0.3, -0.41, 0.42, -0.9999, 2, -2, 3, -3, 2.5, 17.25, -1e-9, 1e9, math.Inf(1), math.NaN()}
	var x, y []float64
	for _, a := range values {
		for _, b := range values {
			x, y = append(x, a), append(y, b)
		}
	}
	one := func(f func(float64) float64) func(x, _ float64) float64 {
		return func(x, _ float64) float64 { return f(x) }
	}
	power := func(p float64) func(x, _ float64) float64 {
		return func(x, _ float64) float64 { return math.Pow(x, p) }
	}
	for src, f := range map[string]func(x, y float64) float64{
		"atan2(x, y)": math.Atan2, "atan2(-x, -y)": func(x, y float64) float64 { return math.Atan2(-x, -y) },
		"x^y": math.Pow, "x^7": power(7), "x^-2": power(-2), "x^1.5": power(1.5), "x^0": power(0), "x^0.3": power(0.3),
		"exp(x)": one(math.Exp), "log(x)": one(math.Log), "tanh(x)": one(math.Tanh),
		"sqrt(x)": one(math.Sqrt), "sin(x)": one(math.Sin),
		"asin(x)": one(math.Asin), "acos(x)": one(math.Acos), "atan(x)": one(math.Atan), "tan(x)": one(math.Tan),
		"min(x, y)": func(x, y float64) float64 { return min(x, y) },
		"max(0, x)": func(x, _ float64) float64 { return max(0, x) },
	} {
		got, err := evaluate(ctx, src, x, y)
		require.NoError(t, err)
		for i := range got {
			want := f(x[i], y[i])
			same := got[i] == want || math.IsNaN(got[i]) && math.IsNaN(want) || math.Abs(got[i]/want-1) < 1e-13
			assert.True(t, same, "%s at (%v, %v) is %v, want %v", src, x[i], y[i], got[i], want)
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	for src, want := range map[string]string{
		"vitesse_é + vitese_é": `column 13: unknown name "vitese_é"; did you mean "vitesse_é"?`,
		"1 + observation.state[4]": `column 5: unknown name "observation.state[4]"; ` +
			`did you mean "observation.state[3]"?`,
		"sqr(x)":                        `column 1: unknown function "sqr"; did you mean "sqrt"?`,
		"atan2(x)":                      "atan2 takes 2 argument(s), not 1",
		"max(x)":                        "max takes two or more arguments",
		"x +":                           "ends too soon",
		"x % 2":                         "column 3: % is not an operator",
		"x // 2":                        "column 3: // is not an operator",
		"x[y]":                          "an index must be a whole number",
		"x y":                           "column 3: unexpected token",
		" ":                             "empty",
		strings.Repeat("(", 300) + "x":  "nested more than 200 deep",
		strings.Repeat("x+", 1e4) + "x": "the limit is 20000",
	} {
		_, err := evaluate(t.Context(), src, nil, nil)
		assert.ErrorContains(t, err, want)
	}
}

func TestNamesAndQuote(t *testing.T) {
	names := []string{"2 fast", "a.b[0]", "a`b", "in", "sin", "true", "x-y"}
	src := "abs(0)"
	for _, name := range names {
		src += " + " + Quote(name)
	}
	got, err := Names(src)
	require.NoError(t, err)
	assert.Equal(t, names, got)
	assert.Equal(t, "a.b[0]", Quote("a.b[0]"))
}

func TestDefinedFunctionsDrawAfresh(t *testing.T) {
	g := NewGraph()
	var draws []Node
	g.Define("normal", 0, func(...Node) Node {
		draws = append(draws, g.Normal(PerLane))
		return draws[len(draws)-1]
	})
	_, err := g.Parse("-1 < normal() < normal()", nil)
	require.NoError(t, err)
	require.Len(t, draws, 2)
	assert.NotEqual(t, draws[0], draws[1])
}

func FuzzParse(f *testing.F) {
	for _, src := range []string{
		"x > 0 ? -x^2 : atan2(y, 1e3)", "observation.state[3] < `y` <= 2 && !x",
		"let a = 1; a", "x ?: y", "x | abs()", "map([1], #)",
	} {
		f.Add(src)
	}
	f.Fuzz(func(t *testing.T, src string) {
		if _, err := evaluate(t.Context(), src, []float64{1}, []float64{2}); err != nil {
			require.IsType(t, &SyntaxError{}, err)
		} else {
			_, err = Names(src)
			require.NoError(t, err)
		}
	})
}
