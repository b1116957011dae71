package mpc

import (
	"context"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/par"
	"example.com/planner/internal/rows"
	"example.com/planner/sampling"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// plain reports whether a rollout is nothing but calls of Go functions, for its step and its cost.
// A scan would then have no work of its own, and handing each value to it and back
// takes longer than most such functions.
func (s *Setup) plain() bool {
	p, model := s.Problem, s.Model
	inGo := model.Simulator != nil && len(model.Inputs) == 0 && p.Cost.RunningFunc != nil
	noExpressions := p.Cost.Running == "" && p.Cost.Terminal == "" && len(p.Constraints) == 0
	sameColumns := slices.Equal(p.States, model.States) && slices.Equal(p.Controls, model.Controls)
	wraps := slices.ContainsFunc(p.States, func(name string) bool { return p.Period(name) > 0 })
	onePath := s.Method.Rollouts == 1 && s.Observation == nil
	onlyStates := len(model.Signals()) == 0 && s.remembered == nil
	return inGo && noExpressions && sameColumns && onlyStates && !wraps && onePath && s.space.Stride == 1
}

// plainRollouts gives the costs that rollouts would, for a plain Setup.
type plainRollouts struct {
	*Setup
	now     *situation
	guesses []float64
	workers []plainWorker
}

type plainWorker struct {
	x, next, u trajectory.Batch
	seeds      []uint64 // 0, as on any nominal path
	rows       rows.Buffer
}

func (s *Setup) newPlainRollouts(now *situation) *plainRollouts {
	return &plainRollouts{Setup: s, now: now, guesses: s.guesses(), workers: make([]plainWorker, par.Workers())}
}

func resize(b *trajectory.Batch, columns, runs int) {
	b.Cols = resized(b.Cols, columns)
	for k := range b.Cols {
		b.Cols[k] = resized(b.Cols[k], runs)
	}
}

// costs is a sampling.Objective.
func (r *plainRollouts) costs(ctx context.Context, costs []float64, b sampling.Batch[float64]) error {
	w, now := &r.workers[b.Worker], r.now
	states, controls := len(now.starts), r.space.Width()
	resize(&w.x, states, b.Len)
	resize(&w.next, states, b.Len)
	resize(&w.u, controls, b.Len)
	w.seeds = resized(w.seeds, b.Len)
	for k, column := range w.x.Cols {
		simd.Fill(column, now.starts[k])
	}
	clear(costs)
	for step := range now.window {
		for k, column := range w.u.Cols {
			r.saturateInto(column, b.Value(step*controls+k), k)
		}
		if err := r.step(ctx, w, costs, now.t+step); err != nil {
			return err
		}
	}
	last, cost := w.rows.Of(w.x.Cols, nil), r.Problem.Cost
	for i := range costs {
		x := last[i*states:][:states:states]
		if cost.TerminalFunc != nil {
			costs[i] += cost.TerminalFunc(x)
		}
		if !now.goesOn {
			continue
		}
		if arrival := cost.RunningFunc(x, r.guesses, now.t+now.window); !notFinite(arrival) {
			costs[i] += arrival
		}
	}
	return nil
}

func (r *plainRollouts) saturateInto(dst, samples []float64, control int) {
	copy(dst, samples)
	if !r.space.Saturates {
		return
	}
	lo, hi := r.space.Lo[control], r.space.Hi[control]
	for i, u := range dst {
		if u < lo { // min and max are slower, since they look for NaN
			dst[i] = lo
		} else if u > hi {
			dst[i] = hi
		}
	}
}

// step adds the running cost of step t, and advances the worker's states.
func (r *plainRollouts) step(ctx context.Context, w *plainWorker, costs []float64, t int) error {
	states, width := len(w.x.Cols), len(w.x.Cols)+len(w.u.Cols)
	runs, running := w.rows.Of(w.x.Cols, w.u.Cols), r.Problem.Cost.RunningFunc
	advance, byRow := r.Model.Simulator.(system.StepFunc)
	for i := range costs {
		run := runs[i*width:][:width:width]
		x, u := run[:states:states], run[states:]
		costs[i] += running(x, u, t)
		if byRow {
			advance(x, u)
		}
	}
	if byRow {
		rows.ToColumns(w.x.Cols, runs, width)
		return nil
	}
	w.x, w.next = w.next, w.x
	return r.Model.Simulator.Step(ctx, w.x, w.next, w.u, t, w.seeds)
}
