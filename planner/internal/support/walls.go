package support

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/par"
)

// An edge of the data is measured by its tail: the distance from the outermost step to the pileRuns-th closest run.
// A step may pass it by leastSlack plus tailWidths tails.
// So an edge where steps pile up is a wall, and a thin tail is not.
const (
	pileRuns   = 20
	tailWidths = 30
	leastSlack = 0.02
	// An edge with more slack than mostSlack is left to the other rules.
	mostSlack = 0.5
	// A signal's range is cut into slabs, so that a limit may be curved.
	slabs = 12
	// mostSignals are tried against each control.
	mostSignals = 8
)

// Line is a limit on a control that depends on a state or an exogenous signal.
// In standard units, Side·control ≤ Level + Slope·signal + Slack, wherever the signal lies From..To.
type Line struct {
	Signal, Control           int // axes
	Side, Level, Slope, Slack float64
	From, To                  float64
}

// everywhere is beyond any standard value.
const everywhere = 1e100

func (l Line) at(signal float64) float64 { return l.Level + l.Slope*signal }

// limit returns the most that Side·control may be, with a share of the slack.
func (l Line) limit(g *vexpr.Graph, signal node, share float64) node {
	applies := g.Const(1)
	if l.From > -everywhere {
		applies = g.GreaterEq(signal, g.Const(l.From))
	}
	if l.To < everywhere {
		applies = g.And(applies, g.LessEq(signal, g.Const(l.To)))
	}
	const lifted = 1e3 // standard units: far above any control
	return g.Select(applies, g.FMA(signal, g.Const(l.Slope), g.Const(l.Level+share*l.Slack)), g.Const(lifted))
}

func (l Line) excess(g *vexpr.Graph, z []node) node {
	return g.Sub(g.Scale(l.Side, z[l.Control]), l.limit(g, z[l.Signal], 1))
}

// behindWalls moves the k-th control back to the walls that it passes.
func (r *Region) behindWalls(g *vexpr.Graph, k int, u node, s Step) node {
	axis, signals := r.Control(k), slices.Concat(s.States, s.Exogenous)
	for _, wall := range r.Walls {
		if wall.Control != r.firstControl()+k {
			continue
		}
		signal := r.Axes[wall.Signal].Standard(g, signals[wall.Signal])
		limit := g.FMA(wall.limit(g, signal, 0.5), g.Const(wall.Side*axis.Unit), g.Const(axis.Mean))
		if wall.Side > 0 {
			u = soften(g, u, g.Min(u, limit), axis.Unit)
		} else {
			u = soften(g, u, g.Max(u, limit), axis.Unit)
		}
	}
	return u
}

func (r *Region) findWalls(s steps) {
	var pairs []Line
	for k := range r.Controls {
		control := r.firstControl() + k
		if r.Axes[control].Levels != nil { // its edges are its levels
			continue
		}
		for _, signal := range r.likelySignals(s, control) {
			pairs = append(pairs, Line{Signal: signal, Control: control})
		}
	}
	found := make([][]Line, len(pairs))
	par.Split(len(pairs), 4*len(s.runs), func(i int) { found[i] = r.wallsOf(pairs[i], s) })
	r.Walls = slices.Concat(found...)
}

// likelySignals returns the states and exogenous signals that vary, or those of them that a control follows most.
func (r *Region) likelySignals(s steps, control int) (signals []int) {
	for k, axis := range r.Axes[:r.firstControl()] {
		if axis.Deviation > 0 {
			signals = append(signals, k)
		}
	}
	if len(signals) <= mostSignals {
		return signals
	}
	tie := make([]float64, r.firstControl())
	for _, k := range signals {
		tie[k] = math.Abs(stat.Correlation(s.values[k], s.values[control], nil))
	}
	slices.SortStableFunc(signals, func(a, b int) int { return cmp.Compare(tie[b], tie[a]) })
	return signals[:mostSignals]
}

// point is a logged step in the plane of a signal and a control.
type point struct {
	x, y float64
	run  int
}

