package compare

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/planner/system"
)

// fill prepares a method and measures it.
func (row *Row) fill(ctx context.Context, method Method, task Task, o Options) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("panic: %v", fault)
		}
	}()
	began := time.Now()
	entry, err := method.Prepare(ctx, task)
	row.Seconds = time.Since(began).Seconds()
	row.SimulatorRuns = entry.SimulatorRuns
	row.Starved, row.Note = entry.Starved, entry.Note
	if err != nil {
		return err
	}
	return row.measure(ctx, task.System, entry, o)
}

func (row *Row) measure(ctx context.Context, s *system.System, entry Entry, o Options) (err error) {
	runs := system.EvaluateOptions{Problem: o.Problem, Trials: o.Trials, Seed: o.Seed}
	if entry.Online != nil {
		runs.Trials = entry.Online.Trials
	}
	began := time.Now()
	e, err := entry.Evaluate(ctx, s, runs)
	if err != nil {
		return err
	}
	if entry.Online != nil {
		row.OnlineRuns = entry.Online.Runs.Load() / int64(e.Trials)
		row.OnlineSeconds = time.Since(began).Seconds() / float64(e.Trials)
	}
	runs.Trials = min(runs.Trials, o.Paths)
	if runs.Trials > 0 {
		if row.Paths, err = entry.paths(ctx, s, runs); err != nil {
			return err
		}
	}
	row.Evaluation, row.Verdict = e, e.Verdict()
	row.Held = true
	for _, c := range e.Constraints {
		row.Held = row.Held && c.Risk <= c.Delta
	}
	return nil
}

func (row *Row) giveUp(err error) {
	row.Status, row.Note = Failed, err.Error()
	var refusal interface{ Infeasible() bool }
	if errors.As(err, &refusal) && refusal.Infeasible() {
		row.Status = Declined
	} else if errors.Is(err, ErrSkipped) {
		row.Status = Skipped
	}
}
