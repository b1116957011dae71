package stepwise

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/planner/internal/sample"
)

const (
	// mostDense is the most base terms that every mean keeps. With more, the work would grow as the cube of the states.
	mostDense = 24
	// A state is no neighbour if its coefficient is insignificant or under unfeltSlope, and has a standard error under
	// sureSlope. Both are in deviations of the noise for each deviation of the state.
	unfeltSlope, sureSlope = 0.03, 0.02
	// mostForgone is the share of the noise's variance that all those states may explain together, beyond chance.
	mostForgone = 0.02
)

// findNeighbours sets the outputs' Neighbours, by one regression of all targets on all base terms over n runs. A state
// goes only where the log shows that it does next to nothing: one that moves with others, or with a control, stays.
func (t *table) findNeighbours(outputs []Output, gram *mat.Dense, n int) {
	base := t.model.baseTerms()
	if len(base) <= mostDense {
		return
	}
	all := newRegression(gram)
	for j := range base {
		all.toggle(j)
	}
	freedom := float64(max(sample.Transitions(t.runs.Set, n)-len(base), 1))
	for k := range outputs {
		target := len(base) + k
		squares := all.a[target*all.n+target]
		variance := max(squares/freedom, leastScale*leastScale)
		kept := slices.DeleteFunc(sample.Indices(len(base)), func(j int) bool {
			slope, doubt := math.Abs(all.a[j*all.n+target])/math.Sqrt(variance), math.Sqrt(all.variance(j))
			faint := slope < max(unfeltSlope, math.Sqrt(significance)*doubt)
			return faint && doubt < sureSlope && t.model.isOtherState(base[j], k)
		})
		forgone := (solveAll(minorOf(gram, append(kept, target))).squares() - squares) / variance
		if forgone < float64(len(base)-len(kept))+mostForgone*freedom {
			outputs[k].Neighbours = kept
		}
	}
}

// isOtherState reports whether a base term reads only states other than the given one.
func (m *Model) isOtherState(t Term, state int) bool {
	if t.Degree == 0 {
		return false
	}
	in := &m.Inputs[t.Factors[0].Input]
	return in.Variable != state && (in.Kind == State || in.Kind == Difference && in.Of != state)
}

// minorOf returns the listed rows and columns of a matrix.
func minorOf(a *mat.Dense, list []int) *mat.Dense {
	minor := mat.NewDense(len(list), len(list), nil)
	for i, row := range list {
		for j, column := range list {
			minor.Set(i, j, a.At(row, column))
		}
	}
	return minor
}

// baseOf returns the base terms of an output's mean.
func (m *Model) baseOf(o *Output) []Term {
	base := m.baseTerms()
	if o.Neighbours == nil {
		return base
	}
	return each(o.Neighbours, func(j int) Term { return base[j] })
}

// baseCount is the length of baseOf.
func (m *Model) baseCount(o *Output) int {
	if o.Neighbours == nil {
		return len(m.baseTerms())
	}
	return len(o.Neighbours)
}
