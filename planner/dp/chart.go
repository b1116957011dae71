package dp

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/linalg"
)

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

	// exponents is derived from Centres and Sigma by expandKernels.
	exponents []float32
}

// newChart fits a chart to a cloud of states, and returns their coordinates too; both have a row for each.
// No coordinate's spread is taken as less than its grain.
func newChart(ctx context.Context, states *mat.Dense, grain []float64, angles []int, centres int) (c *chart, z *mat.Dense, err error) {
	n, d := states.Dims()
	c = &chart{Origin: make([]float64, d), Angles: angles}
	columns := rowViews(transposed(states))
	for k, column := range columns {
		if slices.Contains(angles, k) {
			c.Origin[k] = stat.CircularMean(column, nil)
		} else {
			c.Origin[k] = stat.Mean(column, nil)
		}
	}
	centred, covariance := c.centred(new(workspace), columns, 0, n), mat.NewDense(d, d, nil)
	linalg.MulAdd(covariance, 1/float64(n), centred, centred.T(), 0)
	for k, g := range grain {
		covariance.Set(k, k, covariance.At(k, k)*(1+thinnest)+g*g)
	}
	factor, err := linalg.Factor(ctx, covariance, 0)
	if err != nil {
		return nil, nil, err
	}
	c.Whitener = matrix{factor.Whitener()}
	z = c.locateRows(states)
	for _, row := range rowViews(z) {
		c.Radius = max(c.Radius, floats.Dot(row, row))
	}
	var gap float64 // the greatest distance from a state to its nearest centre
	c.Centres.Dense, gap = cover(z, centres)
	c.Radius, c.Sigma = math.Sqrt(c.Radius), bandwidth*max(gap, leastGap)
	c.expandKernels()
	return c, z, nil
}

// centred returns the lanes [lo, hi) of the states less the origin, in a column for each.
func (c *chart) centred(w *workspace, states [][]float64, lo, hi int) *mat.Dense {
	centred := w.dense(len(c.Origin), hi-lo)
	for k, origin := range c.Origin {
		row := centred.RawRowView(k)
		for i, v := range states[k][lo:hi] {
			row[i] = v - origin
		}
	}
	for _, k := range c.Angles {
		row := centred.RawRowView(k)
		for i, v := range row {
			row[i] = v - 2*math.Pi*math.RoundToEven(v/(2*math.Pi))
		}
	}
	return centred
}

// locate returns the coordinates z of the lanes [lo, hi) of the states, in a column for each.
func (c *chart) locate(w *workspace, states [][]float64, lo, hi int) *mat.Dense {
	z := w.dense(len(c.Origin), hi-lo)
	linalg.Mul(z, c.Whitener.T(), c.centred(w, states, lo, hi))
	return z
}

// locateRows is locate with a row for each state.
func (c *chart) locateRows(states *mat.Dense) *mat.Dense {
	return transposed(c.locate(new(workspace), rowViews(transposed(states)), 0, height(states)))
}
