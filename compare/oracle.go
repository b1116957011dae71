package compare

import (
	"cmp"
	"context"
	"errors"
	"math"

	"example.com/planner/internal/binomial"
	"example.com/planner/internal/rng"
	"example.com/planner/lp"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// OracleOptions sets the effort of Oracle.
type OracleOptions struct {
	// Trials is how many runs measure a candidate that could be in the best mixture. The default is 262,144.
	Trials int
	// Confidence, if set, holds the mixture to upper bounds on the risks, which are all true at that level.
	// Without it the mixture is the best estimate of the optimum, and is over delta at least half of the time.
	Confidence float64
	Seed       uint64
}

// DefaultOracleTrials is the default of OracleOptions.Trials.
const DefaultOracleTrials = 1 << 18

// risk returns what the linear program takes for a risk, when it is one of so many claims.
func (o OracleOptions) risk(t system.Tally, constraint, claims int) float64 {
	if o.Confidence == 0 {
		return t.Risk(constraint)
	}
	return binomial.Upper(t.Failures[constraint], t.Trials, shared(o.Confidence, claims))
}

// Truth is what the simulator says of a set of candidates.
type Truth struct {
	// Policy is the cheapest mixture that meets the constraints. No method can do better with these candidates.
	Policy *policy.Mixed
	// Tallies holds each candidate's runs: few for one that is clearly no use.
	Tallies []system.Tally
}

const (
	// growth is the factor on a candidate's trials in each round.
	growth = 4
	// Every candidate gets screeningTrials runs, or fewer, so as to leave it two rounds of growth.
	screeningTrials, twoRounds = 512, growth * growth
)

// Oracle solves the planner's linear program with each candidate's true cost and risks, from Monte
// Carlo. Trials grow fourfold, round by round, for the candidates that could still lower the cost.
// If no mixture meets the constraints, the error is an *lp.InfeasibleError.
func Oracle(
	ctx context.Context, s *system.System, p *problem.Problem, candidates *trajectory.Set, o OracleOptions,
) (*Truth, error) {
	most := cmp.Or(o.Trials, DefaultOracleTrials)
	screening := min(screeningTrials, max(most/twoRounds, 1))
	tallies := make([]system.Tally, candidates.Len())
	open := make([]int, len(tallies))
	for j := range open {
		open[j] = j
	}
	for {
		have := tallies[open[0]].Trials
		count := min(max((growth-1)*have, screening), most-have)
		runs := system.Runs{Seed: rng.Key(o.Seed, "oracle"), First: have, Count: count}
		more, err := s.Rate(ctx, p, candidates.Plans().Select(open), runs)
		if err != nil {
			return nil, err
		}
		for i, j := range open {
			tallies[j].Add(more[i])
		}
		best, err := lp.Solve(ctx, o.program(p, tallies))
		if _, infeasible := errors.AsType[*lp.InfeasibleError](err); err != nil && !infeasible {
			return nil, err
		}
		open = leastTried(tallies, most, func(t system.Tally) bool { return promising(p, best, t) })
		if len(open) > 0 {
			continue
		}
		if err != nil {
			return nil, err
		}
		return &Truth{policyOf(p, candidates, best), tallies}, nil
	}
}

func (o OracleOptions) program(p *problem.Problem, tallies []system.Tally) lp.Problem {
	program := lp.Problem{Rows: make([][]float64, len(p.Constraints))}
	largest := 0.0
	for _, t := range tallies {
		if t.Diverged < t.Trials {
			largest = max(largest, math.Abs(t.Cost()))
		}
	}
	for _, t := range tallies {
		cost := 2*largest + 1 // for a candidate that always diverges, and so always fails
		if t.Diverged < t.Trials {
			cost = t.Cost()
		}
		program.Cost = append(program.Cost, cost)
		for i := range program.Rows {
			program.Rows[i] = append(program.Rows[i], o.risk(t, i, len(tallies)*len(p.Constraints)))
		}
	}
	for _, c := range p.Constraints {
		program.Limits = append(program.Limits, c.Delta)
	}
	return program
}

// promising reports whether a candidate, at the hopeful end of its intervals, could enter
// the best mixture; or, while there is none, could meet one of the constraints.
func promising(p *problem.Problem, best lp.Solution, t system.Tally) bool {
	const confidence = 0.9999
	priced := t.CostInterval(confidence)[0]
	for i, c := range p.Constraints {
		risk := binomial.Lower(t.Failures[i], t.Trials, confidence)
		if best.Columns == nil && risk <= c.Delta {
			return true
		} else if best.Columns != nil {
			priced += best.Duals[i] * risk
		}
	}
	return best.Columns != nil && priced <= best.Threshold
}

// leastTried returns, of the wanted candidates with fewer than most trials, those with the fewest.
func leastTried(tallies []system.Tally, most int, wanted func(system.Tally) bool) (open []int) {
	fewest := most - 1
	for j, t := range tallies {
		if t.Trials > fewest || !wanted(t) {
			continue
		}
		if t.Trials < fewest {
			fewest, open = t.Trials, nil
		}
		open = append(open, j)
	}
	return open
}

func policyOf(p *problem.Problem, candidates *trajectory.Set, best lp.Solution) *policy.Mixed {
	m := &policy.Mixed{
		Format: policy.Format, Controls: candidates.ControlNames,
		Estimator: "oracle", Basis: "measured on the simulator", Cost: best.Cost,
	}
	m.Problem, _ = p.YAML() // empty for a problem with Go functions
	for i, j := range best.Columns {
		entry := policy.Entry{Weight: best.Weights[i], Candidate: candidates.IDs[j].Value(), U: candidates.Sequence(j)}
		m.Mixture = append(m.Mixture, entry)
	}
	for i, c := range p.Constraints {
		constraint := policy.Constraint{Name: c.Name, Delta: c.Delta, Risk: best.Rows[i], Price: best.Duals[i]}
		m.Constraints = append(m.Constraints, constraint)
	}
	return m
}
