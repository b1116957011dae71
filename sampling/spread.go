package sampling

import (
	"math"
	"slices"
)

// The constants of spread.
const (
	// pathRate is the share of the path that each iteration renews.
	pathRate = 0.4
	// spreadRate is the change of a deviation's logarithm per unit of the path's excess length.
	spreadRate = 0.3
	// wantedSignal is the excess length at which a deviation rests, for whole steps. At 0 it would rest where
	// the mean moves by noise alone, and that noise stays in the plan.
	// Part steps repeat a direction, so they need more.
	wantedSignal = 0.15
	// spreadRange is the widest deviation over the narrowest, from which it grows back in some twenty iterations.
	spreadRange = 150
)

// spreading is a Family whose deviations can follow the search.
type spreading interface {
	// adaptSpread is called after Update, with the same sums and step, and the pathGain of the weights.
	adaptSpread(sums []float64, gain, step float64)
}

// spread adapts each control's deviation by cumulative step-size adaptation (Hansen and Ostermeier, 2001).
// The path is a fading sum of the mean's shifts, scaled so that its entries have variance 1 if the weights
// are random. It is longer while the shifts agree, and shorter while they undo each other.
type spread struct {
	space  Space
	path   []float64
	shifts int
	// idle says that no deviation adapts.
	idle bool
}

func newSpread(space Space) spread {
	adapts := slices.ContainsFunc(space.MaxStd, func(widest float64) bool { return widest > 0 })
	return spread{space: space, path: make([]float64, space.Size()), idle: !adapts}
}

// pathGain returns the factor that keeps the path's variance at 1, for weights with the given Σw².
func pathGain(squares float64) float64 { return math.Sqrt(pathRate * (2 - pathRate) / squares) }

// extend fades the path, and adds a shift Σw(u - μ)/σ to it.
func (s *spread) extend(value int, shift, gain float64) {
	s.path[value] = (1-pathRate)*s.path[value] + gain*shift
}

// adapt sets σ ← σ·exp(spreadRate·(length/resting - 1)), with length the path's root mean square over the values
// of the plan that can move: not those on a bound, nor those beyond the end of the task.
func (s *spread) adapt(plan []float64, step float64) {
	space, rows := s.space, s.space.Steps
	if space.Duration > 0 {
		rows = min(rows, max(space.Duration-s.shifts-1, 0)/space.Stride+1)
	}
	for k, widest := range space.MaxStd {
		squares, free := 0.0, 0.0
		for i := k; i < rows*space.Width(); i += space.Width() {
			if plan[i] > space.Lo[k] && plan[i] < space.Hi[k] {
				squares += s.path[i] * s.path[i]
				free++
			}
		}
		if widest == 0 || space.Std[k] == 0 || free == 0 {
			continue
		}
		excess := math.Sqrt(squares/free)/(1+wantedSignal/step) - 1
		std := space.Std[k] * math.Exp(spreadRate*min(excess, 1))
		space.setStd(k, min(max(std, widest/spreadRange), widest))
	}
}

// shift drops the first time step.
func (s *spread) shift() {
	s.shifts++
	s.space.shift(s.path)
	clear(s.path[len(s.path)-s.space.Width():])
}
