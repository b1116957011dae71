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
	open := []compare.Method{
		fromLogs("planner", compare.Open, planner.Options{}),
		fromLogs("refined", compare.Open, planner.Options{Refine: true}),
		fromLogs("direct", compare.Open, planner.Options{Estimator: planner.Direct}),
		{Name: "oracle", Model: compare.True, Loop: compare.Open, Prepare: oracle},
		{Name: "boole", Model: compare.Nominal, Loop: compare.Open, Prepare: boole.Prepare},
	}
	closed := []compare.Method{
		fromLogs("feedback", compare.Closed, planner.Options{ClosedLoop: true}),
		fromLogs("dp", compare.Closed, planner.Options{DP: &planner.DPOptions{}}),
		{Name: "logger", Model: compare.None, Loop: compare.Closed, Prepare: logger},
		sampler{"mppi", compare.Linear, compare.Closed}.method("least-squares"),
	}
	return slices.Concat(open, samplersIn(compare.Open), closed, samplersIn(compare.Closed))
}

func (s sampler) method(name string) compare.Method {
	return compare.Method{Name: name, Model: s.model, Loop: s.loop, Prepare: s.prepare}
}

func samplersIn(loop compare.Loop) (list []compare.Method) {
	for _, model := range []compare.Model{compare.Learned, compare.True, compare.Nominal} {
		for _, name := range samplers {
			list = append(list, sampler{name, model, loop}.method(name))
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

// fromLogs returns the planner, with some options.
func fromLogs(name string, loop compare.Loop, options planner.Options) compare.Method {
	prepare := func(ctx context.Context, t compare.Task) (compare.Entry, error) {
		entry, o := compare.Entry{SimulatorRuns: int64(t.Logs.Len())}, options
		o.Seed, o.Confidence = t.Seed, t.Confidence
		result, err := planner.Solve(ctx, t.Logs, t.Problem, o)
		if err == nil {
			entry.Policy, entry.Note = result.Policy, fmt.Sprintf("the %s estimator", result.Policy.Estimator)
		}
		return entry, err
	}
	return compare.Method{Name: name, Model: compare.Logs, Loop: loop, Prepare: prepare}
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
		name := t.Problem.Constraints[refusal.Row].Name
		return entry, fmt.Errorf("the logged plans cannot meet %q, row %d of the linear program: %w", name, refusal.Row, err)
	}
	if err != nil {
		return entry, err
	}
	for _, tally := range truth.Tallies {
		entry.SimulatorRuns += int64(tally.Trials)
	}
	entry.Policy = truth.Policy
	return entry, nil
}
