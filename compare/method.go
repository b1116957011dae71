package compare

import (
	"context"
	"errors"
	"sync/atomic"

	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// Model is what a method knows of the system.
type Model string

// The kinds of knowledge.
const (
	// Logs are recorded runs, and no equations.
	Logs Model = "logs"
	// Learned is the model that the planner learns from them, used as a simulator.
	Learned Model = "learned"
	// Linear is one that least squares fits to them.
	Linear Model = "linear"
	// Nominal is the equations, with the hidden parameters at their central values.
	Nominal Model = "nominal"
	// True is the simulator itself, with the distributions of its noise and hidden parameters.
	True Model = "true"
	// None is for a controller that is given as it is.
	None Model = "none"
)

// FromLogs reports whether a method sees the recorded runs, and nothing else of the system.
func (m Model) FromLogs() bool { return m == Logs || m == Learned }

// Loop says whether a method looks at the state during a run.
type Loop string

// The kinds of loop.
const (
	Open   Loop = "open"
	Closed Loop = "closed"
)

// Method is one row of a comparison.
type Method struct {
	Name  string
	Model Model
	Loop  Loop
	// Prepare trains the method. With an error, the entry may still say how many runs were used.
	Prepare func(ctx context.Context, t Task) (Entry, error)
}

// Task is what every method is given. It must not be changed.
type Task struct {
	System  *system.System
	Problem *problem.Problem
	// Logs are recorded runs. Their controls are the candidate plans.
	Logs *trajectory.Set
	// Seed is for training. No run that it keys is used to measure a method.
	Seed uint64
	// These are those of the Options.
	Confidence           float64
	Budget, OnlineTrials int
}

// Entry is a trained method: a Policy or a Controller.
type Entry struct {
	Policy     *policy.Mixed
	Controller system.Controller
	// SimulatorRuns counts the runs, logged or simulated on any model, that training used.
	SimulatorRuns int64
	// Online is set for a controller that simulates while it acts.
	Online *Online
	// Starved says that the method worked within less than a full budget, so that it may be able to do better.
	Starved bool
	Note    string
}

// Online is the work that a controller does during its runs.
type Online struct {
	// Trials is how many runs are to measure it: the task's OnlineTrials, or else what it can afford.
	Trials int
	// Runs counts its simulations. The controller adds to it.
	Runs atomic.Int64
}

// Evaluate measures the entry.
func (e Entry) Evaluate(ctx context.Context, s *system.System, o system.EvaluateOptions) (*system.Evaluation, error) {
	switch {
	case e.Policy != nil:
		return s.Evaluate(ctx, e.Policy, o)
	case e.Controller != nil:
		return s.EvaluateController(ctx, e.Controller, o)
	}
	return nil, errors.New("the method gave neither a policy nor a controller")
}

func (e Entry) paths(ctx context.Context, s *system.System, o system.EvaluateOptions) (*trajectory.Set, error) {
	if e.Policy == nil {
		return s.Paths(ctx, e.Controller, o)
	}
	controller, err := s.Follow(e.Policy, o.Problem.Horizon)
	if err != nil {
		return nil, err
	}
	return s.Paths(ctx, controller, o)
}