// wallsOf returns the walls in one pair's plane.
func (r *Region) wallsOf(pair Line, s steps) (walls []Line) {
	lo, hi := simd.MinMax(s.values[pair.Signal])
	width := (hi - lo) / slabs
	if !(width > 0) {
		return nil
	}
	slabOf := func(x float64) int { return min(int((x-lo)/width), slabs-1) }
	var sizes [slabs]int
	for _, x := range s.values[pair.Signal] {
		sizes[slabOf(x)]++
	}
	var parts [slabs][]point
	for slab, size := range sizes {
		parts[slab] = make([]point, 0, size)
	}
	for i, x := range s.values[pair.Signal] {
		parts[slabOf(x)] = append(parts[slabOf(x)], point{x, s.values[pair.Control][i], s.runs[i]})
	}
	axis := r.Axes[pair.Control]
	for _, end := range []struct{ side, value float64 }{{1, axis.Hi}, {-1, axis.Lo}} {
		pair.Side = end.side
		top := end.side * axis.standardValue(end.value)
		for slab, points := range parts {
			left, right := lo+float64(slab)*width, lo+float64(slab+1)*width
			wall, isWall := pair.edge(points)
			inside := min(wall.at(left), wall.at(right))+leastSlack < top
			known := slices.ContainsFunc(walls, func(w Line) bool { return w.stands(wall, left, right) })
			if isWall && inside && !known {
				walls = append(walls, wall.extended(parts[:], slab, lo, width))
			}
		}
	}
	return walls
}

// stands reports whether a wall already does another's work between two values of the signal.
func (l Line) stands(other Line, left, right float64) bool {
	below := func(x float64) bool { return l.at(x)+l.Slack <= other.at(x)+other.Slack+leastSlack/2 }
	middle := (left + right) / 2
	return l.Side == other.Side && l.From <= middle && middle <= l.To && below(left) && below(right)
}

// edge returns the side of the points' convex hull that spans their mean, and whether they pile up on it.
func (l Line) edge(points []point) (Line, bool) {
	if len(points) < 2*pileRuns {
		return l, false
	}
	centre := 0.0
	for _, p := range points {
		centre += p.x / float64(len(points))
	}
	left := slices.MinFunc(points, func(a, b point) int { return cmp.Compare(a.x, b.x) })
	right := slices.MaxFunc(points, func(a, b point) int { return cmp.Compare(a.x, b.x) })
	if !(left.x < centre && centre < right.x) {
		return l, false
	}
	// The chord rises at the centre each time that the point farthest above it replaces one of its ends.
	depths := make([]float64, len(points))
	for range len(points) {
		l.Slope = l.Side * (right.y - left.y) / (right.x - left.x)
		l.Level = l.Side*left.y - l.Slope*left.x
		highest := 0
		for i, p := range points {
			depths[i] = l.at(p.x) - l.Side*p.y
			if depths[i] < depths[highest] {
				highest = i
			}
		}
		const rounding = 1e-9
		if depths[highest] > -rounding {
			break
		}
		if points[highest].x < centre {
			left = points[highest]
		} else {
			right = points[highest]
		}
	}
	l.Slack = leastSlack + tailWidths*tailOf(points, depths)
	return l, l.Slack <= mostSlack
}

// tailOf returns the depth of the pileRuns-th closest run, or infinity if that would give too much slack.
func tailOf(points []point, depths []float64) float64 {
	closest := map[int]float64{}
	for i, depth := range depths {
		if depth > mostSlack/tailWidths {
			continue
		}
		if known, seen := closest[points[i].run]; !seen || depth < known {
			closest[points[i].run] = depth
		}
	}
	var near []float64
	for _, depth := range closest {
		near = append(near, max(depth, 0))
	}
	return smallest(near, pileRuns)
}

// extended returns a wall that goes on from its slab through every neighbour in which no logged step passes it.
func (l Line) extended(parts [][]point, slab int, lo, width float64) Line {
	passes := func(p point) bool { return l.Side*p.y > l.at(p.x)+l.Slack/2 }
	first, last := slab, slab
	for first > 0 && !slices.ContainsFunc(parts[first-1], passes) {
		first--
	}
	for last < slabs-1 && !slices.ContainsFunc(parts[last+1], passes) {
		last++
	}
	l.From, l.To = -everywhere, everywhere
	if first > 0 {
		l.From = lo + float64(first)*width
	}
	if last < slabs-1 {
		l.To = lo + float64(last+1)*width
	}
	return l
}
