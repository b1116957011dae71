package dataset

import (
	"fmt"
	"math"
	"slices"

	"example.com/planner/dataset/internal/naming"
	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/par"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// A full turn, in radians and in degrees.
const turnRadians, turnDegrees = 2 * math.Pi, 360

// period returns a full turn of a variable, or 0 if it is no angle.
func (r *reader) period(variable int) float64 {
	if variable >= r.states {
		return 0
	}
	declared := problem.Problem{Angles: r.schema.Angles, Degrees: r.schema.Degrees}
	return declared.Period(r.variables[variable].name)
}

// nearest returns the angle, give or take whole turns, that lies within half a turn of another.
func nearest(angle, to, period float64) float64 { return angle - period*math.Round((angle-to)/period) }

// unwrap removes jumps of more than half a turn.
func unwrap(angles []float64, period float64) {
	previous := math.NaN()
	for i, angle := range angles {
		if isFinite(previous) && isFinite(angle) {
			angles[i] = nearest(angle, previous, period)
		}
		if isFinite(angle) {
			previous = angles[i]
		}
	}
}

// checkRadians refuses degrees that are declared as radians. Radians beyond a turn and a half were not wrapped,
// so they cannot jump by half a turn, and they got there by turning, which few runs have done at their start.
func (r *reader) checkRadians(f *frame, c *census) error {
	const wrapped = 1.5 * turnRadians
	for variable, v := range r.variables[:r.states] {
		if r.period(variable) != turnRadians {
			continue
		}
		angles := f.columns[variable]
		furthest, jumps, farStarts := surveyAngles(angles, f.runs, wrapped)
		reach := math.Abs(angles[furthest])
		fitsDegrees := reach > wrapped && reach <= turnDegrees
		if naming.SaysDegrees(v.name) || reach > wrapped && jumps || fitsDegrees && 2*farStarts > len(f.runs) {
			return r.fault(f, furthest, variable, "reaches %.4g and looks like degrees, but `angles` are in radians; "+
				"list it under `degrees`", angles[furthest])
		}
		if fitsDegrees {
			c.remarkf("%q goes beyond a full turn in radians; if it is in degrees, list it under `degrees`", v.name)
		}
	}
	return nil
}

// surveyAngles returns the row furthest from 0, whether a run jumps by half a turn, and how many start beyond far.
func surveyAngles(angles []float64, runs []run, far float64) (furthest int, jumps bool, farStarts int) {
	furthest = runs[0].Lo
	for _, own := range runs {
		if math.Abs(angles[own.Lo]) > far {
			farStarts++
		}
		for row := own.Lo; row < own.Hi; row++ {
			jumps = jumps || row > own.Lo && math.Abs(angles[row]-angles[row-1]) > math.Pi
			if isFinite(angles[row]) && !(math.Abs(angles[row]) <= math.Abs(angles[furthest])) {
				furthest = row
			}
		}
	}
	return furthest, jumps, farStarts
}

// unwrapAngles makes each angle continuous along each run, and starts all runs on one branch.
func (r *reader) unwrapAngles(f *frame, c *census) error {
	for variable, v := range r.variables[:r.states] {
		period := r.period(variable)
		if period == 0 {
			continue
		}
		centre, declared := r.schema.Start[v.name]
		if !declared {
			centre = c.reference(variable, func() []float64 { return []float64{meanStart(f, variable, period)} })[0]
		}
		for _, own := range f.runs {
			angles := f.of(variable, own)
			angles[0] = nearest(angles[0], centre, period)
			unwrap(angles, period)
		}
	}
	return nil
}

// meanStart is the circular mean of the runs' first angles, on the branch that they were logged on.
func meanStart(f *frame, variable int, period float64) float64 {
	var sin, cos, sum float64
	radians := turnRadians / period
	for _, own := range f.runs {
		angle := f.columns[variable][own.Lo]
		sin += math.Sin(radians * angle)
		cos += math.Cos(radians * angle)
		sum += angle
	}
	return nearest(math.Atan2(sin, cos)/radians, sum/float64(len(f.runs)), period)
}

// DeclareAngles adds to a problem's angles the states that jump between the ends of [−π, π] or [−180, 180] in some
// runs, which should then be read again. A state that jumps within another range is only noted, since expressions would
// see other values than were logged.
func DeclareAngles(p *problem.Problem, runs *trajectory.Set) (declared bool, notes []string) {
	const centredParts = 16 // a range is centred if its middle is within one of so many parts of a turn from 0
	tallies := make([]tally, len(runs.StateNames))
	par.Split(len(tallies), runs.Len()*runs.Steps, func(k int) { tallies[k] = tallyOfState(runs, k) })
	for k, name := range runs.StateNames {
		if p.IsAngle(name) {
			continue
		}
		t := tallies[k]
		period := t.period()
		list, key := &p.Angles, "angles"
		if period == turnDegrees {
			list, key = &p.Degrees, "degrees"
		}
		switch {
		case period == 0:
		case math.Abs(t.least+t.most)/2 < period/centredParts:
			*list = append(slices.Clip(*list), name)
			declared = true
			notes = append(notes, fmt.Sprintf("%q jumps by a full turn, and is read as if listed under `%s`", name, key))
		default:
			notes = append(notes, fmt.Sprintf("%q jumps by a full turn, which is taken as real; if it is an angle, "+
				"list it under `%s`", name, key))
		}
	}
	return declared, notes
}

// tallyOfState gathers the range of a state and, if that is a turn, its differences.
func tallyOfState(runs *trajectory.Set, state int) tally {
	t := tally{least: math.Inf(1), most: math.Inf(-1)}
	for step := range runs.Steps + 1 {
		least, most := simd.MinMax(runs.State(step, state))
		t.least, t.most = min(t.least, least), max(t.most, most)
	}
	if !slices.ContainsFunc(periods[:], t.spans) {
		return t
	}
	for step := range runs.Steps {
		next := runs.State(step+1, state)
		for run, v := range runs.State(step, state) {
			t.addDifference(next[run] - v)
		}
	}
	return t
}
