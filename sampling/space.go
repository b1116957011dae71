package sampling

import (
	"fmt"
	"math"
	"slices"
)

// Space is the set of plans searched. A plan is Steps rows of one value per control, stored row after row.
type Space struct {
	Steps int
	// Std holds each control's sampling deviation, and so sets the width of a row. A control of deviation 0 stays fixed.
	Std []float64
	// Lo and Hi hold each control's bounds; nil is unbounded.
	Lo, Hi []float64
	// Start is the first mean: a whole plan, or one row for all steps. The default is 0, or the nearest bound.
	Start []float64
	// Stride is the number of time steps from row to row, where the rows are the knots of a linear spline; default 1.
	Stride int
	// MaxStd, where positive, lets a control's deviation follow the search from Std on, up to this and down
	// to a 150th of it; nil keeps them all. It has no effect where the method adapts a covariance.
	MaxStd []float64
	// Duration, if positive, is the number of time steps, from before the first shift, after which nothing matters.
	Duration int
	// Saturates says that the objective itself holds values within the bounds. Samples are then not clamped,
	// so that their mean can reach a bound: that of clamped samples never does.
	Saturates bool

	freshTail bool
	inverse   []float64 // 1/Std, and 0 for a fixed control. Copies of a resolved space share it and Std.
}

// Width returns the number of controls.
func (s Space) Width() int { return len(s.Std) }

// Size returns the number of values in a plan.
func (s Space) Size() int { return s.Steps * s.Width() }

// resolved returns a copy with bounds and a whole plan as its start, or what is wrong.
func (s Space) resolved() (Space, error) {
	width := s.Width()
	if s.Steps < 1 || width < 1 {
		return s, fmt.Errorf("a plan of %d steps and %d controls is empty; give at least one of each", s.Steps, width)
	}
	s.Stride = max(s.Stride, 1)
	if s.Lo == nil {
		s.Lo = slices.Repeat([]float64{math.Inf(-1)}, width)
	}
	if s.Hi == nil {
		s.Hi = slices.Repeat([]float64{math.Inf(1)}, width)
	}
	if len(s.Lo) != width || len(s.Hi) != width {
		return s, fmt.Errorf("there are %d deviations, %d lower and %d upper bounds; give one of each per control",
			width, len(s.Lo), len(s.Hi))
	}
	unfit := func(v float64) bool { return v < 0 || !finite(v) }
	if s.MaxStd != nil && len(s.MaxStd) != width || slices.ContainsFunc(s.MaxStd, unfit) {
		return s, fmt.Errorf("the widest deviations are %v; give each control a finite one, or 0", s.MaxStd)
	}
	s.Std, s.inverse = slices.Clone(s.Std), make([]float64, width)
	for k, std := range s.Std {
		s.setStd(k, std)
		if !(std >= 0) || math.IsInf(std, 0) {
			return s, fmt.Errorf("the deviation of control %d is %v; give a finite value of at least 0", k, std)
		}
		if !(s.Lo[k] <= s.Hi[k]) {
			return s, fmt.Errorf("the bounds of control %d are [%v, %v]; give the lower one first", k, s.Lo[k], s.Hi[k])
		}
	}
	switch len(s.Start) {
	case 0:
		s.Start = make([]float64, s.Size())
	case width, s.Size():
		s.Start = slices.Repeat(s.Start, s.Size()/len(s.Start))
	default:
		return s, fmt.Errorf("the start has %d values; give %d for one step or %d for all", len(s.Start), width, s.Size())
	}
	if i := slices.IndexFunc(s.Start, func(v float64) bool { return !finite(v) }); i >= 0 {
		return s, fmt.Errorf("value %d of the start is %v; give a finite one", i, s.Start[i])
	}
	s.clamp(s.Start)
	return s, nil
}

// clamp moves whole rows into the bounds.
func (s Space) clamp(rows []float64) {
	for k, lo := range s.Lo {
		for i := k; i < len(rows); i += len(s.Lo) {
			if rows[i] < lo {
				rows[i] = lo
			} else if rows[i] > s.Hi[k] {
				rows[i] = s.Hi[k]
			}
		}
	}
}

// shift advances Steps equal rows by one time step. The last row keeps its value.
func (s Space) shift(rows []float64) {
	width := len(rows) / s.Steps
	if s.Stride == 1 {
		copy(rows, rows[width:])
		return
	}
	for i := range len(rows) - width {
		rows[i] += (rows[i+width] - rows[i]) / float64(s.Stride)
	}
}

// shiftPlan is shift for a plan, whose last row may move back to the start's.
func (s Space) shiftPlan(plan []float64) {
	s.shift(plan)
	for i := len(plan) - s.Width(); s.freshTail && i < len(plan); i++ {
		plan[i] += (s.Start[i] - plan[i]) / float64(s.Stride)
	}
}

func (s Space) setStd(control int, std float64) {
	s.Std[control] = std
	if std > 0 {
		s.inverse[control] = 1 / std
	}
}

func finite(v float64) bool { return v-v == 0 }
