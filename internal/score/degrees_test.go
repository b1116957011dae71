package score

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnAngleInDegreesTurnsTheShortWay(t *testing.T) {
	overTheSeam, halfATurn := []point{{2: 170}, {2: -170}}, []point{{2: -80}, {2: 80}}
	for constraint, want := range map[string][]float64{
		"avoid: [box: {a: [-10, 10]}]":  {0, 1},
		"avoid: [expr: abs(a) < 10]":    {0, 1},
		"avoid: [box: {a: [175, 185]}]": {1, 0},
		"reach: [box: {a: [185, 195]}]": {0, 1},
	} {
		p := task(t, constraint)
		p.Degrees = p.Angles
		assert.Equal(t, want, fails(t, p, overTheSeam, halfATurn), constraint)
	}
}
