package support

import (
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/problem"
)

// mostLevels is the most logged values of a control that still make it a switch or a gear.
const mostLevels = 16

func controlAxis(s Summary, steps int, column func(t int) []float64) Axis {
	a := newAxis(s, controlMargin)
	a.tighten(steps, column)
	a.Levels = levelsOf(steps, column)
	a.findGaps(steps, column)
	return a
}

// moveAxis measures moves in the control's own unit, so that the small moves of a smooth log count for little.
// A control may always be held still. Single steps show no move, and so say nothing against any.
func moveAxis(control Summary, steps int, moves func(t int) []float64) Axis {
	unit, span := newAxis(control, 0).Unit, control.Hi-control.Lo
	if steps == 0 {
		const ignored = 1e6
		return Axis{Unit: ignored * unit, Floor: -ignored * unit, Ceiling: ignored * unit}
	}
	a := newAxis(Describe(steps, moves, 0), StateMargin)
	a.Floor, a.Ceiling = min(a.Floor, -controlMargin*span), max(a.Ceiling, controlMargin*span)
	if a.Hi > 0 && a.Lo < 0 {
		a.tighten(steps, moves)
	}
	const rounding = 1e-6
	a.Unit = max(a.Unit, unit)
	a.Floor, a.Ceiling = min(a.Floor, -rounding*unit), max(a.Ceiling, rounding*unit)
	return a
}

// tighten brings the floor and the ceiling in to where runs pile up at an end of the range.
func (a *Axis) tighten(steps int, column func(t int) []float64) {
	const fewestRuns, rounding = 3, 1e-6
	lows, highs := slices.Clone(column(0)), slices.Clone(column(0))
	for t := 1; t < steps; t++ {
		for run, v := range column(t) {
			if v < lows[run] {
				lows[run] = v
			} else if v > highs[run] {
				highs[run] = v
			}
		}
	}
	lows, highs = slices.DeleteFunc(lows, math.IsNaN), slices.DeleteFunc(highs, math.IsNaN)
	rank := min(max(len(lows)/100, fewestRuns), pileRuns)
	if len(lows) < rank {
		return
	}
	simd.Affine(lows, lows, 1, -a.Lo)
	simd.Affine(highs, highs, -1, a.Hi)
	slack := rounding * max(math.Abs(a.Lo), math.Abs(a.Hi))
	a.Floor = max(a.Floor, a.Lo-slack-tailWidths*smallest(lows, rank))
	a.Ceiling = min(a.Ceiling, a.Hi+slack+tailWidths*smallest(highs, rank))
}

// smallest returns the value of the given rank, counted from 1.
func smallest(values []float64, rank int) float64 {
	least := slices.Repeat([]float64{math.Inf(1)}, rank)
	for _, v := range values {
		if v < least[rank-1] {
			at, _ := slices.BinarySearch(least, v)
			copy(least[at+1:], least[at:])
			least[at] = v
		}
	}
	return least[rank-1]
}

// levelsOf returns a control's values in rising order, or nil if they are many.
func levelsOf(steps int, column func(t int) []float64) (levels []float64) {
	for t := range steps {
		for _, v := range column(t) {
			if math.IsNaN(v) || slices.Contains(levels, v) {
				continue
			}
			if len(levels) == mostLevels {
				return nil
			}
			levels = append(levels, v)
		}
	}
	slices.Sort(levels)
	return levels
}

// findGaps notes the stretches of the range that are farther than controlMargin from every logged value.
func (a *Axis) findGaps(steps int, column func(t int) []float64) {
	const parts = 40
	width := (a.Hi - a.Lo) / parts
	var seen [parts + 1]bool
	for t := 0; t < steps && width > 0 && slices.Contains(seen[:parts], false); t++ {
		for _, v := range column(t) {
			if !math.IsNaN(v) {
				seen[min(max(int((v-a.Lo)/width), 0), parts)] = true
			}
		}
	}
	seen[parts] = true
	margin, empty := controlMargin*(a.Hi-a.Lo), 0
	for part, taken := range seen {
		if !taken {
			empty++
			continue
		}
		from, to := a.Lo+float64(part-empty)*width+margin, a.Lo+float64(part)*width-margin
		if from < to {
			a.Gaps = append(a.Gaps, [2]float64{from, to})
		}
		empty = 0
	}
}

// Allowed is what a control may be set to: values like those logged, within a problem's limits.
type Allowed struct {
	problem.Interval
	Rate problem.Interval
	// Levels, if set, are the only values.
	Levels []float64
}

