// Package methods is the table of methods that planner compare runs.
package methods

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/planner/compare"
	"example.com/planner/compare/boole"
	"example.com/planner/internal/spell"
	"example.com/planner/lp"
	"example.com/planner/planner"
	"example.com/planner/system"
)

var samplers = []string{"mppi", "cem", "ss", "tvi", "rs3"}

// All returns every method, the open-loop ones first. A sampler appears six times: with each model, in each loop.
func All() []compare.Method {
	all := []compare.Method{
		{Name: "planner", Model: compare.Logs, Loop: compare.Open, Prepare: fromLogs(planner.Options{})},
		{Name: "refined", Model: compare.Logs, Loop: compare.Open, Prepare: fromLogs(planner.Options{Refine: true})},
		{Name: "direct", Model: compare.Logs, Loop: compare.Open, Prepare: fromLogs(planner.Options{Estimator: planner.Direct})},
		{Name: "oracle", Model: compare.True, Loop: compare.Open, Prepare: oracle},
		{Name: "boole", Model: compare.Nominal, Loop: compare.Open, Prepare: boole.Prepare},
	}
	all = append(all, samplersIn(compare.Open)...)
	all = append(all,
		compare.Method{Name: "feedback", Model: compare.Logs, Loop: compare.Closed, Prepare: fromLogs(planner.Options{ClosedLoop: true})},
		compare.Method{
			Name: "dp", Model: compare.Logs, Loop: compare.Closed,
			Prepare: fromLogs(planner.Options{DP: &planner.DPOptions{}}),
		},
		compare.Method{Name: "logger", Model: compare.None, Loop: compare.Closed, Prepare: logger},
		compare.Method{
			Name: "least-squares", Model: compare.Linear, Loop: compare.Closed,
			Prepare: sampler{"mppi", compare.Linear, compare.Closed}.prepare,
		})
	return append(all, samplersIn(compare.Closed)...)
}

func samplersIn(loop compare.Loop) (list []compare.Method) {
	for _, model := range []compare.Model{compare.Learned, compare.True, compare.Nominal} {
		for _, name := range samplers {
			list = append(list, compare.Method{Name: name, Model: model, Loop: loop, Prepare: sampler{name, model, loop}.prepare})
		}
	}
	return list
}

// Names returns the methods' names, each once.
func Names() (names []string) {
	for _, method := range All() {
		if !slices.Contains(names, method.Name) {
			names = append(names, method.Name)
		}
	}
	return names
}

// Named returns the methods of some names, in the order of All.
func Named(names ...string) ([]compare.Method, error) {
	for _, name := range names {
		if !slices.Contains(Names(), name) {
			return nil, spell.Unknown("method", name, Names())
		}
	}
	return slices.DeleteFunc(All(), func(m compare.Method) bool { return !slices.Contains(names, m.Name) }), nil
}

func fromLogs(options planner.Options) func(context.Context, compare.Task) (compare.Entry, error) {
	return func(ctx context.Context, t compare.Task) (compare.Entry, error) {
		entry, o := compare.Entry{SimulatorRuns: int64(t.Logs.Len())}, options
		o.Seed, o.Confidence = t.Seed, t.Confidence
		result, err := planner.Solve(ctx, t.Logs, t.Problem, o)
		if err == nil {
			entry.Policy, entry.Note = result.Policy, fmt.Sprintf("the %s estimator", result.Policy.Estimator)
		}
		return entry, err
	}
}

func logger(_ context.Context, t compare.Task) (compare.Entry, error) {
	return compare.Entry{Controller: t.System.Logger()}, nil
}

// learnedModel returns the planner's model of the logs as a system.
func learnedModel(ctx context.Context, t compare.Task) (*system.System, error) {
	m, err := planner.FitFor(ctx, t.Logs, t.Problem, planner.Options{Seed: t.Seed})
	if err != nil {
		return nil, err
	}
	p := t.Problem.Clone()
	if !p.HasFuncs() { // expressions go by name
		p.Controls = t.System.Controls
	}
	return m.System(ctx, p)
}

// oracle rates a promising candidate on a share of the budget, but on enough runs to show a delta of a few percent.
func oracle(ctx context.Context, t compare.Task) (entry compare.Entry, err error) {
	const budgetParts, leastTrials = 15, 2048
	trials := min(max(t.Budget/budgetParts, leastTrials), compare.DefaultOracleTrials)
	entry.Starved = t.Starved()
	o := compare.OracleOptions{Trials: trials, Confidence: t.Confidence, Seed: t.Seed}
	truth, err := compare.Oracle(ctx, t.System, t.Problem, t.Candidates(), o)
	if refusal, ok := errors.AsType[*lp.InfeasibleError](err); ok {
		return entry, fmt.Errorf("the logged plans cannot meet %q, row %d of the linear program: %w", t.Problem.Constraints[refusal.Row].Name, refusal.Row, err)
	} else if err != nil {
		return entry, err
	}
	for _, tally := range truth.Tallies {
		entry.SimulatorRuns += int64(tally.Trials)
	}
	entry.Policy = truth.Policy
	return entry, nil
}
