package sampling

import (
	"math"
	"sort"
)

// RiskAversion returns the shape's coefficient A = -S″/S′, here 1/λ. To second order, raising E[S(J)]
// lowers E[J] - A·Var(J)/2, so a positive A seeks risk and a negative one avoids it.
func (e Exponential) RiskAversion() float64 { return 1 / e.Temperature }

// RiskAversion returns -S″/S′ = (2-r)/((r-1)(γ-J)) at a cost J below the threshold γ.
func (t Tsallis) RiskAversion(cost, threshold float64) float64 {
	return (2 - t.R) / ((t.R - 1) * (threshold - cost))
}

// RiskAversion returns -S″/S′ at a cost J below λ/(r-1).
func (d DeformedExponential) RiskAversion(cost float64) float64 {
	return Tsallis{R: d.R}.RiskAversion(cost, d.Temperature/(d.R-1))
}

// RiskAversion returns -S″/S′ at a cost J, for the threshold γ and the worst cost, which only the sloped shape uses.
// For the plain shape it is -κ tanh(κ(γ-J)/2).
func (e SoftElite) RiskAversion(cost, threshold, worst float64) float64 {
	plain := -e.Sharpness * math.Tanh(e.Sharpness*(threshold-cost)/2)
	if !e.Sloped {
		return plain
	}
	decay := e.Sharpness / (1 + math.Exp(e.Sharpness*(threshold-cost))) // -S′/S of the sigmoid
	return decay * (2 + (worst-cost)*plain) / (1 + (worst-cost)*decay)
}

// RiskAversion returns the limit of the soft elite's coefficient as it sharpens: -∞ below the threshold, +∞ above.
func (Elite) RiskAversion(cost, threshold float64) float64 {
	if cost == threshold {
		return 0
	}
	return math.Copysign(math.Inf(1), cost-threshold)
}

// SampleBound bounds the sampling error of one Stochastic Search update of a scalar control,
// for a shape 0 ≤ S ≤ 1 (Wang, "Sampling-based dynamic optimization", Theorem 2).
// With D the centred sufficient statistic, the exact update is the step size times E[S·D]/E[S].
type SampleBound struct {
	MeanShape       float64    // E[S]
	Moments         [4]float64 // the first four raw moments of the sufficient statistic
	ShapeTolerance  float64    // on the estimate of E[S]; below MeanShape
	UpdateTolerance float64    // on the estimate of E[S·D], divided by E[S]
}

// Psi returns the root of the statistic's fourth central moment plus its variance.
func (b SampleBound) Psi() float64 {
	m1, m2, m3, m4 := b.Moments[0], b.Moments[1], b.Moments[2], b.Moments[3]
	return math.Sqrt(m4-4*m1*m3+6*m2*m1*m1-3*m1*m1*m1*m1) + m2 - m1*m1
}

// Failure bounds the probability that either tolerance is exceeded with so many samples,
// by Hoeffding's inequality for the first and Chebyshev's for the second.
func (b SampleBound) Failure(samples int) float64 {
	m, scaled := float64(samples), b.UpdateTolerance*b.MeanShape
	return min(1, 2*math.Exp(-2*m*b.ShapeTolerance*b.ShapeTolerance)+b.Psi()/(m*scaled*scaled))
}

// Deviation bounds |sampled - exact| of the update per unit of step size, when both tolerances hold.
func (b SampleBound) Deviation(exact float64) float64 {
	return (b.UpdateTolerance*b.MeanShape + b.ShapeTolerance*math.Abs(exact)) / (b.MeanShape - b.ShapeTolerance)
}

// Samples returns the fewest samples for which Failure is at most the given probability, or math.MaxInt if none do.
func (b SampleBound) Samples(failure float64) int {
	return sort.Search(math.MaxInt, func(samples int) bool { return b.Failure(samples) <= failure })
}
