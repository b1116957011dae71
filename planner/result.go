package planner

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/planner/internal/score"
	"example.com/planner/planner/internal/rating"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Result is a policy, and the evidence behind it. All its risks are estimated from logs.
type Result struct {
	Policy *policy.Mixed `json:"-"`
	// Problem is the problem solved, with its horizon filled in.
	Problem *problem.Problem `json:"-"`
	// Model says what was learned of the plant.
	Model    string    `json:"model"`
	Feedback Feedback  `json:"feedback"`
	Runs     RunCounts `json:"runs"`
	// Logger is nil if no logged run lasts for the horizon.
	Logger *Logger `json:"logger,omitempty"`
	// Findings are what the checks of the log found, and the bounds allow for.
	Findings []Finding `json:"findings,omitempty"`
	// Candidates counts the distinct ones, Proposed those of them that a search made, and SetAside those that
	// cannot be rated.
	Candidates int      `json:"candidates"`
	Proposed   int      `json:"proposed,omitempty"`
	SetAside   SetAside `json:"set_aside"`
	// Multiplicity is the number of candidates among which the confidence was shared.
	Multiplicity int       `json:"multiplicity,omitempty"`
	Backtest     *Backtest `json:"backtest,omitempty"`
	// Notes are facts about this solve that a user should hear.
	Notes []string `json:"notes,omitempty"`
	// Ratings holds every candidate that was rated.
	Ratings []Rating `json:"-"`
}

// Backtest sets whole held-out paths beside the model's bands.
type Backtest = rating.Backtest

// Failures is the part of a Backtest that counts the failures of one constraint.
type Failures = rating.Failures

// RunCounts says how many runs count as evidence.
type RunCounts struct {
	Logged   int `json:"logged"`
	Distinct int `json:"distinct"`
	// Independent is how many independent runs of the whole horizon they are worth, which is what the bounds count.
	Independent int `json:"independent"`
	// Short runs end before the horizon. Lost ones are those among them that count as failures of every plan.
	// For a log too large for memory, both are scaled up from a sample.
	Short int `json:"short"`
	Lost  int `json:"lost"`
}

// Logger is how the logged runs themselves fared on the problem, from their own starts.
type Logger struct {
	// Cost is nil if no run has one.
	Cost *float64 `json:"cost"`
	// Risk is the share of the runs that failed each constraint.
	Risk []float64 `json:"risk"`
}

func loggerOf(scores *score.Scores, runs *trajectory.Set) *Logger {
	logger := &Logger{Risk: make([]float64, len(scores.Fails))}
	var counted, costed, cost float64
	for run, own := range scores.Cost {
		if runs.IsCut(run) && runs.Length(run) < runs.Steps {
			continue
		}
		counted++
		for k, fails := range scores.Fails {
			logger.Risk[k] += fails[run]
		}
		if !isUndefined(own) {
			costed, cost = costed+1, cost+own
		}
	}
	for k := range logger.Risk {
		logger.Risk[k] /= max(counted, 1)
	}
	if costed > 0 {
		logger.Cost = new(cost / costed)
	}
	return logger
}

// SetAside counts the candidates that cannot be rated, by cause.
type SetAside struct {
	// OutsideData use controls, or lead to states, that the log says nothing of.
	// Rules counts them by the rule that they broke.
	OutsideData int            `json:"outside_data"`
	Rules       map[string]int `json:"rules,omitempty"`
	// OutsideBounds break the problem's bounds or rates.
	OutsideBounds int `json:"outside_bounds"`
	// UndefinedCost have a cost that is NaN or infinite.
	UndefinedCost int `json:"undefined_cost"`
}

// Total returns the number set aside.
func (s SetAside) Total() int { return s.OutsideData + s.OutsideBounds + s.UndefinedCost }

// Reasons returns a phrase for each cause, such as "3 would have an undefined cost", the most usual first.
func (s SetAside) Reasons() (reasons []string) {
	type reason struct {
		count int
		words string
	}
	all := []reason{
		{s.OutsideBounds, "break the bounds or rates of the controls"},
		{s.UndefinedCost, "have an undefined cost"},
	}
	for words, count := range s.Rules {
		all = append(all, reason{count, words})
	}
	slices.SortFunc(all, func(a, b reason) int { return cmp.Or(b.count-a.count, cmp.Compare(a.words, b.words)) })
	for _, r := range all {
		if r.count > 0 {
			reasons = append(reasons, fmt.Sprint(r.count, " would ", r.words))
		}
	}
	return reasons
}

// unsureWords is the rule that a candidate breaks if the model's refits disagree on it.
const unsureWords = "have a risk that the log cannot pin down"

// Rating is what is known of one candidate.
type Rating struct {
	// Candidate is nil for a plan or a law that the planner made itself.
	Candidate *trajectory.ID
	Cost      float64
	// Risk has an estimate for each constraint, from Replays runs.
	// Candidates that were clearly too dear or too risky get few.
	Risk    []float64
	Replays int
	// Bound is nil unless the candidate was a finalist.
	Bound []float64
}

// add notes a candidate's rating, or why it has none. It was replayed for so many horizons.
func (r *Result) add(c *rating.Rating, periods int) {
	rule := c.Rule.String()
	switch c.SetAside {
	case rating.Rated:
		r.Ratings = append(r.Ratings, Rating{
			Candidate: c.ID, Cost: c.Cost / float64(periods), Replays: c.Replays,
			Risk: worstPeriod(c.Risk, periods), Bound: worstPeriod(c.Bound, periods),
		})
		return
	case rating.UndefinedCost:
		r.SetAside.UndefinedCost++
		return
	case rating.Unsure:
		rule = unsureWords
	}
	if r.SetAside.Rules == nil {
		r.SetAside.Rules = map[string]int{}
	}
	r.SetAside.OutsideData++
	r.SetAside.Rules[rule]++
}

func (r *Result) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}
