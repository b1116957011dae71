package stepwise

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/planner/internal/sample"
)

const (
	// hingingSteps are enough to show a limit that one step in ten thousand meets.
	hingingSteps = 50_000
	// A saturation must explain leastLimited of what the search left. Its first guess must explain
	// leastGuessed of what a line leaves, which spares most plants the tuning.
	leastLimited, leastGuessed = 0.005, 0.025
)

// hinging fits an increment as some terms plus a Saturation, by the method of hinging hyperplanes
// (Breiman, 1993): given which steps lie between the limits, the fit is linear.
type hinging struct {
	*table
	// output has the other terms, and the noise.
	output Output
	over   []int
	runs   int
}

func (t *table) newHinging(o Output, over []int, n int) *hinging {
	for _, j := range over {
		o.Mean = o.Mean.plus(product(linear(j)), 0)
	}
	return &hinging{table: t, output: o, over: over, runs: t.hingingRuns(n)}
}

// hingingRuns returns how many of n runs hold hingingSteps.
func (t *table) hingingRuns(n int) int { return min(n, hingingSteps/t.runs.Steps+1) }

// chance returns the share of the squares that a parameter explains by chance alone.
func (h *hinging) chance() float64 { return 1 / float64(sample.Transitions(h.table.runs.Set, h.runs)) }

// regress returns the Gram matrix of the output's terms, some more columns, and what s leaves of the target.
func (h *hinging) regress(ctx context.Context, s *Saturation, more func(f *frame) []vexpr.Node) (*mat.Dense, error) {
	l := h.newPass(nil)
	left := l.Sub(l.targets[h.output.State], s.emit(l.frame, l.input))
	columns := slices.Concat(l.terms(h.output.Mean.Terms), more(l.frame), []vexpr.Node{left})
	return l.gram(ctx, h.runs, each(columns, l.newWhitener(&h.output).whiten))
}

// find returns the saturation in an output that has no terms yet, or nil if the steps show none.
// It must improve on what the search learned without it.
func (h *hinging) find(ctx context.Context, learned *Output) (*Saturation, error) {
	gram, err := h.regress(ctx, &Saturation{}, func(*frame) []vexpr.Node { return nil })
	if err != nil {
		return nil, err
	}
	line := solveAll(gram)
	s, unexplained := h.guess(gram, line), line.squares()/gram.At(0, 0)
	if unexplained <= leastScale*leastScale || h.model.commandOf(s.Over, s.Weights) < 0 {
		return nil, nil
	}
	if s, err = h.tune(ctx, s, (1-leastGuessed)*line.squares()); s == nil || err != nil {
		return nil, err
	}
	better, err := h.improves(ctx, s, learned)
	if err != nil || !better || h.model.commandOf(s.Over, s.Weights) < 0 {
		return nil, err
	}
	return s, nil
}

// guess returns the linear fit, with limits in its tails.
func (h *hinging) guess(gram *mat.Dense, line *regression) *Saturation {
	const deviations = 1.5
	s := &Saturation{State: h.output.State, Over: h.over}
	for i, j := range h.over {
		coasts := h.model.Inputs[j].Kind == Increment // the limit is then on the change of speed
		s.Weights = append(s.Weights, line.coefficient(1+i)-float64(btoi(coasts)))
	}
	count, end := gram.At(0, 0), 1+len(h.over)
	weights := mat.NewVecDense(len(h.over), s.Weights)
	mean := floats.Dot(s.Weights, gram.RawRowView(0)[1:end]) / count
	square := mat.Inner(weights, gram.Slice(1, end, 1, end), weights) / count
	spread := math.Sqrt(max(square-mean*mean, 0))
	s.Lo, s.Hi = mean-deviations*spread, mean+deviations*spread
	return s
}

// tune improves a saturation until the sum of squares stops falling. It returns nil if no step gets under hopeless.
func (h *hinging) tune(ctx context.Context, s *Saturation, hopeless float64) (*Saturation, error) {
	const mostRounds = 30
	best, least := s, math.Inf(1)
	for range mostRounds {
		step, err := h.step(ctx, s)
		if err != nil || step.promised > hopeless {
			return nil, err
		}
		if step.squares > (1-h.chance())*least {
			break
		}
		best, least, s = s, step.squares, step.next
	}
	return best, nil
}

// hingeStep has the sum of squares of a saturation, the next one, and what that leaves if no step changes sides.
type hingeStep struct {
	next              *Saturation
	squares, promised float64
}

// step takes a Gauss-Newton step. A limit that no logged step passes stays, so none is believed past the log.
func (h *hinging) step(ctx context.Context, s *Saturation) (hingeStep, error) {
	gram, err := h.regress(ctx, s, func(f *frame) (slopes []vexpr.Node) {
		sum := s.sum(f, f.input)
		below, above := f.Less(sum, f.Const(s.Lo)), f.Greater(sum, f.Const(s.Hi))
		for _, j := range h.over {
			slopes = append(slopes, f.Select(f.Or(below, above), f.Const(0), f.input(j)))
		}
		return append(slopes, below, above)
	})
	if err != nil {
		return hingeStep{}, err
	}
	firstWeight := len(h.output.Mean.Terms)
	below := firstWeight + len(h.over)
	above, target := below+1, below+2
	moved, next := solveAll(gram), &Saturation{State: s.State, Over: s.Over}
	for i, weight := range s.Weights {
		next.Weights = append(next.Weights, weight+moved.coefficient(firstWeight+i))
	}
	lo, hi := s.Lo+moved.coefficient(below), s.Hi+moved.coefficient(above)
	next.Lo, next.Hi = min(lo, hi), max(lo, hi) // they cross for a dead zone, whose middle is the flat part
	unmoved := solveAll(minorOf(gram, append(sample.Indices(firstWeight), target)))
	return hingeStep{next: next, squares: unmoved.squares(), promised: moved.squares()}, nil
}

// improves reports whether a saturation explains what a learned output does not.
func (h *hinging) improves(ctx context.Context, s *Saturation, learned *Output) (bool, error) {
	rival := *h
	rival.output = *learned
	gram, err := rival.regress(ctx, &Saturation{}, func(f *frame) []vexpr.Node {
		return []vexpr.Node{s.emit(f, f.input)}
	})
	if err != nil {
		return false, err
	}
	fit, parameters := solveAll(gram), float64(len(h.over)+2)
	share := fit.worth(len(fit.in)-1) / fit.squares()
	return share > max(leastLimited, significance*parameters*h.chance()), nil
}
