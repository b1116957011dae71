package stepwise

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
)

// lead is a direction in which an expansion might grow: a parent term times some function of an input.
type lead struct {
	parent Term
	input  int
	// score is about χ² with screenOrder degrees of freedom when there is nothing to find.
	score float64
}

const (
	screenOrder, mostLeads = 5, 12
	// A screen pairs up to mostParents with every input; fewer where that would pass mostPairs.
	mostParents, fewestParents, mostPairs = 28, 12, 600
)

// parents returns the terms that new factors may multiply, most promising first.
func (m *Model) parents(e Expansion) []Term {
	base := m.baseTerms()
	parents := []Term{{}}
	offer := func(t Term) {
		if len(parents) < mostParents && t.Degree < maxFactors && !slices.Contains(parents, t) {
			parents = append(parents, t)
		}
	}
	order := make([]int, len(e.Terms))
	for j := range order {
		order[j] = j
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(math.Abs(e.Coefs[b]), math.Abs(e.Coefs[a])) })
	if len(base) <= mostParents*2/3 {
		for _, t := range base {
			offer(t)
		}
	}
	for _, j := range order {
		offer(e.Terms[j])
		for i := range e.Terms[j].Degree {
			offer(e.Terms[j].without(i))
		}
	}
	// Of many squares, the first few would be a lottery.
	for i := 1; i < len(base) && (len(parents) > 1 || !m.wide()); i++ {
		offer(base[i].times(base[i].Factors[0]))
	}
	return parents
}

// screenedInputs returns the inputs whose functions are worth a look: the lagged ones only once they are in use.
// States that are no neighbours get their look on the first runs alone.
func (s *search) screenedInputs(e Expansion) []int {
	used := Expansion{Terms: slices.Concat(e.Terms, s.model.baseOf(&s.Output))}.inputs()
	everyState := s.Neighbours == nil || s.n <= firstCount(s.runs.Runs)
	return s.model.inputsWhere(func(j int) bool {
		kind := s.model.Inputs[j].Kind
		_, isUsed := slices.BinarySearch(used, j)
		return isUsed || kind <= Time && (kind != State || everyState)
	})
}

// screen scores every pair of a parent and an input by one matrix product: how well
// weight·parent·T_k(input) predicts the signal, for Chebyshev polynomials T_1..T_screenOrder
// of the squashed input, which are close to orthogonal. It returns the best leads, best first.
func (l pass[T]) screen(
	ctx context.Context, n int, e Expansion, inputs []int, signal, weight vexpr.Node,
) ([]lead, error) {
	parents := l.model.parents(e)
	if len(inputs) == 0 {
		return nil, nil
	}
	parents = parents[:min(len(parents), max(mostPairs/len(inputs), fewestParents))]
	signal = l.Mul(signal, weight)
	nodes := each(parents, func(t Term) vexpr.Node { return l.Mul(l.term(t), signal) })
	for _, j := range inputs {
		w := l.Tanh(l.FMA(l.input(j), l.Const(0.8), l.Const(-0.8*l.model.Inputs[j].Mean)))
		before, now := l.Const(1), w
		for range screenOrder {
			nodes = append(nodes, now)
			before, now = now, l.Sub(l.Mul(l.Scale(2, w), now), before)
		}
	}
	// The last row is each parent's sum of squares.
	basis := len(inputs) * screenOrder
	sums, err := l.accumulate(ctx, l.split(n), nodes, basis+1, len(parents), func(sum []float64, values simd.Rows[T]) {
		simd.AddProducts(sum, values.Slice(len(parents), len(nodes)), values.Slice(0, len(parents)))
		for p := range parents {
			sum[basis*len(parents)+p] += float64(simd.Dot(values.Row(p), values.Row(p)))
		}
	})
	sum := mat.DenseCopyOf(total(sums).T())
	leads := make([]lead, 0, mostLeads+1)
	for p, parent := range parents {
		row := sum.RawRowView(p)
		for i, input := range inputs {
			products := row[i*screenOrder : (i+1)*screenOrder]
			score := 2 * simd.Dot(products, products) / (row[basis] + 1e-300) // E T_k² ≈ ½
			if len(leads) < mostLeads || score > leads[mostLeads-1].score {   // a weight can only lower a score
				leads = withLead(leads, lead{parent, input, score / l.model.weight(parent.times(linear(input)))})
			}
		}
	}
	return leads, err
}

// withLead puts a lead in its place, and keeps the best mostLeads.
func withLead(leads []lead, l lead) []lead {
	at := sort.Search(len(leads), func(i int) bool { return leads[i].score < l.score })
	leads = slices.Insert(leads, at, l)
	return leads[:min(len(leads), mostLeads)]
}
