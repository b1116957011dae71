package vexpr

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/planner/internal/engine/simd"
)

// point is where the oracle evaluates a formula: one lane of one group at one step.
type point struct {
	group, lane, step int
	carries           []float64
	known             map[*formula]float64
}

// formula is a node together with its meaning in plain Go.
type formula struct {
	node Node
	eval func(p *point) float64
}

func (f *formula) at(p *point) float64 {
	if _, ok := p.known[f]; !ok {
		p.known[f] = f.eval(p)
	}
	return p.known[f]
}

func bit(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// randomScan is a random graph of small whole numbers, on which every order of evaluation is exact.
type randomScan struct {
	*rand.Rand
	g                    *Graph
	groups, lanes, steps int
	calls                bool
	pool                 []*formula
	inputs               map[Node][]float64
	inits, nexts         []*formula
	results              []*formula // a Final, a Total and a Trace in turn
	outputs              []Output
}

func newRandomScan(seed uint64, calls bool) *randomScan {
	s := &randomScan{Rand: rand.New(rand.NewPCG(seed, 1)), g: NewGraph(), calls: calls, inputs: map[Node][]float64{}}
	s.groups, s.lanes, s.steps = 1+s.IntN(3), []int{1, 5, 33, 130}[s.IntN(4)], s.IntN(4)
	if seed%16 == 0 {
		s.lanes, s.steps = min(s.lanes, 33), longestWindow+s.IntN(longestWindow/2)
	}
	s.addLeaves()
	s.grow(s.IntN(15))
	var carries []Node
	for range s.IntN(5) {
		s.inits = append(s.inits, s.pick())
	}
	for i, init := range s.inits {
		carries = append(carries, s.g.Carry(init.node))
		s.add(carries[i], func(p *point) float64 { return p.carries[i] })
	}
	s.grow(s.IntN(40))
	for i, c := range carries {
		s.nexts = append(s.nexts, s.pick())
		s.g.Next(c, s.nexts[i].node)
	}
	for i := range 6 {
		s.results = append(s.results, s.pick())
		s.outputs = append(s.outputs, s.g.output(outputKind(i%3), s.results[i].node))
	}
	return s
}

func (s *randomScan) add(n Node, eval func(p *point) float64) *formula {
	s.pool = append(s.pool, &formula{n, eval})
	return s.pool[len(s.pool)-1]
}

// pick favours recent formulas, so that graphs grow deep.
func (s *randomScan) pick() *formula {
	return s.pool[len(s.pool)-1-s.IntN(min(len(s.pool), []int{2, 6, 1000}[s.IntN(3)]))]
}

func (s *randomScan) index(axes Axes, p *point) int {
	along := func(axis Axes, at int) int { return int(axes&axis/axis) * at }
	return (along(PerGroup, p.group)*(s.steps+1)+along(PerStep, p.step))*s.lanes + along(PerLane, p.lane)
}

func (s *randomScan) addLeaves() {
	g := s.g
	for _, v := range []float64{0, 1, -2, 3} {
		s.add(g.Const(v), func(*point) float64 { return v })
	}
	s.add(g.Step(), func(p *point) float64 { return float64(p.step + 2) })
	s.add(g.Lane(), func(p *point) float64 { return float64(p.lane + 3) })
	s.add(g.Group(), func(p *point) float64 { return float64(p.group) })
	for axes := range everyway + 1 {
		data := make([]float64, s.groups*(s.steps+1)*s.lanes)
		for i := range data {
			data[i] = float64(s.IntN(7) - 3)
		}
		s.inputs[s.add(g.Input(axes), func(p *point) float64 { return data[s.index(axes, p)] }).node] = data
		noise := g.Uniform(axes)
		stream := g.at(noise).data
		s.add(g.Floor(g.Scale(4, noise)), func(p *point) float64 {
			step, index := (p.step+2)*int(bit(axes&PerStep != 0)), p.lane+3
			if axes&PerLane == 0 {
				step, index = 0, step
			}
			key := stepKey(groupKey(77, stream, p.group*int(bit(axes&PerGroup != 0))), step)
			return math.Floor(4 * float64(simd.Draw(simd.OpUniform, key, uint32(index))))
		})
	}
	s.Shuffle(len(s.pool), func(i, j int) { s.pool[i], s.pool[j] = s.pool[j], s.pool[i] })
}

func (s *randomScan) grow(count int) {
	g := s.g
	type rule struct {
		node  func(a, b, c Node) Node
		value func(a, b, c float64) float64
	}
	small := func(n Node) Node { return g.Clip(n, g.Const(-50), g.Const(50)) }
	clip := func(v float64) float64 { return min(max(v, -50), 50) }
	rules := []rule{
		{func(a, b, _ Node) Node { return small(g.Add(a, b)) }, func(a, b, _ float64) float64 { return clip(a + b) }},
		{func(a, b, _ Node) Node { return small(g.Sub(a, b)) }, func(a, b, _ float64) float64 { return clip(a - b) }},
		{func(a, b, c Node) Node { return small(g.FMA(a, b, c)) }, func(a, b, c float64) float64 { return clip(a*b + c) }},
		{
			func(a, b, c Node) Node { return small(g.Sub(g.Mul(a, b), c)) },
			func(a, b, c float64) float64 { return clip(a*b - c) },
		},
		{
			func(a, b, c Node) Node { return small(g.Sub(c, g.Mul(a, b))) },
			func(a, b, c float64) float64 { return clip(c - a*b) },
		},
		{func(a, b, _ Node) Node { return g.Min(a, g.Neg(b)) }, func(a, b, _ float64) float64 { return min(a, -b) }},
		{func(a, b, _ Node) Node { return g.Max(g.Abs(a), b) }, func(a, b, _ float64) float64 { return max(a, -a, b) }},
		{func(a, b, _ Node) Node { return g.Less(a, b) }, func(a, b, _ float64) float64 { return bit(a < b) }},
		{func(a, b, _ Node) Node { return g.LessEq(a, b) }, func(a, b, _ float64) float64 { return bit(a <= b) }},
		{
			func(a, b, c Node) Node { return g.Or(g.And(a, b), g.Not(c)) },
			func(a, b, c float64) float64 { return bit(a*b != 0 || c == 0) },
		},
		{func(a, b, _ Node) Node { return g.Xor(a, b) }, func(a, b, _ float64) float64 { return bit((a != 0) != (b != 0)) }},
		{g.Select, func(a, b, c float64) float64 { return bit(a != 0)*b + bit(a == 0)*c }},
		{
			func(a, _, _ Node) Node { return g.Round(g.Scale(1.1, g.Sin(a))) },
			func(a, _, _ float64) float64 { return math.Round(1.1 * math.Sin(a)) },
		},
		{
			func(a, _, _ Node) Node { return g.Less(g.Cos(a), g.Sin(a)) },
			func(a, _, _ float64) float64 { return bit(math.Cos(a) < math.Sin(a)) },
		},
		{
			func(a, _, _ Node) Node { return g.Round(small(g.Exp(a))) },
			func(a, _, _ float64) float64 { return math.Round(clip(math.Exp(a))) },
		},
	}
	guard := rule{
		func(a, b, c Node) Node { return g.When(g.Less(a, b), func() Node { return c }) },
		func(a, b, c float64) float64 { return bit(a < b) * c },
	}
	rules = append(rules, guard, guard, guard, guard)
	if s.calls {
		rules = append(rules, rule{
			func(a, b, _ Node) Node { return g.Call(sortPair, 2, a, b)[1] },
			func(a, b, _ float64) float64 { return max(a, b) },
		})
	}
	for range count {
		r, a, b, c := rules[s.IntN(len(rules))], s.pick(), s.pick(), s.pick()
		s.add(r.node(a.node, b.node, c.node), func(p *point) float64 { return r.value(a.at(p), b.at(p), c.at(p)) })
	}
}

func sortPair(b *Block) error {
	simd.Min(b.Out[0], b.In[0], b.In[1])
	simd.Max(b.Out[1], b.In[0], b.In[1])
	return nil
}

// expected runs the scan one lane at a time. Every output is laid out like an input with all axes.
func (s *randomScan) expected() [][]float64 {
	want := make([][]float64, len(s.results))
	for i := range want {
		want[i] = make([]float64, s.groups*(s.steps+1)*s.lanes)
	}
	values := func(p *point, formulas []*formula) (out []float64) {
		for _, f := range formulas {
			out = append(out, f.at(p))
		}
		return out
	}
	for i := range s.groups * s.lanes {
		p := &point{group: i / s.lanes, lane: i % s.lanes, known: map[*formula]float64{}}
		for p.carries = values(p, s.inits); p.step <= s.steps; p.step++ {
			clear(p.known)
			for k, v := range values(p, s.results) {
				if kind := outputKind(k % 3); (kind == outputTrace) == (p.step < s.steps) {
					want[k][s.index(outputAxes[kind], p)] += v
				}
			}
			p.carries = values(p, s.nexts)
		}
	}
	return want
}

func checkRandomScan[T simd.Float](ctx context.Context, t *testing.T, s *randomScan, want [][]float64) {
	program := CompileWindow[T](s.g, []int{2, 40, longestWindow}[s.IntN(3)])
	job := program.NewJob(s.groups, s.lanes, s.steps)
	job.Seed, job.FirstStep, job.FirstLane = 77, 2, 3
	view := func(data []float64) View[T] {
		v := View[T]{make([]T, len(data)), (s.steps + 1) * s.lanes, s.lanes}
		simd.Convert(v.Data, data)
		return v
	}
	for input, data := range s.inputs {
		job.Bind(input, view(data))
	}
	for i, out := range s.outputs {
		job.Receive(out, view(make([]float64, len(want[i]))))
	}
	require.NoError(t, program.Offload(ctx, job))
	for i := range want {
		require.True(t, slices.Equal(view(want[i]).Data, job.outputs[i].Data), "output %d", i)
	}
}

func TestRandomScansMatchTheOracle(t *testing.T) {
	for seed := range uint64(600) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := newRandomScan(seed, true)
			want := s.expected()
			checkRandomScan[float32](t.Context(), t, s, want)
			checkRandomScan[float64](t.Context(), t, s, want)
		})
	}
}
