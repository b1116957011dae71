package embed

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Features maps an input x to φ(x) = [1, x − Offset, exp(−|x − c|² / 2·Sigma²) for each row c of Centres].
type Features struct {
	Offset []float64
	Sigma  float64
	// Centres is nil for a linear model.
	Centres *mat.Dense
}

// Len returns the number of features.
func (f Features) Len() int {
	if f.Centres == nil {
		return f.linear()
	}
	return f.linear() + height(f.Centres)
}

// linear returns the number of features that come before the kernel's.
func (f Features) linear() int { return 1 + len(f.Offset) }

// Map writes φ of each row of x to that row of dst, on the calling goroutine.
func (f Features) Map(dst, x *mat.Dense) {
	for i := range height(x) {
		row := dst.RawRowView(i)
		row[0] = 1
		floats.SubTo(row[1:f.linear()], x.RawRowView(i), f.Offset)
	}
	if f.Centres != nil {
		Gaussian{f.Sigma}.Block(colsOf(dst, f.linear(), f.Len()), x, f.Centres)
	}
}
