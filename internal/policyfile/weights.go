package policyfile

import (
	"fmt"
	"math"
)

// Pick returns the index of the entry that a uniform number in [0, 1) selects. It is never one of weight 0.
func Pick[E any](entries []E, weight func(E) float64, uniform float64) (picked int) {
	for i, entry := range entries {
		if w := weight(entry); w > 0 {
			picked = i
			if uniform -= w; uniform < 0 {
				break
			}
		}
	}
	return picked
}

// CheckWeights returns an error unless the weights are a distribution.
func CheckWeights[E any](entries []E, weight func(E) float64) error {
	total := 0.0
	for i, entry := range entries {
		w := weight(entry)
		if !(w >= 0) {
			return fmt.Errorf("mixture[%d]: the weight is %v, and must not be negative", i, w)
		}
		total += w
	}
	if math.Abs(total-1) > 1e-6 {
		return fmt.Errorf("the weights of the mixture add up to %v, and must add up to 1", total)
	}
	return nil
}
