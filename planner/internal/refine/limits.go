package refine

import (
	"math"
	"slices"

	"example.com/planner/internal/simd"
	"example.com/planner/planner/internal/support"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

const (
	// mostPoints logged steps stand for the data, and a path is tied to the nearest few at each of its steps.
	mostPoints, anchorsPerStep = 8192, 4
	// A control with at most mostLevels logged values is a switch or a gear, with nothing in between.
	mostLevels = 12
)

// limits keeps plans inside the problem's bounds and near the data.
type limits struct {
	// ranges and points describe the states, then the controls. points holds logged steps, [variable][point].
	ranges []support.Range
	points [][]float64
	// allowed holds each control's logged values within its bounds, sorted.
	allowed  [][]float64
	discrete []bool
	radius   float64
}

func newLimits(runs *trajectory.Set, domain *support.Domain, p *problem.Problem) *limits {
	states := len(domain.States)
	l := &limits{ranges: slices.Concat(domain.States, domain.Controls), radius: domain.Radius}
	l.points = make([][]float64, len(l.ranges))
	every := runs.Len()*runs.Steps/mostPoints + 1
	for t := range runs.Steps {
		columns := slices.Concat(runs.States(t).Cols, runs.Controls(t).Cols)
		for run := t % every; run < runs.Len(); run += every {
			for k := 0; k < len(columns) && t < runs.Length(run); k++ {
				l.points[k] = append(l.points[k], columns[k][run])
			}
		}
	}
	for k, name := range p.Controls {
		logged, bound := &domain.Controls[k], p.Bound(name)
		values := slices.Clone(l.points[states+k])
		slices.Sort(values)
		values = slices.Compact(values)
		discrete := len(values) <= mostLevels
		if !discrete {
			values = append(values, logged.Lo, logged.Hi, max(bound[0], logged.Lo), min(bound[1], logged.Hi))
			slices.Sort(values)
		}
		values = slices.DeleteFunc(values, func(v float64) bool { return v < bound[0] || v > bound[1] || !logged.Covers(v) })
		l.allowed, l.discrete = append(l.allowed, values), append(l.discrete, discrete)
	}
	return l
}

// empty reports whether there is no choice: some control was never logged within its bounds, or each has one value.
func (l *limits) empty() bool {
	return slices.ContainsFunc(l.allowed, func(values []float64) bool { return len(values) == 0 }) ||
		!slices.ContainsFunc(l.allowed, func(values []float64) bool { return values[0] < values[len(values)-1] })
}

// confine moves each control of a plan to the nearest value that is allowed.
func (l *limits) confine(plan []float64) []float64 {
	controls := len(l.allowed)
	for k, values := range l.allowed {
		logged := &l.ranges[len(l.ranges)-controls+k]
		for at := k; at < len(plan); at += controls {
			v := min(max(plan[at], values[0]), values[len(values)-1])
			if l.discrete[k] || !logged.Covers(v) {
				i, _ := slices.BinarySearch(values, v)
				if i > 0 && v-values[i-1] < values[i]-v {
					i--
				}
				v = values[i]
			}
			plan[at] = v
		}
	}
	return plan
}

// tether holds the logged steps nearest to each step of a path. Distances to them bound those of
// similar paths to the data from above, at a small part of the cost of a full search.
type tether struct {
	*limits
	anchors [][]int
}

// point sets dst to the states and controls of step t.
func (l *limits) point(dst, path, plan []float64, t int) {
	controls := len(l.allowed)
	states := len(dst) - controls
	copy(dst[:states], path[t*states:])
	copy(dst[states:], plan[t*controls:])
}

func (l *limits) tie(path, plan []float64) tether {
	anchors := make([][]int, len(plan)/len(l.allowed))
	point, distances := make([]float64, len(l.ranges)), make([]float64, len(l.points[0]))
	for t := range anchors {
		l.point(point, path, plan, t)
		clear(distances)
		for k, v := range point {
			l.ranges[k].AddDistances(distances, l.points[k], v)
		}
		for range anchorsPerStep {
			least, _ := simd.MinMax(distances)
			nearest := max(slices.Index(distances, least), 0)
			anchors[t], distances[nearest] = append(anchors[t], nearest), math.Inf(1)
		}
	}
	return tether{l, anchors}
}

// strain sums, over the steps, how far a path goes beyond the given share of the radius, in radii.
func (t tether) strain(path, plan []float64, share float64) (sum float64) {
	point := make([]float64, len(t.ranges))
	for step, anchors := range t.anchors {
		t.point(point, path, plan, step)
		nearest := math.Inf(1)
		for _, anchor := range anchors {
			squares := 0.0
			for k, v := range point {
				if r := &t.ranges[k]; r.Deviation > 0 {
					gap := support.Offset(v, t.points[k][anchor], r.Period) / r.Deviation
					squares += gap * gap
				}
			}
			if nearest = min(nearest, math.Sqrt(squares)/t.radius); nearest <= share {
				break
			}
		}
		sum += max(nearest-share, 0)
	}
	return sum
}
