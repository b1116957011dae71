package search

import (
	"context"
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/progress"
)

// These numbers shape the descent. They affect how good a candidate it finds, never whether a bound holds.
const (
	// Each start gets trialSteps. The best goes on for mainSteps, and then for rungSteps toward each other target.
	trialSteps, mainSteps, rungSteps = 50, 150, 30
	// The trust region shrinks from firstRadius to lastRadius, in root mean square units of the controls.
	// A rung starts at rungRadius.
	firstRadius, lastRadius, rungRadius = 0.12, 0.006, 0.02
	// priceGain is the most by which a price's logarithm moves in one step.
	priceGain = 0.15
	// Prices stay within priceRange times the cost's scale, either way.
	priceRange = 1e3
	// The metric is measured anew every metricSteps.
	metricSteps = 25
	// workBudget is the most operations that a search should take.
	// A larger one takes fewer steps, down to leastShare of them.
	workBudget, leastShare = 1.2e10, 0.3
)

// rung is what a descent aims at: a multiple of the targets, under a multiple of the fit's error.
type rung struct{ multiple, doubt float64 }

// The search's risks are off by an unknown amount, and so is its guess of
// the bound, so the rating must choose among the rungs of a ladder.
var (
	usual    = rung{1, usualDoubt}
	daring   = []rung{{1.8, usualDoubt}, {3.2, usualDoubt}}
	cautious = []rung{{0.6, usualDoubt}, {0.4, 2.3}, {0.15, 3.2}}
)

// descent lowers a form's objective, while it moves the prices until the risks meet their targets.
type descent struct {
	*objective
	newton
	// average is that of the last weights, which has less of their noise.
	weights, average, prices []float64
	// scale is about how much the cost can vary. risks are running means.
	scale float64
	risks []float64
	steps int
}

func newDescent(ctx context.Context, f *form, scale float64) (*descent, error) {
	d := &descent{objective: newObjective(f), weights: slices.Clone(f.weights), average: slices.Clone(f.weights)}
	d.prices = make([]float64, max(len(f.Targets), 1))
	var first batch
	for range 2 { // the first pass only measures the margins' widths
		var err error
		first, err = d.evaluate(ctx, d.weights, d.prices, 0)
		if err != nil {
			return nil, err
		}
	}
	d.scale = scaleOf(first.cost, max(scale, first.costSpread))
	d.risks = first.risks
	simd.Fill(d.prices, d.scale)
	return d, nil
}

// scaleOf returns about how much a cost can vary: a spread that was seen, or a tenth of the cost itself.
func scaleOf(cost, spread float64) float64 {
	const leastShare = 0.1
	scale := max(spread, leastShare*math.Abs(cost))
	if scale == 0 || math.IsNaN(scale-scale) {
		return 1
	}
	return scale
}

// run takes some steps toward a rung, in a trust region that shrinks from one radius to another.
func (d *descent) run(ctx context.Context, steps int, aim rung, from, to float64) (err error) {
	d.doubt = aim.doubt
	for i := range steps {
		if d.metric == nil || d.steps%metricSteps == 0 && d.gates != nil {
			d.metric, err = d.form.metric(ctx, d.weights, d.steps)
			if err != nil {
				return err
			}
		}
		d.steps++
		b, err := d.evaluate(ctx, d.weights, d.prices, d.steps)
		if err != nil {
			return err
		}
		temper(d.derivatives, b.lossSpread+d.scale+simd.Sum(d.prices))
		change, err := d.step(ctx, d.derivatives, b.lossSpread, from*math.Pow(to/from, float64(i)/float64(steps)))
		if err != nil {
			return err
		}
		simd.Add(d.weights, d.weights, change)
		d.follow(b, aim.multiple)
	}
	return nil
}

