package planner

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"example.com/planner/planner/internal/sample"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Recorder runs each plan once, on a machine or a simulator. Its runs must be independent of those of
// other rounds, which count from 1.
type Recorder func(ctx context.Context, plans *trajectory.Set, round int) (*trajectory.Set, error)

// Round is where a growing log stands. Exactly one of Result and Refusal is set.
type Round struct {
	// Runs is the whole log so far. Added, which is nil at first, is the suggestions that were run last.
	Runs    *trajectory.Set
	Added   *Suggestions
	Result  *Result
	Refusal *InfeasibleError
}

// Explore solves, suggests count runs, records them, and solves again, for as long as the caller takes rounds.
// The first round is of the given runs alone. New runs get the numbers, or the names, that follow theirs.
func Explore(
	ctx context.Context, runs *trajectory.Set, p *problem.Problem, count int, record Recorder, o Options,
) iter.Seq2[Round, error] {
	return func(yield func(Round, error) bool) {
		at := Round{Runs: runs}
		for round := 1; ; round++ {
			m, err := at.solve(ctx, p, o)
			if !yield(at, err) || err != nil {
				return
			}
			if at, err = m.extend(ctx, at.Runs, p, count, round, record); err != nil {
				yield(Round{}, err)
				return
			}
		}
	}
}

func (r *Round) solve(ctx context.Context, p *problem.Problem, o Options) (*Model, error) {
	m, err := FitFor(ctx, r.Runs, p, o)
	if err != nil {
		return nil, err
	}
	r.Result, err = m.Plan(ctx, p)
	if errors.As(err, &r.Refusal) {
		err = nil
	}
	return m, err
}

// extend suggests count runs, records them, and adds them to the log.
func (m *Model) extend(
	ctx context.Context, runs *trajectory.Set, p *problem.Problem, count, round int, record Recorder,
) (Round, error) {
	added, err := m.Suggest(ctx, p, count)
	if err != nil {
		return Round{}, err
	}
	fresh, err := record(ctx, added.Plans, round)
	if err != nil {
		return Round{}, fmt.Errorf("recording round %d: %w", round, err)
	}
	columns := sample.ColumnsOf(m.runs.Set)
	runs, err = sample.Narrow(runs.Head(min(added.Problem.Horizon, runs.Steps)), "runs", columns)
	if err != nil {
		return Round{}, err
	}
	fresh, err = sample.Narrow(fresh.Head(min(runs.Steps, fresh.Steps)), "recorded runs", columns)
	if err != nil {
		return Round{}, err
	}
	if fresh.Steps < runs.Steps || len(fresh.ExogenousNames) < len(runs.ExogenousNames) {
		return Round{}, fmt.Errorf("round %d recorded runs that lack some of the log's steps or exogenous signals", round)
	}
	all := trajectory.Concat(runs, fresh)
	all.Order = nil // the new runs came last
	nameNewRuns(all.IDs, runs.Len())
	return Round{Runs: all, Added: added}, nil
}

// nameNewRuns gives the runs from first on IDs that are not in use, of the same kind as the others.
func nameNewRuns(ids []trajectory.ID, first int) {
	used := make(map[trajectory.ID]bool, first)
	for _, id := range ids[:first] {
		used[id] = true
	}
	for number := int64(first); first < len(ids); number++ {
		id := trajectory.IntID(number)
		if ids[0].IsText() {
			id = trajectory.TextID(fmt.Sprint("suggested-", number))
		}
		if !used[id] {
			ids[first] = id
			first++
		}
	}
}
