// Package sampling minimises a cost over plans by drawing them, scoring them and
// moving the distribution towards the good ones. There is one loop, Search, with three
// parts that combine freely: a Risk, a Weighting and a Family. MPPI, the cross-entropy
// method, Stochastic Search, Tsallis variational inference, risk-sensitive search and
// jump-diffusion MPPI are presets of it. Package mpc closes the loop around a system.
package sampling

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Method says how to search. Start from Preset; a zero field takes the default stated on it.
type Method struct {
	Weighting Weighting // default: that of the preset mppi
	Risk      Risk      // default Mean

	Family     Kind       // default Gaussian
	Components int        // of a mixture, or Stein particles; default 4
	Covariance Covariance // default Fixed
	// VarianceFloor is the least adapted variance, as a share of the first; default 0.01.
	VarianceFloor float64

	Samples    int // plans drawn per iteration; default 256
	Rollouts   int // costs that the objective gives per plan; default 1
	Iterations int // default 1
	// Iteration k = 1, 2, ... takes the step StepSize / k^StepDecay. StepSize is at most 1, and 1 by default.
	StepSize, StepDecay float64
	// Polyak makes the plan the average of the iterates.
	Polyak bool
	// Truncated draws from the normal truncated to the bounds, in place of clamping.
	// Only a Gaussian of fixed covariance does so.
	Truncated bool
	// FreshTail makes a shift end the plan with the last row of the space's Start, in place of repeating its own.
	FreshTail bool
	// Unchecked skips the final check of the plan against the samples that it averages,
	// and moves Stein's particles by the published rule in place of a steadier one.
	Unchecked bool

	Jumps      Jumps
	Likelihood Likelihood
}

// Kind names a policy family.
type Kind string

// The policy families.
const (
	Gaussian Kind = "gaussian"
	Mixture  Kind = "gmm"
	Stein    Kind = "stein"
)

// Covariance names the rule by which a family's covariance follows the weighted samples.
type Covariance string

// The covariance rules. With a the step size, d the shift of the weighted mean and C the weighted covariance:
const (
	// Fixed keeps Σ.
	Fixed Covariance = "fixed"
	// Natural is the natural gradient step Σ ← (1-a)Σ + aC + a(1-a)ddᵀ. At a = 1 it matches the moments.
	Natural Covariance = "natural"
	// Gradient is the plain gradient step in the natural parameters (Σ⁻¹μ, -Σ⁻¹/2). That step depends on
	// the controls' origin and unit, so they are measured from the current mean, in units of the first deviation.
	Gradient Covariance = "gradient"
)

// Likelihood adds MPPI's importance-sampling term to each score. For a sample u = μ + ε of covariance Σ it is
// λc Σₜ (μᵀΣ⁻¹μ/2 + μᵀΣ⁻¹ε + (1 - 1/c) εᵀΣ⁻¹ε/2). It needs a Gaussian of fixed covariance.
type Likelihood struct {
	Weight   float64 // λ, in units of cost; 0 leaves the term out
	Widening float64 // c, the sampling covariance over the plant's; default 1
}

// MaxValues limits the numbers that one iteration draws, and the costs that it takes.
const MaxValues = 1 << 28

var presets = map[string]Method{
	"mppi": {Weighting: Exponential{Temperature: 0.3, Scale: ByElite}},
	"vo":   {Weighting: Exponential{Temperature: 0.01}},
	"cem":  {Weighting: Elite{Fraction: 0.05}},
	"ss":   {Weighting: SoftElite{Fraction: 0.05, Sharpness: 10, Scale: ByElite}},
	"tvi":  {Weighting: Tsallis{Fraction: 0.07, R: 1.8}},
	"jump": {Weighting: Exponential{Temperature: 0.3, Scale: ByElite}, FreshTail: true},
	"rs3": {
		Weighting: Exponential{Temperature: 0.3, Scale: ByElite}, Risk: CVaR{Level: 0.9},
		Samples: 128, Rollouts: 10, Iterations: 3, StepDecay: 0.6, Polyak: true, Truncated: true, FreshTail: true,
	},
}

// PresetNames lists the names that Preset knows.
func PresetNames() []string { return slices.Sorted(maps.Keys(presets)) }

