package dataset

import (
	"math"
	"slices"
)

const (
	// jitter is the share of a step by which a clock may stray and still count as even.
	jitter = 0.05
	// maxGap is the most steps that resampling bridges: three lost rows.
	maxGap = 4
	// A clock may repeat, or fall, at less than one in rareOneIn of its steps.
	rareOneIn = 4
	// day is in seconds.
	day = 86400
)

// spacing is what a step or time column shows.
type spacing struct {
	// interval is the usual difference between neighbouring rows.
	interval float64
	// least and most are the extremes of the positive differences.
	least, most float64
	// Of all differences, repeats counts those of 0, gaps the other uneven ones, and falls the negative ones.
	differences, repeats, gaps, falls int
}

func (s *spacing) isEven(difference float64) bool {
	return math.Abs(difference-s.interval) <= jitter*s.interval
}

// rises reports whether the column is a clock at all, and not a signal that is named like one.
func (s *spacing) rises() bool { return s.interval > 0 && rareOneIn*s.falls < s.differences }

// isCoarse reports whether the clock ticks too slowly to time single steps.
func (s *spacing) isCoarse() bool { return rareOneIn*s.repeats > s.differences }

// add measures a frame's clock. The first frame that has an interval sets it.
func (s *spacing) add(f *frame, clock int) {
	if s.interval == 0 {
		s.interval = usualInterval(f, clock, clock)
		s.least, s.most = s.interval, s.interval
	}
	for _, own := range f.runs {
		times := f.of(clock, own)
		s.differences += len(times) - 1
		for row := 1; row < len(times); row++ {
			switch difference := times[row] - times[row-1]; {
			case difference == 0:
				s.repeats++
			case difference != s.interval && !math.IsNaN(difference):
				if difference > 0 {
					s.least, s.most = min(s.least, difference), max(s.most, difference)
				} else {
					s.falls++
				}
				if !s.isEven(difference) {
					s.gaps++
				}
			}
		}
	}
}

// usualInterval is the median of the first thousand positive times between a variable's values, or 0 without any.
func usualInterval(f *frame, clock, variable int) float64 {
	const enough = 1000
	var differences []float64
	for _, own := range f.runs {
		last := math.NaN()
		for row := own.Lo; row < own.Hi && len(differences) < enough; row++ {
			if math.IsNaN(f.columns[variable][row]) {
				continue
			}
			if difference := f.columns[clock][row] - last; difference > 0 && isFinite(difference) {
				differences = append(differences, difference)
			}
			last = f.columns[clock][row]
		}
	}
	if len(differences) == 0 {
		return 0
	}
	slices.Sort(differences)
	return differences[(len(differences)-1)/2]
}
