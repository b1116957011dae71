package sampling

import (
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTuneSpendsTheSameBudgetOnEveryShape(t *testing.T) {
	scores := normals(500)
	for name, shape := range shapes {
		calls := 0
		// The best setting has 100 effective samples and 1.5 times the deviation.
		best, err := Tune(context.Background(), shape, 60, 2, func(s Setting) (float64, error) {
			calls++
			squares := 0.0
			for _, w := range weigh(s.Weighting, scores) {
				squares += w * w
			}
			return math.Hypot(math.Log(100*squares), math.Log(s.StdFactor/1.5)), s.Weighting.Validate()
		})
		require.NoError(t, err)
		assert.Equal(t, 60, calls, name)
		assert.Less(t, best.Score, 0.5, name)
	}
}
