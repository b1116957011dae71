package embed

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/linalg"
	"example.com/planner/internal/rng"
)

// Fourier approximates a radial kernel by random features,
// φ(x) = [cos(Wx), sin(Wx)] / √D, with an error of about 1/√D. It is a Kernel itself.
type Fourier struct {
	// Frequencies is W: D rows drawn from the kernel's spectrum.
	Frequencies *mat.Dense
}

// NewFourier draws count frequencies of a Gaussian, Matern or Abel kernel on samples of so many columns.
func NewFourier(k Kernel, columns, count int, seed uint64) (Fourier, error) {
	var sigma float64
	freedom := 0 // a Matérn spectrum is Student's t with 2ν degrees of freedom
	switch k := k.(type) {
	case Gaussian:
		sigma = k.Sigma
	case Abel:
		sigma, freedom = k.Sigma, 1
	case Matern:
		sigma, freedom = k.Sigma, int(2*k.Nu)
	default:
		return Fourier{}, fmt.Errorf("random Fourier features need a Gaussian, Matérn or Abel kernel, not %T", k)
	}
	if err := k.Validate(columns); err != nil {
		return Fourier{}, err
	}
	if columns < 1 || count < 1 {
		return Fourier{}, errors.New("random Fourier features need at least one column and one frequency")
	}
	r, w := rng.New(seed, "fourier"), mat.NewDense(count, columns, nil)
	for i := range count {
		scale := 1 / sigma
		if freedom > 0 {
			chiSquared := 0.0
			for range freedom {
				chiSquared += math.Pow(r.NormFloat64(), 2)
			}
			scale *= math.Sqrt(float64(freedom) / chiSquared)
		}
		for j := range columns {
			w.Set(i, j, scale*r.NormFloat64())
		}
	}
	return Fourier{w}, nil
}

// Len returns the number of features, 2D.
func (f Fourier) Len() int { return 2 * height(f.Frequencies) }

// Map writes φ of each row of x to that row of dst, on the calling goroutine.
func (f Fourier) Map(dst, x *mat.Dense) {
	count := height(f.Frequencies)
	linalg.Mul(colsOf(dst, 0, count), x, f.Frequencies.T())
	for i := range height(x) {
		row := dst.RawRowView(i)
		simd.Sin(row[count:], row[:count])
		simd.Cos(row[:count], row[:count])
		simd.Scale(row, row, 1/math.Sqrt(float64(count)))
	}
}

// Validate implements Kernel.
func (f Fourier) Validate(columns int) error {
	if f.Frequencies == nil || width(f.Frequencies) != columns {
		return fmt.Errorf("the Fourier features were not drawn for samples of %d columns", columns)
	}
	return nil
}

// Block implements Kernel.
func (f Fourier) Block(dst, x, y *mat.Dense) {
	left, right := borrow(height(x), f.Len()), borrow(height(y), f.Len())
	defer left.release()
	defer right.release()
	f.Map(&left.Dense, x)
	f.Map(&right.Dense, y)
	linalg.Mul(dst, &left.Dense, right.T())
}
