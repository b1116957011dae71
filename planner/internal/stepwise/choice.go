package stepwise

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/planner/internal/sample"
)

// A choice is one round of selection: a regression over the first runs, on a pool that starts with the present terms.
type choice struct {
	present Expansion
	runs    int
	// nodes returns the regressors of some terms and, last, their target.
	nodes func(l *logged, terms []Term) []vexpr.Node
	rule  func(terms []Term, gram *mat.Dense) subsetRule
	// rough allows a Gram matrix in single precision.
	rough bool
}

// gramOf returns the inner products of some terms and the target, over the first n runs.
func (c *choice) gramOf(ctx context.Context, l pass[float32], n int, terms []Term) (*mat.Dense, error) {
	if c.rough {
		return l.roughGram(ctx, n, c.nodes(l.logged, terms))
	}
	return l.gram(ctx, n, c.nodes(l.logged, terms))
}

// chosen is the outcome of a choice.
type chosen struct {
	Expansion
	// squares is the residual's sum of squares, and price that of one more term.
	squares, price float64
	// gram is that of the terms that were chosen from, which start with those that were present.
	gram *mat.Dense
}

// choose returns the best subset of a pool.
func (s *search) choose(ctx context.Context, c *choice, p *pool) (chosen, error) {
	p, err := s.shortlist(ctx, c, p)
	if err != nil {
		return chosen{}, err
	}
	gram, err := c.gramOf(ctx, s.pass(), c.runs, p.terms)
	if err != nil {
		return chosen{}, err
	}
	rule := c.rule(p.terms, gram)
	best := newRegression(gram).choose(rule, len(c.present.Terms), p.bundles)
	return chosen{best.expansion(p.terms), best.squares(), rule.price(best.squares()), gram}, nil
}

// shortlist returns the terms of a large pool that may be chosen, at a cost that is linear in its size. It takes their
// products with the residual from all runs, and those with each other from a tenth: a Hessian sketch (Pilanci and
// Wainwright, 2016). Its error is a small share of what a term would gain, however little that is.
func (s *search) shortlist(ctx context.Context, c *choice, p *pool) (*pool, error) {
	const sketchShare, leastSaving, spareTerms, leniency = 10, 4, 24, 2
	few := max(firstCount(s.runs.Runs), c.runs/sketchShare)
	pays := c.runs >= leastSaving*few && len(p.terms) >= 2*len(c.present.Terms)+spareTerms
	if !pays || s.model.Recording { // a recording's first stretches are one block of time, and no sample of it
		return p, nil
	}
	gram, err := c.gramOf(ctx, s.newPass(nil), few, p.terms)
	if err != nil {
		return nil, err
	}
	gram.Scale(float64(sample.Transitions(s.runs.Set, c.runs))/float64(sample.Transitions(s.runs.Set, few)), gram)
	moments, err := s.residualMoments(ctx, c, p.terms)
	if err != nil {
		return nil, err
	}
	correctSketch(gram, c.present.Coefs, moments.RawRowView(0), moments.RawRowView(1))

	rule := c.rule(p.terms, gram)
	price := rule.price(moments.At(0, len(p.terms))) / leniency
	rule.price = func(float64) float64 { return price } // a sketch's own sum of squares is unsure
	best := newRegression(gram).choose(rule, len(c.present.Terms), p.bundles)
	return p.keeping(func(k int) bool { return k < len(c.present.Terms) || best.in[k] }), nil
}

// residualMoments returns a row of the products of each term with the present residual, and a row of their
// sums of squares. The residual itself comes last.
func (s *search) residualMoments(ctx context.Context, c *choice, terms []Term) (*mat.Dense, error) {
	l, last := s.pass(), len(terms)
	nodes := c.nodes(l.logged, terms)
	nodes[last] = l.Sub(nodes[last], l.dot(nodes, each(c.present.Coefs, l.Const)))
	parts, err := l.accumulate(ctx, l.split(c.runs), nodes, 2, len(nodes), func(sum []float64, values simd.Rows[float32]) {
		for k := range nodes {
			sum[k] += float64(simd.Dot(values.Row(k), values.Row(last)))
			sum[len(nodes)+k] += float64(simd.Dot(values.Row(k), values.Row(k)))
		}
	})
	return total(parts), err
}

// correctSketch sets the target's row and column of a sketch G, so that the residual of coefs has the given products
// g with the terms: they become G·coefs + g.
func correctSketch(gram *mat.Dense, coefs, products, squares []float64) {
	last := len(products) - 1
	for k := range last {
		// A term that acts in few runs may have been missed, and would then seem to explain anything.
		gram.Set(k, k, max(gram.At(k, k), squares[k]/2))
	}
	target := slices.Clone(products)
	for k := range last {
		target[k] += simd.Dot(coefs, gram.RawRowView(k))
	}
	target[last] += simd.Dot(coefs, products) + simd.Dot(coefs, target)
	gram.SetRow(last, target)
	gram.SetCol(last, target)
}
