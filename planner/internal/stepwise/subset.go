package stepwise

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
)

// ridge is the precision of the prior on each coefficient, in standardised units.
const ridge = 0.03

// regression is a ridge regression on a changing subset of terms, kept by the
// sweep operator (Goodnight, 1979) on the inner products of the terms and,
// last, the target.
type regression struct {
	n    int
	a    []float64
	norm []float64
	in   []bool
}

func newRegression(gram *mat.Dense) *regression {
	n, _ := gram.Dims()
	r := &regression{n: n, a: slices.Clone(gram.RawMatrix().Data), norm: make([]float64, n), in: make([]bool, n-1)}
	for j := range n - 1 {
		r.a[j*n+j] = r.a[j*n+j]*(1+1e-12) + ridge
		r.norm[j] = r.a[j*n+j]
	}
	return r
}

func (r *regression) clone() *regression {
	return &regression{r.n, slices.Clone(r.a), r.norm, slices.Clone(r.in)}
}

// toggle moves term k into or out of the subset.
func (r *regression) toggle(k int) {
	pivotRow := r.a[k*r.n : (k+1)*r.n]
	pivot := pivotRow[k]
	sign := 1 - 2*float64(btoi(r.in[k]))
	for i := range r.n {
		if i != k {
			row := r.a[i*r.n : (i+1)*r.n]
			factor := row[k] / pivot
			simd.Axpy(row, -factor, pivotRow)
			row[k] = sign * factor
		}
	}
	simd.Scale(pivotRow, pivotRow, sign/pivot)
	pivotRow[k] = -1 / pivot
	r.in[k] = !r.in[k]
}

func (r *regression) coefficient(k int) float64 { return r.a[k*r.n+r.n-1] }

// variance returns that of the coefficient of a term in the subset, for unit noise.
func (r *regression) variance(k int) float64 { return -r.a[k*r.n+k] }

// squares returns the residual sum of squares.
func (r *regression) squares() float64 { return max(r.a[len(r.a)-1], 0) }

// worth returns by how much term k lowers the residual sum of squares, or would if it were added.
func (r *regression) worth(k int) float64 {
	pivot := math.Abs(r.a[k*r.n+k])
	if !r.in[k] && pivot < 1e-7*r.norm[k] {
		return 0
	}
	return r.coefficient(k) * r.coefficient(k) / pivot
}

// subsetRule says which subset is best: the one with the least sum of squares plus a price per term.
type subsetRule struct {
	forced, most int
	// weights multiply the price of each term.
	weights []float64
	// price returns the price of a term, given the residual sum of squares.
	price func(squares float64) float64
}

// merit returns a term's worth for each unit of its price.
func (r *regression) merit(rule subsetRule, k int) float64 { return r.worth(k) / rule.weights[k] }

// extreme returns the free term of most merit outside the subset, or of least inside; −1 if there is none.
func (r *regression) extreme(rule subsetRule, inside bool) int {
	best, bestMerit := -1, 0.0
	for k := rule.forced; k < len(r.in); k++ {
		if r.in[k] != inside {
			continue
		}
		if merit := r.merit(rule, k); best < 0 || (merit < bestMerit) == inside {
			best, bestMerit = k, merit
		}
	}
	return best
}

func (r *regression) weight(rule subsetRule) float64 {
	weight := 0.0
	for k, in := range r.in {
		weight += rule.weights[k] * float64(btoi(in))
	}
	return weight
}

func (r *regression) size() int {
	size := 0
	for _, in := range r.in {
		size += btoi(in)
	}
	return size
}

// settle drops, adds and swaps terms until no such move helps.
func (r *regression) settle(rule subsetRule) {
	for range 4 * rule.most {
		price := rule.price(r.squares())
		if k := r.extreme(rule, true); k >= 0 && (r.merit(rule, k) < price || r.size() > rule.most) {
			r.toggle(k)
			continue
		}
		added := r.extreme(rule, false)
		if added < 0 || r.merit(rule, added) < price/16 {
			return
		}
		r.toggle(added)
		k := r.extreme(rule, true)
		if k == added && (r.merit(rule, k) < rule.price(r.squares()) || r.size() > rule.most) {
			r.toggle(k)
			return
		}
	}
}

// choose returns the best subset that it finds, starting from the first terms.
// Terms in a bundle, such as a sine and its cosine, are also tried together.
func (r *regression) choose(rule subsetRule, first int, bundles [][]int) *regression {
	for k := range first {
		if k < rule.forced || r.worth(k) > 0 {
			r.toggle(k)
		}
	}
	start := r.clone()
	r.settle(rule)
	for _, bundle := range bundles {
		if !slices.ContainsFunc(bundle, func(k int) bool { return start.worth(k) > rule.price(r.squares())/2 }) {
			continue
		}
		trial := start.clone()
		for _, k := range bundle {
			if !trial.in[k] && trial.worth(k) > 0 {
				trial.toggle(k)
			}
		}
		if start.squares()-trial.squares() < (start.squares()-r.squares())/2 {
			continue
		}
		trial.settle(rule)
		if r.squares()-trial.squares() > rule.price(r.squares())*(trial.weight(rule)-r.weight(rule)) {
			r = trial
		}
	}
	return r
}

// expansion returns the fitted subset of terms.
func (r *regression) expansion(terms []Term) Expansion {
	var e Expansion
	for k, in := range r.in {
		if in {
			e.Terms, e.Coefs = append(e.Terms, terms[k]), append(e.Coefs, r.coefficient(k))
		}
	}
	return e
}

// solveAll returns the regression on every term.
func solveAll(gram *mat.Dense) *regression {
	r := newRegression(gram)
	for k := range r.in {
		r.toggle(k)
	}
	return r
}

// squaresOf returns the residual sum of squares of coefficients on the first terms of a Gram matrix.
func squaresOf(gram *mat.Dense, coefs []float64) float64 {
	n, _ := gram.Dims()
	squares := gram.At(n-1, n-1)
	for j, c := range coefs {
		squares += c * (simd.Dot(coefs, gram.RawRowView(j)) - 2*gram.At(j, n-1))
	}
	return squares
}

// meanResidual is like squaresOf for the mean. The first term must be the constant.
func meanResidual(gram *mat.Dense, coefs []float64) float64 {
	row := gram.RawRowView(0)
	return (row[len(row)-1] - simd.Dot(coefs, row)) / row[0]
}
