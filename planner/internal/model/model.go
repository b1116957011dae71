// Package model is what the planner asks of a model that was learned from a log. A model parts each logged run
// into what its controls explain, and its noise.
// Replayed with that noise under other controls, a run becomes a scenario.
package model

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
	"example.com/planner/trajectory"
)

// Learner is one kind of model.
type Learner interface {
	// Learn chooses a model's form from runs. Its coefficients are provisional until Solve.
	Learn(ctx context.Context, runs sample.Runs, domain *support.Domain, hints Hints) (Model, error)
	// Empty returns a model to decode JSON into.
	Empty() Model
}

// Hints is what the checks of a log tell a learner.
type Hints struct {
	// ExactLaw says that a control followed from the logged signals, with no test signal.
	ExactLaw bool
	// Offset says that each run's controls made up for a steady disturbance that was not logged.
	Offset bool
	Seed   uint64
}

// Model is a learned system. It is plain data that JSON can hold, and read-only once solved.
type Model interface {
	// Statistics summarises a shard of the log. Solve sets the coefficients from the sum over all shards.
	Statistics(ctx context.Context, shard sample.Runs) (Statistics, error)
	Solve(ctx context.Context, total Statistics) error
	// Rival returns a solved model with spare terms that takes the same scenarios, or nil if none is called for.
	Rival(ctx context.Context, runs sample.Runs) (Model, error)

	// Infer sets the memory, the hidden parameters and the noise of the scenarios that were made from some runs.
	Infer(ctx context.Context, s *Scenarios, runs sample.Runs, seed uint64) error
	// Situate moves scenarios to another start, with the hidden conditions that go with it.
	Situate(ctx context.Context, s *Scenarios, start Start) (*Scenarios, error)

	// Emit adds one step to a scan.
	Emit(g *vexpr.Graph, in Inputs) *Step
	// Parameters writes a row for each case: the values of Step.Parameters, step by step if they vary so.
	Parameters(dst *mat.Dense, cases []Case)
	Traits() Traits
}

// Traits says what a model can be asked, and how far it can be trusted.
type Traits struct {
	// Steps is the longest replay that the model knows about, or 0 if there is no limit.
	Steps int
	// WholePaths says that the model predicts a path from a whole plan, and so cannot follow a feedback law.
	WholePaths bool
	// Markov says that a step depends on the present alone, so that a run may start anywhere.
	Markov bool
	// Persistent says that some disturbances last, so that a law can learn them as it goes.
	Persistent bool
	// Approximate, from 0 to 1, is how much hangs on terms that only approximate the true shapes.
	Approximate float64
	// Bends has, for each state, how much of a typical step comes from such curves. It may be nil if none does.
	Bends []float64
	// Unfinished says that terms which matter must have been missed, for lack of steps, of room or of the right kind.
	Unfinished bool
	// Size is about the number of operations in a step.
	Size int
	// Delay is the most steps for which a control is remembered as it was.
	Delay int
	// Slowest is the time constant of the slowest hidden state, in steps, or 0 if there is none.
	Slowest  float64
	Feedback Feedback
	// Summary describes what was found, for a person.
	Summary string
}

// Feedback says whether a log's controls answered its noise, as a controller's or an operator's do.
type Feedback struct {
	Detected bool `json:"detected"`
	// State is the one whose noise is answered most plainly. Control answers it, if one can be named.
	State   string `json:"state,omitempty"`
	Control string `json:"control,omitempty"`
	// Correlation is between that noise and the later controls.
	Correlation float64 `json:"correlation"`
}

// Start is where replays begin.
type Start struct {
	// Fixed holds the value of some states, by their index. The others start as logged.
	Fixed map[int]float64
	// History, if set, is one run that leads up to the start.
	History *trajectory.Set
}

// Layout says along which axes of a scan the inputs of a replay vary.
type Layout struct {
	// Table is for the plan. Parameters is for the coefficients.
	Table, Parameters vexpr.Axes
	// Situation is for the memory and the exogenous signals. Noise is for it and the hidden parameters.
	Start, Situation, Noise vexpr.Axes
}

// Inputs is what a step starts from. Start holds the states of step 0.
type Inputs struct {
	States, Controls, Exogenous, Start []vexpr.Node
	Layout                             Layout
	// Remembers says that the scenarios have a memory of the steps before their start.
	Remembers bool
}

// Step is a model's step within a scan.
type Step struct {
	Next []vexpr.Node
	// Parameters are inputs for each case. Memory, Hidden and Noise are inputs that take a scenario.
	Parameters, Memory, Hidden, Noise []vexpr.Node
}

// Case is one thing to replay.
type Case struct {
	// Table is a plan, or the table of a law, laid out [step][column].
	Table []float64
	// Error, if not 0, moves the fit by that multiple of the Fold-th draw of its error.
	Error float64
	Fold  int
	// HeldOut takes the fit that was made without the runs of the Fold.
	HeldOut bool
}

// Statistics are sufficient for a model's coefficients. Those of disjoint runs add up.
type Statistics [][]float64

// Add returns the statistics of both sets of runs, reusing the receiver. nil stands for no runs.
func (s Statistics) Add(other Statistics) Statistics {
	if s == nil {
		return other
	}
	for i, part := range other {
		simd.Add(s[i], s[i], part)
	}
	return s
}

func (f Feedback) String() string {
	if !f.Detected {
		return "no feedback was detected"
	}
	answer := cmp.Or(f.Control, "later controls")
	return fmt.Sprintf("the log has feedback (the noise in %s predicts %s, correlation %.2f)",
		f.State, answer, f.Correlation)
}

// StartOf returns the start that has the states of a run at some step.
func StartOf(runs *trajectory.Set, run, step int) Start {
	start := Start{Fixed: map[int]float64{}}
	for k, v := range support.Row(runs.States(step), run) {
		start.Fixed[k] = v
	}
	return start
}
