package dp

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/linalg"
)

// Nearly all of a search is spent on features, so they are in single precision, in a row for each feature
// and a column for each lane. That can only change which law is found: a law is rated as it acts.

// maxCrossed is the most coordinates whose products are all features; beyond it only squares are.
const maxCrossed = 16

// polynomials returns the number of features that come before the kernels, for d coordinates.
func polynomials(d int) int {
	if d > maxCrossed {
		return 1 + 2*d
	}
	return (d + 1) * (d + 2) / 2
}

func (c *chart) polynomials() int { return polynomials(len(c.Origin)) }

func (c *chart) size() int { return c.polynomials() + height(c.Centres.Dense) }

// expandKernels writes each kernel's exponent, −|z − centre|²/2σ², as a linear function of (|z|², 1, z).
func (c *chart) expandKernels() {
	scale := -0.5 / (c.Sigma * c.Sigma)
	for i := range height(c.Centres.Dense) {
		centre := c.Centres.RawRowView(i)
		c.exponents = append(c.exponents, float32(scale), float32(scale*simd.Dot(centre, centre)))
		for _, v := range centre {
			c.exponents = append(c.exponents, float32(-2*scale*v))
		}
	}
}

// leastExponent keeps the kernels from becoming subnormal, which is very slow on some processors.
const leastExponent = -40

// features returns the features of each column of z, indexed [feature][lane].
func (c *chart) features(w *workspace, z *mat.Dense) []float32 {
	d, lanes := z.Dims()
	all := w.singles.take((1 + c.size()) * lanes)
	length, features := all[:lanes], all[lanes:]
	row := func(i int) []float32 { return features[i*lanes:][:lanes] }
	clear(length)
	simd.Fill(row(0), 1)
	simd.Convert(features[lanes:][:d*lanes], z.RawMatrix().Data)
	at := 1 + d
	for a := range d {
		for b := a; b < d && (b == a || d <= maxCrossed); b++ {
			first, second, product := row(1+a), row(1+b), row(at)
			for i := range product {
				product[i] = first[i] * second[i]
			}
			if at++; b == a {
				simd.Axpy(length, 1, product)
			}
		}
	}
	kernels := features[at*lanes:]
	linalg.MulSingle(kernels, c.exponents, all[:(2+d)*lanes], lanes)
	for len(w.floor) < len(kernels) {
		w.floor = append(w.floor, leastExponent)
	}
	simd.Max(kernels, kernels, w.floor)
	simd.Exp(kernels, kernels)
	return features
}

// combination is some functions on a chart, as coefficients indexed [function][feature].
type combination []float32

// combine takes a row of coefficients for each function. They must be of about unit size, to survive rounding.
func combine(coefficients *mat.Dense) combination {
	byFunction := coefficients.RawMatrix().Data
	c := make(combination, len(byFunction))
	simd.Convert(c, byFunction)
	return c
}

// toUnitSize divides values by the largest in size, which it returns.
func toUnitSize(values []float64) (size float64) {
	size = max(floats.Norm(values, math.Inf(1)), 1e-300)
	floats.Scale(1/size, values)
	return size
}

// of returns the functions at some lanes' features, indexed [function][lane].
func (c combination) of(w *workspace, features []float32, lanes int) []float32 {
	values := w.singles.take(len(c) / (len(features) / lanes) * lanes)
	linalg.MulSingle(values, c, features, lanes)
	return values
}

// nearest returns the greatest kernel of each lane. It overwrites the features.
func (c *chart) nearest(features []float32, lanes int) []float32 {
	kernels := features[c.polynomials()*lanes:]
	for len(kernels) > lanes {
		half := len(kernels) / lanes / 2 * lanes
		simd.Max(kernels[:half], kernels, kernels[len(kernels)-half:])
		kernels = kernels[:len(kernels)-half]
	}
	return kernels
}

// The kernels at trusted gaps from their centres, and a gap farther.
var trustedKernel, strangeKernel = kernelAt(trusted), kernelAt(trusted + 1)

func kernelAt(gaps float64) float32 {
	return float32(math.Exp(-0.5 * gaps * gaps / (bandwidth * bandwidth)))
}

// novelty goes from 0 for a state within trusted gaps of a centre, to 1 for one a gap farther.
func novelty(nearest float32) float64 {
	switch {
	case nearest >= trustedKernel:
		return 0
	case nearest > strangeKernel:
		return bandwidth*math.Sqrt(-2*math.Log(float64(nearest))) - trusted
	}
	return 1
}