// Allow returns what each control may be set to. ok is false if a problem's bounds leave one of them nothing.
func (r *Region) Allow(p *problem.Problem) (allowed []Allowed, ok bool) {
	for k, name := range p.Controls {
		axis, move, bound, rate := r.Control(k), r.Move(k), p.Bound(name), p.Rate(name)
		a := Allowed{Interval: problem.Interval{max(axis.Lo, bound[0]), min(axis.Hi, bound[1])}}
		const inside = 1 - 1e-9 // so that rounding cannot carry a move past its limit
		a.Rate = problem.Interval{inside * max(move.Floor, rate[0]), inside * min(move.Ceiling, rate[1])}
		a.Levels = slices.DeleteFunc(slices.Clone(axis.Levels), func(v float64) bool { return v < bound[0] || v > bound[1] })
		if a.Interval[0] > a.Interval[1] || axis.Levels != nil && len(a.Levels) == 0 {
			return nil, false
		}
		allowed = append(allowed, a)
	}
	return allowed, true
}

// Confine returns the allowed value nearest to what is wanted of the k-th control. It keeps to the walls too, if
// the step has states. moved is false at a first step that has no control before it.
func (r *Region) Confine(g *vexpr.Graph, k int, a Allowed, wanted node, s Step, moved node) node {
	axis := r.Control(k)
	lo, hi := g.Const(a.Interval[0]), g.Const(a.Interval[1])
	u := wanted
	if s.States != nil {
		u = r.behindWalls(g, k, u, s)
	}
	u = soften(g, u, g.Clip(u, lo, hi), axis.Unit)
	taken := outsideGaps(g, u, axis)
	switch {
	case a.Levels != nil && s.States == nil:
		taken = sumUpRounded(g, u, a.Levels)
	case a.Levels != nil:
		taken = nearestLevel(g, u, a.Levels)
	}
	if taken != u {
		u = g.WithSlope(g.Clip(taken, lo, hi), u, g.Const(1))
	}
	span := a.Interval[1] - a.Interval[0]
	if a.Rate[0] <= -span && a.Rate[1] >= span {
		return u
	}
	last := s.Previous[k]
	limited := soften(g, u, g.Clip(u, g.Add(last, g.Const(a.Rate[0])), g.Add(last, g.Const(a.Rate[1]))), axis.Unit)
	if a.Levels != nil { // a level that is too far away must wait
		limited = g.WithSlope(g.Select(g.Eq(limited, u), u, last), limited, g.Const(1))
	}
	return g.Select(moved, limited, u)
}

// soften returns held, which is v within some limits. Beyond them its slope by v
// fades and does not vanish, so that a search can come back.
func soften(g *vexpr.Graph, v, held node, unit float64) node {
	const fade = 0.2 // units beyond a limit, at which the slope is half
	beyond := g.Scale(1/(fade*unit), g.Sub(v, held))
	rate := g.Select(beyond, g.Div(g.Const(1), g.FMA(beyond, beyond, g.Const(1))), g.Const(0))
	return g.WithSlope(held, g.Add(held, g.WithSlope(v, v, rate)), g.Const(1))
}

// sumUpRounded returns levels whose running sum stays nearest to that of v, so that a plan can pulse a switch.
func sumUpRounded(g *vexpr.Graph, v node, levels []float64) node {
	owed := g.Carry(g.Const(0))
	due := g.Add(v, owed)
	level := nearestLevel(g, due, levels)
	g.Next(owed, g.WithSlope(g.Sub(due, level), g.Const(0), g.Const(0)))
	return level
}

func nearestLevel(g *vexpr.Graph, v node, levels []float64) node {
	nearest := g.Const(levels[0])
	for i, level := range levels[1:] {
		nearest = g.Select(g.Less(g.Const((levels[i]+level)/2), v), g.Const(level), nearest)
	}
	return nearest
}

// outsideGaps moves a value that lies in a gap to just beyond its nearer edge.
func outsideGaps(g *vexpr.Graph, v node, axis *Axis) node {
	clearance := 1e-6 * axis.Unit
	for _, gap := range axis.Gaps {
		below, above := g.Const(gap[0]-clearance), g.Const(gap[1]+clearance)
		v = g.Select(g.Less(v, g.Const((gap[0]+gap[1])/2)), g.Min(v, below), g.Max(v, above))
	}
	return v
}
