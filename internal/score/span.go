package score

import "slices"

// span is the stretch of a segment from share low to share high. It is empty unless some is true.
type span struct{ some, low, high node }

// spans is a union.
type spans []span

// maxSpans bounds the size of a union. Beyond it, neighbours are bridged, which can only add collisions.
const maxSpans = 64

// join returns the intersection of a and b if both are needed, and otherwise their union.
func (w *sweeper) join(a, b spans, both bool) spans {
	if !both {
		return slices.Concat(a, b)
	}
	for len(a)*len(b) > maxSpans {
		if len(a) < len(b) {
			a, b = b, a
		}
		a = w.bridge(a)
	}
	g := w.g
	var common spans
	for _, p := range a {
		for _, q := range b {
			low, high := g.Max(p.low, q.low), g.Min(p.high, q.high)
			common = append(common, span{g.All(p.some, q.some, g.LessEq(low, high)), low, high})
		}
	}
	return common
}

// bridge halves the number of spans, by covering each pair with one.
func (w *sweeper) bridge(all spans) spans {
	g, fewer := w.g, spans{}
	for ; len(all) > 1; all = all[2:] {
		p, q := all[0], all[1]
		pick := func(both, ofP, ofQ node) node { return g.Select(p.some, g.Select(q.some, both, ofP), ofQ) }
		low, high := pick(g.Min(p.low, q.low), p.low, q.low), pick(g.Max(p.high, q.high), p.high, q.high)
		fewer = append(fewer, span{g.Or(p.some, q.some), low, high})
	}
	return append(fewer, all...)
}

// solve returns where f is negative between two shares of the segment, taking it for a line or a parabola.
func (w *sweeper) solve(f node, strict bool, start, end float64) spans {
	g := w.g
	zero, one := g.Const(0), g.Const(1)
	holds := func(v node) node {
		if strict {
			return g.Less(v, zero)
		}
		return g.LessEq(v, zero)
	}
	// monotone is the span of a stretch that passes 0 once at most, at root. Its shares are of [start, end].
	monotone := func(first, last, low, root, high node) span {
		share := func(v node) node { return g.FMA(v, g.Const(end-start), g.Const(start)) }
		begins, ends := g.Select(holds(first), low, root), g.Select(holds(last), high, root)
		return span{g.Or(holds(first), holds(last)), share(begins), share(ends)}
	}
	first, last := w.at(f, start), w.at(f, end)
	if w.degree(f) < 2 {
		return spans{monotone(first, last, zero, g.Div(first, g.Sub(first, last)), one)}
	}
	// f = first + slope·λ + bend·λ² is monotone on each side of its turning point.
	bend := g.Scale(2, g.Sub(g.Add(first, last), g.Scale(2, w.at(f, (start+end)/2))))
	slope, endSlope := g.Sub(g.Sub(last, first), bend), g.Add(g.Sub(last, first), bend)
	turns := g.Less(g.Mul(slope, endSlope), zero)
	turn := g.Select(turns, g.Div(slope, g.Sub(slope, endSlope)), one)
	extreme := g.Select(turns, g.FMA(g.Scale(0.5, slope), turn, first), last)
	spread := g.Add(g.Sqrt(g.Max(g.Sub(g.Mul(slope, slope), g.Scale(4, g.Mul(bend, first))), zero)), g.Const(tiny))
	// The root's distance from an end, in the form that is stable as bend goes to 0.
	distance := func(value, slope node) node { return g.Div(g.Scale(2, g.Abs(value)), g.Add(g.Abs(slope), spread)) }
	return spans{
		monotone(first, extreme, zero, distance(first, slope), turn),
		monotone(extreme, last, turn, g.Sub(one, distance(last, endSlope)), one),
	}
}
