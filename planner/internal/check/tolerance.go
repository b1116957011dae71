package check

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// tolerance is how well a few batches show a normal variable, whose variance seems to be 1.
type tolerance struct {
	// worth is the number of independent values whose mean would be as sure.
	worth float64
	// between is the share of the variance that lies between batches. It and worth have so many degrees of freedom.
	between, freedom float64
}

// margin returns how far beyond its estimate the quantile 1 − delta may lie. The truth's variance between batches
// is R = freedom/χ² times the one that was seen, so with standard normal Z and z = Φ⁻¹(1 − delta) the error is
//
//	Z·√(R/worth) + z·(√(1 + between·(R − 1)) − 1),
//
// whose quantile at the confidence is found by bisection. For batches of one it is the exact tolerance limit.
func (t tolerance) margin(confidence, delta float64) float64 {
	const nodes, halvings, farthest = 512, 24, 64
	z := distuv.UnitNormal.Quantile(1 - min(delta, 0.5))
	errors := make([]distuv.Normal, nodes)
	for i := range errors {
		ratio := t.freedom / distuv.ChiSquared{K: t.freedom}.Quantile((float64(i)+0.5)/nodes)
		errors[i] = distuv.Normal{Mu: z * (math.Sqrt(1+t.between*(ratio-1)) - 1), Sigma: math.Sqrt(ratio / t.worth)}
	}
	lo, hi := 0.0, float64(farthest)
	for range halvings {
		middle, covered := (lo+hi)/2, 0.0
		for _, e := range errors {
			covered += e.CDF(middle) / nodes
		}
		if covered < confidence {
			lo = middle
		} else {
			hi = middle
		}
	}
	return hi
}
