package check

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/engine/simd"
)

// wrongWay is the gain around a loop, in one step, above which no controller would have been left running.
const wrongWay = 0.15

// tied is the agreement of normal variables with a correlation of a half.
const tied = 1.0 / 3

// loopGain returns trace(K·B) within runs and steps. K is how the controls of step t+shift
// answer the states of step t, and B is how the next states answer those controls.
func (p *panel) loopGain(shift int) (gain float64) {
	x, u, next := p.twoWay(p.at(p.states, 0)), p.twoWay(p.at(p.controls, shift)), p.twoWay(p.at(p.states, 1))
	// Smooth controls follow the states that they have moved, which is no feedback.
	earlier := p.twoWay(append(p.at(p.controls, shift-1), p.at(p.controls, shift-2)...))
	signals := p.twoWay(p.at(p.exogenous, 0))
	k := regress(slices.Concat(u, next), x, earlier, signals)
	unexplainedControls, surprises := k.residuals[:len(u)], k.residuals[len(u):]
	b := regress(surprises, unexplainedControls) // the slopes that a regression on u and the rest would give u
	for control, unexplained := range unexplainedControls {
		own, answer := 0.0, make([]float64, len(unexplained))
		for state := range x {
			own += k.slopes[control][state] * b.slopes[state][control]
			simd.Axpy(answer, k.slopes[control][state], surprises[state])
		}
		// A control that answers what happens within its step is tied to that at most steps. Otherwise B is only a guess.
		if own < 0 || k.left(control) > exact*exact && agreement(unexplained, answer) > tied {
			gain += own
		}
	}
	return gain
}

// agreement is the correlation of two columns' ranks, by halves. A few large jumps count for little in it.
func agreement(a, b column) float64 {
	halves := func(c column) column {
		median, signs := slices.Sorted(slices.Values(c))[len(c)/2], make(column, len(c))
		for i, v := range c {
			signs[i] = math.Copysign(1, v-median)
		}
		return signs
	}
	return stat.Correlation(halves(a), halves(b), nil)
}

// fastLoop finds a controller that ran faster than the log. A logged control then holds its answer to the
// noise of the step that it begins, and so seems to push the states the way that it opposes.
func (p *panel) fastLoop() *Finding {
	// A start-up shows what the controls really do, and so hides it.
	if max(p.loopGain(0), p.secondHalf().loopGain(0)) <= wrongWay {
		return nil
	}
	return &Finding{
		Kind: Confounded,
		What: "the controls seem to push the states the wrong way, " +
			"as they do when a loop runs faster than its log and answers what happens between the rows",
		Cure: "log at the controller's own rate, or hold each control from one row to the next",
	}
}

// shiftedRows finds a log whose rows hold the control that led to them: the next row's control explains a
// step, and those before add nothing. Under tight feedback the next control tells of the step too, but the wrong way.
func (p *panel) shiftedRows() *Finding {
	const nothing, much = 1.25, 1.5 // ratios of what is left unexplained
	known := slices.Concat(p.at(p.states, 0), p.at(p.states, -1), p.at(p.exogenous, 0))
	next, later := p.at(p.states, 1), p.at(p.controls, 1)
	earlier := append(p.at(p.controls, 0), p.at(p.controls, -1)...)
	asLogged, shifted := regress(next, known, earlier), regress(next, known, later)
	both := regress(next, known, earlier, later)
	gains := false
	for k := range next {
		if shifted.left(k) > nothing*both.left(k) {
			return nil
		}
		// It must do so at most steps. A few events that move a control and the states together show no shift.
		explained := slices.Clone(asLogged.residuals[k])
		simd.Sub(explained, explained, both.residuals[k])
		gains = gains || asLogged.left(k) > much*both.left(k) && agreement(asLogged.residuals[k], explained) > tied
	}
	if !gains || p.loopGain(1) > wrongWay {
		return nil
	}
	return &Finding{
		Kind: BadLog,
		What: "the controls are shifted by one row: each step follows the control of the next row, and not its own",
		Cure: "if a row holds the control that led to it, set `columns: {controls: previous}`; " +
			"a column that is measured, and not set, belongs among the states",
	}
}
