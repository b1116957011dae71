package arx_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/compare/arx"
	"example.com/planner/trajectory"
)

func spring(seed uint64, runs, steps int) *trajectory.Set {
	r := rand.New(rand.NewPCG(seed, 0))
	set := trajectory.NewSet([]string{"x"}, []string{"u", "idle"}, runs, steps)
	for run := range runs {
		for t := 1; t < steps; t++ {
			set.Control(t, 0)[run] = r.NormFloat64()
			pull := 1.5*set.State(t, 0)[run] - 0.7*set.State(t-1, 0)[run]
			set.State(t+1, 0)[run] = 0.3 + pull + set.Control(t-1, 0)[run]
		}
	}
	return set
}

func TestASecondOrderPlantIsPredictedExactly(t *testing.T) {
	for _, log := range []*trajectory.Set{spring(1, 1, 400), spring(1, 20, 20)} {
		m, err := arx.Fit(t.Context(), log, 3)
		require.NoError(t, err)
		on := spring(2, 3, 50)
		assert.InDeltaSlice(t, on.X, m.Predict(on, 3).X, 1e-6)

		m, err = arx.Fit(t.Context(), log, 1)
		require.NoError(t, err)
		assert.Equal(t, 1, m.Order, "a warm-up of one row allows no more")
	}
}

func ExampleFitFromRest() {
	log := spring(1, 400, 10)
	for i, r := 0, rand.New(rand.NewPCG(2, 0)); i < log.Len(); i++ {
		log.State(10, 0)[i] += r.NormFloat64() // one step in ten is disturbed
	}
	m, err := arx.FitFromRest(context.Background(), log, 2)
	fmt.Printf("order %d, noise %.1f, %v\n", m.Order, m.Noise[0], err)
	// Output: order 2, noise 0.3, <nil>
}
