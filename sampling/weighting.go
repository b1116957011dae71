package sampling

import (
	"errors"
	"fmt"
	"math"

	"example.com/planner/internal/engine/simd"
)

// Weighting turns scores into the weights of an update: w ∝ S(J), for a shape S that never rises with J.
type Weighting interface {
	// Weigh sets w, which is as long as scores, to weights that sum to 1. The scores are finite and not all equal.
	Weigh(w, scores []float64)
	// Validate reports a parameter that is out of range.
	Validate() error
}

// Scale is the unit in which a temperature or a sharpness is given.
type Scale int

const (
	// ByRange measures scores in units of worst minus best.
	ByRange Scale = iota
	// ByElite measures them by the gap from the best score to the best tenth's last.
	// Crashes and diverging rollouts, which stretch the range, do not change it.
	ByElite
	// Unscaled keeps the cost's own unit.
	Unscaled
)

// String returns range, elite or none.
func (s Scale) String() string { return [...]string{"range", "elite", "none"}[s] }

// unit returns the best score and the length of one unit. It overwrites scratch.
func (s Scale) unit(scratch, scores []float64) (best, unit float64) {
	best, worst := simd.MinMax(scores)
	if s == Unscaled {
		return best, 1
	}
	if s == ByElite {
		if gap := smallest(scratch, scores, max(2, eliteCount(0.1, len(scores)))) - best; gap > 0 {
			return best, gap
		}
	}
	return best, worst - best
}

// Exponential is MPPI's shape, S = exp(-J/λ) (Williams et al., 2017). With the
// scale ByRange it is also variational optimisation in a Rényi divergence.
type Exponential struct {
	Temperature float64 // λ
	Scale       Scale
}

// Weigh implements Weighting.
func (e Exponential) Weigh(w, scores []float64) {
	best, unit := e.Scale.unit(w, scores)
	standardise(w, scores, best, -e.Temperature*unit)
	simd.Exp(w, w)
	normalise(w)
}

// Validate implements Weighting.
func (e Exponential) Validate() error { return above("temperature", e.Temperature, 0) }

func (e Exponential) String() string {
	return fmt.Sprintf("exponential (temperature %.4g, scale %v)", e.Temperature, e.Scale)
}

// Elite is the cross-entropy method's shape: equal weights for the best samples, none for the rest.
type Elite struct {
	Fraction float64 // the share of samples kept
}

// Weigh implements Weighting.
func (e Elite) Weigh(w, scores []float64) {
	keepUpTo(w, scores, smallest(w, scores, eliteCount(e.Fraction, len(scores))))
}

// Validate implements Weighting.
func (e Elite) Validate() error { return validFraction(e.Fraction) }

func (e Elite) String() string { return fmt.Sprintf("equal (elite %.4g)", e.Fraction) }

// SoftElite is Stochastic Search's shape, S = 1/(1 + exp(κ(J-γ))), where γ is the last elite score (Zhou and Hu, 2014).
type SoftElite struct {
	Fraction  float64
	Sharpness float64 // κ
	Sloped    bool    // multiply S by the distance to the worst score
	Scale     Scale
}

// Weigh implements Weighting.
func (e SoftElite) Weigh(w, scores []float64) {
	_, unit := e.Scale.unit(w, scores)
	threshold := smallest(w, scores, eliteCount(e.Fraction, len(scores)))
	standardise(w, scores, threshold, unit/e.Sharpness)
	simd.Exp(w, w)
	for i, odds := range w {
		w[i] = 1 / (1 + odds)
	}
	if e.Sloped {
		_, worst := simd.MinMax(scores)
		for i, score := range scores {
			w[i] *= worst - score
		}
	}
	normalise(w)
}

// Validate implements Weighting.
func (e SoftElite) Validate() error {
	return errors.Join(validFraction(e.Fraction), above("sharpness", e.Sharpness, 0))
}

func (e SoftElite) String() string {
	shape := "soft"
	if e.Sloped {
		shape = "sloped soft"
	}
	return fmt.Sprintf("%s (elite %.4g, sharpness %.4g, scale %v)", shape, e.Fraction, e.Sharpness, e.Scale)
}

// Tsallis is the shape of Tsallis variational inference in terms of an elite threshold:
// S = (1 - J/γ)₊^(1/(r-1)), with J measured from the best score and γ the first score
// outside the elite (Wang et al., 2021).
type Tsallis struct {
	Fraction float64
	R        float64 // near 1 only the best sample counts, 2 is linear, and large values give Elite
}

// Weigh implements Weighting.
func (t Tsallis) Weigh(w, scores []float64) {
	best, _ := simd.MinMax(scores)
	threshold := smallest(w, scores, min(eliteCount(t.Fraction, len(scores))+1, len(scores)))
	if threshold == best {
		keepUpTo(w, scores, best)
		return
	}
	deform(w, scores, best, threshold-best, t.R)
}

// Validate implements Weighting.
func (t Tsallis) Validate() error { return errors.Join(validFraction(t.Fraction), above("r", t.R, 1)) }

func (t Tsallis) String() string { return fmt.Sprintf("Tsallis (elite %.4g, r %.4g)", t.Fraction, t.R) }

// DeformedExponential is the Tsallis shape in terms of a temperature: S = ExpR(-J/λ, r).
// As r → 1 it becomes Exponential.
type DeformedExponential struct {
	Temperature float64
	R           float64
	Scale       Scale
}

// Weigh implements Weighting.
func (d DeformedExponential) Weigh(w, scores []float64) {
	best, unit := d.Scale.unit(w, scores)
	deform(w, scores, best, d.Temperature*unit/(d.R-1), d.R)
}

// Validate implements Weighting.
func (d DeformedExponential) Validate() error {
	return errors.Join(above("temperature", d.Temperature, 0), above("r", d.R, 1))
}

func (d DeformedExponential) String() string {
	return fmt.Sprintf("Tsallis (temperature %.4g, r %.4g, scale %v)", d.Temperature, d.R, d.Scale)
}

// ExpR is the deformed exponential (1 + (r-1)z)₊^(1/(r-1)).
func ExpR(z, r float64) float64 {
	if (r-1)*z <= -1 {
		return 0
	}
	return math.Exp(math.Log1p((r-1)*z) / (r - 1))
}

// deform sets w ∝ (1 - (score-best)/gap)₊^(1/(r-1)).
func deform(w, scores []float64, best, gap, r float64) {
	for i, score := range scores {
		w[i] = 0
		if score-best < gap {
			w[i] = ExpR((best-score)/gap/(r-1), r)
		}
	}
	normalise(w)
}

func keepUpTo(w, scores []float64, threshold float64) {
	for i, score := range scores {
		w[i] = float64(count(score <= threshold))
	}
	normalise(w)
}

// standardise subtracts before it scales, so that a large offset costs no digits.
func standardise(dst, scores []float64, origin, unit float64) {
	simd.Affine(dst, scores, 1, -origin)
	simd.Scale(dst, dst, min(max(1/unit, -math.MaxFloat64), math.MaxFloat64))
}

func normalise(w []float64) { simd.Scale(w, w, 1/simd.Sum(w)) }

func validFraction(f float64) error {
	if !(f > 0 && f <= 1) {
		return fmt.Errorf("the elite fraction is %v; give a value above 0 and at most 1", f)
	}
	return nil
}

func above(name string, value, bound float64) error {
	if !(value > bound) || math.IsInf(value, 0) {
		return fmt.Errorf("the %s is %v; give a finite value above %v", name, value, bound)
	}
	return nil
}