// Preset returns a published method, with settings that do not depend on the scale of the cost.
// The preset jump needs its Jumps to be set.
func Preset(name string) (Method, error) {
	m, ok := presets[name]
	if !ok {
		return m, fmt.Errorf("there is no sampler %q; choose one of %s", name, strings.Join(PresetNames(), ", "))
	}
	return m, nil
}

// Resolved returns the method with its defaults filled in, or what is wrong with it.
func (m Method) Resolved() (Method, error) {
	if m.Weighting == nil {
		m.Weighting = presets["mppi"].Weighting
	}
	if m.Risk == nil {
		m.Risk = Mean{}
	}
	m.Family, m.Covariance = cmp.Or(m.Family, Gaussian), cmp.Or(m.Covariance, Fixed)
	m.Components, m.VarianceFloor = cmp.Or(m.Components, 4), cmp.Or(m.VarianceFloor, 0.01)
	m.Samples = cmp.Or(m.Samples, 256)
	m.Rollouts = cmp.Or(m.Rollouts, 1)
	m.Iterations = cmp.Or(m.Iterations, 1)
	m.StepSize, m.Likelihood.Widening = cmp.Or(m.StepSize, 1), cmp.Or(m.Likelihood.Widening, 1)
	m.Truncated = m.Truncated && m.fixedGaussian()
	return m, cmp.Or(m.Weighting.Validate(), m.Risk.Validate(), m.validateSizes(), m.validateFamily(), m.Jumps.Validate())
}

func (m Method) fixedGaussian() bool { return m.Family == Gaussian && m.Covariance == Fixed }

func (m Method) validateSizes() error {
	switch {
	case m.Samples < 2:
		return fmt.Errorf("the number of samples is %d; give at least 2", m.Samples)
	case m.Rollouts < 1:
		return fmt.Errorf("the number of rollouts is %d; give at least 1", m.Rollouts)
	case m.Rollouts > MaxValues/m.Samples:
		return fmt.Errorf("%d samples with %d rollouts each exceed the limit of %d; use fewer",
			m.Samples, m.Rollouts, MaxValues)
	case m.Iterations < 1:
		return fmt.Errorf("the number of iterations is %d; give at least 1", m.Iterations)
	case !(m.StepSize > 0 && m.StepSize <= 1):
		return fmt.Errorf("the step size is %v; give a value above 0 and at most 1", m.StepSize)
	case !(m.StepDecay >= 0 && m.StepDecay <= 1):
		return fmt.Errorf("the step decay is %v; give a value from 0 to 1", m.StepDecay)
	}
	return nil
}

func (m Method) validateFamily() error {
	switch {
	case !slices.Contains([]Kind{Gaussian, Mixture, Stein}, m.Family):
		return fmt.Errorf("there is no family %q; choose gaussian, gmm or stein", m.Family)
	case !slices.Contains([]Covariance{Fixed, Natural, Gradient}, m.Covariance):
		return fmt.Errorf("there is no covariance rule %q; choose fixed, natural or gradient", m.Covariance)
	case m.Family != Gaussian && (m.Components < 1 || m.Components > min(m.Samples, maxComponents)):
		return fmt.Errorf("the number of components is %d; give 1 to %d, or more samples",
			m.Components, min(m.Samples, maxComponents))
	case m.Family == Stein && m.Covariance != Fixed:
		return errors.New("the particles of the stein family have a fixed covariance; choose another family to adapt it")
	case m.Family == Mixture && m.Covariance == Gradient:
		return errors.New("a mixture adapts its covariance by expectation-maximisation; choose the rule natural")
	case !(m.VarianceFloor > 0 && m.VarianceFloor <= 1):
		return fmt.Errorf("the variance floor is %v; give a value above 0 and at most 1", m.VarianceFloor)
	case !(m.Likelihood.Weight >= 0 && m.Likelihood.Widening >= 1 && finite(m.Likelihood.Weight+m.Likelihood.Widening)):
		return errors.New("the likelihood term needs a finite weight of at least 0 and a widening of at least 1")
	case m.Likelihood.Weight > 0 && !m.fixedGaussian():
		return errors.New("the likelihood term needs the gaussian family with a fixed covariance")
	}
	return nil
}

const maxComponents = 64
