// Package rating bounds the risks of candidates, and mixes the best of them. It is the only judge: whatever proposed a
// candidate, and whether that is a plan or a law, it is replayed in the same scenarios and gets the same bound.
package rating

import (
	"math"

	"example.com/planner/internal/binomial"
	"example.com/planner/planner/internal/model"
)

// The constants of the bound. Each share of the risk is about twice the typical relative error that
// remains on simulated systems: no refit can show that a model has the wrong shape.
const (
	// plainShape is allowed of any model, and up to approximateShape more as its terms only approximate the truth.
	plainShape, approximateShape = 0.15, 0.35
	// Below amplySteps that part grows as 1/√steps, since fewer steps let larger terms escape the search.
	amplySteps = 6500
	// uncheckedShape is added where no logged run went as the replay does: for a law, for a plan that
	// a search made, and for any plan when feedback held the logged runs to other paths.
	uncheckedShape = 0.18
	// Spare terms about double the error of a model that is right, so rivalShare of the rival's error
	// counts. Where the search for terms is unfinished, those that it missed may be as large, and unfinishedShare does.
	rivalShare, unfinishedShare = 0.5, 1.5
	// A search finds where the model is most wrong in its favour. Past trustedError, the model
	// error of what it made grows as the square, so that no mixture can dilute a wild guess.
	trustedError = 0.1
	// unknownRisk is a model error so large that the log says nothing about a candidate.
	unknownRisk = 0.6
	// A candidate that is d standard errors short of the mixture counts erfc(d/contention) toward the multiplicity:
	// more than its chance to change places with an entry, since an entry's own luck makes the others look far off.
	contention = 3
)

// Evidence is all that the bound on one risk rests on.
type Evidence struct {
	// Risk is the share of replays that failed, and Runs the number of independent runs that they are worth.
	Risk float64
	Runs int
	// The Confidence is shared among the Multiplicity of candidates that chance could have put in this one's place.
	Confidence   float64
	Multiplicity int
	// ModelError is how much higher the risk may be because the coefficients are unsure.
	ModelError float64
	// Shape is the allowance for a model of the wrong shape, as a share of the risk.
	Shape float64
	// Offset is the share of the sampling error that the other entries of a mixture cancel.
	Offset float64
	// Searched says that a search made the candidate.
	Searched bool
}

// Bound returns risk + √(sampling² + model² + shape²). The three errors are close to independent.
func Bound(e Evidence) float64 {
	runs := float64(e.Runs)
	level := 1 - (1-e.Confidence)/float64(e.Multiplicity)
	sampling := (1 - e.Offset) * (binomial.UpperReal(e.Risk*runs, runs, level) - e.Risk)
	return e.with(sampling)
}

func (e Evidence) with(sampling float64) float64 {
	shape := e.Shape * min(e.Risk, 1-e.Risk)
	unsure := e.ModelError
	if e.Searched {
		unsure *= max(unsure/trustedError, 1)
	}
	return min(e.Risk+math.Sqrt(sampling*sampling+unsure*unsure+shape*shape), 1)
}

// Shape returns Evidence.Shape for a model that was learned from so many steps.
func Shape(traits model.Traits, steps int, unchecked bool) float64 {
	shape := plainShape + approximateShape*traits.Approximate*math.Sqrt(max(amplySteps/float64(steps), 1))
	if unchecked || traits.Feedback.Detected {
		shape += uncheckedShape
	}
	return shape
}

// Allowed returns the greatest risk whose bound is within delta, given the rest of the evidence, or 0 if none is.
func Allowed(delta float64, e Evidence) float64 {
	const halvings = 16
	lo, hi := 0.0, delta
	for range halvings {
		e.Risk = (lo + hi) / 2
		if Bound(e) <= delta {
			lo = e.Risk
		} else {
			hi = e.Risk
		}
	}
	return lo
}
