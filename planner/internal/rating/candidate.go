package rating

import (
	"math"
	"slices"

	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/support"
	"example.com/planner/trajectory"
)

// Candidate is a law with its table. An open-loop plan has the nil law.
type Candidate struct {
	Law   *replay.Law
	Table []float64
	// ID is the run that a plan came from. It is nil for what a search made.
	ID *trajectory.ID
}

// Reason is why a candidate cannot be rated.
type Reason int

// The reasons.
const (
	Rated Reason = iota
	// OutsideData says that most replays break the Rule of the data's support.
	OutsideData
	// Unsure says that the model's refits disagree on the risk so much that the log says nothing of it.
	Unsure
	// UndefinedCost says that the cost is NaN or infinite.
	UndefinedCost
)

// Rating is what is known of a candidate so far.
type Rating struct {
	Candidate
	SetAside Reason
	Rule     support.Rule

	// Replays counts those behind Cost, Outside and Risk, which has the worst reading's value for each constraint.
	Replays       int
	Cost, Outside float64
	Risk          []float64
	// Bound is nil unless the candidate is a finalist. Plain is what it would be under the first reading alone.
	Bound, Plain []float64
	// ModelError is the greatest among the readings, for each constraint.
	ModelError []float64

	// tallies and modelErrors are by reading.
	tallies     []replay.Tally
	modelErrors [][]float64
}

func (r *Rating) asCase() model.Case { return model.Case{Table: r.Table} }

// summarise sets the exported figures from the tallies, and sets the candidate aside if they say nothing.
func (r *Rating) summarise() {
	first := r.tallies[0]
	runs := float64(first.Runs)
	r.Replays, r.Cost, r.Outside = first.Runs, first.Cost/runs, first.Outside/runs
	if r.Risk == nil {
		r.Risk = make([]float64, len(first.Fails))
	}
	for k := range r.Risk {
		r.Risk[k] = 0
		for _, tally := range r.tallies {
			r.Risk[k] = max(r.Risk[k], tally.Risk(k))
		}
	}
	// With constraints, a replay that leaves the data counts as a failure. Without, nothing else holds a cost to the data.
	mostOutside := 0.5
	if len(r.Risk) == 0 && first.Runs > firstReplays {
		mostOutside = 0.05
	}
	r.Rule = support.Rule(slices.Index(first.Broke[:], slices.Max(first.Broke[:])))
	switch {
	case r.Outside > mostOutside:
		r.SetAside = OutsideData
	case math.IsNaN(r.Cost - r.Cost):
		r.SetAside = UndefinedCost
	}
}

func casesOf(ratings []*Rating) []model.Case {
	cases := make([]model.Case, len(ratings))
	for i, r := range ratings {
		cases[i] = r.asCase()
	}
	return cases
}

// byLaw parts ratings into those of each law, in the order in which the laws first appear.
func byLaw(ratings []*Rating) (groups [][]*Rating) {
	places := map[*replay.Law]int{}
	for _, r := range ratings {
		if _, known := places[r.Law]; !known {
			places[r.Law] = len(groups)
			groups = append(groups, nil)
		}
		groups[places[r.Law]] = append(groups[places[r.Law]], r)
	}
	return groups
}

func standing(ratings []*Rating) []*Rating {
	return slices.DeleteFunc(slices.Clone(ratings), func(r *Rating) bool { return r.SetAside != Rated })
}

// Finalists returns the ratings that have a bound.
func Finalists(ratings []*Rating) []*Rating {
	return slices.DeleteFunc(standing(ratings), func(r *Rating) bool { return r.Bound == nil })
}
