package vexpr

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// gradientOf runs a scan whose step is given, and returns each lane's loss and its derivatives by a and b.
func gradientOf(
	t *testing.T, step func(g *Graph, x, last, a, b, w Node) Node, a, b float64,
) (loss, derivatives []float64) {
	const lanes, steps = 70, 19
	g := NewGraph()
	by, w := g.Inputs(2, Fixed), g.Input(PerStep|PerLane)
	x, last := g.Carry(g.Scale(0.0113, g.Lane())), g.Carry(g.Const(0))
	g.Next(x, step(g, x, last, by[0], by[1], w))
	g.Next(last, x)
	total := g.FMA(x, x, last)
	out := g.Final(total)
	d := Differentiate(g, total, by, steps)

	noise := make([]float64, lanes*steps)
	for i := range noise {
		noise[i] = math.Sin(float64(i))
	}
	loss, derivatives = make([]float64, lanes), make([]float64, 2*lanes)
	job := d.NewJob(1, lanes, steps)
	job.BindAll(by, View[float64]{Data: []float64{a, b}}, 1)
	job.Bind(w, View[float64]{Data: noise, StepStride: lanes})
	job.Receive(out, View[float64]{Data: loss})
	require.NoError(t, d.Run(t.Context(), job, derivatives))
	return loss, derivatives
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	cube := func(b *Block) error {
		for i, v := range b.In[0] {
			b.Out[0][i] = v * v * v
		}
		return nil
	}
	for _, src := range []string{
		"a*x + b*w - 0.1*last*t/19", "sin(a*x) + cos(b + w)/(2 + x^2)", "tanh(a*x + w) - exp(-b*last^2)",
		"max(a*x, w) + min(b*last, 0.3)", "w > 0 ? sqrt(a + x^2) : log(b + abs(x))", "atan2(a*w, b + x^2)", "cube",
	} {
		step := func(g *Graph, x, last, a, b, w Node) Node {
			if src == "cube" {
				return g.FMA(b, w, g.When(g.Less(w, g.Const(0.5)), func() Node { return g.Call(cube, 1, g.Tanh(g.Mul(a, x)))[0] }))
			}
			next, err := g.Parse(src, map[string]Node{"x": x, "last": last, "a": a, "b": b, "w": w, "t": g.Step()})
			require.NoError(t, err)
			return next
		}
		const a, b, h = 0.7, 0.4, 1e-7
		loss, derivatives := gradientOf(t, step, a, b)
		byA, _ := gradientOf(t, step, a+h, b)
		byB, _ := gradientOf(t, step, a, b+h)
		for lane := range loss {
			assert.InDelta(t, (byA[lane]-loss[lane])/h, derivatives[lane], 1e-3, src)
			assert.InDelta(t, (byB[lane]-loss[lane])/h, derivatives[len(loss)+lane], 1e-3, src)
		}
	}
}

func TestAGivenSlopeReplacesTheTrueOne(t *testing.T) {
	step := func(g *Graph, _, _, a, _, _ Node) Node { return g.WithSlope(g.Round(a), a, g.Const(0.5)) }
	loss, derivatives := gradientOf(t, step, 2.8, 0)
	assert.Equal(t, 3.0*3+3, loss[0])
	assert.Equal(t, 0.5*(2*3+1), derivatives[0])
}
