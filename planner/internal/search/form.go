package search

import (
	"context"
	"math"
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/law"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/rating"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/support"
)

// form is a family of candidates that is linear in its weights, up to the limits on the controls:
//
//	u_t = base_t + Σ_j w_j·hat_j(t) + Σ_k gate_k·(b_k + K_k·z_t).
//
// The hats bend the plan at evenly spaced knots. The rest is feedback on an observer's features z,
// with gains that are scheduled by gates, which sum to 1. An open-loop plan has no gates.
type form struct {
	*Setup
	base     []float64
	knots    int
	observer Observer
	gates    func(g *vexpr.Graph, seen Seen) []node
	// weights is laid out [control][basis function], in each control's unit.
	weights []float64
	*programs
}

// programs are compiled when they are first needed. Forms that differ only in their base share them.
type programs struct {
	members *replay.Scan
	gauge   *gauge
	slopes  *slopes
}

// mostKnots is for all controls together, and mostKnotsEach for one.
const mostKnots, mostKnotsEach = 192, 64

// newPlanForm returns the open-loop plans around one.
func (s *Setup) newPlanForm(base []float64) *form {
	f := &form{Setup: s, base: base, programs: new(programs)}
	f.knots = min(s.horizon(), mostKnotsEach, max(mostKnots/len(s.Allowed), 4))
	f.weights = make([]float64, len(s.Allowed)*f.knots)
	return f
}

func (f *form) width() int { return len(f.weights) / len(f.Allowed) }

// hats returns functions of the step that rise to 1 at one of so many knots, and sum to 1.
func hats(g *vexpr.Graph, knots, steps int) (functions []node) {
	if knots == 1 || steps == 1 {
		return []node{g.Const(1)}
	}
	at := g.Scale(float64(knots-1)/float64(steps-1), g.Step())
	for j := range knots {
		distance := g.Abs(g.Sub(at, g.Const(float64(j))))
		functions = append(functions, g.Max(g.Sub(g.Const(1), distance), g.Const(0)))
	}
	return functions
}

// parts are the nodes of a form's law.
type parts struct {
	hats, gates []node
	// features begins with the constant 1.
	features []node
	step     support.Step
	past     replay.Past
}

func (f *form) emitParts(g *vexpr.Graph, in law.Inputs) parts {
	p := parts{past: f.Task.NewPast(g)}
	if f.knots > 0 {
		p.hats = hats(g, f.knots, f.horizon())
	}
	if f.gates != nil {
		seen := f.observer.Emit(g, in, p.past)
		p.gates, p.step = f.gates(g, seen), seen.Step
		p.features = append([]node{g.Const(1)}, seen.All...)
	}
	return p
}

// basis returns the functions that one control's weights multiply.
func (p parts) basis(g *vexpr.Graph) []node {
	functions := slices.Clone(p.hats)
	for _, gate := range p.gates {
		for _, feature := range p.features {
			functions = append(functions, g.Mul(gate, feature))
		}
	}
	return functions
}

// wanted returns the controls before their limits. row is the step's row of the base.
func (f *form) wanted(g *vexpr.Graph, p parts, row, weights []node) (u []node) {
	for k, own := range slices.Collect(slices.Chunk(weights, f.width())) {
		sum := dot(g, own, p.hats)
		for i, gate := range p.gates {
			sum = g.FMA(gate, dot(g, own[len(p.hats)+i*len(p.features):], p.features), sum)
		}
		u = append(u, g.FMA(g.Const(f.Unit(k)), sum, row[k]))
	}
	return u
}

func dot(g *vexpr.Graph, weights, values []node) node {
	sum := g.Const(0)
	for i, v := range values {
		if weight, fixed := g.Constant(weights[i]); !fixed || weight != 0 {
			sum = g.FMA(weights[i], v, sum)
		}
	}
	return sum
}

// law returns the form's law, with the weights that a function adds to the graph or, if it is nil,
// with those that follow the base in each row. seen, if set, is shown its parts.
func (f *form) law(weights func(g *vexpr.Graph) []node, seen func(parts)) *replay.Law {
	body := func(g *vexpr.Graph, in law.Inputs) ([]node, node) {
		p := f.emitParts(g, in)
		if seen != nil {
			seen(p)
		}
		own := in.Row[len(f.Allowed):]
		if weights != nil {
			own = weights(g)
		}
		u := f.Confine(g, f.wanted(g, p, in.Row, own), p.step, p.past)
		if f.gates == nil {
			return u, node{}
		}
		return u, f.Outside(g, p.step, u, p.past)
	}
	return &replay.Law{Body: body, Row: len(f.Allowed)}
}

func constants(values []float64) func(g *vexpr.Graph) []node {
	return func(g *vexpr.Graph) (nodes []node) {
		for _, v := range values {
			nodes = append(nodes, g.Const(v))
		}
		return nodes
	}
}

// bent returns the base with the hats' part added, and the weights without it.
func (f *form) bent(weights []float64) (table, rest []float64) {
	table, rest = slices.Clone(f.base), slices.Clone(weights)
	controls, spacing := len(f.Allowed), float64(f.knots-1)/float64(max(f.horizon()-1, 1))
	for k := range controls {
		own := rest[k*f.width():][:f.knots]
		for t := range f.horizon() {
			for j, weight := range own {
				table[t*controls+k] += f.Unit(k) * weight * max(1-math.Abs(float64(t)*spacing-float64(j)), 0)
			}
		}
		clear(own)
	}
	return table, rest
}

// candidate returns the member of the family with the given weights.
func (f *form) candidate(ctx context.Context, weights []float64) (rating.Candidate, error) {
	table, rest := f.bent(weights)
	c := rating.Candidate{Law: f.law(constants(rest), nil), Table: table}
	if f.gates != nil {
		return c, nil
	}
	plan, err := f.Confined(ctx, table)
	return rating.Candidate{Table: plan[0]}, err
}

// Confined returns some plans, each with its controls moved to what is allowed.
func (s *Setup) Confined(ctx context.Context, plans ...[]float64) ([][]float64, error) {
	g, width := vexpr.NewGraph(), s.horizon()*len(s.Allowed)
	wanted := g.Inputs(len(s.Allowed), vexpr.PerGroup|vexpr.PerStep)
	var traces []vexpr.Output
	for _, u := range s.Confine(g, wanted, support.Step{}, s.Task.NewPast(g)) {
		traces = append(traces, g.Trace(u))
	}
	program, confined := vexpr.Compile[float64](g), make([]float64, len(plans)*width)
	job := program.NewJob(len(plans), 1, s.horizon())
	job.BindAll(wanted, vexpr.View[float64]{Data: slices.Concat(plans...), GroupStride: width, StepStride: len(wanted)}, 1)
	job.ReceiveAll(traces, vexpr.View[float64]{Data: confined, GroupStride: width, StepStride: len(wanted)}, 1)
	return slices.Collect(slices.Chunk(confined, width)), program.Run(ctx, job)
}

func casesOf(plans [][]float64) []model.Case {
	cases := make([]model.Case, len(plans))
	for i, plan := range plans {
		cases[i].Table = plan
	}
	return cases
}
