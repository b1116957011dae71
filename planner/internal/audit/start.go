package audit

import (
	"fmt"
	"math"
	"slices"

	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// startCheck follows each state whose start the problem gives, as its offset from that start.
type startCheck map[string]*offsets

type offsets struct {
	first, all span
	farthest   float64
	run        trajectory.ID // that starts farthest
}

type span struct{ low, high float64 }

func (s *span) add(v float64) {
	if !math.IsNaN(v) {
		s.low, s.high = min(s.low, v), max(s.high, v)
	}
}

func (s span) width() float64 { return s.high - s.low }

func (c startCheck) add(p *problem.Problem, runs *trajectory.Set) {
	for name, start := range p.Start {
		if c[name] == nil {
			empty := span{math.Inf(1), math.Inf(-1)}
			c[name] = &offsets{first: empty, all: empty}
		}
		o, k := c[name], slices.Index(runs.StateNames, name)
		for run, v := range runs.State(0, k) {
			offset := v - start
			if p.IsAngle(name) {
				offset = math.Remainder(offset, p.Period(name))
			}
			o.first.add(offset)
			if math.Abs(offset) > math.Abs(o.farthest) {
				o.farthest, o.run = offset, runs.IDs[run]
			}
			for t := range runs.Length(run) + 1 {
				o.all.add(runs.State(t, k)[run] - v + offset)
			}
		}
	}
}

func (c startCheck) check(p *problem.Problem, tolerance float64) error {
	for _, name := range p.States {
		o := c[name]
		if o == nil {
			continue
		}
		// A state that only jitters about its start has no larger span to be measured against.
		jitters := o.first.low <= 0 && o.first.high >= 0 && o.all.width() <= 2*o.first.width()
		const rounding = 1e-6 // of single precision, or of a few digits in text
		allowed := max(tolerance*o.all.width(), rounding*min(math.Abs(p.Start[name]), 1))
		if !jitters && math.Abs(o.farthest) > allowed {
			return fmt.Errorf("run %v starts at %s = %.8g, but the policy was planned from %.8g; "+
				"record runs from that start, or raise the tolerance to certify these starts",
				o.run, name, p.Start[name]+o.farthest, p.Start[name])
		}
	}
	return nil
}
