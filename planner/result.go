package planner

import (
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Result is a policy, and the evidence behind it. All its risks are estimated from logs.
type Result struct {
	Policy *policy.Mixed `json:"-"`
	// Problem is the problem solved, with its start and horizon filled in.
	Problem *problem.Problem `json:"-"`
	// Reason says why the policy's estimator was taken.
	Reason   string    `json:"reason"`
	Feedback Feedback  `json:"feedback"`
	Runs     RunCounts `json:"runs"`
	// Candidates counts the distinct plans offered, and SetAside those that were never rated.
	Candidates int      `json:"candidates"`
	SetAside   SetAside `json:"set_aside"`
	// Rivals is the number of candidates among which the confidence was shared.
	Rivals    int        `json:"rivals,omitempty"`
	Backtests []Backtest `json:"backtests,omitempty"`
	// Refinement is nil unless new plans were searched for.
	Refinement *Refinement `json:"refinement,omitempty"`
	// Notes are facts about this solve that a user should hear.
	Notes []string `json:"notes,omitempty"`
	// Ratings holds every candidate that was rated.
	Ratings []Rating `json:"-"`
}

// RunCounts says how many runs count as evidence.
type RunCounts struct {
	Logged   int `json:"logged"`
	Distinct int `json:"distinct"`
	// Short runs end before the horizon. Lost ones are those among them that count as failures of every plan.
	// For a log too large for memory, both are scaled up from a sample.
	Short int `json:"short"`
	Lost  int `json:"lost"`
}

// SetAside counts the candidates that cannot be rated, by cause.
type SetAside struct {
	// OutsideData use controls, or lead to states, unlike any in the log.
	OutsideData int `json:"outside_data"`
	// OutsideBounds break the problem's bounds on the controls.
	OutsideBounds int `json:"outside_bounds"`
	// UndefinedCost have a cost that is NaN or infinite.
	UndefinedCost int `json:"undefined_cost"`
}

// Total returns the number set aside.
func (s SetAside) Total() int { return s.OutsideData + s.OutsideBounds + s.UndefinedCost }

// Rating is what is known of one candidate.
type Rating struct {
	// Candidate is nil for a plan that the planner made itself.
	Candidate *trajectory.ID
	Cost      float64
	// Risk has an estimate for each constraint, from Replays runs. Candidates that were clearly too dear or too risky get few.
	Risk    []float64
	Replays int
	// Bound is nil unless the candidate was a finalist.
	Bound []float64
}
