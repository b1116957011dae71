package dataset

import "math"

// A signal is the known values of one variable in one run, at times that are counted in steps from the grid's start.
type signal struct{ times, values []float64 }

func (s *signal) load(times, values []float64, start, step float64) {
	s.times, s.values = s.times[:0], s.values[:0]
	for i, v := range values {
		if !math.IsNaN(v) {
			s.times = append(s.times, (times[i]-start)/step)
			s.values = append(s.values, v)
		}
	}
}

// after returns the first sample, from a given one on, that is later than a time.
func (s *signal) after(time float64, i int) int {
	for i < len(s.times) && s.times[i] <= time {
		i++
	}
	return i
}

// interpolate samples the signal at each step, linearly. It is NaN in a long gap, and beyond the samples' slack.
func (s *signal) interpolate(dst []float64) {
	next := 0
	for step := range dst {
		at := float64(step)
		next = s.after(at+snap, next)
		switch last := next - 1; {
		case last >= 0 && (s.times[last] >= at-snap || next == len(s.times) && s.times[last] >= at-slack-snap):
			dst[step] = s.values[last]
		case last < 0 && next < len(s.times) && s.times[next] <= at+slack+snap:
			dst[step] = s.values[next]
		case last < 0 || next == len(s.times) || s.times[next]-s.times[last] > bridged:
			dst[step] = math.NaN()
		default:
			share := (at - s.times[last]) / (s.times[next] - s.times[last])
			dst[step] = s.values[last] + share*(s.values[next]-s.values[last])
		}
	}
}

// hold gives each step the value in force at its middle, as is any value that lasts for most of the step.
// Before a long gap a value lasts only for its usual interval, which is given in steps.
func (s *signal) hold(dst []float64, interval float64) {
	next := 0
	for step := range dst {
		middle := float64(step) + 0.5 - snap
		next = s.after(middle, next)
		until := float64(len(dst) - 1)
		if next < len(s.times) {
			until = s.times[next]
		}
		if last := next - 1; last >= 0 && (until-s.times[last] <= bridged*interval || middle-s.times[last] < interval) {
			dst[step] = s.values[last]
		} else {
			dst[step] = math.NaN()
		}
	}
}
