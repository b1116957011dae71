package stepwise

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"
)

// proposeARMA returns the output with a likelier correlation in time, if there is one. It
// searches a grid of (AR, MA), or starts from the present pair, and then closes in. The mean is
// refitted at every point: noise in a measurement otherwise passes for a pull toward the mean.
func (s *search) proposeARMA(ctx context.Context) (*Output, error) {
	grid := [][2]float64{{s.AR, s.MA}, {0, 0}}
	if !s.correlated() {
		grid = [][2]float64{{0, 0}, {0.4, 0}, {0.85, 0}, {0.9, -0.6}, {0, -0.5}, {0, -0.9}, {0.45, -0.95}}
	}
	best, least := s.Output, math.Inf(1)
	for _, step := range []float64{0.15, 0.05, 0} {
		for _, point := range grid {
			o, deviance, err := s.withARMA(ctx, point[0], point[1])
			if err != nil {
				return nil, err
			}
			if deviance < least {
				best, least = o, deviance
			}
		}
		grid = grid[:0]
		for _, d := range [][2]float64{{1, 0}, {-1, 0}, {0, 1}, {0, -1}} {
			grid = append(grid, [2]float64{stable(best.AR + step*d[0]), stable(best.MA + step*d[1])})
		}
	}
	if best.AR == s.AR && best.MA == s.MA {
		return nil, nil
	}
	return &best, nil
}

// stable keeps a coefficient short of a unit root.
func stable(coefficient float64) float64 {
	const most = 0.99
	return min(max(coefficient, -most), most)
}

// withARMA refits the mean under the given correlation, and returns the deviance at the best size of the noise.
func (s *search) withARMA(ctx context.Context, ar, ma float64) (Output, float64, error) {
	o, l := s.Output, s.pass()
	o.AR, o.MA = ar, ma
	nodes := l.meanNodes(s.state, &o, o.Mean.Terms)
	p := len(nodes)
	gram, err := l.gram(ctx, firstCount(s.runs.Runs), append(nodes, l.present, l.newWhitener(&o).logVariance()))
	if err != nil {
		return o, 0, err
	}
	fit := solveAll(mat.DenseCopyOf(gram.Slice(0, p, 0, p)))
	o.Mean = fit.expansion(o.Mean.Terms)
	return o, gram.At(p, p)*math.Log(fit.squares()) + gram.At(p, p+1), nil
}
