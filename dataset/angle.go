package dataset

import (
	"math"
	"slices"
)

func (r *reader) isAngle(variable int) bool {
	return variable < len(r.schema.States) && slices.Contains(r.schema.Angles, r.schema.States[variable])
}

// nearest returns the angle, give or take whole turns, that lies within π of another.
func nearest(angle, to float64) float64 {
	return angle - 2*math.Pi*math.Round((angle-to)/(2*math.Pi))
}

// unwrap removes jumps of more than π along one run.
func unwrap(angles []float64) {
	previous := math.NaN()
	for i, angle := range angles {
		if isFinite(previous) && isFinite(angle) {
			angles[i] = nearest(angle, previous)
		}
		if isFinite(angle) {
			previous = angles[i]
		}
	}
}

// unwrapRuns makes an angle continuous along each run, and starts all runs on one branch.
func (r *reader) unwrapRuns(f *frame, variable int, angles []float64) {
	centre, declared := r.schema.Start[r.schema.States[variable]]
	if !declared {
		first, _ := r.centres.LoadOrStore(variable, meanStart(f, angles)) // later blocks follow the first
		centre = first.(float64)
	}
	for run := range f.ids {
		own := angles[f.starts[run]:f.starts[run+1]]
		if isFinite(own[0]) {
			own[0] = nearest(own[0], centre)
		}
		unwrap(own)
	}
}

// meanStart is the circular mean of the runs' first angles, on the branch that they were logged on.
func meanStart(f *frame, angles []float64) float64 {
	var sin, cos, sum float64
	for _, row := range f.starts[:len(f.ids)] {
		if angle := angles[row]; isFinite(angle) {
			sin, cos, sum = sin+math.Sin(angle), cos+math.Cos(angle), sum+angle
		}
	}
	return nearest(math.Atan2(sin, cos), sum/float64(len(f.ids)))
}
