package dp

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/embed"
	"example.com/planner/internal/linalg"
	"example.com/planner/internal/simd"
)

// maxCrossed is the most coordinates whose products are all features; beyond it only squares are.
const maxCrossed = 16

// chart spans functions over the states that can occur at one step. With
// z = (state − Origin)·Whitener, its features are 1, z, the products of two
// coordinates, and Gaussian kernels at Centres.
type chart struct {
	Origin []float64 `json:"origin"`
	// Angles lists the coordinates whose differences are taken modulo 2π.
	Angles   []int   `json:"angles,omitempty"`
	Whitener matrix  `json:"whitener"`
	Centres  matrix  `json:"centres"`
	Sigma    float64 `json:"sigma"`
	// Radius is the greatest |z| among the states that the chart was made for.
	Radius float64 `json:"radius"`

	// gap is the greatest distance from one of those states to its nearest centre.
	gap float64
}

// newChart fits a chart to a cloud of states. No coordinate's spread is taken as less than its grain.
func newChart(ctx context.Context, states *mat.Dense, grain []float64, angles []int, centres int) (*chart, error) {
	n, d := states.Dims()
	c := &chart{Origin: make([]float64, d), Angles: angles}
	column := make([]float64, n)
	for k := range d {
		if mat.Col(column, k, states); slices.Contains(angles, k) {
			c.Origin[k] = stat.CircularMean(column, nil)
		} else {
			c.Origin[k] = stat.Mean(column, nil)
		}
	}
	z, covariance := mat.DenseCopyOf(states), mat.NewDense(d, d, nil)
	c.centre(z)
	linalg.MulAdd(covariance, 1/float64(n), z.T(), z, 0)
	for k, g := range grain {
		covariance.Set(k, k, covariance.At(k, k)*(1+thinnest)+g*g)
	}
	factor, err := linalg.Factor(ctx, covariance, 0)
	if err != nil {
		return nil, err
	}
	c.Whitener = matrix{factor.Whitener()}
	linalg.MulUpper(z, c.Whitener.Dense)
	for i := range n {
		c.Radius = max(c.Radius, floats.Norm(z.RawRowView(i), 2))
	}
	c.Centres.Dense, c.gap = cover(z, centres)
	c.gap = max(c.gap, 0.02)
	c.Sigma = bandwidth * c.gap
	return c, nil
}

func (c *chart) centre(states *mat.Dense) {
	for i := range height(states) {
		row := states.RawRowView(i)
		for k, origin := range c.Origin {
			row[k] -= origin
		}
		for _, k := range c.Angles {
			row[k] = math.Remainder(row[k], 2*math.Pi)
		}
	}
}

// locate turns states into their coordinates z, in place.
func (c *chart) locate(states *mat.Dense) {
	c.centre(states)
	linalg.MulUpper(states, c.Whitener.Dense)
}

// polynomials returns the number of features that come before the kernels.
func (c *chart) polynomials() int { return polynomials(len(c.Origin)) }

func polynomials(d int) int {
	if d > maxCrossed {
		return 1 + 2*d
	}
	return (d + 1) * (d + 2) / 2
}

func (c *chart) size() int { return c.polynomials() + height(c.Centres.Dense) }

// features writes the features of each row of z to that row of dst.
func (c *chart) features(dst, z *mat.Dense) {
	d := width(z)
	for i := range height(z) {
		row, v := dst.RawRowView(i), z.RawRowView(i)
		row[0] = 1
		at := 1 + copy(row[1:], v)
		for a, first := range v {
			seconds := v[a:]
			if d > maxCrossed {
				seconds = seconds[:1]
			}
			for _, second := range seconds {
				row[at] = first * second
				at++
			}
		}
	}
	embed.Gaussian{Sigma: c.Sigma}.Block(colsOf(dst, c.polynomials(), c.size()), z, c.Centres.Dense)
}

// novelty goes from 0 for a state within trusted gaps of a centre, to 1 for one a gap farther.
func (c *chart) novelty(features []float64) float64 {
	_, nearest := simd.MinMax(features[c.polynomials():])
	if nearest >= math.Exp(-0.5*trusted*trusted/(bandwidth*bandwidth)) {
		return 0
	}
	if distance := bandwidth * math.Sqrt(-2*math.Log(nearest)); distance < trusted+1 {
		return distance - trusted
	}
	return 1
}

// smoother is ridge regression on a chart's features at fixed states.
type smoother struct {
	features *mat.Dense
	factor   *linalg.Cholesky
}

// newSmoother penalises all features but the first, the constant.
func newSmoother(ctx context.Context, features *mat.Dense, polynomials int) (*smoother, error) {
	gram, err := linalg.Gram(ctx, features)
	if err != nil {
		return nil, err
	}
	for i := 1; i < height(gram); i++ {
		penalty := kernelPenalty
		if i < polynomials {
			penalty = polynomialPenalty
		}
		gram.Set(i, i, gram.At(i, i)*(1+1e-10)+penalty)
	}
	factor, err := linalg.Factor(ctx, gram, 0)
	return &smoother{features, factor}, err
}

// fit returns the coefficients of each column of values.
func (s *smoother) fit(ctx context.Context, values *mat.Dense) (*mat.Dense, error) {
	moment, err := linalg.Product(ctx, s.features.T(), values)
	if err != nil {
		return nil, err
	}
	return s.factor.Solve(moment)
}
