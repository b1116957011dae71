package embed

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
)

// Kernel is a positive definite function of two samples. It is scaled so that k(x, x) = 1.
type Kernel interface {
	// Block sets dst[i,j] = k(xᵢ, yⱼ), on the calling goroutine.
	Block(dst, x, y *mat.Dense)
	// Validate says what is wrong with using the kernel on samples of so many columns.
	Validate(columns int) error
}

func init() {
	for _, k := range []Kernel{Gaussian{}, Matern{}, Abel{}, Delta{}, Product{}, Fourier{}} {
		gob.Register(k)
	}
}

// Gram returns the whole matrix k(xᵢ, yⱼ).
func Gram(ctx context.Context, k Kernel, x, y *mat.Dense) (*mat.Dense, error) {
	if err := checkKernel(k, y); err != nil {
		return nil, err
	}
	if err := checkQueries(x, width(y)); err != nil {
		return nil, err
	}
	gram := mat.NewDense(height(x), height(y), nil)
	return gram, eachTile(ctx, height(x), func(lo, hi int) { k.Block(rowsOf(gram, lo, hi), rowsOf(x, lo, hi), y) })
}

// Delta is 1 for equal samples and 0 otherwise: the kernel for labels and discrete actions.
type Delta struct{}

// Validate implements Kernel.
func (Delta) Validate(int) error { return nil }

// Block implements Kernel.
func (Delta) Block(dst, x, y *mat.Dense) {
	dst.Zero()
	for i := range height(x) {
		a, row := x.RawRowView(i), dst.RawRowView(i)
		for j := range row {
			if slices.Equal(a, y.RawRowView(j)) {
				row[j] = 1
			}
		}
	}
}

// Product multiplies kernels that act on consecutive groups of columns.
type Product []Factor

// Factor is a kernel on the next Columns columns.
type Factor struct {
	Kernel  Kernel
	Columns int
}

// Validate implements Kernel.
func (p Product) Validate(columns int) error {
	total := 0
	for _, f := range p {
		if f.Kernel == nil || f.Columns < 1 {
			return errors.New("each factor of a product kernel needs a kernel and at least one column")
		}
		if err := f.Kernel.Validate(f.Columns); err != nil {
			return err
		}
		total += f.Columns
	}
	if total != columns {
		return fmt.Errorf("the product kernel covers %d columns but the samples have %d", total, columns)
	}
	return nil
}

// Block implements Kernel.
func (p Product) Block(dst, x, y *mat.Dense) {
	lo := p[0].Columns
	p[0].Kernel.Block(dst, colsOf(x, 0, lo), colsOf(y, 0, lo))
	factor := borrow(dst.Dims())
	defer factor.release()
	for _, f := range p[1:] {
		f.Kernel.Block(&factor.Dense, colsOf(x, lo, lo+f.Columns), colsOf(y, lo, lo+f.Columns))
		for i := range height(dst) {
			simd.Mul(dst.RawRowView(i), dst.RawRowView(i), factor.RawRowView(i))
		}
		lo += f.Columns
	}
}
