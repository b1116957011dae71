package dataset

import (
	"math"
	"slices"

	"example.com/planner/internal/phrase"
)

// A quaternion is four neighbouring columns of unit length. q and −q are one attitude, and loggers use both.
type quaternion [][]float64

const quaternionSize = 4

// opposite is the dot product under which two quaternions have opposite signs: above it, they could as well
// be a third of a turn or more apart.
const opposite = -0.5

func (q quaternion) at(row int) []float64 {
	return []float64{q[0][row], q[1][row], q[2][row], q[3][row]}
}

func (q quaternion) dot(row int, other []float64) float64 {
	return q[0][row]*other[0] + q[1][row]*other[1] + q[2][row]*other[2] + q[3][row]*other[3]
}

// isUnit reports whether every complete row has unit length, to the two decimals that a log may round to.
func (q quaternion) isUnit() bool {
	const tolerance = 0.03
	complete := false
	for row := range q[0] {
		square := q.dot(row, q.at(row))
		if math.Abs(square-1) > tolerance {
			return false
		}
		complete = complete || !math.IsNaN(square)
	}
	return complete
}

// unflipQuaternions gives each quaternion one sign along each run, and at the runs' starts.
func (r *reader) unflipQuaternions(f *frame, c *census) error {
	at := func(first int) quaternion { return f.columns[first : first+quaternionSize] }
	for first := 0; first+quaternionSize <= r.states && r.width > r.states; first++ {
		q, names := at(first), r.schema.States[first:first+quaternionSize]
		if !q.isUnit() {
			continue
		}
		if first+quaternionSize < r.states && isZero(q[0]) && at(first+1).isUnit() { // it begins a column later
			continue
		}
		start := c.reference(first, func() []float64 { return q.usualStart(f) })
		if declared := r.declaredStart(names); declared != nil {
			start = declared
		}
		flipped := false
		for _, own := range f.runs {
			flipped = q.unflip(own, start) || flipped
		}
		if flipped {
			c.remarkf("%s are a quaternion whose sign flips; the flips were undone", phrase.List(names))
		}
		first += quaternionSize - 1
	}
	return nil
}

func isZero(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return math.Abs(v) > 0 })
}

func (r *reader) declaredStart(states []string) (start []float64) {
	for _, name := range states {
		v, declared := r.schema.Start[name]
		if !declared {
			return nil
		}
		start = append(start, v)
	}
	return start
}

// usualStart is the first run's first attitude, with the sign that most runs start with.
func (q quaternion) usualStart(f *frame) []float64 {
	start, agreement := q.at(f.runs[0].Lo), 0.0
	for _, own := range f.runs {
		if dot := q.dot(own.Lo, start); !math.IsNaN(dot) {
			agreement += dot
		}
	}
	for k := range start {
		start[k] *= math.Copysign(1, agreement)
	}
	return start
}

// unflip negates the rows of a run that oppose the one before, or the given start, and reports whether any did.
func (q quaternion) unflip(own run, previous []float64) (flipped bool) {
	for row := own.Lo; row < own.Hi; row++ {
		if q.dot(row, previous) < opposite {
			for _, values := range q {
				values[row] = -values[row]
			}
			flipped = true
		}
		if now := q.at(row); !slices.ContainsFunc(now, math.IsNaN) {
			previous = now
		}
	}
	return flipped
}
