// Package support describes where a log has data, so that nothing outside it is rated.
package support

import (
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/trajectory"
)

// Summary describes one variable over all runs and steps. The values of an
// angle are taken within half a Period of their circular mean.
type Summary struct {
	// Deviation is 0 for a variable that never varies.
	Mean, Deviation, Lo, Hi float64
	// Period is 0 unless the variable is an angle. Wraps says that its log keeps
	// within half a Period of WrapCentre.
	Period, WrapCentre float64
	Wraps              bool
}

// Describe summarises the values of column(0), ..., column(steps−1), passing over NaN.
func Describe(steps int, column func(t int) []float64, period float64) Summary {
	s := Summary{Lo: math.Inf(1), Hi: math.Inf(-1), Period: period}
	origin := column(0)[0]
	if period > 0 {
		origin = s.describeAngle(steps, column)
	}
	if math.IsNaN(origin) {
		origin = 0
	}
	var count, sum, squares float64
	var scratch []float64
	for t := range steps {
		values := column(t)
		gaps := slices.Grow(scratch[:0], len(values))[:len(values)]
		scratch = gaps
		simd.Affine(gaps, values, 1, -origin)
		if math.IsNaN(simd.Sum(gaps)) {
			gaps = slices.DeleteFunc(gaps, math.IsNaN)
		}
		for i := 0; period > 0 && i < len(gaps); i++ {
			gaps[i] = Offset(gaps[i], 0, period)
		}
		lo, hi := simd.MinMax(gaps)
		s.Lo, s.Hi = min(s.Lo, lo), max(s.Hi, hi)
		count += float64(len(gaps))
		sum += simd.Sum(gaps)
		squares += simd.Dot(gaps, gaps)
	}
	s.Mean, s.Lo, s.Hi = origin+sum/count, origin+s.Lo, origin+s.Hi
	if s.Hi-s.Lo > 1e-14*math.Abs(s.Mean) {
		s.Deviation = math.Sqrt(max(squares/count-sum*sum/(count*count), 0))
	}
	return s
}

// Offset returns v − origin, the short way round if there is a period.
func Offset(v, origin, period float64) float64 {
	d := v - origin
	if period > 0 {
		d -= period * math.RoundToEven(d/period)
	}
	return d
}

// describeAngle finds out how an angle's log wraps, and returns its circular mean.
func (s *Summary) describeAngle(steps int, column func(t int) []float64) float64 {
	var sin, cos float64
	lo, hi := math.Inf(1), math.Inf(-1)
	for t := range steps {
		for run, v := range column(t) {
			if !math.IsNaN(v) {
				dSin, dCos := math.Sincos(2 * math.Pi * v / s.Period)
				sin, cos, lo, hi = sin+dSin, cos+dCos, min(lo, v), max(hi, v)
				s.Wraps = s.Wraps || t > 0 && math.Abs(v-column(t - 1)[run]) > s.Period/2
			}
		}
	}
	s.WrapCentre = math.Round((lo+hi)/s.Period) * s.Period / 2
	return math.Atan2(sin, cos) * s.Period / (2 * math.Pi)
}

// Periods returns the period of each state: the declared one for an angle, 2π or 360 for
// one whose log plainly jumps by that much, and otherwise 0.
func Periods(runs *trajectory.Set, declared map[string]float64) []float64 {
	periods := make([]float64, len(runs.StateNames))
	for k, name := range runs.StateNames {
		if declared[name] > 0 {
			periods[k] = declared[name]
			continue
		}
		lo, hi := math.Inf(1), math.Inf(-1)
		for t := range runs.Steps + 1 {
			least, most := simd.MinMax(runs.State(t, k))
			lo, hi = min(lo, least), max(hi, most)
		}
		for _, period := range []float64{2 * math.Pi, 360} {
			if turns := (hi - lo) / period; turns > 0.9 && turns < 1.001 && jumps(runs, k, period) {
				periods[k] = period
			}
		}
	}
	return periods
}

// jumps reports whether steps of nearly a period outnumber those of about half of one.
func jumps(runs *trajectory.Set, state int, period float64) bool {
	whole, half := 0, 0
	for t := range runs.Steps {
		for i, before := range runs.State(t, state) {
			if turns := math.Abs(runs.State(t+1, state)[i]-before) / period; turns > 0.7 {
				whole++
			} else if turns > 0.3 {
				half++
			}
		}
	}
	return whole > 2*half
}

// InWindow returns v as the variable's log would have it.
func (s *Summary) InWindow(v float64) float64 {
	if s.Period == 0 {
		return v
	}
	return s.WrapCentre + Offset(v, s.WrapCentre, s.Period)
}
