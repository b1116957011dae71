package stepwise

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/linalg"
)

// arma is a correlation in time.
type arma struct{ ar, ma float64 }

// moved returns a nearby correlation, short of a unit root.
func (c arma) moved(ar, ma float64) arma {
	const most = 0.99
	return arma{min(max(c.ar+ar, -most), most), min(max(c.ma+ma, -most), most)}
}

// The search for a pair moves by coarseMove, and then by fineMove.
const coarseMove, fineMove = 0.15, 0.05

// near reports whether a search that went from one pair to the other has settled.
func (c arma) near(other arma) bool {
	return math.Abs(c.ar-other.ar)+math.Abs(c.ma-other.ma) < coarseMove-fineMove/2
}

// proposeARMA returns the output with a likelier correlation in time, if there is one. It searches a grid, or starts
// from the present pair, and then closes in. The mean must move with the pair: noise in a measurement otherwise passes
// for a pull toward the mean. It is refitted in full at two anchors, and elsewhere within the plane that those span.
func (s *search) proposeARMA(ctx context.Context) (*Output, error) {
	present := arma{s.AR, s.MA}
	grid := []arma{s.lastPair, {0, 0}, {0.4, 0}, {0.85, 0}, {0.9, -0.6}, {0, -0.5}, {0, -0.9}, {0.45, -0.95}}
	anchors := []arma{{0.85, 0}, {0, -0.9}}
	if s.correlated() {
		grid = []arma{present, {0, 0}}
		anchors = []arma{
			present.moved(-math.Copysign(coarseMove, s.AR), 0), present.moved(0, -math.Copysign(coarseMove, s.MA)),
		}
	}
	var directions []Expansion
	for _, anchor := range anchors {
		o, err := s.withARMA(ctx, anchor)
		if err != nil {
			return nil, err
		}
		simd.Sub(o.Mean.Coefs, o.Mean.Coefs, s.Mean.Coefs)
		directions = append(directions, o.Mean)
	}
	best, err := s.likeliestPair(ctx, grid, directions)
	if err != nil || best == present {
		return nil, err
	}
	return s.withARMA(ctx, best)
}

// likeliestPair runs a pattern search from the best of a grid, whose first pair has been searched from before.
func (s *search) likeliestPair(ctx context.Context, grid []arma, directions []Expansion) (arma, error) {
	const mostPasses = 5
	best, least, step := grid[0], math.Inf(1), coarseMove
	for pass := range mostPasses {
		deviances, err := s.deviances(ctx, grid, directions)
		if err != nil {
			return best, err
		}
		before := best
		if i := floats.MinIdx(deviances); deviances[i] < least {
			best, least = grid[i], deviances[i]
		}
		stayed := best == before && (pass > 0 || best != arma{})
		if stayed && step == fineMove {
			break
		}
		if stayed || pass == mostPasses-2 {
			step = fineMove
		}
		grid = []arma{ // the two nearly cancel along the diagonal, which makes a valley there
			best.moved(step, 0), best.moved(-step, 0), best.moved(0, step), best.moved(0, -step),
			best.moved(step, -step), best.moved(-step, step),
		}
	}
	return best, nil
}

// withARMA refits the mean under a correlation.
func (s *search) withARMA(ctx context.Context, c arma) (*Output, error) {
	o, l := s.Output, s.pass()
	o.AR, o.MA = c.ar, c.ma
	gram, err := l.gram(ctx, firstCount(s.runs.Runs), l.meanNodes(s.state, &o, o.Mean.Terms))
	if err != nil {
		return nil, err
	}
	o.Mean = solveAll(gram).expansion(o.Mean.Terms)
	return &o, nil
}

// deviances returns that of each correlation, at the best size of the noise and the best move of the mean along some
// directions. One pass serves them all.
func (s *search) deviances(ctx context.Context, grid []arma, directions []Expansion) ([]float64, error) {
	l, n := s.pass(), firstCount(s.runs.Runs)
	columns := append(each(directions, l.expand), l.residual(s.state, &s.Output))
	var nodes []vexpr.Node
	for _, c := range grid {
		o := s.Output
		o.AR, o.MA = c.ar, c.ma
		w := l.newWhitener(&o)
		white := each(columns, w.whiten)
		nodes = append(nodes, w.logVariance())
		for a := range white {
			for _, other := range white[:a+1] {
				nodes = append(nodes, l.Mul(white[a], other))
			}
		}
	}
	perRun, err := l.perRun(ctx, n, nodes)
	if err != nil {
		return nil, err
	}
	var deviances []float64
	count := s.readings(n)
	for sums := range slices.Chunk(each(perRun, sum), len(nodes)/len(grid)) {
		gram, products := mat.NewDense(len(columns), len(columns), nil), sums[1:]
		for a := range columns {
			products = products[copy(gram.RawRowView(a)[:a+1], products):]
			gram.Set(a, a, gram.At(a, a)*(1+roughness))
		}
		linalg.Mirror(gram)
		deviances = append(deviances, count*math.Log(solveAll(gram).squares())+sums[0])
	}
	return deviances, nil
}
