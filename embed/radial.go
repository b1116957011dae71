package embed

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/linalg"
)

// Gaussian is exp(−r² / 2σ²), where r is the distance between two samples.
type Gaussian struct{ Sigma float64 }

// Validate implements Kernel.
func (k Gaussian) Validate(int) error { return checkPositive("the bandwidth sigma", k.Sigma) }

// Block implements Kernel.
func (k Gaussian) Block(dst, x, y *mat.Dense) {
	squaredDistances(dst, x, y, -0.5/(k.Sigma*k.Sigma), 1e3)
	eachSpan(dst, func(v []float64) { simd.Exp(v, v) })
}

// Abel is exp(−r/σ). It separates sets, which makes it the kernel for supports.
type Abel struct{ Sigma float64 }

// Validate implements Kernel.
func (k Abel) Validate(columns int) error { return Matern{k.Sigma, 0.5}.Validate(columns) }

// Block implements Kernel.
func (k Abel) Block(dst, x, y *mat.Dense) { Matern{k.Sigma, 0.5}.Block(dst, x, y) }

// Matern is e⁻ˢ, (1 + s)·e⁻ˢ or (1 + s + s²/3)·e⁻ˢ for Nu = 0.5, 1.5 or 2.5, with s = √(2ν)·r/σ.
type Matern struct{ Sigma, Nu float64 }

// Validate implements Kernel.
func (k Matern) Validate(int) error {
	if !slices.Contains([]float64{0.5, 1.5, 2.5}, k.Nu) {
		return fmt.Errorf("the Matérn smoothness nu is %v: it must be 0.5, 1.5 or 2.5", k.Nu)
	}
	return checkPositive("the bandwidth sigma", k.Sigma)
}

// Block implements Kernel.
func (k Matern) Block(dst, x, y *mat.Dense) {
	squaredDistances(dst, x, y, 2*k.Nu/(k.Sigma*k.Sigma), 0)
	work := borrow(2, width(dst))
	defer work.release()
	decay, linear := work.RawRowView(0), work.RawRowView(1)
	for i := range height(dst) {
		s := dst.RawRowView(i)
		simd.Sqrt(s, s)
		simd.Scale(decay, s, -1)
		if k.Nu == 0.5 {
			simd.Exp(s, decay)
			continue
		}
		simd.Exp(decay, decay)
		if k.Nu == 2.5 {
			simd.Affine(linear, s, 1.0/3, 1)
			simd.Mul(s, s, linear)
		}
		simd.FMA(s, s, decay, decay)
	}
}

// squaredDistances sets dst[i,j] = factor·|xᵢ − yⱼ|² with one matrix product, by
// expanding the square about y's first row, so that a common offset costs no
// precision. The expansion is off by about ε times the squared lengths. Where
// those exceed tolerated, close pairs are computed again from their differences.
func squaredDistances(dst, x, y *mat.Dense, factor, tolerated float64) {
	d := width(x)
	left, right := borrow(height(x), d+2), borrow(height(y), d+2)
	defer left.release()
	defer right.release()
	origin, longest := y.RawRowView(0), 0.0
	for i := range height(x) {
		row := left.RawRowView(i)
		row[d], row[d+1] = shift(row, x.RawRowView(i), origin, 1), 1
	}
	for j := range height(y) {
		row := right.RawRowView(j)
		length := shift(row, y.RawRowView(j), origin, -2)
		row[d], row[d+1] = 1, length
		if length > longest {
			longest = length
		}
	}
	linalg.MulAdd(dst, factor, &left.Dense, right.T(), 0)
	if math.Abs(factor)*longest <= tolerated {
		return
	}
	for i := range height(x) {
		row, near := dst.RawRowView(i), 1e-4*math.Abs(factor)*left.At(i, d)
		for j, v := range row {
			if math.Abs(v) <= near {
				row[j] = factor * squaredDistance(x.RawRowView(i), y.RawRowView(j))
			}
		}
	}
}

// shift sets dst = scale·(a − origin) and returns |a − origin|².
func shift(dst, a, origin []float64, scale float64) (length float64) {
	dst, origin = dst[:len(a)], origin[:len(a)]
	for k, v := range a {
		v -= origin[k]
		dst[k], length = scale*v, length+v*v
	}
	return length
}

func squaredDistance(a, b []float64) (sum float64) {
	for k, v := range a {
		sum += (v - b[k]) * (v - b[k])
	}
	return sum
}

// MedianDistance returns the median distance between unequal rows of x, from
// at most 128 of them, or 1 if those are all equal. It is the usual bandwidth.
func MedianDistance(x *mat.Dense) float64 {
	x = Subsample(x, 128, 0)
	squares := make([]float64, 0, height(x)*height(x)/2)
	for i := range height(x) {
		for j := range i {
			if d := squaredDistance(x.RawRowView(i), x.RawRowView(j)); d > 0 {
				squares = append(squares, d)
			}
		}
	}
	if len(squares) == 0 {
		return 1
	}
	slices.Sort(squares)
	return math.Sqrt(squares[len(squares)/2])
}