// follow updates the running means, and raises the price of each risk that is above its target.
func (d *descent) follow(b batch, multiple float64) {
	const recent = 0.2
	simd.Scale(d.average, d.average, 1-recent)
	simd.Axpy(d.average, recent, d.weights)
	for k, risk := range b.risks {
		d.risks[k] += recent * (risk - d.risks[k])
		const mostTarget = 0.9
		target := min(multiple*d.target(k), (mostTarget+d.target(k))/2)
		excess := min(max(math.Log(d.risks[k]/target), -2), 1)
		d.prices[k] = min(max(d.prices[k]*math.Exp(priceGain*excess), d.scale/priceRange), d.scale*priceRange)
	}
}

// ladder is a sequence of descents' legs, and where each ended.
type ladder struct {
	found []attempt
	// share is that of the usual steps which it can afford. done and total count the usual steps.
	share       float64
	done, total int
}

func (l *ladder) leg(ctx context.Context, d *descent, steps int, aim rung, from, to float64) error {
	progress.Report(ctx, "searching", l.done, l.total)
	l.done += steps
	if err := d.run(ctx, int(l.share*float64(steps)), aim, from, to); err != nil {
		return err
	}
	return l.note(ctx, d)
}

func (l *ladder) note(ctx context.Context, d *descent) error {
	a, err := d.measure(ctx, d.average)
	l.found = append(l.found, a)
	return err
}

// climb takes a descent through some rungs, and leaves its weights and prices as they were.
func (l *ladder) climb(ctx context.Context, d *descent, rungs []rung) error {
	weights, prices, risks := slices.Clone(d.average), slices.Clone(d.prices), slices.Clone(d.risks)
	copy(d.weights, weights)
	for _, aim := range rungs {
		if err := l.leg(ctx, d, rungSteps/2, aim, rungRadius, rungRadius/2); err != nil {
			return err
		}
		if err := l.leg(ctx, d, rungSteps/2, aim, rungRadius/2, lastRadius); err != nil {
			return err
		}
	}
	d.average, d.prices, d.risks = weights, prices, risks
	return nil
}

// descend tries each form briefly, and takes the best through a ladder of targets. scale is about how much the cost
// can vary, or 0 if that is not known. It returns where each leg ended, the forms' own starts first, and that scale.
func descend(ctx context.Context, forms []*form, scale float64) ([]attempt, float64, error) {
	l := &ladder{share: effortFor(forms[0]), total: usualSteps(len(forms))}
	descents, least := map[*form]*descent{}, math.Inf(1)
	for _, f := range forms {
		d, err := newDescent(ctx, f, scale)
		if err != nil {
			return nil, 0, err
		}
		if err := l.note(ctx, d); err != nil {
			return nil, 0, err
		}
		descents[f], least = d, min(least, d.scale)
	}
	for _, f := range forms {
		if f.Warm != nil {
			break
		}
		if err := l.leg(ctx, descents[f], trialSteps, usual, firstRadius, firstRadius/3); err != nil {
			return nil, 0, err
		}
	}
	best := descents[bestOf(l.found[len(l.found)-len(forms):], least).form]
	if err := l.leg(ctx, best, mainSteps, usual, firstRadius/2, lastRadius); err != nil {
		return nil, 0, err
	}
	if err := l.climb(ctx, best, daring); err != nil {
		return nil, 0, err
	}
	err := l.climb(ctx, best, cautious)
	return l.found, least, err
}

// usualSteps counts those of a search of so many forms.
func usualSteps(forms int) int {
	return forms*trialSteps + mainSteps + (len(daring)+len(cautious))*rungSteps
}

// effortFor returns the share of the usual steps that a search of a form can afford. A warm start needs few.
func effortFor(f *form) float64 {
	if f.Warm != nil {
		return leastShare
	}
	const perCoefficient, perWeight, passes = 4, 2, 4
	operations := perCoefficient*f.Task.Model.Traits().Size + perWeight*len(f.weights)
	work := float64(passes*operations*f.horizon()*batchSize) * float64(usualSteps(2))
	return min(max(workBudget*passes/work, leastShare), 1)
}
