package binomial

import "math"

// RoundUp rounds a probability up to three significant digits.
func RoundUp(p float64) float64 {
	if p <= 0 {
		return 0
	}
	scale := math.Pow(10, 2-math.Floor(math.Log10(p)))
	return min(math.Ceil(p*scale)/scale, 1)
}
