package stepwise

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/planner/internal/sample"
)

const (
	// hingingSteps are enough to show a limit that one step in ten thousand meets.
	hingingSteps = 50_000
	// A saturation must explain leastLimited of what a quadratic leaves. Its first guess must explain
	// leastGuessed of what a line leaves, which spares most plants the search.
	leastLimited, leastGuessed = 0.1, 0.025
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
	return &hinging{table: t, output: o, over: over, runs: min(n, hingingSteps/t.runs.Steps+1)}
}

// regress returns the Gram matrix of the output's terms, some more columns, and what s leaves of the target.
func (h *hinging) regress(ctx context.Context, s *Saturation, more func(f *frame) []vexpr.Node) (*mat.Dense, error) {
	l := h.newPass(nil)
	left := l.Sub(l.targets[h.output.State], s.emit(l.frame, l.input))
	columns := slices.Concat(l.terms(h.output.Mean.Terms), more(l.frame), []vexpr.Node{left})
	return l.gram(ctx, h.runs, each(columns, l.newWhitener(&h.output).whiten))
}

// find returns the saturation in an output that has no terms yet, or nil if the steps show none.
// Its first guess is the linear fit, with limits in the tails.
func (h *hinging) find(ctx context.Context) (*Saturation, error) {
	const deviations = 1.5
	gram, err := h.regress(ctx, &Saturation{}, func(*frame) []vexpr.Node { return nil })
	if err != nil {
		return nil, err
	}
	line, count := solveAll(gram), gram.At(0, 0)
	if line.squares() <= leastScale*leastScale*count {
		return nil, nil
	}
	s := &Saturation{State: h.output.State, Over: h.over}
	for i := range h.over {
		s.Weights = append(s.Weights, line.coefficient(1+i))
	}
	// The target has a mean of 0 and a variance of 1.
	mean, spread := -line.coefficient(0), math.Sqrt(max(1-line.squares()/count, 0))
	s.Lo, s.Hi = mean-deviations*spread, mean+deviations*spread
	if s, err = h.tune(ctx, s, (1-leastGuessed)*line.squares()); s == nil || err != nil {
		return nil, err
	}
	sharp, err := h.isSharp(ctx, s)
	if err != nil || !sharp || h.model.commandOf(s.Over, s.Weights) < 0 {
		return nil, err
	}
	return s, nil
}

// tune improves a saturation until the sum of squares stops falling. It returns nil if no step gets under hopeless.
func (h *hinging) tune(ctx context.Context, s *Saturation, hopeless float64) (*Saturation, error) {
	const mostRounds = 30
	// Chance alone gives a parameter this share of the squares.
	chance := 1 / float64(sample.Transitions(h.table.runs.Set, h.runs))
	best, least := s, math.Inf(1)
	for range mostRounds {
		step, err := h.step(ctx, s)
		if err != nil || step.promised > hopeless {
			return nil, err
		}
		if step.squares > (1-chance)*least {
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

// isSharp reports whether a saturation explains what no smooth curve in its inputs does.
func (h *hinging) isSharp(ctx context.Context, s *Saturation) (bool, error) {
	gram, err := h.regress(ctx, &Saturation{}, func(f *frame) (columns []vexpr.Node) {
		for i, a := range h.over {
			for _, b := range h.over[:i+1] {
				columns = append(columns, f.Mul(f.input(a), f.input(b)))
			}
		}
		return append(columns, s.emit(f, f.input))
	})
	if err != nil {
		return false, err
	}
	fit, parameters := solveAll(gram), float64(len(h.over)+2)
	worth := fit.worth(len(fit.in) - 1)
	significant := worth > significance*parameters*fit.squares()/gram.At(0, 0)
	return significant && worth > leastLimited*(worth+fit.squares()), nil
}
