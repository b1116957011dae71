package check

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// The one-sided tolerance factor for 10 values, 95% of the population and 95% confidence is 2.911.
func TestMarginIsTheToleranceLimitForBatchesOfOne(t *testing.T) {
	const factor, quantile = 2.911, 1.645
	assert.InDelta(t, factor-quantile, tolerance{worth: 10, between: 1, freedom: 9}.margin(0.95, 0.05), 0.005)
}

// Student's t with 6 degrees of freedom has its 99% point at 3.143.
func TestMarginOfTheMedianIsStudents(t *testing.T) {
	assert.InDelta(t, 3.143/4, tolerance{worth: 16, between: 0.7, freedom: 6}.margin(0.99, 0.5), 0.005)
}
