package compare

import (
	"math"

	"example.com/planner/problem"
	"example.com/planner/system"
)

// Budgets count simulator runs. They follow from the task and never from the clock, so that results repeat.
const (
	// MinBudget is the least with which a search takes a step.
	MinBudget = 10_000
	// fullSteps is the work of a full search, in steps of Weight 1. It stays between these numbers of runs.
	fullSteps           = 60e6
	leastFull, mostFull = 200_000, 4_000_000
	// simulatorSlowdown is how much more a step of a process or a Go value is taken to cost than one of equations.
	simulatorSlowdown = 200
	// roundTrips is a further factor for a process that is sent small batches, as by a closed-loop sampler.
	roundTrips = 100
	// lightTerms counts the states, controls and twice the regions of a task of Weight 1.
	lightTerms = 12
)

// equationsWeight guesses the work of one step, were the system written as equations.
func equationsWeight(s *system.System, p *problem.Problem) float64 {
	terms := len(s.States) + len(s.Controls)
	for _, c := range p.Constraints {
		terms += 2 * (len(c.Avoid) + len(c.Stay) + len(c.Reach))
	}
	return max(float64(terms)/lightTerms, 1)
}

// fullBudget returns the runs that a search gets where simulating is cheap.
func fullBudget(s *system.System, p *problem.Problem) int {
	return min(max(int(fullSteps/equationsWeight(s, p))/p.Horizon, leastFull), mostFull)
}

func defaultBudget(s *system.System, p *problem.Problem) int {
	if s.Simulator != nil {
		return max(fullBudget(s, p)/simulatorSlowdown, MinBudget)
	}
	return fullBudget(s, p)
}

// Weight guesses the work of simulating one step in a small batch: 1 for a few equations and regions.
func (t Task) Weight() float64 {
	weight := equationsWeight(t.System, t.Problem)
	if t.System.Simulator != nil {
		weight *= simulatorSlowdown
	}
	if t.System.Process != nil {
		weight *= roundTrips
	}
	return weight
}

// Starved reports whether the Budget is less than the same task would get on equations.
func (t Task) Starved() bool { return t.Budget < fullBudget(t.System, t.Problem) }

// Effort is the size of a search.
type Effort struct {
	// Each of the Iterations simulates Samples plans on the same Draws of the noise.
	Samples, Draws, Iterations int
}

// Divide shapes a search of about so many runs. As they grow, iterations and draws grow alike, up to mostDraws.
func Divide(runs, mostDraws int) Effort {
	const samples, fewSamples, leastDraws, fewIterations = 64, 16, 4, 8
	e := Effort{Samples: samples}
	if runs < samples*leastDraws*fewIterations {
		e.Samples = fewSamples
	}
	e.Draws = min(max(int(math.Sqrt(float64(runs/e.Samples))), leastDraws), mostDraws)
	e.Iterations = max(runs/e.Samples/e.Draws, 1)
	return e
}

// SharedConfidence returns the level at which each of some choices must show each constraint to be met,
// so that whichever is chosen meets all at the task's Confidence (Bonferroni's inequality).
func (t Task) SharedConfidence(choices int) float64 {
	return shared(t.Confidence, choices*len(t.Problem.Constraints))
}

func shared(confidence float64, claims int) float64 {
	return 1 - (1-confidence)/float64(max(claims, 1))
}
