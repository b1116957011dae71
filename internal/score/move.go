package score

import (
	"example.com/planner/problem"
)

// Move is the step of a scan, for a caller that weighs the parts of a score in its own way.
type Move struct {
	s           *Scorer
	u, from, to []node
	// last is the row in which the scan ends.
	last []node
}

// Move returns the step from x under u to next, which are named as for EmitNamed.
func (s *Scorer) Move(stateNames, controlNames []string, x, u, next []node) Move {
	x, u, next = s.pick(stateNames, controlNames, x, u, next)
	from, to := s.rows(x, u, next)
	return Move{s: s, u: u, from: from, to: to, last: s.lastRow(x, to)}
}

// pick puts a step in the problem's order. Exogenous signals that the scorer was not given are among the states.
func (s *Scorer) pick(stateNames, controlNames []string, x, u, next []node) (_, _, _ []node) {
	p := s.p
	if s.Exogenous == nil {
		s.Exogenous, s.NextExogenous = Pick(x, stateNames, p.Exogenous), Pick(next, stateNames, p.Exogenous)
	}
	return Pick(x, stateNames, p.States), Pick(u, controlNames, p.Controls), Pick(next, stateNames, p.States)
}

// Running returns the step's cost.
func (m Move) Running() node { return m.s.running(m.from, m.u, m.s.g.Step()) }

// Fails returns whether the step breaks the avoid or stay part of a constraint,
// or makes a state that they read NaN or infinite.
func (m Move) Fails(c problem.Constraint) node {
	s, g := m.s, m.s.g
	undefined := g.Not(g.IsFinite(s.probe(m.to, c.Avoid, unshaped(c.Stay))))
	return g.Or(s.leaves(c, m.from, m.to, g.Step()), undefined)
}

// Misses returns the Miss of a region at each place where the step tests it, or untested where it does not apply.
func (m Move) Misses(r problem.Region, untested node) (misses []node) {
	s := m.s
	for _, look := range s.looks(r, m.from, m.to, s.g.Step()) {
		misses = append(misses, s.g.Select(look.open, s.Miss(r, look.row, look.step), untested))
	}
	return misses
}

// Terminal returns, after the loop, the cost of where it ended.
func (m Move) Terminal() node { return m.s.Terminal(m.last, m.s.g.Step()) }

// FinalMiss returns, after the loop, the Miss of a region where it ended.
func (m Move) FinalMiss(r problem.Region) node { return m.s.Miss(r, m.last, m.s.g.Step()) }
