package law_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/law"
	"example.com/planner/policy"
)

type node = vexpr.Node

const steps, controls = 5, 3

var shape = law.Shape{States: 2, Exogenous: 2, Preview: 1, Row: 3}

// formulas are finite on finite arguments. Their comparisons are offset, since rounding may break a tie.
var formulas = []func(g *vexpr.Graph, a, b, c node) node{
	func(g *vexpr.Graph, a, b, c node) node { return g.Sum(g.Scale(0.3, a), b, g.Mul(b, c), g.Mul(c, c)) },
	func(g *vexpr.Graph, a, b, c node) node { return g.Sub(g.Sub(a, g.Scale(0.7, b)), g.Mul(a, c)) },
	func(g *vexpr.Graph, a, b, c node) node { return g.Add(g.Sub(a, b), g.Sub(c, g.Neg(a))) },
	func(g *vexpr.Graph, a, b, _ node) node { return g.Div(a, g.Exp(g.Tanh(b))) },
	func(g *vexpr.Graph, a, b, _ node) node { return g.Log(g.Hypot(g.Add(g.Abs(a), g.Const(1)), b)) },
	func(g *vexpr.Graph, a, b, _ node) node { return g.Sub(g.Sin(a), g.Cos(b)) },
	func(g *vexpr.Graph, a, b, c node) node { return g.Max(g.Min(a, b), g.Clip(c, g.Const(-1), g.Const(1))) },
	func(g *vexpr.Graph, a, b, _ node) node { return g.Sub(g.Floor(offset(g, a)), g.Round(offset(g, b))) },
	func(g *vexpr.Graph, a, b, _ node) node { return g.Atan2(offset(g, a), b) },
	func(g *vexpr.Graph, a, b, c node) node { return g.Select(g.LessEq(offset(g, a), b), b, c) },
	func(g *vexpr.Graph, a, b, c node) node {
		p, q := g.Less(offset(g, a), b), g.Less(offset(g, b), c)
		return g.When(g.Or(g.Xor(p, q), g.And(p, g.Not(g.Step()))), func() node { return g.Sin(c) })
	},
}

func offset(g *vexpr.Graph, a node) node { return g.Add(a, g.Const(0.0123456789)) }

func randomBody(seed uint64) law.Body {
	return func(g *vexpr.Graph, in law.Inputs) (u []node, outside node) {
		r := rand.New(rand.NewPCG(seed, 1))
		pool := slices.Concat(in.States, in.Row, slices.Concat(in.Exogenous...))
		pool = append(pool, g.Step(), g.Const(0), g.Const(2))
		pick := func() node { return pool[r.IntN(len(pool))] }
		carries := []node{g.Carry(pick()), g.Carry(g.Sin(pick())), g.Carry(g.Const(0))}
		pool = append(pool, carries...)
		for range 20 {
			pool = append(pool, formulas[r.IntN(len(formulas))](g, pick(), pick(), pick()))
		}
		g.Next(carries[0], g.Tanh(pick()))
		g.Next(carries[1], carries[0])
		g.Next(carries[2], carries[1])
		return pool[len(pool)-controls:], g.Less(offset(g, pick()), pick())
	}
}

// onEngine returns the controls and then outside, by step. seen is laid out [step][states, exogenous].
func onEngine(t *testing.T, body law.Body, seen, table []float64) []float64 {
	g := vexpr.NewGraph()
	signals := g.Inputs(len(seen)/steps, vexpr.PerStep|vexpr.PerLane)
	in := law.Inputs{States: signals[:shape.States], Row: g.Inputs(shape.Row, vexpr.PerStep)}
	in.Exogenous = slices.Collect(slices.Chunk(signals[shape.States:], shape.Exogenous))
	u, outside := body(g, in)
	var traces []vexpr.Output
	for _, n := range append(u, outside) {
		traces = append(traces, g.Trace(n))
	}
	program := vexpr.Compile[float64](g)
	job, out := program.NewJob(1, 1, steps), make([]float64, steps*len(traces))
	job.BindAll(signals, vexpr.View[float64]{Data: seen, StepStride: len(signals)}, 1)
	job.BindAll(in.Row, vexpr.View[float64]{Data: table, StepStride: shape.Row}, 1)
	job.ReceiveAll(traces, vexpr.View[float64]{Data: out, StepStride: len(traces)}, 1)
	require.NoError(t, program.Run(t.Context(), job))
	return out
}

// stored returns the policy of one law, after a trip through its file.
func stored(t *testing.T, l *policy.Law) *policy.Mixed {
	m := &policy.Mixed{
		States: []string{"x", "v"}, Controls: []string{"a", "b", "c"}, Exogenous: []string{"p", "q"}, Preview: 1,
		Mixture: []policy.Entry{{Weight: 1, Law: l}},
	}
	var file bytes.Buffer
	require.NoError(t, m.Write(&file))
	m, err := policy.Read(&file)
	require.NoError(t, err)
	return m
}

func TestStoredLawsAgreeWithTheEngine(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 2))
		normals := func(n int) (values []float64) {
			for range n {
				values = append(values, r.NormFloat64())
			}
			return values
		}
		width := shape.States + shape.Exogenous*(shape.Preview+1)
		seen, table := normals(steps*width), normals(steps*shape.Row)
		want := onEngine(t, randomBody(seed), seen, table)

		l, err := law.Compile(randomBody(seed), shape, table)
		require.NoError(t, err)
		m := stored(t, l)
		require.Equal(t, steps, m.Horizon())
		var acted []float64
		run := m.Start(r)
		for row := range slices.Chunk(seen, width) {
			u, err := run.Act(row[:shape.States], row[shape.States:]...)
			require.NoError(t, err)
			acted = append(append(acted, u...), map[bool]float64{true: 1}[run.Outside()])
		}

		body, sameShape, sameTable := law.BodyOf(m.Mixture[0].Law)
		require.Equal(t, shape, sameShape)
		replayed := onEngine(t, body, seen, sameTable)
		for i, v := range want {
			require.InDelta(t, v, acted[i], 1e-9*(1+math.Abs(v)), "seed %d, in Go", seed)
			require.InDelta(t, v, replayed[i], 1e-9*(1+math.Abs(v)), "seed %d, replayed", seed)
		}
	}
}

func TestASumOfProductsIsOneInstruction(t *testing.T) {
	l, err := law.Compile(func(g *vexpr.Graph, in law.Inputs) ([]node, node) {
		sum := g.Const(1)
		for k, x := range in.States {
			sum = g.Sub(g.FMA(in.Row[k], x, sum), g.Scale(float64(k+2), x))
		}
		return []node{sum}, node{}
	}, law.Shape{States: 20, Row: 20}, make([]float64, 20))
	require.NoError(t, err)
	assert.Len(t, l.Code, 1)
}

func TestWhatAPolicyCannotRunIsRefused(t *testing.T) {
	noisy := func(g *vexpr.Graph, _ law.Inputs) ([]node, node) { return []node{g.Normal(vexpr.PerStep)}, node{} }
	_, err := law.Compile(noisy, law.Shape{}, nil)
	assert.ErrorContains(t, err, "noise")
	_, err = law.Compile(randomBody(0), shape, make([]float64, shape.Row+1))
	assert.ErrorContains(t, err, "rows of 3")
}
